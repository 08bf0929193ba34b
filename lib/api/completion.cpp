// The wait, test and get-status families. They differ in how they look, and in whether they consume what is done.
#include "lib/api/completion.hpp"

#include <algorithm>
#include <optional>

#include "lib/api/arguments.hpp"

namespace verbatim::api {
namespace {

using runtime::Request;

/// Null for a null or an inactive request, which every call skips.
Request* active(MPI_Request handle) {
  if (handle == MPI_REQUEST_NULL) return nullptr;
  auto& request = lookup<Request>(handle, "request");
  return request.is_active ? &request : nullptr;
}

void fill_empty(MPI_Status* status) {
  runtime::fill(status, runtime::no_message);
  if (status) status->MPI_ERROR = MPI_SUCCESS;
}

void consume(Request& request, MPI_Request& handle) {
  if (request.is_persistent) {
    request.is_active = false;
  } else {
    handle = MPI_REQUEST_NULL;
    request.dispose(process());
  }
}

/// The get-status family has constant handles, and consumes nothing.
void consume(Request& /*request*/, const MPI_Request& /*handle*/) {}

/// Reports a request that is done, and throws its error if it had one.
[[gnu::always_inline]] inline void conclude(Request& request, auto& handle, MPI_Status* status) {
  try {
    request.report(status);
  } catch (objects::Error& error) {
    error.owner = request.communicator.get();
    consume(request, handle);
    throw;
  }
  consume(request, handle);
}

/// Concludes several requests. If any fails, the call fails with `MPI_ERR_IN_STATUS`. Each status gets its own code
/// even if none does: other libraries write it, and programs read it.
class Conclusions {
 public:
  explicit Conclusions(MPI_Status* statuses) : statuses_(statuses) {}

  void add(Request* request, auto& handle) {
    MPI_Status* status = statuses_ ? statuses_ + count_ : nullptr;
    try {
      if (request) {
        conclude(*request, handle, status);
      } else {
        fill_empty(status);
      }
      if (status) status->MPI_ERROR = MPI_SUCCESS;
    } catch (const objects::Error& error) {
      note(error);
    }
    ++count_;
  }

  int count() const { return count_; }
  void throw_if_any_failed() const {
    if (!first_error_) return;
    on_behalf_of(first_error_->owner, [&] { fail(MPI_ERR_IN_STATUS, first_error_->what()); });
  }

 private:
  void note(const objects::Error& error) {
    if (!first_error_) first_error_ = error;
    if (!statuses_) return;
    statuses_[count_].MPI_ERROR =
        process().error_codes.describe(error.code(), objects::text_of(process().current_call, ": ", error.what()));
  }

