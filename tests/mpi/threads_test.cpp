// MPI_THREAD_MULTIPLE. Catch2's assertions are not for threads, so those only count what is wrong.
#include <atomic>
#include <thread>

#include "tests/mpi/support.hpp"

namespace verbatim::tests {
namespace {

constexpr int threads = 4;

/// Returns the sum of what the threads return.
int in_threads(auto work) {
  std::atomic<int> wrong = 0;
  {
    std::vector<std::jthread> running;
    running.reserve(threads);
    for (int thread = 0; thread < threads; ++thread) running.emplace_back([&, thread] { wrong += work(thread); });
  }
  return wrong;
}

std::atomic<MPI_Comm> handled;
void note_communicator(MPI_Comm* comm, int* /*code*/, ...) { handled = *comm; }

}  // namespace

TEST_CASE("threads exchange messages of every size at once", "[threads]") {
  const int next = (rank_in() + 1) % size_of(), previous = (rank_in() + size_of() - 1) % size_of();
  const int mistakes = in_threads([&](int thread) {
    int wrong = 0;
    for (int round = 0; round < 36; ++round) {
      const std::vector<int> outgoing(std::size_t{1} << round % 18, round + thread);
      std::vector<int> incoming(outgoing.size());
      const int count = static_cast<int>(outgoing.size());
      MPI_Sendrecv(outgoing.data(), count, MPI_INT, next, thread, incoming.data(), count, MPI_INT, previous, thread,
                   MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      wrong += incoming != outgoing;
    }
    return wrong;
  });
  REQUIRE(mistakes == 0);
}

TEST_CASE("a blocked thread does not stall the one that will release it", "[threads]") {
  const int mistakes = in_threads([](int thread) {
    // Each waits for the one after it, and the last comes so late that the rest have gone to sleep.
    int value = 0;
    if (thread == threads - 1) std::this_thread::sleep_for(std::chrono::milliseconds(50));
    if (thread < threads - 1) MPI_Recv(&value, 1, MPI_INT, 0, thread, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    ++value;
    if (thread > 0) MPI_Ssend(&value, 1, MPI_INT, 0, thread - 1, MPI_COMM_SELF);
    return value != threads - thread;
  });
  REQUIRE(mistakes == 0);
}

TEST_CASE("threads make communicators and run collectives at once", "[threads]") {
  std::vector<MPI_Comm> parents(threads);
  for (MPI_Comm& parent : parents) MPI_Comm_dup(MPI_COMM_WORLD, &parent);
  const int mistakes = in_threads([&](int thread) {
    int wrong = 0;
    for (int round = 0; round < 10; ++round) {
      MPI_Comm comm = MPI_COMM_NULL;
      MPI_Comm_dup(parents[thread], &comm);
      int sum = thread;
      MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm);
      wrong += sum != thread * size_of();
      MPI_Comm_free(&comm);
    }
    return wrong;
  });
  REQUIRE(mistakes == 0);
  for (MPI_Comm& parent : parents) MPI_Comm_free(&parent);
}

TEST_CASE("an error goes to its own handler while another thread is freeing a communicator", "[threads]") {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_create_errhandler(note_communicator, &handler);
  MPI_Comm freed = MPI_COMM_NULL, misused = MPI_COMM_NULL;
  for (MPI_Comm* comm : {&freed, &misused}) {
    MPI_Comm_dup(MPI_COMM_SELF, comm);
    MPI_Comm_set_errhandler(*comm, handler);
  }
  const auto pause = [](MPI_Comm /*comm*/, int /*keyval*/, void* /*value*/, void* /*state*/) {
    return MPI_Sendrecv(nullptr, 0, MPI_INT, 0, 1, nullptr, 0, MPI_INT, 0, 2, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  };
  int keyval = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, pause, &keyval, nullptr);
  MPI_Comm_set_attr(freed, keyval, nullptr);
  {
    const std::jthread freeing([&] { MPI_Comm_free(&freed); });
    MPI_Recv(nullptr, 0, MPI_INT, 0, 1, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Send(nullptr, 0, MPI_INT, 0, -5, misused);
    MPI_Send(nullptr, 0, MPI_INT, 0, 2, MPI_COMM_SELF);
  }
  REQUIRE(handled.load() == misused);
  MPI_Comm_free(&misused);
  MPI_Comm_free_keyval(&keyval);
  MPI_Errhandler_free(&handler);
}

}  // namespace verbatim::tests
