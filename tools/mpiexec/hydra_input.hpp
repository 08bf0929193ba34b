// Hydra ends the job if input comes faster than rank 0 reads it, or if input or its end comes once that rank's host has
// finished. So it gets the next piece only when rank 0's task has passed on the last, and that task stays for the end.
#pragma once

#include <string>

#include "lib/system/descriptor.hpp"
#include "tools/mpiexec/reports.hpp"

namespace verbatim::tools {

/// The first mpiexec's side: from its own standard input into Hydra's.
class InputToHydra {
 public:
  explicit InputToHydra(bool is_wanted);

  /// Hydra's standard input.
  int reader() const { return pipe_.reader.get(); }
  /// What to poll before `send_piece`, or -1.
  int source() const { return pipe_.writer && !has_piece_out_ ? STDIN_FILENO : -1; }
  void send_piece();
  void hear(Report::Kind kind);

 private:
  system::Pipe pipe_;
  bool has_piece_out_ = false;
};

/// The side of rank 0's task: it puts a pipe of its own in the place of its standard input, which the rank inherits.
class InputFromHydra {
 public:
  explicit InputFromHydra(std::string mark);
  InputFromHydra(const InputFromHydra&) = delete;
  InputFromHydra& operator=(const InputFromHydra&) = delete;
  /// Asks for the end of the input, and waits for it.
  ~InputFromHydra();

 private:
  std::string mark_;
};

}  // namespace verbatim::tools
