#include "lib/system/cpu_quota.hpp"

#include <algorithm>
#include <limits>

#include "lib/system/files.hpp"
#include "lib/system/text.hpp"

namespace verbatim::system {
namespace {

enum class Version { one, two };

/// The whole processors that one cgroup pays for. A quota of "max" or -1 means no limit.
std::size_t quota_in(const std::string& folder, Version version) {
  const std::string text = version == Version::two ? read_file(folder + "/cpu.max")
                                                   : read_file(folder + "/cpu.cfs_quota_us") + ' ' +
                                                         read_file(folder + "/cpu.cfs_period_us");
  const auto words = split(text, ' ');
  const auto number = [&](std::size_t index) { return words.size() == 2 ? parse_size(words[index]).value_or(0) : 0; };
  const std::size_t quota = number(0);
  const std::size_t period = number(1);
  return quota > 0 && period > 0 ? std::max<std::size_t>(quota / period, 1) : std::numeric_limits<std::size_t>::max();
}

}  // namespace

std::size_t within_cpu_quota(std::size_t processors, const std::string& root) {
  const std::string memberships = read_file(root + "/proc/self/cgroup");
  // Each line is NUMBER:CONTROLLERS:PATH, and that of version 2 names no controllers.
  for (std::string_view line : split(memberships, '\n')) {
    line.remove_prefix(line.find(':') + 1);
    const auto controllers = split(line.substr(0, line.find(':')), ',');
    const Version version = controllers.empty() ? Version::two : Version::one;
    if (version == Version::one && std::ranges::count(controllers, "cpu") == 0) continue;

    // In a container the top folder may be the container's own cgroup, and the rest of the path absent.
    std::string folder = root + (version == Version::two ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu");
    processors = std::min(processors, quota_in(folder, version));
    for (const std::string_view child : split(line.substr(line.find(':') + 1), '/')) {
      processors = std::min(processors, quota_in(folder.append("/").append(child), version));
    }
  }
  return processors;
}

}  // namespace verbatim::system
