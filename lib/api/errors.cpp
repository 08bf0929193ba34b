// Error handlers, classes and codes.
#include <cstring>

#include "lib/api/arguments.hpp"
#include "lib/api/bindings.hpp"

namespace verbatim::api {
namespace {

using objects::Errhandler;

objects::ErrorCodes& codes() { return process().error_codes; }

void give_errhandler(objects::Kind owner, objects::ErrorFunction function, MPI_Errhandler* errhandler) {
  if (!function) fail(MPI_ERR_ARG, "the handler's function is a null pointer");
  MPI_Errhandler& handle = at(errhandler, "errhandler");
  handle = process().handles.give(*objects::make<Errhandler>(owner, std::move(function)));
}

template <objects::Kind kind, class Handle>
void create_errhandler(void (*function)(Handle*, int*, ...), MPI_Errhandler* errhandler) {
  const auto call = [function](int owner, int& code) {
    auto handle = objects::handle_of<Handle>(owner);
    function(&handle, &code);
  };
  give_errhandler(kind, function ? call : objects::ErrorFunction(), errhandler);
}

void set_errhandler(MPI_Comm comm, MPI_Errhandler errhandler) {
  Communicator& communicator = communicator_of(comm);
  communicator.errhandler = errhandler_for(Communicator::kind, errhandler);
}

void get_errhandler(MPI_Comm comm, MPI_Errhandler* errhandler) {
  MPI_Errhandler& handle = at(errhandler, "errhandler");
  const Ref<Errhandler>& handler = communicator_of(comm).errhandler;
  handle = handler ? process().handles.give(*handler) : MPI_ERRORS_ARE_FATAL;
}

void call_errhandler(MPI_Comm comm, int errorcode) { run_error_handler(&communicator_of(comm), errorcode); }

void free_errhandler(MPI_Errhandler* errhandler) {
  // A predefined handler that came from a get function is freed like any other.
  if (!lookup<Errhandler>(at(errhandler, "errhandler"), "errhandler").is_predefined()) {
    objects::Handles::take_back(lookup_to_free<Errhandler>(errhandler, "errhandler"));
  }
  *errhandler = MPI_ERRHANDLER_NULL;
}

template <class T>
T known(std::optional<T> found, int errorcode) {
  if (!found)
    fail(MPI_ERR_ARG, "errorcode ", errorcode, " is neither the library's nor one that the program has added");
  return *found;
}

void error_class(int errorcode, int* errorclass) {
  at(errorclass, "errorclass") = known(codes().class_of(errorcode), errorcode);
}

void error_string(int errorcode, char* string, int* resultlen) {
  at(resultlen, "resultlen") =
      store_text(string, MPI_MAX_ERROR_STRING, known(codes().string_of(errorcode), errorcode), "string");
}

void add_class(int* errorclass) {
  int& added = at(errorclass, "errorclass");
  added = codes().add_class();
}

void add_code(int errorclass, int* errorcode) {
  int& added = at(errorcode, "errorcode");
  added = codes().add_code(errorclass);
}

void add_string(int errorcode, const char* string) {
  if (strnlen(&at(string, "string"), MPI_MAX_ERROR_STRING + 1) > MPI_MAX_ERROR_STRING) {
    fail(MPI_ERR_ARG, "string must have at most ", MPI_MAX_ERROR_STRING, " characters");
  }
  codes().set_string(errorcode, string);
}

}  // namespace

int verbatim_create_errhandler(const char* function, objects::Kind owner, objects::ErrorFunction handle,
                               MPI_Errhandler* errhandler) {
  return enter<When::any_time>(function, MPI_COMM_NULL, [&] { give_errhandler(owner, std::move(handle), errhandler); });
}

VERBATIM_EXPORT(Comm_create_errhandler, 2, create_errhandler<objects::Kind::communicator>)
VERBATIM_EXPORT(File_create_errhandler, 2, create_errhandler<objects::Kind::file>)
VERBATIM_EXPORT(Win_create_errhandler, 2, create_errhandler<objects::Kind::window>)
VERBATIM_EXPORT_ANY_TIME(Session_create_errhandler, 2, create_errhandler<objects::Kind::session>)
VERBATIM_EXPORT(Comm_set_errhandler, 2, set_errhandler)
VERBATIM_EXPORT(Comm_get_errhandler, 2, get_errhandler)
VERBATIM_EXPORT(Comm_call_errhandler, 2, call_errhandler)
VERBATIM_EXPORT_ANY_TIME(Errhandler_free, 1, free_errhandler)
VERBATIM_EXPORT_ANY_TIME(Error_class, 2, error_class)
VERBATIM_EXPORT_ANY_TIME(Error_string, 3, error_string)
VERBATIM_EXPORT_ANY_TIME(Add_error_class, 1, add_class)
VERBATIM_EXPORT_ANY_TIME(Add_error_code, 2, add_code)
VERBATIM_EXPORT_ANY_TIME(Add_error_string, 2, add_string)
VERBATIM_EXPORT_ANY_TIME(Remove_error_class, 1, codes().remove_class)
VERBATIM_EXPORT_ANY_TIME(Remove_error_code, 1, codes().remove_code)
VERBATIM_EXPORT_ANY_TIME(Remove_error_string, 1, codes().remove_string)

}  // namespace verbatim::api
