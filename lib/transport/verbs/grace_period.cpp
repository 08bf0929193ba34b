#include "lib/transport/verbs/grace_period.hpp"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <filesystem>

#include "lib/system/files.hpp"
#include "lib/system/text.hpp"

namespace verbatim::transport::verbs {
namespace {

/// Empty if /proc cannot be read.
std::vector<std::string> thread_folders() {
  std::vector<std::string> folders;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc/self/task", error), end; entry != end; entry.increment(error)) {
    folders.push_back(entry->path());
  }
  if (error) folders.clear();
  return folders;
}

/// Empty if there is no such line.
std::string_view status_line(std::string_view status, std::string_view start) {
  const std::size_t at = status.find(start);
  if (at == std::string_view::npos) return {};
  status.remove_prefix(at + start.size());
  return status.substr(0, status.find('\n'));
}

/// This clock advances only while the thread is outside the kernel. The times in /proc are scaled, and may not.
std::optional<std::int64_t> user_time_of(int thread) {
  constexpr unsigned one_thread = 4;
  constexpr unsigned user_mode = 1;
  timespec time{};
  const auto clock = static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3U | one_thread | user_mode);
  if (::clock_gettime(clock, &time) != 0) return std::nullopt;
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

}  // namespace

bool GracePeriod::is_over(std::span<const int> exempt) {
  if (!has_started_) {
    // A thread that ends while the folder is being read can hide another.
    const std::vector<std::string> folders = thread_folders();
    if (folders.empty() || folders != thread_folders()) return false;
    for (const std::string& folder : folders) awaited_.push_back({folder, std::nullopt});
    has_started_ = true;
  }
  std::vector<Thread> still_awaited;
  for (Thread& thread : awaited_) {
    if (!is_quiescent(thread, exempt)) still_awaited.push_back(thread);
  }
  awaited_ = std::move(still_awaited);
  return awaited_.empty();
}

bool GracePeriod::is_quiescent(Thread& thread, std::span<const int> exempt) {
  const std::string status = system::read_file(thread.folder + "/status");
  const std::string_view state = status_line(status, "\nState:\t");
  if (state.empty()) return ::access(thread.folder.c_str(), F_OK) != 0 && errno == ENOENT;
  if (state.find_first_of("STtZX") == 0) return true;

  // The folder may belong to an outer pid namespace. The last of these ids is in ours.
  std::string_view ids = status_line(status, "\nNSpid:\t");
  if (ids.empty()) ids = status_line(status, "\nPid:\t");
  const std::optional<int> id = system::parse_int(ids.substr(ids.rfind('\t') + 1));
  if (!id) return false;
  if (std::ranges::count(exempt, *id) > 0) return true;
  const std::optional<std::int64_t> now = user_time_of(*id);
  if (!thread.user_time) thread.user_time = now;
  return now > thread.user_time;
}

}  // namespace verbatim::transport::verbs
