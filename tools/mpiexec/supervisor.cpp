#include "tools/mpiexec/supervisor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "lib/system/errors.hpp"
#include "lib/system/files.hpp"
#include "lib/system/text.hpp"
#include "tools/mpiexec/hydra_input.hpp"
#include "tools/mpiexec/process.hpp"
#include "tools/mpiexec/reports.hpp"
#include "tools/mpiexec/signals.hpp"

namespace verbatim::tools {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using system::Descriptor;

/// A rank that fails with status 1 may only have noticed another's death, whose report is then on its way.
constexpr auto time_for_blame = 300ms;
/// Beyond what the tasks take, for a launcher that hangs.
constexpr auto patience = 10s;

class Supervisor {
 public:
  Supervisor(const Options& options, const Words& command, std::string mark, bool is_hydra) : mark_(std::move(mark)) {
    sigset_t inherited;
    ::sigprocmask(SIG_BLOCK, nullptr, &inherited);
    signals_ = catch_signals({SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGUSR1, SIGUSR2});
    if (is_hydra) input_.emplace(options.input_rank == 0);
    system::Pipe errors;
    errors_ = std::move(errors.reader);
    ::fcntl(errors_.get(), F_SETFL, O_NONBLOCK);
    launcher_ = ::fork();
    if (launcher_ < 0) system::throw_errno("cannot start " + command.front() + " (see ulimit -u)");
    if (launcher_ == 0) {
      ::prctl(PR_SET_PDEATHSIG, SIGTERM);
      if (input_) ::dup2(input_->reader(), STDIN_FILENO);
      ::dup2(errors.writer.get(), STDERR_FILENO);
      ::sigprocmask(SIG_SETMASK, &inherited, nullptr);
      Words words = command;
      ::execvp(words.front().c_str(), pointers_to(words).data());
      ::_exit(127);
    }
    if (options.timeout_seconds) deadline_ = Clock::now() + std::chrono::seconds(*options.timeout_seconds) + patience;
  }

  Report run() {
    int status = 0;
    while (::waitpid(launcher_, &status, WNOHANG) == 0) {
      std::array<pollfd, 3> watched{
          {{input_ ? input_->source() : -1, POLLIN, 0}, {signals_.get(), POLLIN, 0}, {errors_.get(), POLLIN, 0}}};
      const auto left =
          std::chrono::ceil<std::chrono::milliseconds>(deadline_.value_or(Clock::now() + 1h) - Clock::now());
      ::poll(watched.data(), watched.size(),
             static_cast<int>(std::clamp<std::chrono::milliseconds>(left, 0ms, 1h).count()));
      if (input_ && watched[0].revents != 0) input_->send_piece();
      handle_signals();
      read_errors();
      if (deadline_ && Clock::now() >= *deadline_) pass_deadline();
    }
    while (read_errors()) {
    }
    system::write_all(STDERR_FILENO, unread_);
    const int own = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    return verdict_.value_or(Report{Report::Kind::failed, own});
  }

 private:
  /// Passes on all but the reports, and keeps back only what may be the start of one.
  bool read_errors() {
    std::array<char, 65536> buffer;
    const ssize_t count = errors_ ? ::read(errors_.get(), buffer.data(), buffer.size()) : -1;
    if (count == 0) errors_ = {};
    if (count <= 0) return false;
    unread_.append(buffer.data(), count);
    for (std::size_t start = 0, end = 0; (start = unread_.find(mark_)) != std::string::npos &&
                                         (end = unread_.find('\n', start)) != std::string::npos;) {
      hear(std::string_view(unread_).substr(start + mark_.size(), end - start - mark_.size()));
      unread_.erase(start, end + 1 - start);
    }
    if (is_ending_) {
      pass_on_last_lines();
      return true;
    }
    std::size_t passed = unread_.find(mark_);
    if (const std::size_t last = unread_.rfind(mark_.front()); passed == std::string::npos && last != std::string::npos)
      passed = mark_.starts_with(std::string_view(unread_).substr(last)) ? last : passed;
    system::write_all(STDERR_FILENO, std::string_view(unread_).substr(0, passed));
    unread_.erase(0, passed);
    return true;
  }

  /// Hydra complains at length when it is told to end a job of which one host has finished.
  void pass_on_last_lines() {
    for (std::size_t end = 0; (end = unread_.find('\n')) != std::string::npos; unread_.erase(0, end + 1)) {
      if (!unread_.starts_with("[mpiexec@") && !unread_.starts_with("[proxy:"))
        system::write_all(STDERR_FILENO, std::string_view(unread_).substr(0, end + 1));
    }
  }

  void hear(std::string_view line) {
    const std::size_t space = line.find(' ');
    if (space == std::string_view::npos || space == 0) return;
    const Report report{static_cast<Report::Kind>(line[0]), system::parse_int(line.substr(1, space - 1)).value_or(1),
                        std::string(line.substr(space + 1))};
    switch (report.kind) {
      case Report::Kind::joined: has_any_joined_ = true; break;
      case Report::Kind::left: left_early_ = report; break;
      case Report::Kind::finished: verdict_ = verdict_.value_or(report); break;
      case Report::Kind::failed: fail(report); break;
      case Report::Kind::took_input:
        if (input_) input_->note_piece_taken();
        break;
      case Report::Kind::needs_no_input:
        if (input_) input_->close();
    }
    if (has_any_joined_ && left_early_) fail(*left_early_);
  }

  void fail(const Report& report) {
    if (is_ending_) return;
    if (!verdict_ || (verdict_->status == 1 && verdict_->kind != Report::Kind::finished && report.status != 1))
      verdict_ = report;
    // A rank whose time is up needs a moment to say what it waits for, and so do the others.
    if (!std::exchange(has_failed_, true)) deadline_ = Clock::now() + time_for_blame;
  }

  void pass_deadline() {
    if (is_ending_) ::kill(launcher_, SIGKILL);
    end(timeout_status, timeout_verdict, SIGTERM);
  }

  void end(int status, const std::string& verdict, int signal) {
    verdict_ = verdict_.value_or(Report{Report::Kind::failed, status, verdict});
    if (signal != 0) ::kill(launcher_, signal);
    if (input_) input_->close();
    is_ending_ = true;
    deadline_ = Clock::now() + patience;
  }

  void handle_signals() {
    signalfd_siginfo caught{};
    while (::read(signals_.get(), &caught, sizeof caught) > 0) {
      const int signal = static_cast<int>(caught.ssi_signo);
      if (signal == SIGUSR1 || signal == SIGUSR2) ::kill(launcher_, signal);
      if (signal == SIGUSR1 || signal == SIGUSR2 || signal == SIGCHLD || signal == SIGPIPE) continue;
      // A terminal's signal has reached the other launcher already.
      end(128 + signal, "the job was ended by " + describe_signal(signal), caught.ssi_code == SI_KERNEL ? 0 : signal);
    }
  }

  std::string mark_;
  Descriptor signals_, errors_;
  std::optional<InputToHydra> input_;
  pid_t launcher_ = 0;
  std::string unread_;
  std::optional<Report> verdict_, left_early_;
  std::optional<Clock::time_point> deadline_;
  bool has_any_joined_ = false;
  bool has_failed_ = false;
  bool is_ending_ = false;
};

}  // namespace

int supervise(const Options& options, const Words& command, const std::string& mark, bool is_hydra) {
  const Report outcome = Supervisor(options, command, mark, is_hydra).run();
  if (!outcome.verdict.empty() && !options.quiet)
    system::write_all(STDERR_FILENO, "mpiexec: " + outcome.verdict + '\n');
  return outcome.status;
}

}  // namespace verbatim::tools
