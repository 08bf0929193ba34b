#include "tools/mpiexec/job.hpp"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <cstring>

#include "lib/system/clock.hpp"
#include "lib/system/errors.hpp"
#include "lib/system/launcher.hpp"
#include "lib/system/processes.hpp"
#include "lib/system/text.hpp"
#include "tools/mpiexec/output.hpp"
#include "tools/mpiexec/plans.hpp"
#include "tools/mpiexec/pmi_listener.hpp"
#include "tools/mpiexec/pmi_server.hpp"
#include "tools/mpiexec/process.hpp"
#include "tools/mpiexec/relay.hpp"
#include "tools/mpiexec/reports.hpp"
#include "tools/mpiexec/signals.hpp"

namespace verbatim::tools {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using system::Descriptor;
using system::Fate;

/// How long ranks get between a request to end and SIGKILL.
constexpr auto grace = 1s;
/// How long ranks get after the timeout to say what they wait for.
constexpr auto time_to_report = 500ms;
constexpr const char* left_before_init = "exited while others wait for it in MPI_Init";

Inheritance capture_inheritance() {
  Inheritance inheritance;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const char* equals = std::strchr(*entry, '=');
    if (equals != nullptr) inheritance.environment.emplace(std::string(*entry, equals - *entry), equals + 1);
  }
  ::sigprocmask(SIG_BLOCK, nullptr, &inheritance.signal_mask);
  ::getrlimit(RLIMIT_NOFILE, &inheritance.open_files);
  return inheritance;
}

std::string describe_binding(const system::CpuSet& cpus) {
  std::string list;
  for (const int cpu : cpus) list.append(list.empty() ? "" : ",").append(std::to_string(cpu));
  return cpus.empty() ? "is not bound" : "is bound to processors " + list;
}

class Job {
 public:
  Job(const Options& options, const Inheritance& inheritance, Share share)
      : options_(options),
        signals_(catch_signals({SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGUSR1, SIGUSR2, SIGTSTP, SIGCONT})),
        inherited_mask_(inheritance.signal_mask),
        first_rank_(share.first_rank),
        mark_(share.mark),
        plans_(plan_ranks(options, share, inheritance.environment, listener_.name())),
        pmi_(share.size, std::move(share.launcher), options.abi == "none") {
    if (options.timeout_seconds) deadline_ = Clock::now() + std::chrono::seconds(*options.timeout_seconds);
    for (RankPlan& plan : plans_) {
      if (deadline_) plan.variables[system::deadline_variable] = std::to_string(deadline_->time_since_epoch() / 1ns);
      if (options.report_bindings) say(name_of(plan.rank - first_rank_) + ' ' + describe_binding(plan.cpus));
      start(plan, inheritance);
    }
  }

  int run() {
    while (running_ > 0) step();
    for (OutputStream& stream : streams_) {
      while (stream.read_into(output_) && !output_.is_full()) {
      }
      stream.pass_on_unfinished_line(output_);
      flush_output();
    }
    if (!status_) leave_children_running();
    give_verdict();
    flush_output();
    pmi_.leave_launcher();
    return is_task() ? 0 : status_.value_or(0);
  }

 private:
  struct Rank {
    const Program& program;
    pid_t id;
    Lifeline lifeline;
    bool running = true;
    /// What had become of it before the job was ended.
    Fate own_fate = Fate::running;
  };

  // Within this class, a rank is a place in `ranks_`.
  std::string name_of(int rank) const {
    return "rank " + std::to_string(first_rank_ + rank) + " on " + system::host_name();
  }
  void say(const std::string& message) { output_.push(STDERR_FILENO, "mpiexec: " + message + '\n'); }
  bool is_task() const { return !mark_.empty(); }
  void report(const Report& news) { output_.push(STDERR_FILENO, news.line(mark_), OutputQueue::unseen); }

