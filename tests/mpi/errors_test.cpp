// Bad input gives the standard's error class, and a message that names the function and the argument.
#include <array>
#include <set>
#include <utility>

#include "tests/mpi/support.hpp"

namespace verbatim::tests {
namespace {

struct ErrorsReturn {
  ErrorsReturn() { set(MPI_ERRORS_RETURN); }
  ~ErrorsReturn() { set(MPI_ERRORS_ARE_FATAL); }
  static void set(MPI_Errhandler handler) {
    for (MPI_Comm comm : {MPI_COMM_WORLD, MPI_COMM_SELF}) MPI_Comm_set_errhandler(comm, handler);
  }
};

void expect_error(int code, int error_class, const char* words) {
  CAPTURE(string_of(code), words);
  REQUIRE(class_of(code) == error_class);
  REQUIRE(string_of(code).find(words) != std::string::npos);
}

std::pair<MPI_Comm, int> seen;
void note_error(MPI_Comm* comm, int* code, ...) { seen = {*comm, class_of(*code)}; }

}  // namespace

TEST_CASE_METHOD(ErrorsReturn, "bad arguments of sends and receives are named", "[errors]") {
  int value = 0;
  MPI_Comm world = MPI_COMM_WORLD;
  expect_error(MPI_Send(&value, 1, MPI_INT, size_of(), 0, world), MPI_ERR_RANK, "MPI_Send: dest is");
  expect_error(MPI_Send(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, world), MPI_ERR_RANK, "dest is -1");
  expect_error(MPI_Send(&value, 1, MPI_INT, 0, MPI_ANY_TAG, world), MPI_ERR_TAG, "tag is -2");
  expect_error(MPI_Ssend(&value, -1, MPI_INT, 0, 0, world), MPI_ERR_COUNT, "MPI_Ssend: count is -1");
  expect_error(MPI_Send_c(&value, INT64_MAX, MPI_INT, 0, 0, world), MPI_ERR_COUNT, "2^63");
  expect_error(MPI_Send(nullptr, 1, MPI_INT, 0, 0, world), MPI_ERR_BUFFER, "null pointer");
  expect_error(MPI_Recv(&value, 1, MPI_INT, -9, 0, world, MPI_STATUS_IGNORE), MPI_ERR_RANK, "source is -9");
  expect_error(MPI_Irecv(&value, 1, MPI_INT, 0, 0, world, nullptr), MPI_ERR_ARG, "request is a null pointer");
  expect_error(MPI_Bsend(&value, 1, MPI_INT, 0, 0, world), MPI_ERR_BUFFER, "MPI_Buffer_attach");

  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(1, MPI_INT, &type);
  expect_error(MPI_Send(&value, 1, type, 0, 0, world), MPI_ERR_TYPE, "MPI_Type_commit");
  MPI_Type_free(&type);
}

TEST_CASE_METHOD(ErrorsReturn, "null, freed, foreign and wild handles are errors", "[errors]") {
  MPI_Comm freed = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_SELF, &freed);
  MPI_Comm copy = freed;
  MPI_Comm_free(&copy);
  int value = 0;
  for (MPI_Comm comm : {MPI_COMM_NULL, freed, (MPI_Comm)MPI_INT, (MPI_Comm)(std::uintptr_t)&value, MPI_Comm{}}) {
    expect_error(MPI_Comm_rank(comm, &value), MPI_ERR_COMM, "MPI_Comm_rank: comm is not");
  }
  copy = MPI_COMM_WORLD;
  expect_error(MPI_Comm_free(&copy), MPI_ERR_COMM, "predefined");

  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&value, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &request);
  MPI_Request completed = request;
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  expect_error(MPI_Wait(&completed, MPI_STATUS_IGNORE), MPI_ERR_REQUEST, "MPI_Wait: request is not");
}

