#include "tools/mpiexec/process.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstdio>

#include "lib/system/errors.hpp"
#include "lib/system/text.hpp"

namespace verbatim::tools {
namespace {

using system::Descriptor;

struct Connection {
  Descriptor launcher;
  Descriptor rank;
};

Connection pipe_from_rank() {
  system::Pipe pipe;
  ::fcntl(pipe.reader.get(), F_SETFL, O_NONBLOCK);
  return {std::move(pipe.reader), std::move(pipe.writer)};
}

/// It has no name, so no other process can attach to it.
Connection socket_pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    system::throw_errno("cannot make a socket (see ulimit -n)");
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

/// The lifeline reaches programs that the rank starts, and the death signal reaches a rank that closes the lifeline.
void die_with_launcher(pid_t launcher, int lifeline) {
  ::setpgid(0, 0);
  ::fcntl(lifeline, F_SETOWN, -::getpid());
  ::fcntl(lifeline, F_SETSIG, SIGKILL);
  ::fcntl(lifeline, F_SETFL, O_ASYNC);
  ::fcntl(lifeline, F_SETFD, 0);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != launcher) ::_exit(1);
}

void set_up_input(bool takes_input) {
  if (!takes_input) {
    const Descriptor nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
    ::dup2(nothing.get(), STDIN_FILENO);
  } else if (::isatty(STDIN_FILENO) != 0) {
    // Outside the foreground group, a process is stopped when it reads its controlling terminal.
    ::ioctl(STDIN_FILENO, TIOCNOTTY);
  }
}

[[noreturn]] void become_program(const RankPlan& plan, const Inheritance& inheritance, int pmi) {
  const auto fail = [&](const char* step) {
    const int cause = errno;
    ::dprintf(pmi, "cmd=start_failed step=%s errno=%d\n", step, cause);
    ::_exit(1);
  };
  if (!plan.cpus.empty() && !system::bind_to(plan.cpus)) fail("bind");
  if (plan.program.folder && ::chdir(plan.program.folder->c_str()) != 0) fail("folder");

  Environment variables = plan.variables;
  variables["PMI_FD"] = std::to_string(pmi);
  std::vector<std::string> entries;
  for (const auto& [name, value] : variables) entries.emplace_back(name).append("=").append(value);
  std::vector<char*> environment = pointers_to(entries);
  environ = environment.data();

  ::fcntl(pmi, F_SETFD, 0);
  ::setrlimit(RLIMIT_NOFILE, &inheritance.open_files);
  ::sigprocmask(SIG_SETMASK, &inheritance.signal_mask, nullptr);
  std::vector<std::string> arguments = plan.program.arguments;
  const std::vector<char*> words = pointers_to(arguments);
  for (const std::string_view folder : system::split(arguments[0].find('/') == std::string::npos ? plan.path : "", ':'))
    ::execv((std::string(folder) + '/' + arguments[0]).c_str(), words.data());
  ::execvp(words[0], words.data());
  // Other launchers find a program in the current folder, and job scripts rely on it.
  if (errno == ENOENT) ::execv(words[0], words.data());
  fail("program");
  __builtin_unreachable();
}

}  // namespace

std::vector<char*> pointers_to(Words& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

void Lifeline::release() const { ::fcntl(rank_end_.get(), F_SETFL, 0); }

Process start_process(const RankPlan& plan, const Inheritance& inheritance) {
  Connection pmi = socket_pair();
  Connection lifeline = socket_pair();
  Connection output = pipe_from_rank();
  Connection errors = pipe_from_rank();
  const pid_t launcher = ::getpid();
  const pid_t id = ::fork();
  if (id < 0) system::throw_errno("cannot start rank " + std::to_string(plan.rank) + " (see ulimit -u)");
  if (id == 0) {
    set_up_input(plan.takes_input);
    die_with_launcher(launcher, lifeline.rank.get());
    ::dup2(output.rank.get(), STDOUT_FILENO);
    ::dup2(errors.rank.get(), STDERR_FILENO);
    become_program(plan, inheritance, pmi.rank.get());
  }
  // The child does this too. Whichever runs first, the group exists before it is signalled.
  ::setpgid(id, id);
  // A rank that does not read its replies must not be able to block the launcher.
  ::fcntl(pmi.launcher.get(), F_SETFL, O_NONBLOCK);
  return {id, std::move(pmi.launcher), std::move(output.launcher), std::move(errors.launcher),
          Lifeline(std::move(lifeline.launcher), std::move(lifeline.rank))};
}

}  // namespace verbatim::tools
