#include "tools/info/checks.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <exception>

#include "lib/system/errors.hpp"
#include "lib/system/text.hpp"
#include "lib/transport/shm/kernel_copy.hpp"
#include "lib/transport/verbs/addressing.hpp"
#include "lib/transport/verbs/faults.hpp"
#include "lib/transport/verbs/limits.hpp"
#include "lib/transport/verbs/page_watch.hpp"

namespace verbatim::tools {
namespace {

using namespace transport::verbs;

struct Finding {
  bool is_fine;
  std::string detail;
};

Finding check_locked_memory() {
  const std::size_t limit = lockable_memory();
  if (limit >= comfortable_lock_limit) return {true, limit == unlimited ? "unlimited" : system::size_text(limit)};
  return {false, "only " + system::size_text(limit) + ", so verbs copies large messages; " + lock_limit_remedy};
}

Finding check_ports(const system::Settings& settings) {
  try {
    usable_endpoints(survey_ports(settings.verbs.partition_key), settings.verbs);
    return {true, "a port is active"};
  } catch (const std::exception& error) {
    return {false, error.what()};
  }
}

bool succeeds_in_child(auto attempt) {
  const pid_t child = ::fork();
  if (child < 0) system::throw_errno("cannot start a process for a check");
  if (child == 0) ::_exit(attempt() ? 0 : 1);
  int status = 1;
  ::waitpid(child, &status, 0);
  return status == 0;
}

/// Like one rank over another, a child has only the rights over its parent that the parent grants.
bool can_copy_between_processes() {
  transport::shm::ProcessCard card{::getpid(), 0, system::random_secret()};
  card.address = reinterpret_cast<std::uintptr_t>(&card.secret);
  transport::shm::admit_descendants_of(card.process);
  return succeeds_in_child([&] { return transport::shm::can_copy(card); });
}

Finding check_kernel_copy(const system::Settings& settings) {
  const std::string loss = ", so a large message within a host needs the processors of both ranks; ";
  if (!settings.kernel_copy) return {false, "turned off" + loss + "unset VERBATIM_KERNEL_COPY"};
  if (can_copy_between_processes()) return {true, "allowed"};
  return {false, "forbidden" + loss +
                     "set the sysctl kernel.yama.ptrace_scope to 0 or 1, and let a container's seccomp profile allow "
                     "process_vm_readv and process_vm_writev"};
}

Finding check_page_watch(const system::Settings& settings) {
  const std::string loss = ", so verbs registers a buffer anew for each message; ";
  if (!settings.verbs.cache) return {false, "turned off" + loss + "unset VERBATIM_VERBS_CACHE"};
  // A process gets one watch, which the trial of verbs may have had.
  if (succeeds_in_child([] { return PageWatch::open() != nullptr; })) return {true, "allowed"};
  return {false,
          "not available" + loss + "use Linux 5.13 or later, and let a container's seccomp profile allow userfaultfd"};
}

}  // namespace

Table check_table(const system::Settings& settings) {
  Table table{"checks", "Checks", {"check", "result", "detail"}};
  const auto add = [&](const char* name, const Finding& finding) {
    table.rows.push_back({name, finding.is_fine ? "ok" : "warning", finding.detail});
  };
  add("locked memory", check_locked_memory());
  add("port state", check_ports(settings));
  add("kernel copy", check_kernel_copy(settings));
  add("userfaultfd", check_page_watch(settings));
  return table;
}

}  // namespace verbatim::tools
