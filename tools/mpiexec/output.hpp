// Carries the ranks' output to the launcher's own, in whole lines.
#pragma once

#include <deque>
#include <optional>
#include <string>

#include "lib/system/descriptor.hpp"

namespace verbatim::tools {

/// Text on its way out. It never blocks, so that a reader who has stopped cannot keep a job from being ended.
class OutputQueue {
 public:
  void push(int descriptor, std::string text);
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

  std::deque<Text> texts_;
  std::size_t bytes_ = 0;
};

/// One rank's standard output or standard error.
class OutputStream {
 public:
  OutputStream(system::Descriptor pipe, int destination, std::string label);

  /// Negative once the stream has ended.
  int descriptor() const { return pipe_.get(); }
  int destination() const { return destination_; }
  /// Returns whether there was anything to read.
  bool read_into(OutputQueue& queue);
  bool has_unfinished_line() const { return !unfinished_.empty(); }
  void pass_on_unfinished_line(OutputQueue& queue) { pass_on(unfinished_.size(), queue); }

 private:
  void pass_on(std::size_t length, OutputQueue& queue);

  system::Descriptor pipe_;
  int destination_;
  std::string label_;
  std::string unfinished_;
  bool at_line_start_ = true;
};

}  // namespace verbatim::tools