TEST_CASE_METHOD(ErrorsReturn, "a freed handle does not name the objects that are made after it", "[errors]") {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Request request = MPI_REQUEST_NULL;
  int value = 0;
  const auto make_both = [&] {
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    MPI_Irecv(&value, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &request);
  };
  make_both();
  MPI_Comm old_comm = comm;
  MPI_Request old_request = request;
  // Some objects stay, so that the table of handles grows meanwhile.
  std::vector<MPI_Datatype> kept(10000);
  std::set<int> numbers;
  for (int round = 0; round < std::ssize(kept); ++round) {
    MPI_Comm_free(&comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    make_both();
    MPI_Type_contiguous(round, MPI_BYTE, &kept[round]);
    numbers.insert({MPI_Comm_toint(comm), MPI_Request_toint(request), MPI_Type_toint(kept[round])});
  }
  REQUIRE(numbers.size() == 3 * kept.size());
  expect_error(MPI_Comm_rank(old_comm, &value), MPI_ERR_COMM, "comm is not");
  expect_error(MPI_Wait(&old_request, MPI_STATUS_IGNORE), MPI_ERR_REQUEST, "request is not");
  int wrong = 0;
  for (int round = 0; round < std::ssize(kept); ++round) {
    MPI_Type_size(MPI_Type_fromint(MPI_Type_toint(kept[round])), &value);
    wrong += value != round || MPI_Type_free(&kept[round]) != MPI_SUCCESS;
  }
  REQUIRE(wrong == 0);
  MPI_Comm_free(&comm);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

TEST_CASE_METHOD(ErrorsReturn, "a call that needs more memory than there is returns its error", "[no-memory]") {
  constexpr MPI_Count vast = MPI_Count{1} << 60;
  char byte = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  expect_error(MPI_Sendrecv_replace_c(&byte, vast, MPI_BYTE, 0, 0, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE),
               MPI_ERR_NO_MEM, "a copy of the message");
  expect_error(MPI_Isendrecv_replace_c(&byte, vast, MPI_BYTE, 0, 0, 0, 0, MPI_COMM_SELF, &request), MPI_ERR_NO_MEM,
               "a copy of the message");
  MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
  expect_error(MPI_Bsend_c(&byte, vast, MPI_BYTE, 0, 0, MPI_COMM_SELF), MPI_ERR_NO_MEM, "a copy of the message");
  int has_message = 1;
  MPI_Iprobe(0, 0, MPI_COMM_SELF, &has_message, MPI_STATUS_IGNORE);
  REQUIRE(has_message == 0);
}

TEST_CASE_METHOD(ErrorsReturn, "a long message is truncated, and nothing is written past the buffer", "[errors]") {
  const int next = (rank_in() + 1) % size_of();
  const int previous = (rank_in() + size_of() - 1) % size_of();
  for (const int capacity : {0, 5, 5000, 100000}) {
    for (const bool receives_first : {true, false}) {
      const Ints sent = Ints::contiguous(capacity + 1 + (receives_first ? 0 : capacity));
      const Ints received = capacity == 5000 ? Ints::strided(50, 100, 101) : Ints::contiguous(capacity);
      std::vector<int> outgoing = sent.holding(1), incoming = received.empty();
      MPI_Request requests[2];
      for (const bool receives : {receives_first, !receives_first}) {
        if (receives)
          MPI_Irecv(Ints::start_of(incoming), received.count, received.type, previous, 0, MPI_COMM_WORLD, &requests[1]);
        if (!receives) MPI_Isend(Ints::start_of(outgoing), sent.count, MPI_INT, next, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Barrier(MPI_COMM_WORLD);
      }
      MPI_Status statuses[2];
      REQUIRE(MPI_Waitall(2, requests, statuses) == MPI_ERR_IN_STATUS);
      REQUIRE(statuses[0].MPI_ERROR == MPI_SUCCESS);
      expect_error(statuses[1].MPI_ERROR, MPI_ERR_TRUNCATE, "raise its count");
      REQUIRE((incoming == received.holding(1)));
    }
  }
}

TEST_CASE("the statuses of several requests say when each succeeded", "[errors]") {
  MPI_Request requests[2];
  MPI_Irecv(nullptr, 0, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[0]);
  MPI_Isend(nullptr, 0, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[1]);
  MPI_Status statuses[2];
  for (MPI_Status& status : statuses) status.MPI_ERROR = MPI_ERR_OTHER;
  MPI_Waitall(2, requests, statuses);
  for (const MPI_Status& status : statuses) REQUIRE(status.MPI_ERROR == MPI_SUCCESS);
}

TEST_CASE_METHOD(ErrorsReturn, "a message may end between the elements of a type, but not inside one", "[errors]") {
  const Ints received = Ints::strided(4, 2, 3);
  std::vector<int> outgoing(8), incoming = received.empty();
  int* const start = Ints::start_of(incoming);
  for (const int bytes : {0, 3, 12, 13}) {
    MPI_Request request = MPI_REQUEST_NULL;
    std::array<int, 3> codes{};
    codes[0] = MPI_Sendrecv(outgoing.data(), bytes, MPI_BYTE, 0, 0, start, received.count, received.type, 0, 0,
                            MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Irecv(start, received.count, received.type, 0, 0, MPI_COMM_SELF, &request);
    MPI_Send(outgoing.data(), bytes, MPI_BYTE, 0, 0, MPI_COMM_SELF);
    codes[1] = MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Isend(outgoing.data(), bytes, MPI_BYTE, 0, 0, MPI_COMM_SELF, &request);
    codes[2] = MPI_Recv(start, received.count, received.type, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (const int code : codes) REQUIRE(class_of(code) == (bytes % 4 == 0 ? MPI_SUCCESS : MPI_ERR_TYPE));
  }
}

TEST_CASE_METHOD(ErrorsReturn, "only an empty message may have no datatype", "[errors]") {
  MPI_Status status{};
  REQUIRE(MPI_Sendrecv(nullptr, 0, MPI_DATATYPE_NULL, 0, 7, nullptr, 0, MPI_DATATYPE_NULL, 0, MPI_ANY_TAG,
                       MPI_COMM_SELF, &status) == MPI_SUCCESS);
  REQUIRE(status.MPI_TAG == 7);
  MPI_Message message = MPI_MESSAGE_NO_PROC;
  REQUIRE(MPI_Mrecv(nullptr, 0, MPI_DATATYPE_NULL, &message, &status) == MPI_SUCCESS);
  expect_error(MPI_Send(&status, 1, MPI_DATATYPE_NULL, 0, 0, MPI_COMM_SELF), MPI_ERR_TYPE, "datatype is not");
}

TEST_CASE_METHOD(ErrorsReturn, "bad roots, operators, groups and dimensions are named", "[errors]") {
  double in = 0, out = 0;
  expect_error(MPI_Bcast(&in, 1, MPI_DOUBLE, size_of(), MPI_COMM_WORLD), MPI_ERR_ROOT, "MPI_Bcast: root is");
  expect_error(MPI_Allreduce(&in, &out, 1, MPI_DOUBLE, MPI_BAND, MPI_COMM_WORLD), MPI_ERR_OP,
               "not defined on MPI_DOUBLE");
  expect_error(MPI_Allreduce(&in, &out, 1, MPI_DOUBLE, MPI_OP_NULL, MPI_COMM_WORLD), MPI_ERR_OP, "op is not");
  expect_error(MPI_Allreduce(&in, &in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD), MPI_ERR_BUFFER, "MPI_IN_PLACE");
  MPI_Comm comm = MPI_COMM_SELF;
  expect_error(MPI_Comm_create(MPI_COMM_WORLD, MPI_GROUP_NULL, &comm), MPI_ERR_GROUP, "group is not");
  REQUIRE(std::exchange(comm, MPI_COMM_SELF) == MPI_COMM_NULL);
  std::array dims{-1, 0};
  expect_error(MPI_Cart_create(MPI_COMM_WORLD, 2, dims.data(), dims.data(), 0, &comm), MPI_ERR_DIMS, "dims holds -1");
  REQUIRE(comm == MPI_COMM_NULL);
  dims = {5, 0};
  expect_error(MPI_Dims_create(12, 2, dims.data()), MPI_ERR_DIMS, "does not divide 12");
}

TEST_CASE_METHOD(ErrorsReturn, "a rank that repeats a refused collective is still in step", "[errors]") {
  int one = 1, sum = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank_in() == 0) {
    expect_error(MPI_Reduce(&one, &one, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD), MPI_ERR_BUFFER, "MPI_IN_PLACE");
    expect_error(MPI_Ibcast(&one, -1, MPI_INT, 0, MPI_COMM_WORLD, &request), MPI_ERR_COUNT, "count is -1");
  }
  MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  REQUIRE(sum == size_of() * size_of());
}

TEST_CASE_METHOD(ErrorsReturn, "a collective's request can be freed once it has ended, and not before", "[errors]") {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank_in() == 0) {
    MPI_Ibarrier(comm, &request);
    expect_error(MPI_Request_free(&request), MPI_ERR_REQUEST, "still active");
  }
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank_in() != 0) MPI_Ibarrier(comm, &request);
  for (int has_ended = 0; !has_ended;) MPI_Request_get_status(request, &has_ended, MPI_STATUS_IGNORE);
  REQUIRE(MPI_Request_free(&request) == MPI_SUCCESS);
  REQUIRE(request == MPI_REQUEST_NULL);
  MPI_Comm_free(&comm);
}

TEST_CASE("a blocking and a non-blocking collective that one rank swaps do not mix", "[errors][unchecked]") {
  int one = 1, sum = 0, value = rank_in() == 0 ? 77 : 0;
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank_in() != 0) MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
  MPI_Iallreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
  if (rank_in() == 0) MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  REQUIRE(std::pair(value, sum) == std::pair(77, size_of()));
}

TEST_CASE_METHOD(ErrorsReturn, "a function outside the subset says so", "[errors]") {
  MPI_Comm joined = MPI_COMM_NULL;
  expect_error(MPI_Comm_connect("port", MPI_INFO_NULL, 0, MPI_COMM_WORLD, &joined), MPI_ERR_UNSUPPORTED_OPERATION,
               "MPI_Comm_connect");
}

TEST_CASE("a program's own handler sees its communicator, and its own codes keep their strings", "[errors]") {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_create_errhandler(note_error, &handler);
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Comm_set_errhandler(comm, handler);
  MPI_Errhandler_free(&handler);
  MPI_Send(nullptr, 0, MPI_INT, 0, -5, comm);
  REQUIRE(seen == std::pair(comm, MPI_ERR_TAG));

  int error_class = 0, code = 0;
  MPI_Add_error_class(&error_class);
  MPI_Add_error_code(error_class, &code);
  MPI_Add_error_string(code, "the mesh is tangled");
  MPI_Comm_call_errhandler(comm, code);
  REQUIRE(std::pair(seen.second, string_of(code)) == std::pair(error_class, std::string("the mesh is tangled")));
  MPI_Comm_free(&comm);
}

// In a job of its own, since a handler once set cannot be taken away.
TEST_CASE("an error without a communicator goes to the world until MPI_COMM_SELF has a handler", "[stray]") {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_get_errhandler(MPI_COMM_SELF, &handler);
  REQUIRE(handler == MPI_ERRORS_ARE_FATAL);
  MPI_Comm_create_errhandler(note_error, &handler);
  MPI_Comm without_handler = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &without_handler);
  for (MPI_Comm comm : {MPI_COMM_WORLD, MPI_COMM_SELF}) {
    MPI_Comm_set_errhandler(comm, handler);
    int size = 0;
    MPI_Group_size(MPI_GROUP_NULL, &size);
    REQUIRE(seen == std::pair(comm, MPI_ERR_GROUP));
    MPI_Comm_size(MPI_COMM_NULL, &size);
    REQUIRE(seen == std::pair(comm, MPI_ERR_COMM));
    MPI_Comm_size(without_handler, nullptr);
    REQUIRE(seen == std::pair(comm, MPI_ERR_ARG));
  }
  MPI_Comm_free(&without_handler);
  MPI_Errhandler_free(&handler);
}

TEST_CASE_METHOD(ErrorsReturn, "running out of communicators is an error on every rank, and freeing one mends it",
                 "[contexts]") {
  // Only rank 0 runs out.
  std::vector<MPI_Comm> hoard;
  for (MPI_Comm comm = MPI_COMM_NULL; rank_in() == 0 && MPI_Comm_dup(MPI_COMM_SELF, &comm) == MPI_SUCCESS;)
    hoard.push_back(comm);
  MPI_Comm comm = MPI_COMM_NULL;
  expect_error(MPI_Comm_dup(MPI_COMM_WORLD, &comm), MPI_ERR_OTHER, "MPI_Comm_free");
  for (MPI_Comm& hoarded : hoard) MPI_Comm_free(&hoarded);
  REQUIRE(MPI_Comm_dup(MPI_COMM_WORLD, &comm) == MPI_SUCCESS);
  MPI_Barrier(comm);
  MPI_Comm_free(&comm);
}

}  // namespace verbatim::tests
