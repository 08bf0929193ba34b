// The semantics of sends and receives, which hold under every protocol. Two ranks or more.
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "tests/mpi/support.hpp"

namespace verbatim::tests {
namespace {

constexpr std::array lengths_in_ints{1, 3000, 70000};

int next_rank() { return (rank_in() + 1) % size_of(); }
int previous_rank() { return (rank_in() + size_of() - 1) % size_of(); }

int count_in(const MPI_Status& status) {
  int count = 0;
  MPI_Get_count(&status, MPI_INT, &count);
  return count;
}

bool was_cancelled(const MPI_Status& status) {
  int flag = 0;
  MPI_Test_cancelled(&status, &flag);
  return flag != 0;
}

}  // namespace

TEST_CASE("messages of mixed sizes keep their order, under wildcards too", "[pt2pt]") {
  constexpr int messages = 24;
  for (const bool receives_first : {true, false}) {
    std::vector<std::vector<int>> outgoing, incoming(messages, std::vector<int>(lengths_in_ints.back()));
    std::vector<MPI_Request> requests(2 * messages);
    const auto post_receives = [&] {
      for (int at = 0; at < messages; ++at) {
        MPI_Irecv(incoming[at].data(), lengths_in_ints.back(), MPI_INT, at % 7 == 6 ? MPI_ANY_SOURCE : previous_rank(),
                  at % 4 == 1 ? MPI_ANY_TAG : at % 2, MPI_COMM_WORLD, &requests[at]);
      }
    };
    if (receives_first) post_receives();
    MPI_Barrier(MPI_COMM_WORLD);
    for (int at = 0; at < messages; ++at) {
      outgoing.emplace_back(lengths_in_ints[at % 3], at);
      MPI_Isend(outgoing[at].data(), lengths_in_ints[at % 3], MPI_INT, next_rank(), at % 2, MPI_COMM_WORLD,
                &requests[messages + at]);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (!receives_first) post_receives();
    std::vector<MPI_Status> statuses(requests.size());
    MPI_Waitall(2 * messages, requests.data(), statuses.data());
    for (int at = 0; at < messages; ++at) {
      CAPTURE(receives_first, at);
      REQUIRE(std::tuple(statuses[at].MPI_SOURCE, statuses[at].MPI_TAG, count_in(statuses[at])) ==
              std::tuple(previous_rank(), at % 2, lengths_in_ints[at % 3]));
      REQUIRE(std::count(incoming[at].begin(), incoming[at].begin() + lengths_in_ints[at % 3], at) ==
              lengths_in_ints[at % 3]);
    }
  }
}

TEST_CASE("a message to oneself goes from layout to layout", "[pt2pt]") {
  const Ints sent = Ints::strided(30000, 2, 3);
  const Ints received = Ints::strided(20000, 3, 7);
  std::vector<int> from = sent.holding(5), to = received.empty();
  MPI_Sendrecv(Ints::start_of(from), 1, sent.type, 0, 0, Ints::start_of(to), 1, received.type, 0, 0, MPI_COMM_SELF,
               MPI_STATUS_IGNORE);
  REQUIRE((to == received.holding(5)));
}

TEST_CASE("a synchronous send waits for its receive", "[pt2pt]") {
  for (const int count : {0, 1, 70000}) {
    std::vector<int> outgoing(count, 1), incoming(count);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Issend(outgoing.data(), count, MPI_INT, next_rank(), 0, MPI_COMM_WORLD, &request);
    MPI_Probe(previous_rank(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    int done = 0;
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    REQUIRE(!done);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Recv(incoming.data(), count, MPI_INT, previous_rank(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    REQUIRE((incoming == outgoing));
  }
}

TEST_CASE("buffered sends leave the program's buffer free, and a matched probe keeps its message", "[pt2pt]") {
  std::vector<char> attached(lengths_in_ints.size() * MPI_BSEND_OVERHEAD +
                             std::reduce(lengths_in_ints.begin(), lengths_in_ints.end()) * sizeof(int));
  MPI_Buffer_attach(attached.data(), static_cast<int>(attached.size()));
  for (const int count : lengths_in_ints)
    MPI_Bsend(std::vector<int>(count, count).data(), count, MPI_INT, next_rank(), 0, MPI_COMM_WORLD);

  std::array<MPI_Message, lengths_in_ints.size()> messages{};
  for (std::size_t at = 0; at < lengths_in_ints.size(); ++at) {
    MPI_Status status;
    MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &messages[at], &status);
    REQUIRE(count_in(status) == lengths_in_ints[at]);
  }
  for (std::size_t at = lengths_in_ints.size(); at-- > 0;) {
    std::vector<int> incoming(lengths_in_ints[at]);
    MPI_Mrecv(incoming.data(), lengths_in_ints[at], MPI_INT, &messages[at], MPI_STATUS_IGNORE);
    REQUIRE((incoming == std::vector<int>(lengths_in_ints[at], lengths_in_ints[at])));
  }
  void* address = nullptr;
  int size = 0;
  MPI_Buffer_detach(&address, &size);
  REQUIRE(std::pair(address, size) == std::pair<void*, int>(attached.data(), attached.size()));
  MPI_Barrier(MPI_COMM_WORLD);
}

TEST_CASE("persistent requests and Sendrecv_replace pass data round a ring", "[pt2pt]") {
  for (const int count : lengths_in_ints) {
    const Ints ints = Ints::strided(count, 1, 2);
    std::vector<int> outgoing = ints.empty(), incoming = ints.empty();
    MPI_Request requests[2];
    MPI_Recv_init(Ints::start_of(incoming), 1, ints.type, previous_rank(), 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Send_init(Ints::start_of(outgoing), 1, ints.type, next_rank(), 0, MPI_COMM_WORLD, &requests[1]);
    for (int round = 0; round < 3; ++round) {
      std::ranges::copy(ints.holding(round + rank_in()), outgoing.begin());
      MPI_Startall(2, requests);
      MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
      REQUIRE((incoming == ints.holding(round + previous_rank())));
      MPI_Sendrecv_replace(Ints::start_of(incoming), 1, ints.type, previous_rank(), 1, next_rank(), 1, MPI_COMM_WORLD,
                           MPI_STATUS_IGNORE);
      REQUIRE((incoming == outgoing));
    }
    for (MPI_Request& request : requests) MPI_Request_free(&request);
  }
}

TEST_CASE("partitions arrive one by one, however the two sides cut the buffer", "[pt2pt]") {
  constexpr int unit = 20000;
  std::vector<int> outgoing(6 * unit), incoming(6 * unit);
  MPI_Request requests[2];
  MPI_Psend_init(outgoing.data(), 6, unit, MPI_INT, next_rank(), 0, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[0]);
  MPI_Precv_init(incoming.data(), 2, 3 * unit, MPI_INT, previous_rank(), 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                 &requests[1]);
  for (int round = 1; round <= 3; ++round) {
    std::iota(outgoing.begin(), outgoing.end(), round);
    MPI_Startall(2, requests);
    MPI_Pready_range(2, 5, requests[0]);
    int arrived = 0;
    while (!arrived) MPI_Parrived(requests[1], 1, &arrived);
    REQUIRE(std::equal(outgoing.begin() + 3 * unit, outgoing.end(), incoming.begin() + 3 * unit));
    MPI_Parrived(requests[1], 0, &arrived);
    REQUIRE(!arrived);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Pready_list(2, std::array{1, 0}.data(), requests[0]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    REQUIRE((incoming == outgoing));
  }
  for (MPI_Request& request : requests) MPI_Request_free(&request);
}

TEST_CASE("a cancelled receive takes no message, and the next one does", "[pt2pt]") {
  for (const int count : lengths_in_ints) {
    std::vector<int> outgoing(count, 9), cancelled(count), kept(count);
    MPI_Request requests[2];
    MPI_Irecv(cancelled.data(), count, MPI_INT, previous_rank(), 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(kept.data(), count, MPI_INT, previous_rank(), 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Status status;
    MPI_Cancel(&requests[0]);
    MPI_Wait(&requests[0], &status);
    REQUIRE(was_cancelled(status));
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Send(outgoing.data(), count, MPI_INT, next_rank(), 0, MPI_COMM_WORLD);
    MPI_Wait(&requests[1], &status);
    REQUIRE((!was_cancelled(status) && kept == outgoing && cancelled == std::vector<int>(count)));
  }
}

TEST_CASE("the null process and null requests give empty statuses", "[pt2pt]") {
  MPI_Status status;
  int value = 3;
  MPI_Sendrecv_replace(&value, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &status);
  REQUIRE(std::tuple(status.MPI_SOURCE, status.MPI_TAG, count_in(status), value) ==
          std::tuple(MPI_PROC_NULL, MPI_ANY_TAG, 0, 3));
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Waitany(1, &request, &value, &status);
  REQUIRE(std::tuple(value, status.MPI_SOURCE, count_in(status)) == std::tuple(MPI_UNDEFINED, MPI_ANY_SOURCE, 0));
  int index = 0;
  MPI_Testsome(1, &request, &value, &index, &status);
  REQUIRE(value == MPI_UNDEFINED);
}

TEST_CASE("structs whose fields straddle segments arrive whole, with their padding untouched", "[pt2pt]") {
  constexpr int count = 50000;
  constexpr std::size_t extent = 16;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_struct(2, std::array{1, 1}.data(), std::array<MPI_Aint, 2>{0, 8}.data(),
                         std::array{MPI_INT, MPI_UINT64_T}.data(), &type);
  MPI_Type_commit(&type);
  std::vector<unsigned char> outgoing(count * extent), incoming(outgoing.size(), 0xee), expected = incoming;
  for (std::size_t at = 0; at < outgoing.size(); ++at) {
    outgoing[at] = static_cast<unsigned char>(at % 233);
    if (at % extent / 4 != 1) expected[at] = outgoing[at];
  }

  // The type and the communicator are freed while the operations use them.
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Request requests[2];
  MPI_Irecv(incoming.data(), count, type, previous_rank(), 0, comm, &requests[0]);
  MPI_Isend(outgoing.data(), count, type, next_rank(), 0, comm, &requests[1]);
  MPI_Type_free(&type);
  MPI_Comm_free(&comm);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  REQUIRE((incoming == expected));
}

TEST_CASE("memory that is mapped again at one address sends its new bytes", "[pt2pt]") {
  constexpr int size = 1 << 20;
  void* address = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::vector<char> incoming(size);
  for (char round = 1; round <= 3; ++round) {
    REQUIRE(mmap(address, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == address);
    std::memset(address, round, size);
    if (round == 3) mprotect(address, size, PROT_READ);
    MPI_Sendrecv(address, size, MPI_BYTE, next_rank(), 0, incoming.data(), size, MPI_BYTE, previous_rank(), 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    REQUIRE(std::ranges::count(incoming, round) == size);
  }
  munmap(address, size);
}

// On shared memory, private rings then change hands while they hold packets.
TEST_CASE("messages keep their order while the busiest senders change", "[busy-senders]") {
  std::mt19937 random(5);
  std::vector<int> message(3000);
  std::vector<int> counts(size_of());
  int wrong = 0;
  const auto length_of = [](int number) { return number % 7 == 0 ? 1 + number * 37 % 3000 : 1 + number % 20; };
  for (int phase = 0; phase < 60; ++phase) {
    for (int sender = 1; sender < size_of(); ++sender) {
      const int burst = random() % 3 == 0 ? 600 : 5;
      for (int left = burst; left > 0 && rank_in() == sender; --left) {
        const int number = counts[sender]++;
        std::fill_n(message.begin(), length_of(number), number);
        MPI_Send(message.data(), length_of(number), MPI_INT, 0, 0, MPI_COMM_WORLD);
        // A sender hears of a recall only when it polls.
        int has_message = 0;
        MPI_Iprobe(0, 0, MPI_COMM_WORLD, &has_message, MPI_STATUS_IGNORE);
      }
      for (int left = burst; left > 0 && rank_in() == 0; --left) {
        MPI_Status status;
        MPI_Recv(message.data(), 3000, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &status);
        const int number = counts[status.MPI_SOURCE]++;
        wrong += count_in(status) != length_of(number) ||
                 std::count(message.begin(), message.begin() + length_of(number), number) != length_of(number);
      }
    }
  }
  REQUIRE(wrong == 0);
}

TEST_CASE("a generalised request runs its callbacks", "[pt2pt]") {
  std::string calls;
  const auto query = [](void* state, MPI_Status* status) {
    *static_cast<std::string*>(state) += "query ";
    return MPI_Status_set_elements(status, MPI_INT, 7);
  };
  const auto release = [](void* state) { return *static_cast<std::string*>(state) += "free", MPI_SUCCESS; };
  const auto cancel = [](void* state, int /*complete*/) {
    return *static_cast<std::string*>(state) += "cancel ", MPI_SUCCESS;
  };
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Grequest_start(query, release, cancel, &calls, &request);
  MPI_Cancel(&request);
  MPI_Grequest_complete(request);
  MPI_Status status;
  MPI_Wait(&request, &status);
  REQUIRE(std::pair(calls, count_in(status)) == std::pair(std::string("cancel query free"), 7));
}

}  // namespace verbatim::tests
