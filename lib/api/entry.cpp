#include "lib/api/entry.hpp"

#include <exception>
#include <string>

namespace verbatim::api {

using objects::Communicator;

ProcessHolder process_holder;

namespace {

bool are_errors_fatal(const Communicator* communicator) {
  return !communicator || !communicator->errhandler || communicator->errhandler->is_fatal;
}

/// Since MPI 4 an error that belongs to no communicator goes to MPI_COMM_SELF. Programs written for MPI 3 set only
/// MPI_COMM_WORLD's handler, and expect it there.
Communicator* communicator_for_stray_errors() {
  return process().self && process().self->errhandler ? process().self : process().world;
}

}  // namespace

void fail_not_running() {
  fail(MPI_ERR_OTHER, process().stage == runtime::Stage::finished
                          ? "MPI_Finalize has been called, and MPI cannot be used after it"
                          : "MPI is not initialised; call MPI_Init first");
}

void run_error_handler(Communicator* communicator, int code) {
  if (are_errors_fatal(communicator)) {
    const std::string text = process().error_codes.string_of(code).value_or("");
    process().abort(1, text.empty() ? objects::text_of("error code ", code) : text);
  }
  if (const auto function = communicator->errhandler->function) {
    MPI_Comm comm = process().handles.lend(*communicator);
    function(&comm, &code);
  }
}

int handle_exception(const char* function, MPI_Comm comm) noexcept {
  try {
    throw;
  } catch (const objects::Error& error) {
    objects::Ref<Communicator> communicator = std::exchange(process().blamed, {});
    if (!communicator) communicator = process().handles.find<Communicator>(comm);
    // A null pointer and its like are no fault of the communicator's, unless the program has given that a handler.
    const bool is_stray = !communicator || (error.code() == MPI_ERR_ARG && !communicator->errhandler);
    if (is_stray) communicator = communicator_for_stray_errors();
    const std::string message = objects::text_of(function, ": ", error.what());
    const int code = process().error_codes.describe(error.code(), message);
    if (code == error.code() && are_errors_fatal(communicator.get())) process().abort(1, message);
    run_error_handler(communicator.get(), code);
    // Programs compare with this one directly, to know whether to look at the statuses.
    return error.code() == MPI_ERR_IN_STATUS ? MPI_ERR_IN_STATUS : code;
  } catch (const std::exception& error) {
    // A fault of the transport, the launcher or the allocator leaves nothing that the job could go on with.
    process().abort(1, objects::text_of(function, ": ", error.what()));
  }
}

}  // namespace verbatim::api
