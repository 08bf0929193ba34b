// What Python needs beyond MPI: a launcher of its own, a wait that ends, and faults that it can turn into exceptions.
// A call that fails returns -1, and `verbatim_python_fault` has the cause.
#include <algorithm>
#include <atomic>
#include <exception>
#include <span>
#include <thread>

#include "lib/api/entry.hpp"
#include "lib/bindings/python/store_launcher.hpp"
#include "lib/system/clock.hpp"
#include "lib/system/host_memory.hpp"
#include "lib/transport/tcp/interface.hpp"

namespace verbatim::python {
namespace {

using api::process;

/// The first one. It is never freed, since any thread may read it.
std::atomic<const std::string*> first_fault = nullptr;

void note_fault(const char* text) {
  if (first_fault == nullptr) first_fault = new std::string(text);
}

// The lock guards these.
bool may_wait = true;
int waiting_threads = 0;

int guarded(auto body) {
  const runtime::Lock::Guard guard(process().lock);
  try {
    if (first_fault == nullptr) return body();
  } catch (const std::exception& error) {
    note_fault(error.what());
  }
  return -1;
}

/// One that another thread has completed meanwhile is gone, and counts too.
bool has_ended(MPI_Request handle) {
  const auto* request = process().handles.find<runtime::Request>(handle);
  return request == nullptr || request->is_done();
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

const char* verbatim_python_fault() { return first_fault != nullptr ? first_fault.load()->c_str() : nullptr; }

/// Makes the start that follows use a store, and not the environment's launcher.
void verbatim_python_use_store(int rank, int size, const int* hosts, pid_t parent, Exchange exchange) {
  system::Launcher::provide(make_store_launcher(rank, {hosts, hosts + size}, parent, exchange));
}

/// As `MPI_Init_thread`, unless that has been called.
int verbatim_python_start() {
  return guarded([] {
    if (process().world_stage == runtime::Stage::not_started) process().open_world(MPI_THREAD_MULTIPLE);
    process().launcher->on_broken_connection = note_fault;
    return 0;
  });
}

/// Writes the address that TCP would listen on, and returns its size.
int verbatim_python_address(transport::tcp::Address* address) {
  return guarded([&] {
    const system::Launcher& launcher = *process().launcher;
    const bool spans_hosts = std::ssize(system::ranks_on_this_host(launcher)) < launcher.size();
    *address = transport::tcp::choose_address(process().settings.tcp_interface, spans_hosts);
    return static_cast<int>(sizeof *address);
  });
}

/// Returns the index of a request that has ended, or `count` once the time is up or `is_woken` is set. It completes
/// none, so several threads may wait for one request.
int verbatim_python_wait_any(int count, const MPI_Request* requests, double seconds, const std::atomic<int>* is_woken) {
  return guarded([&] {
    if (!may_wait || process().stage != runtime::Stage::running) return count;
    const std::span handles(requests, count);
    auto found = handles.end();
    const auto has_found = [&] { return (found = std::ranges::find_if(handles, has_ended)) != handles.end(); };
    process().current_call = "MPI_Waitany";
    if (seconds > 0) {
      const auto deadline = system::now_nanoseconds() + static_cast<std::int64_t>(seconds * 1e9);
      ++waiting_threads;
      process().progress.wait_until([&] {
        return has_found() || !may_wait || (is_woken != nullptr && *is_woken != 0) ||
               system::now_nanoseconds() > deadline;
      });
      --waiting_threads;
    } else if (!has_found()) {
      process().progress.test();
      has_found();
    }
    process().leave_call();
    return static_cast<int>(found - handles.begin());
  });
}

/// Comes before `MPI_Finalize`, since Python's daemon threads outlive that.
int verbatim_python_end_waits() {
  return guarded([] {
    may_wait = false;
    while (waiting_threads > 0) process().lock.without([] { std::this_thread::yield(); });
    return 0;
  });
}

/// Once a rank has died, its connections fail. The background thread would end this process for that.
void verbatim_python_stop_background() {
  const runtime::Lock::Guard guard(process().lock);
  if (auto thread = std::move(process().background)) process().lock.without([&] { thread.reset(); });
}
}
#pragma GCC visibility pop

}  // namespace verbatim::python
