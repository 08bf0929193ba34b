#include <fcntl.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <exception>

#include "lib/system/files.hpp"
#include "tools/mpiexec/binding.hpp"
#include "tools/mpiexec/flags.hpp"
#include "tools/mpiexec/hand_over.hpp"
#include "tools/mpiexec/hydra_input.hpp"
#include "tools/mpiexec/job.hpp"
#include "tools/mpiexec/reports.hpp"

namespace verbatim::tools {
namespace {

constexpr int usage_status = 2;

int run_task(const std::string& mark, Words words) {
  std::optional<InputFromHydra> input;
  try {
    if (is_first_task_of_hydra()) input.emplace(mark);
    for (std::string& word : words) word.erase(0, 1);
    const Options options = parse_options(std::move(words));
    confine(options.placement);
    return run_job(options, share_of_task(mark));
  } catch (const std::exception& error) {
    return system::write_all(STDERR_FILENO, Report{Report::Kind::failed, usage_status, error.what()}.line(mark))
               ? 0
               : usage_status;
  }
}

void say_what_is_ignored(const Options& options) {
  std::string names;
  for (const std::string& name : options.ignored) names += (names.empty() ? "" : ", ") + name;
  if (!names.empty() && !options.quiet)
    std::fprintf(stderr, "mpiexec: ignoring --mca %s, since Verbatim has no such setting\n", names.c_str());
}

int run(Words words) {
  if (words.size() > 1 && words[0] == task_flag) return run_task(words[1], {words.begin() + 2, words.end()});
  const Options options = parse_options(std::move(words));
  if (options.help || options.version) {
    std::fputs(options.help ? usage().c_str() : "mpiexec (Verbatim) " VERBATIM_VERSION "\n", stdout);
    return 0;
  }
  say_what_is_ignored(options);
  const std::vector<Host> hosts = hosts_of(options.placement);
  if (is_remote(hosts)) return run_remotely(options, hosts);

  confine(options.placement);
  std::optional<long> size = ranks_asked_for(options);
  if (!size) size = ranks_for_each_host(options.placement);
  if (!size) size = hosts.empty() ? ranks_that_fit(options.placement) : hosts.front().slots;
  if (!hosts.empty()) count_ranks(hosts, *size, false);
  return run_job(options, {.size = static_cast<int>(std::min<long>(*size, INT_MAX))});
}

}  // namespace
}  // namespace verbatim::tools

int main(int argc, char** argv) {
  // If a standard stream is closed, a pipe of ours must not take its number.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
  try {
    return verbatim::tools::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "mpiexec: %s\n", error.what());
    return verbatim::tools::usage_status;
  }
}
