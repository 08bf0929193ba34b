// Programs whose point is the order in which they open and close the world model, sessions and the tool interface.
#include <dlfcn.h>
#include <mpi.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <source_location>
#include <string>
#include <vector>

namespace {

void require(bool condition, std::source_location place = std::source_location::current()) {
  if (condition) return;
  std::printf("failed at line %u\n", place.line());
  std::fflush(stdout);
  _exit(1);
}

/// A session with a communicator over one of its process sets.
struct Library {
  explicit Library(const char* process_set = "mpi://WORLD") {
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group group = MPI_GROUP_NULL;
    MPI_Group_from_session_pset(session, process_set, &group);
    MPI_Comm_create_from_group(group, "library", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    MPI_Comm_rank(comm, &rank);
  }
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library() {
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
  }

  MPI_Session session = MPI_SESSION_NULL;
  MPI_Comm comm = MPI_COMM_NULL;
  int rank = 0;
};

void work_on(MPI_Comm comm) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  for (const int count : {1, 200000}) {
    std::vector<int> data(count, 1);
    MPI_Allreduce(MPI_IN_PLACE, data.data(), count, MPI_INT, MPI_SUM, comm);
    require(std::ranges::count(data, size) == count);
  }
}

bool world_model_is(bool initialized, bool finalized) {
  int began = 0, ended = 0;
  MPI_Initialized(&began);
  MPI_Finalized(&ended);
  return began == initialized && ended == finalized;
}

/// Returns the rank.
int use_world_model() {
  int rank = 0;
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  work_on(MPI_COMM_WORLD);
  MPI_Finalize();
  return rank;
}

void repeated() {
  for (int round = 0; round < 3; ++round) {
    const Library library;
    work_on(library.comm);
    require(world_model_is(false, false));
  }
  require(world_model_is(false, false));
}

void before_and_after() {
  work_on(Library().comm);
  use_world_model();
  work_on(Library().comm);
  require(world_model_is(true, true));
}

void around() {
  const Library library;
  use_world_model();
  work_on(library.comm);
}

void only_after() {
  use_world_model();
  for (int round = 0; round < 2; ++round) work_on(Library().comm);
  require(world_model_is(true, true));
}

/// No rank may wait for another to open or close a session.
void uneven() {
  const int rank = Library().rank;
  for (int round = 0; round < rank; ++round) work_on(Library("mpi://SELF").comm);
  work_on(Library().comm);
  if (rank == 1) work_on(Library("mpi://SELF").comm);
}

/// The last rank's session keeps the job for all.
void one_rank_first() {
  int rank = 0, size = 0;
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (rank == size - 1) work_on(Library("mpi://SELF").comm);
  MPI_Finalize();
  if (rank == 0) work_on(Library("mpi://SELF").comm);
  work_on(Library().comm);
}

/// The sender's memory is its own again after MPI_Session_finalize.
void pending_sends() {
  constexpr int count = 1 << 18;
  std::vector<int> data(count, 7), space(2 * count);
  for (const bool is_buffered : {true, false}) {
    {
      const Library library;
      if (library.rank == 0 && is_buffered) {
        MPI_Session_attach_buffer_c(library.session, space.data(), MPI_Count{sizeof(int)} * std::ssize(space));
        MPI_Bsend(data.data(), count, MPI_INT, 1, 0, library.comm);
      } else if (library.rank == 0) {
        space = data;
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Isend(space.data(), count, MPI_INT, 1, 0, library.comm, &request);
        MPI_Request_free(&request);
      } else {
        usleep(100000);
        MPI_Recv(space.data(), count, MPI_INT, 0, 0, library.comm, MPI_STATUS_IGNORE);
        require(std::ranges::count(space, 7) == count);
      }
    }
    std::ranges::fill(space, 0);
  }
}

/// This exit handler runs after the library's.
void closed_at_exit() {
  static const Library* last = nullptr;
  std::atexit([] { delete last; });
  work_on(Library().comm);
  last = new Library;
}

void child_exits() {
  work_on(Library().comm);
  const pid_t child = fork();
  if (child == 0) std::exit(0);
  int status = 1;
  require(waitpid(child, &status, 0) == child && WIFEXITED(status));
  work_on(Library().comm);
}

void exit_at_once() {
  use_world_model();
  _exit(0);
}

void tools() {
  MPI_T_init_thread(MPI_THREAD_SINGLE, nullptr);
  int index = 0, count = 0;
  MPI_T_cvar_handle transport = MPI_T_CVAR_HANDLE_NULL;
  MPI_T_cvar_get_index("VERBATIM_TRANSPORT", &index);
  MPI_T_cvar_handle_alloc(index, nullptr, &transport, &count);
  const auto read_transport = [&] {
    std::vector<char> text(count);
    MPI_T_cvar_read(transport, text.data());
    return std::string(text.data());
  };
  require(read_transport() == "shm");
  require(MPI_T_cvar_write(transport, "pigeon") == MPI_T_ERR_INVALID);
  require(MPI_T_cvar_write(transport, "TCP") == MPI_SUCCESS && read_transport() == "tcp");

  MPI_T_pvar_session session = MPI_T_PVAR_SESSION_NULL;
  MPI_T_pvar_handle sent = MPI_T_PVAR_HANDLE_NULL;
  int one = 0;
  MPI_T_pvar_session_create(&session);
  MPI_T_pvar_get_index("verbatim_sent_tcp_eager_contiguous", MPI_T_PVAR_CLASS_COUNTER, &index);
  MPI_T_pvar_handle_alloc(session, index, nullptr, &sent, &one);
  MPI_T_pvar_start(session, sent);
  unsigned long long messages = 1;
  require(MPI_T_pvar_read(session, sent, &messages) == MPI_SUCCESS && messages == 0);
  use_world_model();
  require(MPI_T_pvar_read(session, sent, &messages) == MPI_SUCCESS && messages > 0);
  require(MPI_T_cvar_write(transport, "shm") == MPI_T_ERR_CVAR_SET_NEVER && read_transport() == "tcp");
  MPI_T_finalize();
}

// Mistakes

void world_without_init() {
  const Library library;
  MPI_Barrier(MPI_COMM_WORLD);
}

void world_after_finalize() {
  const Library library;
  use_world_model();
  MPI_Barrier(MPI_COMM_WORLD);
}

void left_open() {
  static const auto* library = new Library;
  work_on(library->comm);
}

void one_rank_fails() {
  if (Library().rank == 1) std::exit(3);
  work_on(Library().comm);
}

void one_rank_after() {
  if (use_world_model() == 0) work_on(Library("mpi://SELF").comm);
}

}  // namespace

