#include "lib/api/arguments.hpp"

#include <cstring>

namespace verbatim::api {

void fail_bad_handle(objects::Kind kind, const char* name) {
  using objects::Kind;
  const auto fail_as = [&](int error_class, const char* what) {
    fail(error_class, name, " is not ", what, " that can be used here: it is null, freed, predefined or never made");
  };
  switch (kind) {
    case Kind::communicator:
      if (process().world_stage != runtime::Stage::running) {
        fail(MPI_ERR_COMM, name,
             " is not a communicator of a session; MPI_COMM_WORLD and MPI_COMM_SELF exist only between MPI_Init and "
             "MPI_Finalize");
      }
      fail_as(MPI_ERR_COMM, "a communicator");
      break;
    case Kind::datatype: fail_as(MPI_ERR_TYPE, "a datatype"); break;
    case Kind::errhandler: fail_as(MPI_ERR_ERRHANDLER, "an error handler"); break;
    case Kind::file: fail_as(MPI_ERR_FILE, "an open file"); break;
    case Kind::group: fail_as(MPI_ERR_GROUP, "a group"); break;
    case Kind::info: fail_as(MPI_ERR_INFO, "an info object"); break;
    case Kind::keyval: fail_as(MPI_ERR_KEYVAL, "a keyval"); break;
    case Kind::message: fail_as(MPI_ERR_REQUEST, "a message"); break;
    case Kind::op: fail_as(MPI_ERR_OP, "an operator"); break;
    case Kind::session: fail_as(MPI_ERR_SESSION, "a session"); break;
    case Kind::window: fail_as(MPI_ERR_WIN, "a window"); break;
    case Kind::control_variable:
    case Kind::performance_session:
    case Kind::performance_variable:
    case Kind::request:
    case Kind::stream:
    case Kind::device_handle:
    case Kind::none: break;
  }
  fail(MPI_ERR_REQUEST, name, " is not a request: it is null, completed, freed or never made");
}

Communicator& intracommunicator_of(MPI_Comm comm) {
  Communicator& communicator = communicator_of(comm);
  if (communicator.is_inter()) fail(MPI_ERR_COMM, "comm is an intercommunicator, which this function does not take");
  return communicator;
}

objects::Errhandler& errhandler_for(objects::Kind owner, MPI_Errhandler errhandler) {
  auto& handler = lookup<objects::Errhandler>(errhandler, "errhandler");
  if (handler.function && handler.owner != owner)
    fail(MPI_ERR_ERRHANDLER, "errhandler was made for another kind of object");
  return handler;
}

void fail_bad_count(MPI_Count count, const char* name) {
  if (count < 0) fail(MPI_ERR_COUNT, name, " is ", count, ", and must not be negative");
  fail(MPI_ERR_COUNT, name, " is ", count, ", which makes more than 2^63 bytes");
}

void check_special_address(const void* address, MPI_Count count, const Datatype& type) {
  if (count == 0 || type.size == 0) return;
  if (address == MPI_IN_PLACE) fail(MPI_ERR_BUFFER, "a buffer is MPI_IN_PLACE where that is not allowed");
  // MPI_BOTTOM is a null pointer too, but goes with a type of absolute addresses.
  if (type.true_lb == 0) fail(MPI_ERR_BUFFER, "a buffer is a null pointer, but its count is not 0");
}

const objects::Hints& hints_of(MPI_Info info) {
  static const objects::Hints none;
  return info == MPI_INFO_NULL ? none : lookup<objects::Info>(info, "info").hints;
}

int store_text(char* out, std::size_t capacity, std::string_view text, const char* name) {
  const std::size_t length = text.copy(&at(out, name), capacity - 1);
  out[length] = '\0';
  return static_cast<int>(length);
}

std::string_view object_name(const char* text, const char* name) {
  const std::string_view kept(text, strnlen(&at(text, name), MPI_MAX_OBJECT_NAME - 1));
  return kept.substr(0, kept.find_last_not_of(' ') + 1);
}

}  // namespace verbatim::api
