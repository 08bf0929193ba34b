#include "lib/system/cpu_quota.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>

#include "tests/support/catch.hpp"

namespace verbatim::system {
namespace {

namespace fs = std::filesystem;

/// How many of 64 processors are usable on a host with these memberships, and these files under /sys/fs/cgroup.
std::size_t usable(const std::string& memberships, const std::map<std::string, std::string>& files) {
  const fs::path root = fs::temp_directory_path() / ("cpu-quota-" + std::to_string(getpid()));
  const auto write = [](const fs::path& path, const std::string& text) {
    fs::create_directories(path.parent_path());
    std::ofstream(path) << text << '\n';
  };
  write(root / "proc/self/cgroup", memberships);
  for (const auto& [name, text] : files) write(root / "sys/fs/cgroup" / name, text);
  const std::size_t processors = within_cpu_quota(64, root);
  fs::remove_all(root);
  return processors;
}

TEST_CASE("the tightest CPU quota of a cgroup and its ancestors counts, in whole processors") {
  CHECK(usable("0::/", {{"cpu.max", "250000 100000"}}) == 2);
  CHECK(usable("0::/", {{"cpu.max", "10000 100000"}}) == 1);
  CHECK(usable("0::/", {{"cpu.max", "9000000000 100000"}}) == 64);
  CHECK(usable("0::/a b/c:d", {{"a b/cpu.max", "800000 100000"}, {"a b/c:d/cpu.max", "150000 50000"}}) == 3);
  CHECK(usable("0::/a/b", {{"a/cpu.max", "400000 100000"}, {"a/b/cpu.max", "max 100000"}}) == 4);
}

TEST_CASE("version 1 of cgroups has a quota too, which a container sees in the top folder") {
  const std::string memberships = "3:cpuset:/other\n2:cpu,cpuacct:/docker/1f\n0::/";
  CHECK(usable(memberships, {{"cpu/cpu.cfs_quota_us", "300000"}, {"cpu/cpu.cfs_period_us", "100000"}}) == 3);
  CHECK(usable(memberships, {{"cpu/other/cpu.cfs_quota_us", "1000"}, {"cpu/other/cpu.cfs_period_us", "1000"}}) == 64);
  CHECK(usable(memberships, {{"cpu/cpu.cfs_quota_us", "-1"}, {"cpu/cpu.cfs_period_us", "100000"}}) == 64);
}

TEST_CASE("a quota that cannot be read is no limit") {
  CHECK(usable("", {}) == 64);
  CHECK(usable("rubbish\n0::/", {{"cpu.max", "100000 0"}}) == 64);
  CHECK(usable("0::/", {{"cpu.max", "100000"}}) == 64);
}

}  // namespace
}  // namespace verbatim::system