/// Under PMIx the rank named in LATE_RANK leaves the launcher only after the others have come back to it.
extern "C" [[gnu::visibility("default")]] int PMIx_Finalize(const void* info, std::size_t count) {
  const char* late = std::getenv("LATE_RANK");
  if (late && std::string(late) == std::getenv("PMIX_RANK")) usleep(300000);
  return reinterpret_cast<decltype(&PMIx_Finalize)>(dlsym(RTLD_NEXT, "PMIx_Finalize"))(info, count);
}

int main(int /*argc*/, char** argv) {
  const std::map<std::string, void (*)()> programs{{"repeated", repeated},
                                                   {"before_and_after", before_and_after},
                                                   {"around", around},
                                                   {"only_after", only_after},
                                                   {"uneven", uneven},
                                                   {"one_rank_first", one_rank_first},
                                                   {"pending_sends", pending_sends},
                                                   {"closed_at_exit", closed_at_exit},
                                                   {"child_exits", child_exits},
                                                   {"exit_at_once", exit_at_once},
                                                   {"tools", tools},
                                                   {"world_without_init", world_without_init},
                                                   {"world_after_finalize", world_after_finalize},
                                                   {"left_open", left_open},
                                                   {"one_rank_fails", one_rank_fails},
                                                   {"one_rank_after", one_rank_after}};
  programs.at(argv[1])();
}
