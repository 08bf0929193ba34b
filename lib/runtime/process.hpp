// All of a rank's state. Each concern has a part of its own, and the lock guards them all.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <thread>
#include <vector>

#include "lib/objects/communicator.hpp"
#include "lib/objects/error_codes.hpp"
#include "lib/runtime/background.hpp"
#include "lib/runtime/job.hpp"
#include "lib/runtime/lock.hpp"
#include "lib/runtime/progress.hpp"
#include "lib/runtime/requests.hpp"
#include "lib/system/launcher.hpp"

namespace verbatim::runtime {

enum class Stage : std::uint8_t { not_started, running, finished };

/// What a Fortran binding has told the library about its compiler.
struct FortranProperties {
  std::optional<objects::Hints> info;
  std::map<int, std::string> booleans;  ///< By size: the bytes of true, then those of false.
};

class Process {
 public:
  /// Makes the objects that may be used before the job starts.
  Process();
  ~Process();

  // start_up.cpp and shutdown.cpp. The world model and all sessions share one job, which the first of them starts.
  // Ending it takes all ranks, and none can tell whether another will open a session again. So once any rank has
  // opened one, the job lasts until exit. Otherwise it ends with the world model.
  void open_world(int level);
  void close_world();
  void open_session(int level);
  void close_session(const objects::Session& session);
  /// Those that a job would start with now: the environment's, and over them what a tool has written.
  system::Settings coming_settings() const;
  /// Prints the message with this rank's number and host, and ends the job.
  [[noreturn]] void abort(int exit_status, std::string_view message);
  /// For a fault that leaves nothing to go on with. It aborts, unless the launcher has `on_fault`. Then it only ends
  /// all waits, and refuses all later calls.
  void fail_job(const std::string& message);

  protocols::Engine& engine() { return job->engine; }
  const protocols::Engine& engine() const { return job->engine; }
  /// From `plain_sizes`, or 0 for any other handle.
  [[gnu::always_inline]] std::size_t plain_size_of(MPI_Datatype type) const {
    const auto index = reinterpret_cast<std::uintptr_t>(type) - reinterpret_cast<std::uintptr_t>(MPI_DATATYPE_NULL);
    return index < plain_sizes.size() ? plain_sizes[index] : 0;
  }
  /// Comes at the end of each call while the job runs.
  void leave_call() {
    if (job->worker.has_obligations() && background) [[unlikely]]
      background->hand_over();
  }

  /// Running while the world model or any session is open.
  std::atomic<Stage> stage = Stage::not_started;
  std::atomic<Stage> world_stage = Stage::not_started;
  Lock lock;
  /// The highest that has been granted since `stage` became running.
  std::atomic<int> thread_level = MPI_THREAD_SINGLE;
  int world_thread_level = MPI_THREAD_SINGLE;
  std::thread::id main_thread;
  system::Settings settings;
  std::unique_ptr<system::Launcher> launcher;

  // Objects
  objects::Handles handles;
  /// The sizes of the predefined types that have no gaps, counted from `MPI_DATATYPE_NULL`. They are set only while
  /// `stage` is running, so one look tells a send that it may take the shortest way.
  std::array<std::uint8_t, 256> plain_sizes{};
  objects::ContextNumbers contexts;
  /// They come with the first job, but have their handles only while the world model is open.
  objects::Communicator* world = nullptr;
  objects::Communicator* self = nullptr;
  objects::ErrorCodes error_codes;
  std::map<int, int> predefined_attributes;
  FortranProperties fortran;

  // For the tool interface
  int tool_interface_users = 0;
  std::map<const system::SettingDeclaration*, std::string> written_settings;
  /// What each of `counters()` came to in the jobs that have ended.
  std::vector<std::uint64_t> past_counts;

  // Communication
  std::optional<Job> job;
  Requests requests;
  Progress progress{*this, lock};
  std::unique_ptr<Background> background;

  // For the hang report
  /// The function that the thread which holds the lock called last.
  const char* current_call = "";
  /// What the last probe looked for, unless it found it.
  std::optional<protocols::Selector> unanswered_probe;

 private:
  void open(int level);
  void start_job();
  void make_predefined_communicators();
  void prepare_for_forks();

  bool settle(bool wants_job = false);
  void end_job();
  void refuse_calls();
  void end_job_at_exit();

  int open_sessions_ = 0;
  bool has_opened_session_ = false;
  /// Whether this rank has told the others that it no longer needs the job.
  bool is_leaving_ = false;
  bool has_left_launcher_ = false;
  bool has_exit_handler_ = false;
  pid_t starter_ = 0;  ///< Tells this rank from a child that it has forked.
};

}  // namespace verbatim::runtime
