// Carries the ranks' output to the launcher's own, in whole lines unless one stays unfinished.
#pragma once

#include <array>
#include <chrono>
#include <deque>
#include <optional>
#include <string>

#include "lib/system/descriptor.hpp"
#include "tools/mpiexec/options.hpp"

namespace verbatim::tools {

/// Text on its way out. It never blocks, so that a reader who has stopped cannot keep a job from being ended.
class OutputQueue {
 public:
  /// Writers that are no rank. What is `unseen` is taken out before anyone reads it.
  static constexpr int launcher = -1, unseen = -2;

  OutputQueue();
  /// Ends another writer's unfinished line first.
  void push(int descriptor, std::string text, int writer = launcher);
  /// Whether the last text for that place was this writer's, and did not end its line.
  bool is_within_line(int descriptor, int writer) const { return open_lines_[place_of(descriptor)] == writer; }
  /// The next `write_some` reports it.
  void note_failure(int cause) { failure_ = cause; }
  /// Writes what can be written now. If some text had to be dropped, returns its descriptor with `errno` set.
  std::optional<int> write_some();
  /// The descriptor that the next text is waiting for.
  std::optional<int> waiting_for() const;
  /// While it is, the ranks' output is left in their pipes.
  bool is_full() const { return bytes_ > (1U << 20U); }

 private:
  struct Text {
    int descriptor;
    std::string bytes;
    std::size_t written = 0;
  };

  /// On a terminal, or after 2>&1, the two streams are one place.
  std::size_t place_of(int descriptor) const { return descriptor == STDERR_FILENO && !are_streams_one_ ? 1 : 0; }

  bool are_streams_one_;
  std::array<std::optional<int>, 2> open_lines_;
  int failure_ = 0;
  std::deque<Text> texts_;
  std::size_t bytes_ = 0;
};

/// One rank's standard output or standard error.
class OutputStream {
 public:
  /// How long a line may stay unfinished before it is shown, as a prompt or a progress bar must be.
  static constexpr std::chrono::milliseconds patience{100};

  /// `file`, if it is open, gets all of it unchanged.
  OutputStream(system::Descriptor pipe, int destination, int rank, std::string label, system::Descriptor file);

  /// Negative once the stream has ended.
  int descriptor() const { return pipe_.get(); }
  int destination() const { return destination_; }
  int file() const { return file_.get(); }
  /// Returns whether there was anything to read.
  bool read_into(OutputQueue& queue);
  bool has_unfinished_line() const { return !unfinished_.empty(); }
  void pass_on_unfinished_line(OutputQueue& queue) { pass_on(unfinished_.size(), queue); }

  void pass_on_stale_line(OutputQueue& queue);

 private:
  void pass_on(std::size_t length, OutputQueue& queue);

  system::Descriptor pipe_;
  int destination_;
  int rank_;
  std::string label_;
  system::Descriptor file_;
  std::string unfinished_;
  std::chrono::steady_clock::time_point unfinished_since_;
};

/// A rank's file under `--output-filename`, or none without that.
system::Descriptor open_output_file(const Options& options, int rank, const char* name);

}  // namespace verbatim::tools
