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

std::atomic<bool> may_wait = true, has_a_rank_died = false;
/// The lock guards it.
int waiting_threads = 0;

int guarded(auto body) {
  const runtime::Lock::Guard guard(process().lock);
  try {
    if (first_fault == nullptr) return body();
  } catch (const std::exception& error) {
    note_fault(error.what());
    if (process().launcher && process().launcher->on_fault) process().fail_job(error.what());
  }
  return -1;
}

/// One that another thread has completed meanwhile is gone, and counts too.
bool has_ended(MPI_Request handle) {
  const auto* request = process().handles.find<runtime::Request>(handle);
  return request == nullptr || request->is_done();
}

/// Makes progress until the condition holds, for at most so long, and once if that is 0.
void wait_for(double seconds, auto condition) {
  if (!may_wait || process().stage != runtime::Stage::running || condition()) return;
  process().current_call = "MPI_Wait";
  if (seconds > 0) {
    const auto deadline = system::now_nanoseconds() + static_cast<std::int64_t>(seconds * 1e9);
    ++waiting_threads;
    process().progress.wait_until([&] { return condition() || !may_wait || system::now_nanoseconds() > deadline; });
    --waiting_threads;
  } else {
    process().progress.test();
  }
  process().leave_call();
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
    process().launcher->on_fault = note_fault;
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

/// Returns 1 once `*request` is complete, 2 if `other` has ended, and 0 once the time is up. Either may be null.
/// Several threads may wait for one request. `MPI_ERROR` of the status keeps the first error.
int verbatim_python_wait(MPI_Request* request, MPI_Status* status, MPI_Request other, double seconds) {
  return guarded([&] {
    const auto outcome = [&] { return request && has_ended(*request) ? 1 : other && has_ended(other) ? 2 : 0; };
    wait_for(seconds, outcome);
    const int found = may_wait ? outcome() : 0;
    if (found == 1 && *request != MPI_REQUEST_NULL) {
      const int earlier = status->MPI_ERROR, code = PMPI_Wait(request, status);
      status->MPI_ERROR = earlier != MPI_SUCCESS ? earlier : code;
    }
    return found;
  });
}

/// Returns the index of a request that has ended, or `count` once the time is up or `is_woken` is set. It completes
/// none.
int verbatim_python_wait_any(int count, const MPI_Request* requests, double seconds, const std::atomic<int>* is_woken) {
  return guarded([&] {
    const std::span handles(requests, count);
    const auto found = [&] { return static_cast<int>(std::ranges::find_if(handles, has_ended) - handles.begin()); };
    wait_for(seconds, [&] { return found() < count || *is_woken != 0; });
    return may_wait ? found() : count;
  });
}

/// Comes before `MPI_Finalize`, since Python's daemon threads outlive that.
int verbatim_python_end_waits() {
  return guarded([] {
    may_wait = false;
    if (has_a_rank_died) process().progress.give_up();
    while (waiting_threads > 0) process().lock.without([] { std::this_thread::yield(); });
    return 0;
  });
}

/// `MPI_Finalize` then fails, where it would wait for the dead rank.
void verbatim_python_note_death() {
  has_a_rank_died = true;
  if (!may_wait) process().progress.give_up();
}
}
#pragma GCC visibility pop

}  // namespace verbatim::python
