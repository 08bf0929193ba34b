// Hydra ends the job if input comes faster than rank 0 reads it, or if input or its end comes once that rank's host has
// finished. So it gets the next piece only when rank 0's task has passed on the last, and that task stays for the end.
#pragma once

#include <string>

#include "lib/system/descriptor.hpp"

namespace verbatim::tools {

/// The first mpiexec's side: from its own standard input into Hydra's.
class InputToHydra {
 public:
  explicit InputToHydra(bool is_wanted);

  /// Hydra's standard input.
  int reader() const { return pipe_.reader.get(); }
  /// What to poll before `send_piece`, or -1.
  int source() const { return pipe_.writer && !has_piece_out_ ? source_.get() : -1; }
  void send_piece();
  void note_piece_taken() { has_piece_out_ = false; }
  void close() { pipe_.writer = {}; }

 private:
  system::Descriptor source_;
  system::Pipe pipe_;
  bool has_piece_out_ = false;
};

/// The side of rank 0's task: it puts a pipe of its own in the place of its standard input, which the rank inherits.
class InputFromHydra {
 public:
  explicit InputFromHydra(const std::string& mark);
  InputFromHydra(const InputFromHydra&) = delete;
  InputFromHydra& operator=(const InputFromHydra&) = delete;
  /// Waits for the end of the input, which it asks for once no child of the rank can read it.
  ~InputFromHydra();

 private:
  pid_t carrier_ = 0;
};

}  // namespace verbatim::tools
