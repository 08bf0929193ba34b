// Starting, cancelling and freeing requests, generalised requests, and the fields of a status.
#include "lib/api/arguments.hpp"

namespace verbatim::api {
namespace {

using runtime::Request;

void start(MPI_Request* handle) {
  auto& request = lookup<Request>(at(handle, "request"), "request");
  on_behalf_of(request.communicator.get(), [&] {
    if (!request.is_persistent) fail(MPI_ERR_REQUEST, "request is not persistent; make one with an _init function");
    if (request.is_active) fail(MPI_ERR_REQUEST, "request is already active; wait for it before starting it again");
    request.start(process());
    request.is_active = true;
  });
}

void start_all(int count, MPI_Request* requests) {
  for (MPI_Request& handle : array_at(requests, count, "requests", MPI_ERR_COUNT)) start(&handle);
}

void cancel(MPI_Request* handle) {
  auto& request = lookup<Request>(at(handle, "request"), "request");
  on_behalf_of(request.communicator.get(), [&] {
    if (!request.is_active) fail(MPI_ERR_REQUEST, "request has not been started, so there is nothing to cancel");
    request.cancel(process());
  });
}

class Generalised final : public Request {
 public:
  Generalised(MPI_Grequest_query_function* query, MPI_Grequest_free_function* free,
              MPI_Grequest_cancel_function* on_cancel, void* state)
      : Request(done), query_(query), free_(free), cancel_(on_cancel), state_(state) {}

  void cancel(runtime::Process& /*process*/) override {
    check(cancel_ ? cancel_(state_, done) : MPI_SUCCESS, "cancel");
  }

  void report(MPI_Status* status) override {
    MPI_Status ignored{};
    MPI_Status& filled = status ? *status : ignored;
    const int error_field = filled.MPI_ERROR;
    runtime::fill(&filled, runtime::no_message);
    const int code = query_ ? query_(state_, &filled) : MPI_SUCCESS;
    filled.MPI_ERROR = error_field;
    check(code, "query");
  }

  void dispose(runtime::Process& process) override {
    const int code = free_ ? free_(state_) : MPI_SUCCESS;
    Request::dispose(process);
    check(code, "free");
  }

  bool done = false;
  bool is_freed = false;

 private:
  static void check(int code, const char* callback) {
    if (code != MPI_SUCCESS) fail(code, "the ", callback, " callback of a generalised request returned ", code);
  }

  MPI_Grequest_query_function* query_;
  MPI_Grequest_free_function* free_;
  MPI_Grequest_cancel_function* cancel_;
  void* state_;
};

void generalised_start(MPI_Grequest_query_function* query, MPI_Grequest_free_function* free,
                       MPI_Grequest_cancel_function* cancel, void* state, MPI_Request* request) {
  MPI_Request& handle = at(request, "request");
  handle = process().handles.give(*objects::make<Generalised>(query, free, cancel, state));
}

void generalised_complete(MPI_Request handle) {
  auto* request = dynamic_cast<Generalised*>(&lookup<Request>(handle, "request"));
  if (!request) fail(MPI_ERR_REQUEST, "request did not come from MPI_Grequest_start");
  request->done = true;
  if (request->is_freed) request->dispose(process());
}

void free_request(MPI_Request* handle) {
  auto& request = lookup<Request>(at(handle, "request"), "request");
  on_behalf_of(request.communicator.get(), [&] { request.check_free(); });
  *handle = MPI_REQUEST_NULL;
  if (auto* generalised = dynamic_cast<Generalised*>(&request); generalised && !generalised->done) {
    generalised->is_freed = true;
  } else {
    process().requests.orphans.adopt(process(), request);
  }
}

template <int MPI_Status::* field>
void get_field(const MPI_Status* status, int* value) {
  at(value, "the result") = at(status, "status").*field;
}

template <int MPI_Status::* field>
void set_field(MPI_Status* status, int value) {
  at(status, "status").*field = value;
}

void test_cancelled(const MPI_Status* status, int* flag) {
  at(flag, "flag") = runtime::is_cancelled(at(status, "status"));
}
void set_cancelled(MPI_Status* status, int flag) { runtime::set_cancelled(at(status, "status"), flag != 0); }

}  // namespace

VERBATIM_EXPORT(Start, 1, start)
VERBATIM_EXPORT(Startall, 2, start_all)
VERBATIM_EXPORT(Cancel, 1, cancel)
VERBATIM_EXPORT(Request_free, 1, free_request)
VERBATIM_EXPORT(Grequest_start, 5, generalised_start)
VERBATIM_EXPORT(Grequest_complete, 1, generalised_complete)
VERBATIM_EXPORT_ANY_TIME(Status_get_source, 2, get_field<&MPI_Status::MPI_SOURCE>)
VERBATIM_EXPORT_ANY_TIME(Status_get_tag, 2, get_field<&MPI_Status::MPI_TAG>)
VERBATIM_EXPORT_ANY_TIME(Status_get_error, 2, get_field<&MPI_Status::MPI_ERROR>)
VERBATIM_EXPORT_ANY_TIME(Status_set_source, 2, set_field<&MPI_Status::MPI_SOURCE>)
VERBATIM_EXPORT_ANY_TIME(Status_set_tag, 2, set_field<&MPI_Status::MPI_TAG>)
VERBATIM_EXPORT_ANY_TIME(Status_set_error, 2, set_field<&MPI_Status::MPI_ERROR>)
VERBATIM_EXPORT_ANY_TIME(Test_cancelled, 2, test_cancelled)
VERBATIM_EXPORT_ANY_TIME(Status_set_cancelled, 2, set_cancelled)

}  // namespace verbatim::api