  void start(const RankPlan& plan, const Inheritance& inheritance) {
    Descriptor kept_output = open_output_file(options_, plan.rank, "stdout");
    Descriptor kept_errors = open_output_file(options_, plan.rank, "stderr");
    Process process = start_process(plan, inheritance);
    const std::string label = options_.label ? '[' + std::to_string(plan.rank) + "] " : "";
    pmi_.add_rank(std::move(process.pmi), plan.app_number);
    streams_.emplace_back(std::move(process.output), STDOUT_FILENO, plan.rank, label, std::move(kept_output));
    streams_.emplace_back(std::move(process.errors), STDERR_FILENO, plan.rank, label, std::move(kept_errors));
    ranks_.push_back({plan.program, process.id, std::move(process.lifeline)});
    ++running_;
  }

  /// A task leaves the verdict to the first mpiexec, and ends as if all were well.
  void give_verdict() {
    if (!is_task()) return verdict_.empty() || options_.quiet ? void() : say(verdict_);
    if (status_) {
      report({ending_ ? Report::Kind::failed : Report::Kind::finished, *status_, verdict_});
    } else if (pmi_.stage(0) == PmiServer::Stage::started) {
      report({Report::Kind::left, 1, name_of(0) + ' ' + left_before_init});
    }
  }

  /// What the ranks of a successful job have started in the background may finish.
  void leave_children_running() {
    if (!start_relay(std::move(streams_), inherited_mask_)) {
      return record(1,
                    std::string("cannot leave the ranks' children running (see ulimit -u): ") + std::strerror(errno));
    }
    for (const Rank& rank : ranks_) rank.lifeline.release();
  }

  /// Waits for something to happen, and deals with it.
  void step() {
    std::vector<pollfd> watched{{signals_.get(), POLLIN, 0}, {output_.waiting_for().value_or(-1), POLLOUT, 0}};
    const int size = static_cast<int>(ranks_.size());
    for (int rank = 0; rank < size; ++rank) watched.push_back({pmi_.descriptor(rank), POLLIN, 0});
    for (const auto& stream : streams_) watched.push_back({output_.is_full() ? -1 : stream.descriptor(), POLLIN, 0});

    watched.push_back({listener_.descriptor(), POLLIN, 0});
    watched.push_back({pmi_.launcher_descriptor(), POLLIN, 0});
    const bool has_unfinished_line =
        !output_.is_full() && std::ranges::any_of(streams_, &OutputStream::has_unfinished_line);
    wait(watched, has_unfinished_line ? OutputStream::patience / 4 : 1h);

    // Deaths come first, so that a rank that crashed is blamed before those that noticed.
    if (watched[0].revents != 0) handle_signals();
    auto event = watched.begin() + 2;
    for (int rank = 0; rank < size; ++rank) {
      if ((event++)->revents != 0) serve(rank);
    }
    for (OutputStream& stream : streams_) {
      if ((event++)->revents != 0) stream.read_into(output_);
      if (!output_.is_full()) stream.pass_on_stale_line(output_);
    }
    if (auto caller = (event++)->revents != 0 ? listener_.accept() : std::nullopt)
      pmi_.reconnect(caller->rank - first_rank_, std::move(caller->socket));
    if (event->revents != 0) pmi_.pass_on_replies();
    write_output();
    if (left_early_ && pmi_.is_in_barrier()) {
      const bool has_finalized = pmi_.stage(*left_early_) == PmiServer::Stage::finalized;
      fail(*left_early_, 1,
           has_finalized ? "exited while others wait for it in MPI_Session_init; after MPI_Finalize, all ranks must "
                           "open a session or none"
                         : left_before_init);
    }
    if (deadline_ && Clock::now() >= *deadline_) pass_deadline();
  }

  int wait(std::vector<pollfd>& watched, std::chrono::milliseconds patience) const {
    if (deadline_) {
      patience = std::clamp(std::chrono::ceil<std::chrono::milliseconds>(*deadline_ - Clock::now()), 0ms, patience);
    }
    return ::poll(watched.data(), watched.size(), static_cast<int>(patience.count()));
  }

  void write_output() {
    if (!output_.write_some()) return;
    if (errno == EPIPE) return end(128 + SIGPIPE, "");
    end(1, std::string("cannot write the job's output: ") + std::strerror(errno));
  }

