// The MPI_T tool interface, which has no variables, categories, events or sources. So every index, name and handle that
// a tool can pass is invalid. As the standard says, its errors are returned and reach no error handler.
#include "lib/api/entry.hpp"

namespace verbatim::api {
namespace {

int answer(int code) {
  const runtime::Lock::Guard guard(process().lock);
  return process().tool_interface_users > 0 ? code : MPI_T_ERR_NOT_INITIALIZED;
}

template <class T>
int answer_with(T* out, T value) {
  const int code = answer(out ? MPI_SUCCESS : MPI_T_ERR_INVALID);
  if (code == MPI_SUCCESS) *out = value;
  return code;
}

/// A session holds nothing, so all have one handle.
const auto the_session = reinterpret_cast<MPI_T_pvar_session>(std::uintptr_t{objects::Handles::first_user_number});

int answer_for(MPI_T_pvar_session session, int code) {
  return answer(session == the_session ? code : MPI_T_ERR_INVALID_SESSION);
}

}  // namespace

VERBATIM_DEFINE(int, T_init_thread)(int required, int* provided) {
  const runtime::Lock::Guard guard(process().lock);
  ++process().tool_interface_users;
  if (provided) *provided = required;
  return MPI_SUCCESS;
}

VERBATIM_DEFINE(int, T_finalize)() {
  const runtime::Lock::Guard guard(process().lock);
  const int code = answer(MPI_SUCCESS);
  if (code == MPI_SUCCESS) --process().tool_interface_users;
  return code;
}

VERBATIM_DEFINE(int, T_pvar_session_create)(MPI_T_pvar_session* session) { return answer_with(session, the_session); }

VERBATIM_DEFINE(int, T_pvar_session_free)(MPI_T_pvar_session* session) {
  return session && *session == the_session ? answer_with(session, MPI_T_PVAR_SESSION_NULL)
                                            : answer(MPI_T_ERR_INVALID_SESSION);
}

#define VERBATIM_NONE(name) \
  VERBATIM_DEFINE(int, name)(int* number) { return answer_with(number, 0); }
#define VERBATIM_ON_ALL_HANDLES(name)                                                                      \
  VERBATIM_DEFINE(int, name)(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {                       \
    return answer_for(session, handle == MPI_T_PVAR_ALL_HANDLES ? MPI_SUCCESS : MPI_T_ERR_INVALID_HANDLE); \
  }
#define VERBATIM_INVALID(name, arity, what) \
  VERBATIM_DEFINE(int, name)(VERBATIM_UNUSED_PARAMETERS(name, arity)) { return answer(MPI_T_ERR_INVALID_##what); }

VERBATIM_NONE(T_category_changed)
VERBATIM_INVALID(T_category_get_categories, 3, INDEX)
VERBATIM_INVALID(T_category_get_cvars, 3, INDEX)
VERBATIM_INVALID(T_category_get_events, 3, INDEX)
VERBATIM_INVALID(T_category_get_index, 2, NAME)
VERBATIM_INVALID(T_category_get_info, 8, INDEX)
VERBATIM_NONE(T_category_get_num)
VERBATIM_INVALID(T_category_get_num_events, 2, INDEX)
VERBATIM_INVALID(T_category_get_pvars, 3, INDEX)
VERBATIM_INVALID(T_cvar_get_index, 2, NAME)
VERBATIM_INVALID(T_cvar_get_info, 10, INDEX)
VERBATIM_NONE(T_cvar_get_num)
VERBATIM_INVALID(T_cvar_handle_alloc, 4, INDEX)
VERBATIM_INVALID(T_cvar_handle_free, 1, HANDLE)
VERBATIM_INVALID(T_cvar_read, 2, HANDLE)
VERBATIM_INVALID(T_cvar_write, 2, HANDLE)
VERBATIM_INVALID(T_enum_get_info, 4, HANDLE)
VERBATIM_INVALID(T_enum_get_item, 5, HANDLE)
VERBATIM_INVALID(T_event_callback_get_info, 3, HANDLE)
VERBATIM_INVALID(T_event_callback_set_info, 3, HANDLE)
VERBATIM_INVALID(T_event_copy, 2, HANDLE)
VERBATIM_INVALID(T_event_get_index, 2, NAME)
VERBATIM_INVALID(T_event_get_info, 12, INDEX)
VERBATIM_NONE(T_event_get_num)
VERBATIM_INVALID(T_event_get_source, 2, HANDLE)
VERBATIM_INVALID(T_event_get_timestamp, 2, HANDLE)
VERBATIM_INVALID(T_event_handle_alloc, 4, INDEX)
VERBATIM_INVALID(T_event_handle_free, 3, HANDLE)
VERBATIM_INVALID(T_event_handle_get_info, 2, HANDLE)
VERBATIM_INVALID(T_event_handle_set_info, 2, HANDLE)
VERBATIM_INVALID(T_event_read, 3, HANDLE)
VERBATIM_INVALID(T_event_register_callback, 5, HANDLE)
VERBATIM_INVALID(T_event_set_dropped_handler, 2, HANDLE)
VERBATIM_INVALID(T_pvar_get_index, 3, NAME)
VERBATIM_INVALID(T_pvar_get_info, 13, INDEX)
VERBATIM_NONE(T_pvar_get_num)
VERBATIM_INVALID(T_pvar_handle_alloc, 5, INDEX)
VERBATIM_INVALID(T_pvar_handle_free, 2, HANDLE)
VERBATIM_INVALID(T_pvar_read, 3, HANDLE)
VERBATIM_INVALID(T_pvar_readreset, 3, HANDLE)
VERBATIM_ON_ALL_HANDLES(T_pvar_reset)
VERBATIM_ON_ALL_HANDLES(T_pvar_start)
VERBATIM_ON_ALL_HANDLES(T_pvar_stop)
VERBATIM_INVALID(T_pvar_write, 3, HANDLE)
VERBATIM_INVALID(T_source_get_info, 9, INDEX)
VERBATIM_NONE(T_source_get_num)
VERBATIM_INVALID(T_source_get_timestamp, 2, INDEX)

}  // namespace verbatim::api
