#include "tools/mpiexec/hydra_input.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <climits>
#include <csignal>

#include "lib/system/errors.hpp"
#include "lib/system/files.hpp"
#include "tools/mpiexec/reports.hpp"

namespace verbatim::tools {
namespace {

/// Any empty pipe takes this much at once.
using Piece = std::array<char, PIPE_BUF>;

/// Returns false at the end of the input, or once the pipe has no reader.
bool carry_piece(int source, int pipe) {
  Piece piece;
  ssize_t count = 0;
  do {
    std::array<pollfd, 2> watched{{{source, POLLIN, 0}, {pipe, 0, 0}}};
    ::poll(watched.data(), watched.size(), -1);
    if (watched[1].revents != 0) return false;
    count = ::read(source, piece.data(), piece.size());
  } while (count < 0 && (errno == EAGAIN || errno == EINTR));
  return count > 0 && system::write_all(pipe, {piece.data(), static_cast<std::size_t>(count)});
}

void send_report(Report::Kind kind, const std::string& mark) {
  system::write_all(STDERR_FILENO, Report{kind}.line(mark));
}

/// Runs `body` in a child that takes no signals and dies with this process. A thread could hold a lock of the
/// allocator's just when a rank is forked.
pid_t start_carrier(const auto& body) {
  const pid_t parent = ::getpid(), id = ::fork();
  if (id < 0) system::throw_errno("cannot pass on the input (see ulimit -u)");
  if (id > 0) return id;
  sigset_t all;
  ::sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, nullptr);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() == parent) body();
  ::_exit(0);
}

}  // namespace

InputToHydra::InputToHydra(bool is_wanted) {
  if (!is_wanted) {
    close();
    return;
  }
  // A read can block after any poll, if another process shares the input. The carrier takes no signals, so in the
  // background its read of the terminal fails, and does not stop the job.
  system::Pipe ahead;
  start_carrier([&] {
    close();
    ahead.reader = {};
    while (carry_piece(STDIN_FILENO, ahead.writer.get())) {
    }
  });
  source_ = std::move(ahead.reader);
}

void InputToHydra::send_piece() {
  has_piece_out_ = carry_piece(source_.get(), pipe_.writer.get());
  if (!has_piece_out_) close();
}

InputFromHydra::InputFromHydra(const std::string& mark) {
  system::Pipe pipe;
  carrier_ = start_carrier([&] {
    pipe.reader = {};
    while (carry_piece(STDIN_FILENO, pipe.writer.get())) send_report(Report::Kind::took_input, mark);
    pipe.writer = {};
    send_report(Report::Kind::needs_no_input, mark);
    for (Piece unread; ::read(STDIN_FILENO, unread.data(), unread.size()) > 0;) {
    }
  });
  ::dup2(pipe.reader.get(), STDIN_FILENO);
}

InputFromHydra::~InputFromHydra() {
  ::close(STDIN_FILENO);
  ::waitpid(carrier_, nullptr, 0);
}

}  // namespace verbatim::tools
