#include "lib/api/entry.hpp"

#include <exception>
#include <string>

#include "lib/io/file.hpp"
#include "lib/runtime/window.hpp"

namespace verbatim::api {

using objects::Communicator;
using objects::number_of;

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

/// A request on a file names the file's own communicator as the owner of its errors.
io::ErrorTarget* file_that_owns(const objects::Error& error) {
  const auto* communicator = dynamic_cast<Communicator*>(error.owner.get());
  if (!communicator || communicator->is_predefined() || communicator->user_references() > 0)
    return dynamic_cast<io::ErrorTarget*>(error.owner.get());
  return process().handles.find_if<io::File>([&](io::File& file) { return &file.communicator() == communicator; });
}

[[noreturn]] void abort_with(int code) {
  const std::string text = process().error_codes.string_of(code).value_or("");
  process().abort(1, text.empty() ? objects::text_of("error code ", code) : text);
}

int run(const objects::Ref<objects::Errhandler>& current, int owner, int code) {
  // The function may replace its own handler.
  const objects::Ref<objects::Errhandler> handler = *current;
  if (handler->is_fatal) abort_with(code);
  if (handler->function) handler->function(owner, code);
  return code;
}

}  // namespace

void fail_not_running() {
  if (process().progress.is_given_up()) fail(MPI_ERR_OTHER, "the job has failed, and MPI cannot be used any more");
  if (process().world_stage == runtime::Stage::finished)
    fail(MPI_ERR_OTHER, "MPI_Finalize has been called, and MPI cannot be used after it without a session");
  fail(MPI_ERR_OTHER, "MPI is not initialised; call MPI_Init first, or open a session");
}

int run_error_handler(objects::Session& session, int code) {
  if (session.is_open()) process().handles.lend(session);
  return run(session.errhandler, session.is_open() ? session.number() : number_of(MPI_SESSION_NULL), code);
}

int run_error_handler(runtime::Window& window, int code) {
  return run(window.errhandler, number_of(process().handles.lend(window)), code);
}

int run_error_handler(io::ErrorTarget& file, int code) {
  const bool is_open = process().handles.find<io::File>(objects::handle_of<MPI_File>(file.number())) != nullptr;
  return run(file.errhandler, is_open ? file.number() : number_of(MPI_FILE_NULL), code);
}

int run_error_handler(Communicator* communicator, int code) {
  if (are_errors_fatal(communicator)) abort_with(code);
  return run(communicator->errhandler, number_of(process().handles.lend(*communicator)), code);
}

int handle_exception(const char* function, MPI_Comm comm) noexcept {
  try {
    throw;
  } catch (const objects::Error& error) {
    objects::Ref<Communicator> communicator = dynamic_cast<Communicator*>(error.owner.get());
    if (!communicator) communicator = process().handles.find<Communicator>(comm);
    // A null pointer and its like are no fault of the communicator's, unless the program has given that a handler.
    const bool is_stray = !communicator || (error.code() == MPI_ERR_ARG && !communicator->errhandler);
    if (is_stray) communicator = communicator_for_stray_errors();
    const std::string message = objects::text_of(function, ": ", error.what());
    const int code = process().error_codes.describe(error.code(), message);
    int result = code;
    const auto run_handler = [&](bool is_fatal, auto&& owner) {
      if (code == error.code() && is_fatal) process().abort(1, message);
      result = run_error_handler(owner, code);
    };
    if (auto* session = dynamic_cast<objects::Session*>(error.owner.get())) {
      run_handler(session->errhandler->is_fatal, *session);
    } else if (auto* window = dynamic_cast<runtime::Window*>(error.owner.get())) {
      run_handler(window->errhandler->is_fatal, *window);
    } else if (io::ErrorTarget* file = file_that_owns(error)) {
      run_handler(file->errhandler->is_fatal, *file);
    } else {
      run_handler(are_errors_fatal(communicator.get()), communicator.get());
    }
    if (process().job) process().leave_call();
    // Programs compare with this one directly, to know whether to look at the statuses.
    return result == code && error.code() == MPI_ERR_IN_STATUS ? MPI_ERR_IN_STATUS : result;
  } catch (const std::exception& error) {
    // A fault of the transport, the launcher or the allocator leaves nothing that the job could go on with.
    const std::string message = objects::text_of(function, ": ", error.what());
    process().fail_job(message);
    return process().error_codes.describe(MPI_ERR_OTHER, message);
  }
}

}  // namespace verbatim::api
