// Sessions, their error handlers and their process sets.
#include "lib/api/sessions.hpp"

#include <algorithm>
#include <array>

#include "lib/api/info.hpp"
#include "lib/system/text.hpp"

namespace verbatim::api {
namespace {

struct ThreadLevel {
  int value;
  std::string_view name;
};
constexpr std::array<ThreadLevel, 4> thread_levels{{{MPI_THREAD_SINGLE, "MPI_THREAD_SINGLE"},
                                                    {MPI_THREAD_FUNNELED, "MPI_THREAD_FUNNELED"},
                                                    {MPI_THREAD_SERIALIZED, "MPI_THREAD_SERIALIZED"},
                                                    {MPI_THREAD_MULTIPLE, "MPI_THREAD_MULTIPLE"}}};
constexpr std::array<std::string_view, 2> process_set_names{"mpi://WORLD", "mpi://SELF"};

int thread_level_in(const objects::Hints& hints) {
  const std::string* wanted = hints.get("thread_level");
  if (!wanted) return MPI_THREAD_SINGLE;
  const auto found = std::ranges::find(thread_levels, system::trim(*wanted), &ThreadLevel::name);
  if (found != thread_levels.end()) return found->value;
  fail(MPI_ERR_INFO_VALUE, "thread_level is \"", wanted->c_str(),
       "\", and must be MPI_THREAD_SINGLE, MPI_THREAD_FUNNELED, MPI_THREAD_SERIALIZED or MPI_THREAD_MULTIPLE");
}

void init_session(MPI_Info info, MPI_Errhandler errhandler, MPI_Session* handle) {
  const auto session = objects::make<Session>(errhandler_for(Session::kind, errhandler));
  on_behalf_of(*session, [&] {
    at(handle, "session") = MPI_SESSION_NULL;
    session->thread_level = thread_level_in(hints_of(info));
    session->memory_kinds = memory_kinds(hints_of(info).get("mpi_memory_alloc_kinds"));
    process().open_session(session->thread_level);
    *handle = process().handles.give(*session);
  });
}

void close_session(Session& session) {
  process().close_session(session);
  objects::Handles::take_back(session);
}

void finalize_session(MPI_Session* session) {
  in_session<close_session>(at(session, "session"));
  *session = MPI_SESSION_NULL;
}

void get_session_info(Session& session, MPI_Info* info_used) {
  objects::Hints hints;
  hints.set("thread_level", std::ranges::find(thread_levels, session.thread_level, &ThreadLevel::value)->name);
  hints.set("mpi_memory_alloc_kinds", session.memory_kinds);
  give_info(std::move(hints), info_used);
}

// Error handlers

void set_session_errhandler(Session& session, MPI_Errhandler errhandler) {
  session.errhandler = errhandler_for(Session::kind, errhandler);
}

void get_session_errhandler(Session& session, MPI_Errhandler* errhandler) {
  MPI_Errhandler& handle = at(errhandler, "errhandler");
  handle = process().handles.give(*session.errhandler);
}

void call_session_errhandler(Session& session, int errorcode) { run_error_handler(session, errorcode); }

// Process sets

std::vector<objects::PeerId> known_process_set(const char* name) {
  if (auto members = process_set(&at(name, "pset_name"))) return std::move(*members);
  fail(MPI_ERR_ARG, "pset_name is \"", name, "\", but the process sets are mpi://WORLD and mpi://SELF");
}

void get_num_psets(Session& /*session*/, MPI_Info info, int* npset_names) {
  hints_of(info);
  at(npset_names, "npset_names") = process_set_names.size();
}

void get_nth_pset(Session& /*session*/, MPI_Info info, int n, int* pset_len, char* pset_name) {
  hints_of(info);
  if (n < 0 || n >= std::ssize(process_set_names))
    fail(MPI_ERR_ARG, "n is ", n, ", but there are ", process_set_names.size(), " process sets");
  if (at(pset_len, "pset_len") < 0) fail(MPI_ERR_ARG, "pset_len is ", *pset_len, ", and must not be negative");
  if (*pset_len > 0) store_text(pset_name, *pset_len, process_set_names[n], "pset_name");
  *pset_len = static_cast<int>(process_set_names[n].size()) + 1;
}

void get_pset_info(Session& /*session*/, const char* pset_name, MPI_Info* info) {
  objects::Hints hints;
  hints.set("mpi_size", std::to_string(known_process_set(pset_name).size()));
  give_info(std::move(hints), info);
}

void group_from_pset(Session& session, const char* pset_name, MPI_Group* newgroup) {
  at(newgroup, "newgroup") = MPI_GROUP_NULL;
  *newgroup = process().handles.give(*objects::make<Group>(known_process_set(pset_name), session));
}

}  // namespace

std::optional<std::vector<objects::PeerId>> process_set(std::string_view name) {
  // MPICH takes either case, and programs rely on it.
  const std::string folded = system::lower_case(name);
  if (folded == "mpi://world") return process().world->local_group().peers();
  if (folded == "mpi://self") return process().self->local_group().peers();
  return std::nullopt;
}

VERBATIM_EXPORT_ANY_TIME(Session_init, 3, init_session)
VERBATIM_EXPORT(Session_finalize, 1, finalize_session)
VERBATIM_EXPORT(Session_get_info, 2, in_session<get_session_info>)
VERBATIM_EXPORT(Session_set_errhandler, 2, in_session<set_session_errhandler>)
VERBATIM_EXPORT(Session_get_errhandler, 2, in_session<get_session_errhandler>)
VERBATIM_EXPORT_ANY_TIME(Session_call_errhandler, 2, in_session<call_session_errhandler>)
VERBATIM_EXPORT(Session_get_num_psets, 3, in_session<get_num_psets>)
VERBATIM_EXPORT(Session_get_nth_pset, 5, in_session<get_nth_pset>)
VERBATIM_EXPORT(Session_get_pset_info, 3, in_session<get_pset_info>)
VERBATIM_EXPORT(Group_from_session_pset, 3, in_session<group_from_pset>)

}  // namespace verbatim::api
