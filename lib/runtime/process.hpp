// All of a rank's state, and the loop that waits.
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

#include "lib/collectives/schedule.hpp"
#include "lib/objects/communicator.hpp"
#include "lib/objects/error_codes.hpp"
#include "lib/runtime/fabric.hpp"
#include "lib/runtime/hang_watch.hpp"
#include "lib/runtime/lock.hpp"
#include "lib/runtime/request.hpp"
#include "lib/runtime/send_buffer.hpp"
#include "lib/system/launcher.hpp"
#include "protocols/engine.hpp"

namespace verbatim::runtime {

class Check;
class Timeline;
class SendRequest;
class ReceiveRequest;

enum class Stage : std::uint8_t { not_started, running, finished };

class Process {
 public:
  /// Makes the objects that may be used before `start`.
  Process();
  ~Process();

  // start_up.cpp and shutdown.cpp
  void start(int thread_level);
  void finish();
  /// Prints the message with this rank's number and host, and ends the job.
  [[noreturn]] void abort(int exit_status, std::string_view message);

  // waiting.cpp
  /// Does what can be done without waiting. Returns whether anything happened.
  bool progress() {
    const bool happened = engine->progress();
    busy_rounds_ += happened;
    return tasks_.empty() ? happened : advance_tasks() || happened;
  }

  template <class Condition>
  void wait_until(Condition condition) {
    Idleness idleness;
    while (!condition()) {
      if (progress()) {
        idleness = {};
        if (lock.is_wanted()) [[unlikely]]
          give_way();
      } else if (++idleness.rounds >= rounds_before_relaxing_) {
        relax(idleness);
      }
    }
  }

  /// For calls that test and return. A program may spin on them, so on a crowded host they make way.
  void progress_once() {
    if (progress()) return;
    watch_for_hang();
    if (yields_at_once_) give_way();
  }

  /// Runs the task's first steps now, and the rest as the rank makes progress.
  void launch(Task& task);
  /// Takes over a request that the program has freed, and disposes of it once it is idle.
  void adopt(Request& request);

  std::atomic<Stage> stage = Stage::not_started;
  Lock lock;
  objects::Handles handles;
  std::optional<protocols::Engine> engine;
  /// The sizes of the predefined types that have no gaps, counted from `MPI_DATATYPE_NULL`. They are set only while MPI
  /// runs without the lock, so one look tells a send that it may take the shortest way.
  std::array<std::uint8_t, 256> plain_sizes{};
  /// The function that the thread which holds the lock called last.
  const char* current_call = "";
  /// What the last probe looked for, unless it found it.
  std::optional<protocols::Selector> unanswered_probe;

  std::vector<SendRequest*> spare_sends;
  std::vector<ReceiveRequest*> spare_receives;
  /// Stands for every send that was over by the time that it had started.
  MPI_Request finished_send = MPI_REQUEST_NULL;
  std::vector<std::unique_ptr<collectives::Schedule>> spare_schedules;

  system::Settings settings;
  std::unique_ptr<system::Launcher> launcher;
  std::optional<Fabric> fabric;
  std::unique_ptr<Check> check;
  std::unique_ptr<Timeline> timeline;
  int thread_level = MPI_THREAD_SINGLE;
  std::thread::id main_thread;

  objects::ContextNumbers contexts;
  objects::Communicator* world = nullptr;
  objects::Communicator* self = nullptr;
  objects::ErrorCodes error_codes;
  /// Set just before throwing an error that belongs to a communicator which is not among the call's arguments.
  objects::Ref<objects::Communicator> blamed;
  /// The attached buffers, by communicator. The process's own is under null.
  std::map<const objects::Communicator*, std::shared_ptr<SendBuffer>> send_buffers;
  int next_partition_tag = 0;
  std::map<int, int> predefined_attributes;
  /// What a Fortran binding has told the library about its compiler.
  std::optional<objects::Hints> fortran_info;
  std::map<int, std::string> fortran_booleans;  ///< By size: the bytes of true, then those of false.
  int tool_interface_users = 0;

 private:
  struct Idleness {
    unsigned rounds = 0;
    std::int64_t since = 0;
  };
  bool advance_tasks();
  void relax(Idleness& idleness);
  void give_way();
  void let_threads_in(auto action);
  void watch_for_hang() {
    if (hang_watch_.is_on()) look_for_hang();
  }
  void look_for_hang();
  void sleep(std::int64_t nanoseconds);
  void dispose_of_idle_orphans();
  void make_predefined_communicators();

  protocols::List<Task> tasks_;
  bool is_advancing_tasks_ = false;
  bool is_crowded_ = false;
  bool yields_at_once_ = false;
  bool has_sleeper_ = false;
  unsigned rounds_before_relaxing_ = 1;
  std::uint64_t busy_rounds_ = 0;
  HangWatch hang_watch_;
  std::vector<Request*> orphans_;
  std::size_t orphans_at_next_sweep_ = 0;
};

}  // namespace verbatim::runtime
