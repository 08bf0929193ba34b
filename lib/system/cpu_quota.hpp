#pragma once

#include <cstddef>
#include <string>

namespace verbatim::system {

/// How many of these processors the CPU quotas of this process's cgroup and its ancestors can keep busy: at least one.
/// `root` stands in front of /proc and /sys.
std::size_t within_cpu_quota(std::size_t processors, const std::string& root = "");

}  // namespace verbatim::system
