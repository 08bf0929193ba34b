#include "lib/system/processes.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <string>

#include "lib/system/files.hpp"
#include "lib/system/text.hpp"

namespace verbatim::system {
namespace {

/// Numbered as in proc(5).
enum class StatField : std::size_t { parent = 4, group = 5, flags = 9 };

std::string read_process_file(pid_t process, const char* name) {
  return read_file("/proc/" + std::to_string(process) + '/' + name);
}

/// 0 if the process is out of sight.
unsigned long read_stat(pid_t process, StatField field) {
  // The second field is a name in brackets, which may hold spaces and brackets itself.
  const std::string stat = read_process_file(process, "stat");
  const auto fields = split(std::string_view(stat).substr(stat.rfind(')') + 1), ' ');
  const std::size_t index = static_cast<std::size_t>(field) - 3;
  return index < fields.size() ? std::strtoul(std::string(fields[index]).c_str(), nullptr, 10) : 0;
}

}  // namespace

pid_t nearest_ancestor_without(std::string_view entry) {
  pid_t ancestor = ::getppid();
  while (std::ranges::count(split(read_process_file(ancestor, "environ"), '\0'), entry) > 0) {
    ancestor = parent_of(ancestor);
  }
  return ancestor;
}

pid_t parent_of(pid_t process) { return static_cast<pid_t>(read_stat(process, StatField::parent)); }

std::set<pid_t> groups_that_run(const std::set<std::string_view>& commands) {
  std::set<pid_t> groups;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", unreadable)) {
    const std::optional<int> process = parse_int(entry.path().filename().native());
    if (process && commands.contains(trim(read_process_file(*process, "comm"))))
      groups.insert(static_cast<pid_t>(read_stat(*process, StatField::group)));
  }
  return groups;
}

Fate fate_of(pid_t process) {
  // The kernel's PF_EXITING and PF_SIGNALED.
  constexpr unsigned long exiting = 0x4;
  constexpr unsigned long signaled = 0x400;
  const unsigned long flags = read_stat(process, StatField::flags);
  return (flags & signaled) != 0 ? Fate::killed : (flags & exiting) != 0 ? Fate::exiting : Fate::running;
}

}  // namespace verbatim::system