  MPI_Status* statuses_;
  int count_ = 0;
  std::optional<objects::Error> first_error_;
};

/// Waits for the condition, or makes one round of progress towards it. Returns whether it holds.
template <bool waits>
bool reach(auto condition) {
  if constexpr (waits) {
    process().progress.wait_until(condition);
    return true;
  } else {
    return condition() || (process().progress.test(), condition());
  }
}

template <bool waits>
bool complete_one(auto& handle, MPI_Status* status) {
  Request* request = active(handle);
  if (!request) {
    fill_empty(status);
    return true;
  }
  if (!reach<waits>([&] { return request->is_done(); })) return false;
  conclude(*request, handle, status);
  return true;
}

/// Checks every handle before anything is consumed.
template <class Handle>
std::span<Handle> checked_requests(int count, Handle* requests) {
  const std::span<Handle> handles = array_at(requests, count, "requests", MPI_ERR_COUNT);
  for (MPI_Request handle : handles) active(handle);
  return handles;
}

bool is_done(MPI_Request handle) {
  const Request* request = active(handle);
  return request && request->is_done();
}

// An error in a request that is done leaves the outputs set, so each function sets them before it concludes.

template <bool waits>
void complete_all(int count, auto* requests, int* flag, MPI_Status* statuses) {
  const auto handles = array_at(requests, count, "requests", MPI_ERR_COUNT);
  // Checks every handle before anything is consumed.
  std::size_t first_pending = handles.size();
  for (std::size_t index = handles.size(); index-- > 0;) {
    const Request* request = active(handles[index]);
    if (request && !request->is_done()) first_pending = index;
  }
  int& all_done = at(flag, "flag");
  all_done = reach<waits>([&] {
    for (; first_pending < handles.size(); ++first_pending) {
      const Request* request = active(handles[first_pending]);
      if (request && !request->is_done()) return false;
    }
    return true;
  });
  if (!all_done) return;
  Conclusions conclusions(statuses);
  for (auto& handle : handles) conclusions.add(active(handle), handle);
  conclusions.throw_if_any_failed();
}

template <bool waits>
void complete_any(int count, auto* requests, int* index, int* flag, MPI_Status* status) {
  const auto handles = checked_requests(count, requests);
  at(index, "index") = MPI_UNDEFINED;
  at(flag, "flag") = 1;
  if (std::ranges::none_of(handles, active)) return fill_empty(status);
  auto found = handles.end();
  *flag = reach<waits>([&] { return (found = std::ranges::find_if(handles, is_done)) != handles.end(); });
  if (!*flag) return;
  *index = static_cast<int>(found - handles.begin());
  conclude(*active(*found), *found, status);
}

template <bool waits>
void complete_some(int count, auto* requests, int* outcount, int* indices, MPI_Status* statuses) {
  const auto handles = checked_requests(count, requests);
  array_at(indices, count, "indices");
  at(outcount, "outcount") = MPI_UNDEFINED;
  if (std::ranges::none_of(handles, active)) return;
  // Looking first keeps a request that is always done from starving the others.
  process().progress.step();
  reach<waits>([&] { return std::ranges::any_of(handles, is_done); });
  Conclusions conclusions(statuses);
  for (int index = 0; index < count; ++index) {
    if (!is_done(handles[index])) continue;
    indices[conclusions.count()] = index;
    conclusions.add(active(handles[index]), handles[index]);
  }
  *outcount = conclusions.count();
  conclusions.throw_if_any_failed();
}

void wait_all(int count, MPI_Request* requests, MPI_Status* statuses) {
  int flag = 0;
  complete_all<true>(count, requests, &flag, statuses);
}

void wait_any(int count, MPI_Request* requests, int* index, MPI_Status* status) {
  int flag = 0;
  complete_any<true>(count, requests, index, &flag, status);
}

void test_handle(auto& handle, int* flag, MPI_Status* status) {
  at(flag, "flag") = 1;
  *flag = complete_one<false>(handle, status);
}

void test(MPI_Request* request, int* flag, MPI_Status* status) { test_handle(at(request, "request"), flag, status); }
void get_status(MPI_Request request, int* flag, MPI_Status* status) {
  test_handle(std::as_const(request), flag, status);
}

}  // namespace

void wait(MPI_Request* request, MPI_Status* status) { complete_one<true>(at(request, "request"), status); }

VERBATIM_EXPORT(Wait, 2, wait)
VERBATIM_EXPORT(Waitall, 3, wait_all)
VERBATIM_EXPORT(Waitany, 4, wait_any)
VERBATIM_EXPORT(Waitsome, 5, complete_some<true>)
VERBATIM_EXPORT(Test, 3, test)
VERBATIM_EXPORT(Testall, 4, complete_all<false>)
VERBATIM_EXPORT(Testany, 5, complete_any<false>)
VERBATIM_EXPORT(Testsome, 5, complete_some<false>)
VERBATIM_EXPORT(Request_get_status, 3, get_status)
VERBATIM_EXPORT(Request_get_status_all, 4, complete_all<false>)
VERBATIM_EXPORT(Request_get_status_any, 5, complete_any<false>)
VERBATIM_EXPORT(Request_get_status_some, 5, complete_some<false>)

}  // namespace verbatim::api
