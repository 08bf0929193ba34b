// Sessions beside the world model. tests/jobs/sessions.cpp has those before and after it.
#include <array>
#include <thread>

#include "tests/mpi/support.hpp"

namespace verbatim::tests {
namespace {

MPI_Info info_with(const char* key, const char* value) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  MPI_Info_set(info, key, value);
  return info;
}

/// Frees the info.
std::string take_value(MPI_Info info, const char* key) {
  std::array<char, 100> value{};
  int length = value.size(), found = 0;
  MPI_Info_get_string(info, key, &length, value.data(), &found);
  MPI_Info_free(&info);
  return value.data();
}

struct OpenSession {
  explicit OpenSession(MPI_Info hints = MPI_INFO_NULL) {
    MPI_Session_init(hints, MPI_ERRORS_RETURN, &handle);
    if (hints != MPI_INFO_NULL) MPI_Info_free(&hints);
  }
  OpenSession(const OpenSession&) = delete;
  OpenSession& operator=(const OpenSession&) = delete;
  ~OpenSession() {
    if (comm != MPI_COMM_NULL) MPI_Comm_free(&comm);
    if (handle != MPI_SESSION_NULL) MPI_Session_finalize(&handle);
  }

  MPI_Comm join(const char* process_set, const char* tag = "test") {
    MPI_Group group = MPI_GROUP_NULL;
    MPI_Group_from_session_pset(handle, process_set, &group);
    MPI_Comm_create_from_group(group, tag, MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
    MPI_Group_free(&group);
    return comm;
  }

  std::string hint(const char* key) const {
    MPI_Info info = MPI_INFO_NULL;
    MPI_Session_get_info(handle, &info);
    return take_value(info, key);
  }

  MPI_Session handle = MPI_SESSION_NULL;
  MPI_Comm comm = MPI_COMM_NULL;
};

TEST_CASE("A session lists its process sets", "[sessions]") {
  const OpenSession session;
  int number = 0;
  MPI_Session_get_num_psets(session.handle, MPI_INFO_NULL, &number);
  std::map<std::string, std::string> sizes;
  for (int index = 0; index < number; ++index) {
    int length = 0;
    MPI_Session_get_nth_pset(session.handle, MPI_INFO_NULL, index, &length, nullptr);
    std::vector<char> name(length);
    MPI_Session_get_nth_pset(session.handle, MPI_INFO_NULL, index, &length, name.data());
    MPI_Info info = MPI_INFO_NULL;
    MPI_Session_get_pset_info(session.handle, name.data(), &info);
    sizes[name.data()] = take_value(info, "mpi_size");
  }
  REQUIRE(sizes == decltype(sizes){{"mpi://WORLD", std::to_string(size_of())}, {"mpi://SELF", "1"}});

  std::array<char, 4> start{};
  int length = start.size();
  MPI_Session_get_nth_pset(session.handle, MPI_INFO_NULL, 0, &length, start.data());
  REQUIRE(std::string(start.data()) == "mpi");
  REQUIRE(class_of(MPI_Session_get_nth_pset(session.handle, MPI_INFO_NULL, 2, &length, start.data())) == MPI_ERR_ARG);
}

TEST_CASE("A session has its own hints", "[sessions]") {
  int before = 0, after = 0;
  MPI_Query_thread(&before);
  REQUIRE(OpenSession().hint("thread_level") == "MPI_THREAD_SINGLE");
  REQUIRE(OpenSession(info_with("thread_level", "MPI_THREAD_FUNNELED")).hint("thread_level") == "MPI_THREAD_FUNNELED");
  MPI_Query_thread(&after);
  REQUIRE(after == before);
  REQUIRE(OpenSession(info_with("thread_level", "many")).handle == MPI_SESSION_NULL);

  const char* kinds = "mpi_memory_alloc_kinds";
  OpenSession session(info_with(kinds, "cuda,mpi:alloc_mem"));
  REQUIRE(session.hint(kinds) == "mpi,system,mpi:alloc_mem");
  MPI_Info info = MPI_INFO_NULL;
  MPI_Comm_get_info(session.join("mpi://SELF"), &info);
  REQUIRE(take_value(info, kinds) == session.hint(kinds));
}

std::vector<std::pair<MPI_Session, int>> session_errors;
void note_session_error(MPI_Session* session, int* code, ...) {
  session_errors.emplace_back(*session, class_of(*code));
}

TEST_CASE("A session's errors go to its handler", "[sessions]") {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL, found = MPI_ERRHANDLER_NULL;
  MPI_Session_create_errhandler(note_session_error, &handler);
  MPI_Session_init(MPI_INFO_NULL, handler, nullptr);

  OpenSession session;
  REQUIRE(class_of(MPI_Comm_set_errhandler(session.join("mpi://SELF"), handler)) == MPI_ERR_ERRHANDLER);
  MPI_Session_set_errhandler(session.handle, handler);
  MPI_Session_get_errhandler(session.handle, &found);
  REQUIRE(found == handler);
  MPI_Errhandler_free(&found);
  MPI_Errhandler_free(&handler);

  MPI_Group group = MPI_GROUP_NULL;
  const int code = MPI_Group_from_session_pset(session.handle, "mpi://MARS", &group);
  REQUIRE(string_of(code).find("mpi://MARS") != std::string::npos);
  MPI_Session_attach_buffer(session.handle, nullptr, 10);
  MPI_Session_call_errhandler(session.handle, MPI_ERR_OTHER);
  REQUIRE(session_errors == decltype(session_errors){{MPI_SESSION_NULL, MPI_ERR_ARG},
                                                     {session.handle, MPI_ERR_ARG},
                                                     {session.handle, MPI_ERR_BUFFER},
                                                     {session.handle, MPI_ERR_OTHER}});
}

TEST_CASE("A finalized session and its groups are refused", "[sessions]") {
  OpenSession session;
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Group_from_session_pset(session.handle, "mpi://SELF", &group);
  MPI_Session stale = session.handle;
  MPI_Session_finalize(&session.handle);
  REQUIRE(session.handle == MPI_SESSION_NULL);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  REQUIRE(class_of(MPI_Session_finalize(&stale)) == MPI_ERR_SESSION);
  REQUIRE(class_of(MPI_Comm_create_from_group(group, "late", MPI_INFO_NULL, MPI_ERRORS_RETURN, &session.comm)) ==
          MPI_ERR_GROUP);
  MPI_Group_free(&group);
}

TEST_CASE("A session's buffer serves all that derives from the session, and nothing else", "[sessions]") {
  OpenSession session, other;
  MPI_Group all = MPI_GROUP_NULL, same = MPI_GROUP_NULL;
  MPI_Comm_group(session.join("mpi://WORLD"), &all);
  MPI_Group_union(MPI_GROUP_EMPTY, all, &same);
  MPI_Comm made = MPI_COMM_NULL, copy = MPI_COMM_NULL;
  MPI_Comm_create_from_group(same, "again", MPI_INFO_NULL, MPI_ERRORS_RETURN, &made);
  MPI_Comm_dup(made, &copy);

  const Ints ints = Ints::contiguous(100000);
  std::vector<int> sent = ints.holding(rank_in()), received = ints.empty();
  std::vector<char> space(sizeof(int) * sent.size() + MPI_BSEND_OVERHEAD);
  MPI_Session_attach_buffer(session.handle, space.data(), static_cast<int>(space.size()));
  REQUIRE(class_of(MPI_Bsend(sent.data(), 1, MPI_INT, 0, 0, other.join("mpi://SELF"))) == MPI_ERR_BUFFER);
  const int previous = (rank_in() + size_of() - 1) % size_of();
  REQUIRE(MPI_Bsend(Ints::start_of(sent), ints.count, ints.type, (rank_in() + 1) % size_of(), 0, copy) == MPI_SUCCESS);
  MPI_Request flush = MPI_REQUEST_NULL;
  MPI_Session_iflush_buffer(session.handle, &flush);
  MPI_Recv(Ints::start_of(received), ints.count, ints.type, previous, 0, copy, MPI_STATUS_IGNORE);
  REQUIRE(received == ints.holding(previous));
  MPI_Wait(&flush, MPI_STATUS_IGNORE);
  REQUIRE(MPI_Session_flush_buffer(session.handle) == MPI_SUCCESS);

  void* address = nullptr;
  MPI_Count size = 0;
  MPI_Session_detach_buffer_c(session.handle, static_cast<void*>(&address), &size);
  REQUIRE((address == space.data() && size == std::ssize(space)));
  for (MPI_Comm* comm : {&made, &copy}) MPI_Comm_free(comm);
  for (MPI_Group* group : {&all, &same}) MPI_Group_free(group);
}

TEST_CASE("A communicator splits by process set", "[sessions]") {
  const auto size_after_split = [](MPI_Comm comm, const char* name) {
    MPI_Info info = info_with("mpi_pset_name", name);
    MPI_Comm part = MPI_COMM_NULL;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_RESOURCE_GUIDED, 0, info, &part);
    MPI_Info_free(&info);
    if (part == MPI_COMM_NULL) return 0;
    const int size = size_of(part);
    MPI_Comm_free(&part);
    return size;
  };
  OpenSession session;
  session.join("mpi://WORLD");
  REQUIRE(size_after_split(session.comm, "mpi://WORLD") == size_of());
  REQUIRE(size_after_split(session.comm, "mpi://SELF") == 1);
  REQUIRE(size_after_split(session.comm, "mpi://MARS") == 0);
  REQUIRE(size_after_split(MPI_COMM_WORLD, "mpi://WORLD") == 0);
}

TEST_CASE("Threads open and close sessions at once", "[sessions]") {
  std::array<int, 3> totals{};
  std::vector<std::jthread> threads;
  threads.reserve(totals.size());
  for (int& total : totals) {
    threads.emplace_back([&total, tag = std::to_string(threads.size())] {
      for (int round = 0; round < 5; ++round) {
        OpenSession session(info_with("thread_level", "MPI_THREAD_MULTIPLE"));
        int count = 1;
        MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, session.join("mpi://WORLD", tag.c_str()));
        total += count;
      }
    });
  }
  threads.clear();
  for (const int total : totals) REQUIRE(total == 5 * size_of());
}

}  // namespace
}  // namespace verbatim::tests
