#include "tools/mpiexec/hydra_input.hpp"

#include <fcntl.h>
#include <poll.h>

#include <array>
#include <cerrno>
#include <climits>
#include <memory>

#include "lib/system/files.hpp"
#include "lib/system/service_thread.hpp"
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

}  // namespace

InputToHydra::InputToHydra(bool is_wanted) {
  if (!is_wanted) {
    close();
    return;
  }
  // A read can block after any poll, if another process shares the input. This thread takes no signals, so in the
  // background its read of the terminal fails, and does not stop the job.
  const auto ahead = std::make_shared<system::Pipe>();
  source_ = std::move(ahead->reader);
  system::run_detached([ahead] {
    while (carry_piece(STDIN_FILENO, ahead->writer.get())) {
    }
    ahead->writer = {};
  });
}

void InputToHydra::send_piece() {
  has_piece_out_ = carry_piece(source_.get(), pipe_.writer.get());
  if (!has_piece_out_) close();
}

InputFromHydra::InputFromHydra(const std::string& mark) {
  struct Carrier {
    system::Descriptor source{::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)};
    system::Pipe pipe;
    std::promise<void> end;
  };
  const auto carrier = std::make_shared<Carrier>();
  end_ = carrier->end.get_future();
  ::dup2(carrier->pipe.reader.get(), STDIN_FILENO);
  carrier->pipe.reader = {};
  system::run_detached([carrier, mark] {
    while (carry_piece(carrier->source.get(), carrier->pipe.writer.get())) send_report(Report::Kind::took_input, mark);
    carrier->pipe.writer = {};
    send_report(Report::Kind::needs_no_input, mark);
    for (Piece unread; ::read(carrier->source.get(), unread.data(), unread.size()) > 0;) {
    }
    carrier->end.set_value();
  });
}

InputFromHydra::~InputFromHydra() {
  ::close(STDIN_FILENO);
  end_.wait();
}

}  // namespace verbatim::tools
