// What goes on while a program is outside MPI. Two ranks on one host, which signal each other through shared memory, so
// that a rank which must stay away makes no MPI call until the other has finished. A failure is a hang.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <filesystem>
#include <fstream>
#include <thread>

#include "tests/mpi/support.hpp"

namespace verbatim::tests {
namespace {

/// A counter that both ranks map.
class Signal {
 public:
  Signal() {
    int owner = getpid();
    MPI_Bcast(&owner, 1, MPI_INT, 0, MPI_COMM_WORLD);
    const std::string name = "/verbatim-test-" + std::to_string(owner);
    const int file = shm_open(name.c_str(), O_CREAT | O_RDWR, 0600);
    REQUIRE(ftruncate(file, sizeof(int)) == 0);
    count_ = static_cast<std::atomic<int>*>(mmap(nullptr, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
    close(file);
    MPI_Barrier(MPI_COMM_WORLD);
    shm_unlink(name.c_str());
  }
  Signal(const Signal&) = delete;
  ~Signal() { munmap(count_, sizeof(int)); }

  void raise() { ++*count_; }
  void await(int count = 1) const {
    while (*count_ < count) usleep(500);
  }

 private:
  std::atomic<int>* count_;
};

/// Looks at a buffer in flight, which only a test may do.
__attribute__((no_sanitize("thread"))) void sleep_until_filled(const std::vector<int>& buffer, int value) {
  const volatile int* data = buffer.data();
  for (std::size_t at = 0, size = buffer.size(); at < size; ++at) {
    while (data[at] != value) usleep(500);
  }
}

bool wait_says_cancelled(MPI_Request& request) {
  MPI_Status status;
  MPI_Wait(&request, &status);
  int flag = 0;
  MPI_Test_cancelled(&status, &flag);
  return flag != 0;
}

/// How often the library's thread has gone to sleep.
long background_sleeps() {
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::ifstream status(task.path() / "status");
    std::string word, name;
    status >> word >> name;
    while (name == "verbatim" && status >> word) {
      if (long count = 0; word == "voluntary_ctxt_switches:" && status >> count) return count;
    }
  }
  return -1;
}

std::atomic<bool> ran_on_other_thread = false;

}  // namespace

TEST_CASE("a non-blocking collective ends while all ranks sleep", "[background]") {
  const std::vector<int> ones(1 << 20, 1);
  std::vector<int> sums(ones.size());
  Signal has_returned;
  if (rank_in() == 1) has_returned.await();
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(ones.data(), sums.data(), 1 << 20, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
  has_returned.raise();
  sleep_until_filled(sums, 2);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  REQUIRE(std::ranges::count(sums, 2) == 1 << 20);
}

TEST_CASE("a reduction in the background rounds as the program does", "[background]") {
  const std::vector<float> terms(1 << 16, rank_in() == 0 ? 1 : 0x1p-40F);
  std::vector<int> bits(terms.size());
  std::fesetround(FE_UPWARD);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(terms.data(), bits.data(), 1 << 16, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD, &request);
  usleep(50000);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  std::fesetround(FE_TONEAREST);
  REQUIRE(std::ranges::count(bits, 0x3f800001) == 1 << 16);
}

TEST_CASE("a send ends while its receiver is away, and a buffered one while its sender is", "[background]") {
  const std::vector<int> outgoing(1 << 19, 7);
  std::vector<int> incoming(outgoing.size());
  const int count = GENERATE(1, 1 << 19);
  Signal has_ended;
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank_in() == 0) {
    MPI_Ssend(outgoing.data(), count, MPI_INT, 1, 0, MPI_COMM_WORLD);
    has_ended.raise();
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    MPI_Bsend(outgoing.data(), 1 << 19, MPI_INT, 1, 1, MPI_COMM_WORLD);
    has_ended.await(2);
    void* address = nullptr;
    int size = 0;
    MPI_Buffer_detach(&address, &size);
  } else {
    MPI_Irecv(incoming.data(), count, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &request);
    has_ended.await();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    REQUIRE(std::ranges::count(incoming, 7) == count);
    MPI_Recv(incoming.data(), 1 << 19, MPI_INT, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    has_ended.raise();
    REQUIRE((incoming == outgoing));
  }
}

TEST_CASE("an unmatched send is cancelled while its receiver is away", "[background]") {
  const auto [count, is_synchronous] = GENERATE(std::pair(1, true), std::pair(15000, true), std::pair(1 << 19, false));
  const std::vector<int> outgoing(count, 7);
  Signal has_ended;
  if (rank_in() == 0) {
    MPI_Request request = MPI_REQUEST_NULL;
    (is_synchronous ? MPI_Issend : MPI_Isend)(outgoing.data(), count, MPI_INT, 1, 5, MPI_COMM_WORLD, &request);
    MPI_Cancel(&request);
    REQUIRE(wait_says_cancelled(request));
    has_ended.raise();
    MPI_Send(nullptr, 0, MPI_INT, 1, 5, MPI_COMM_WORLD);
  } else {
    has_ended.await();
    // The cancelled message would not fit.
    MPI_Recv(nullptr, 0, MPI_INT, 0, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}

TEST_CASE("a large receive ends when cancelled, though its sender has filled the way and left", "[background]") {
  const auto [small_sends, sends_large] = GENERATE(std::pair(0, false), std::pair(256, false), std::pair(256, true));
  std::vector<int> large(1 << 19, rank_in());
  std::vector<MPI_Request> requests(257, MPI_REQUEST_NULL);
  Signal step;
  if (rank_in() == 1) MPI_Irecv(large.data(), 1 << 19, MPI_INT, 0, 1, MPI_COMM_WORLD, &requests[256]);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank_in() == 0) {
    for (int at = 0; at < small_sends; ++at) MPI_Isend(nullptr, 0, MPI_INT, 1, 2, MPI_COMM_WORLD, &requests[at]);
    if (sends_large) MPI_Isend(large.data(), 1 << 19, MPI_INT, 1, 1, MPI_COMM_WORLD, &requests[256]);
    step.raise();
    step.await(2);
    MPI_Waitall(257, requests.data(), MPI_STATUSES_IGNORE);
  } else {
    step.await();
    MPI_Cancel(&requests[256]);
    const bool is_cancelled = wait_says_cancelled(requests[256]);
    step.raise();
    REQUIRE((is_cancelled || sends_large));
    if (is_cancelled && sends_large) MPI_Recv(large.data(), 1 << 19, MPI_INT, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    REQUIRE(std::ranges::count(large, sends_large ? 0 : 1) == 1 << 19);
    for (int at = 0; at < small_sends; ++at) MPI_Recv(nullptr, 0, MPI_INT, 0, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}

TEST_CASE("the program's operator never runs on the background thread", "[background]") {
  static const std::thread::id main_thread = std::this_thread::get_id();
  const auto add = [](void* in, void* inout, int* /*count*/, MPI_Datatype* /*type*/) {
    *static_cast<int*>(inout) += *static_cast<int*>(in);
    if (std::this_thread::get_id() != main_thread) ran_on_other_thread = true;
  };
  MPI_Op op = MPI_OP_NULL;
  MPI_Op_create(add, 1, &op);
  int sum = 1;
  Signal has_started;
  if (rank_in() == 1) has_started.await();
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, op, MPI_COMM_WORLD, &request);
  has_started.raise();
  usleep(100000);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  REQUIRE(sum == 2);
  REQUIRE(!ran_on_other_thread);
  MPI_Op_free(&op);
}

TEST_CASE("a fork leaves the thread at work, and the child can still ask about MPI", "[background]") {
  const std::vector<int> ones(1 << 18, 1);
  std::vector<int> sums(ones.size());
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(ones.data(), sums.data(), 1 << 18, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
  for (int round = 0; round < 10; ++round) {
    const pid_t child = fork();
    if (child == 0) _exit(size_of());
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    REQUIRE(WEXITSTATUS(status) == 2);
  }
  sleep_until_filled(sums, 2);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

TEST_CASE("the thread of an idle rank does not wake", "[background]") {
  int value = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&value, 1, MPI_INT, 1 - rank_in(), 9, MPI_COMM_WORLD, &request);
  Signal has_counted;
  // It first has to notice that the tests before this one are over.
  long before = -1;
  for (int look = 0; look < 20 && background_sleeps() != before; ++look) {
    before = background_sleeps();
    usleep(100000);
  }
  usleep(500000);
  const long after = background_sleeps();
  has_counted.raise();
  has_counted.await(2);
  REQUIRE(before > 0);
  REQUIRE(after == before);
  MPI_Send(&before, 1, MPI_INT, 1 - rank_in(), 9, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

TEST_CASE("any thread can ask whether MPI is running, even while a callback waits for it", "[background]") {
  const auto ask_in_a_thread = [](MPI_Comm /*comm*/, int /*keyval*/, void* value, void* /*state*/) {
    std::jthread([&] { MPI_Initialized(static_cast<int*>(value)); }).join();
    return MPI_SUCCESS;
  };
  int keyval = MPI_KEYVAL_INVALID, is_initialised = 0;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, ask_in_a_thread, &keyval, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, keyval, &is_initialised);
  MPI_Comm_delete_attr(MPI_COMM_SELF, keyval);
  MPI_Comm_free_keyval(&keyval);
  REQUIRE(is_initialised == 1);
}

}  // namespace verbatim::tests