  /// After a signal or the timeout, a reader gets only a short time to take the rest.
  void flush_output() {
    for (write_output(); output_.waiting_for(); write_output()) {
      std::vector<pollfd> watched{{signals_.get(), POLLIN, 0}, {*output_.waiting_for(), POLLOUT, 0}};
      if (ending_ && !interrupted_) deadline_.reset();
      if (wait(watched, interrupted_ && !deadline_ ? 0ms : 1h) == 0) {
        if (interrupted_) return;
        if (deadline_ && Clock::now() >= *deadline_) pass_deadline();
      }
      handle_signals();
    }
  }

  void serve(int rank) {
    const bool had_joined = pmi_.stage(rank) != PmiServer::Stage::started;
    const auto line = pmi_.serve(rank);
    if (is_task() && !had_joined && pmi_.stage(rank) != PmiServer::Stage::started) report({Report::Kind::joined});
    if (!line) return;
    if ((*line)["cmd"] == "abort") {
      const int code = system::parse_int((*line)["exitcode"]).value_or(1);
      if (!status_) blames_abort_ = true;
      fail(rank, code != 0 && code % 256 == 0 ? 1 : code, "aborted the job with code " + std::to_string(code));
    } else if ((*line)["cmd"] == "start_failed") {
      const Program& program = ranks_[rank].program;
      const int cause = system::parse_int((*line)["errno"]).value_or(0);
      const std::string step = (*line)["step"] == "program"  ? "run \"" + program.arguments[0] + '"'
                               : (*line)["step"] == "folder" ? "enter \"" + program.folder.value_or("") + '"'
                                                             : "be bound (try --bind-to none)";
      fail(rank, cause == ENOENT ? 127 : 126, "cannot " + step + ": " + std::strerror(cause));
    } else if ((*line)["cmd"] == "init") {
      fail(rank, 1,
           "has started an MPI library that is not Verbatim; link it with the shared library, and keep others out of "
           "LD_LIBRARY_PATH, or allow that with --abi none");
    } else {
      fail(rank, 1, "made a request that is not PMI-1: " + line->text());
    }
  }

  void handle_signals() {
    signalfd_siginfo caught{};
    while (::read(signals_.get(), &caught, sizeof caught) > 0) {
      const int signal = static_cast<int>(caught.ssi_signo);
      if (signal == SIGINT && caught.ssi_code == SI_KERNEL && interrupt_debuggers()) continue;
      switch (signal) {
        case SIGCHLD: reap(static_cast<pid_t>(caught.ssi_pid)); break;
        case SIGPIPE: break;  // The write fails too.
        case SIGUSR1:
        case SIGUSR2:
        case SIGCONT: signal_ranks(signal); break;
        case SIGTSTP:
          signal_ranks(SIGSTOP);
          ::raise(SIGSTOP);
          break;
        default: interrupted_ = true; end(128 + signal, "the job was ended by " + describe_signal(signal), signal);
      }
    }
  }

  /// Ctrl-C is a debugger's way to get its prompt. Returns whether any rank is one.
  bool interrupt_debuggers() const {
    const std::set<pid_t> groups = system::groups_that_run({"gdb", "cuda-gdb", "gdb-oneapi", "lldb", "rocgdb"});
    return std::ranges::count_if(ranks_, [&](const Rank& rank) {
             return rank.running && groups.contains(rank.id) && ::kill(-rank.id, SIGINT) == 0;
           }) > 0;
  }

  /// Signals merge, and the one that is delivered names the child that ended first.
  void reap(pid_t first) {
    for (const pid_t wanted : {first, -1}) {
      int status = 0;
      for (pid_t id = 0; (id = ::waitpid(wanted, &status, WNOHANG)) > 0;) {
        const auto rank = std::ranges::find(ranks_, id, &Rank::id);
        if (rank != ranks_.end()) judge_exit(static_cast<int>(rank - ranks_.begin()), status);
      }
    }
  }

