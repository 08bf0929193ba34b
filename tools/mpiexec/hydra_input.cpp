#include "tools/mpiexec/hydra_input.hpp"

#include <fcntl.h>

#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <memory>

#include "lib/system/files.hpp"
#include "lib/system/service_thread.hpp"

namespace verbatim::tools {
namespace {

/// Any empty pipe takes this much at once.
using Piece = std::array<char, PIPE_BUF>;

/// Returns what `read` would.
ssize_t carry_piece(int source, int destination) {
  Piece piece;
  const ssize_t count = TEMP_FAILURE_RETRY(::read(source, piece.data(), piece.size()));
  return count <= 0 || system::write_all(destination, {piece.data(), static_cast<std::size_t>(count)}) ? count : -1;
}

}  // namespace

InputToHydra::InputToHydra(bool is_wanted) {
  if (!is_wanted) pipe_.writer = {};
  // In the background, reading the terminal then fails, and does not stop the job.
  sigset_t stop;
  ::sigemptyset(&stop);
  ::sigaddset(&stop, SIGTTIN);
  ::sigprocmask(SIG_BLOCK, &stop, nullptr);
}

void InputToHydra::send_piece() {
  const ssize_t count = carry_piece(STDIN_FILENO, pipe_.writer.get());
  has_piece_out_ = count > 0;
  if (count == 0 || (count < 0 && errno != EAGAIN)) pipe_.writer = {};
}

void InputToHydra::hear(Report::Kind kind) {
  has_piece_out_ = false;
  if (kind == Report::Kind::needs_no_input) pipe_.writer = {};
}

InputFromHydra::InputFromHydra(std::string mark) : mark_(std::move(mark)) {
  const auto source = std::make_shared<system::Descriptor>(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
  const auto pipe = std::make_shared<system::Pipe>();
  ::dup2(pipe->reader.get(), STDIN_FILENO);
  system::run_detached([source, pipe, receipt = Report{Report::Kind::took_input}.line(mark_)] {
    while (carry_piece(source->get(), pipe->writer.get()) > 0) system::write_all(STDERR_FILENO, receipt);
    pipe->writer = {};
  });
}

InputFromHydra::~InputFromHydra() {
  system::write_all(STDERR_FILENO, Report{Report::Kind::needs_no_input}.line(mark_));
  // The rank may have made the pipe nonblocking.
  ::fcntl(STDIN_FILENO, F_SETFL, 0);
  for (Piece unread; TEMP_FAILURE_RETRY(::read(STDIN_FILENO, unread.data(), unread.size())) > 0;) {
  }
}

}  // namespace verbatim::tools
