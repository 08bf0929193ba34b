#include "lib/api/entry.hpp"

#include <exception>
#include <string>

namespace verbatim::api {

using objects::Communicator;

ProcessHolder process_holder;

void fail_not_running() {
  fail(MPI_ERR_OTHER, process().stage == runtime::Stage::finished
                          ? "MPI_Finalize has been called, and MPI cannot be used after it"
                          : "MPI is not initialised; call MPI_Init first");
}

void run_error_handler(Communicator* communicator, int code) {
  const objects::Errhandler* handler = communicator ? communicator->errhandler.get() : nullptr;
  if (!handler || handler->is_fatal) {
    const std::string text = process().error_codes.string_of(code).value_or("");
    process().abort(1, text.empty() ? objects::text_of("error code ", code) : text);
  }
  if (handler->function) {
    MPI_Comm comm = process().handles.lend(*communicator);
    handler->function(&comm, &code);
  }
}

int handle_exception(const char* function, MPI_Comm comm) noexcept {
  try {
    throw;
  } catch (const objects::Error& error) {
    // An error that belongs to no communicator goes to MPI_COMM_SELF.
    objects::Ref<Communicator> communicator = std::exchange(process().blamed, {});
    if (!communicator) communicator = process().handles.find<Communicator>(comm);
    if (!communicator) communicator = process().self;
    const std::string message = objects::text_of(function, ": ", error.what());
    const int code = process().error_codes.describe(error.code(), message);
    if (code == error.code() && (!communicator || communicator->errhandler->is_fatal)) process().abort(1, message);
    run_error_handler(communicator.get(), code);
    // Programs compare with this one directly, to know whether to look at the statuses.
    return error.code() == MPI_ERR_IN_STATUS ? MPI_ERR_IN_STATUS : code;
  } catch (const std::exception& error) {
    // A fault of the transport, the launcher or the allocator leaves nothing that the job could go on with.
    process().abort(1, objects::text_of(function, ": ", error.what()));
  }
}

}  // namespace verbatim::api