  void judge_exit(int rank, int status) {
    ranks_[rank].running = false;
    --running_;
    serve(rank);
    const PmiServer::Stage stage = pmi_.stage(rank);
    if (stage != PmiServer::Stage::initialized) left_early_ = rank;
    if (takes_the_blame(rank, status)) {
      status_.reset();
      blames_abort_ = false;
    }
    if (WIFSIGNALED(status)) {
      fail(rank, 128 + WTERMSIG(status), "was killed by " + describe_signal(WTERMSIG(status)));
    } else if (WEXITSTATUS(status) != 0) {
      const std::string cause = "exited with status " + std::to_string(WEXITSTATUS(status));
      // After MPI_Finalize the others no longer need this rank, and may still be writing their results.
      if (stage == PmiServer::Stage::finalized) return record(WEXITSTATUS(status), name_of(rank) + ' ' + cause);
      fail(rank, WEXITSTATUS(status), cause);
    } else if (stage == PmiServer::Stage::initialized) {
      fail(rank, 1, "exited without calling MPI_Finalize");
    }
  }

  /// A rank's memory and sockets go before its end is reported, so a peer may be heard of first, failing with status 1
  /// over their loss. The signals that end the job are no cause of its failure.
  bool takes_the_blame(int rank, int status) const {
    if (status_ != 1) return false;
    const Fate fate = ranks_[rank].own_fate;
    if (WIFSIGNALED(status)) return fate == Fate::killed || (WTERMSIG(status) != SIGTERM && !has_killed_);
    if (fate == Fate::running || pmi_.stage(rank) == PmiServer::Stage::finalized) return false;
    return WEXITSTATUS(status) > 1 || (blames_abort_ && pmi_.stage(rank) == PmiServer::Stage::initialized);
  }

  void record(int status, const std::string& verdict) {
    if (status_) return;
    status_ = status;
    verdict_ = verdict;
  }

  void fail(int rank, int status, const std::string& cause) { end(status, name_of(rank) + ' ' + cause); }

  void end(int status, const std::string& verdict, int signal = SIGTERM) {
    record(status, verdict);
    if (std::exchange(ending_, true)) return;
    for (Rank& rank : ranks_) {
      if (rank.running && status_ == 1) rank.own_fate = system::fate_of(rank.id);
    }
    signal_ranks(signal);
    deadline_ = Clock::now() + grace;
  }

  void pass_deadline() {
    deadline_.reset();
    has_killed_ = ending_;
    if (ending_) return signal_ranks(SIGKILL);
    if (std::exchange(interrupted_, true)) return end(timeout_status, "");
    record(timeout_status, timeout_verdict);
    deadline_ = Clock::now() + time_to_report;
  }

  void signal_ranks(int signal) const {
    for (const Rank& rank : ranks_) {
      if (rank.running && ::kill(-rank.id, signal) != 0) ::kill(rank.id, signal);
    }
  }

  const Options& options_;
  Descriptor signals_;
  sigset_t inherited_mask_;
  int first_rank_;
  std::string mark_;
  PmiListener listener_;
  std::vector<RankPlan> plans_;
  PmiServer pmi_;
  std::vector<Rank> ranks_;
  std::vector<OutputStream> streams_;
  OutputQueue output_;
  int running_ = 0;
  /// A rank that ended outside MPI, which is a fault only if others start it.
  std::optional<int> left_early_;
  /// The timeout, or once the job is ending, the time for SIGKILL.
  std::optional<Clock::time_point> deadline_;
  bool ending_ = false;
  bool has_killed_ = false;
  bool interrupted_ = false;
  /// Whether the verdict names a rank that has aborted, as the library does when it loses a peer.
  bool blames_abort_ = false;
  std::optional<int> status_;
  std::string verdict_;
};

}  // namespace

int run_job(const Options& options, Share share) {
  const Inheritance inheritance = capture_inheritance();
  const rlimit all_files{inheritance.open_files.rlim_max, inheritance.open_files.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &all_files);
  const rlim_t each = files_per_rank + (options.output_folder ? 2 : 0);
  if (static_cast<rlim_t>(share.ranks) > all_files.rlim_max / each) {
    throw std::runtime_error(std::to_string(share.ranks) + " ranks need " + std::to_string(each) +
                             " open files each, but the limit is " + std::to_string(all_files.rlim_max) +
                             " (see ulimit -Hn)");
  }
  return Job(options, inheritance, std::move(share)).run();
}

}  // namespace verbatim::tools
