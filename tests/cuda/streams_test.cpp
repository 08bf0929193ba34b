// MPICH's stream calls.
#include "tests/cuda/support.hpp"

namespace verbatim::tests {
namespace {

/// A CUDA stream with its communicator. The thread has a context.
struct StreamComm {
  StreamComm() {
    MPI_Info info = MPI_INFO_NULL;
    MPI_Info_create(&info);
    MPI_Info_set(info, "type", "cudaStream_t");
    const cuda::Stream handle = cuda;
    MPIX_Info_set_hex(info, "value", &handle, sizeof(cuda::Stream));
    MPIX_Stream_create(info, &stream);
    MPI_Info_free(&info);
    MPIX_Stream_comm_create(MPI_COMM_WORLD, stream, &comm);
  }
  StreamComm(const StreamComm&) = delete;
  StreamComm& operator=(const StreamComm&) = delete;
  ~StreamComm() {
    MPI_Comm_free(&comm);
    MPIX_Stream_free(&stream);
  }

  gpu::Stream cuda;
  MPIX_Stream stream = MPIX_STREAM_NULL;
  MPI_Comm comm = MPI_COMM_NULL;
};

}  // namespace

TEST_CASE("sends follow kernels and kernels follow receives, while the host waits for none", "[streams]") {
  const gpu::Current current;
  const gpu::Kernel add_to_all = test_kernel("add_to_all");
  const StreamComm on;
  constexpr int rounds = 4;
  for (const int count : {10, 50000}) {
    const gpu::Array<int> first(numbers_from(0, count)), second(count);
    // The last rank enqueues nothing until the others have enqueued all.
    if (rank_in() == size_of() - 1) MPI_Barrier(MPI_COMM_WORLD);
    std::array<MPI_Status, 2> statuses{};
    for (int round = 0; round < rounds; ++round) {
      int* sent = (round % 2 == 0 ? first : second).data();
      int* received = (round % 2 == 0 ? second : first).data();
      std::array<MPI_Request, 2> requests{};
      add_to_all.start(2, 32, on.cuda, sent, count, rank_in() + 1);
      MPIX_Irecv_enqueue(received, count, MPI_INT, previous_rank(), round, on.comm, &requests[0]);
      MPIX_Isend_enqueue_c(sent, count, MPI_INT, next_rank(), round, on.comm, &requests[1]);
      MPIX_Waitall_enqueue(2, requests.data(), statuses.data());
      CHECK((requests[0] == MPI_REQUEST_NULL && requests[1] == MPI_REQUEST_NULL));
    }
    if (rank_in() != size_of() - 1) MPI_Barrier(MPI_COMM_WORLD);
    on.cuda.wait();
    int added = 0;
    for (int back = 1; back <= rounds; ++back) added += (rank_in() + back * (size_of() - 1)) % size_of() + 1;
    CHECK((first.read() == numbers_from(added, count)));
    CHECK(std::pair(statuses[0].MPI_SOURCE, statuses[0].MPI_TAG) == std::pair(previous_rank(), rounds - 1));
  }
}

TEST_CASE("blocking calls on a stream take a derived type that is freed at once", "[streams]") {
  const gpu::Current current;
  const gpu::Kernel add_to_all = test_kernel("add_to_all");
  const StreamComm on;
  const gpu::Array<int> array(numbers_from(10 * rank_in(), 6));
  add_to_all.start(1, 8, on.cuda, array.data(), 6, 100);
  {
    const Derived type(MPI_Type_indexed, 2, std::array{1, 2}.data(), std::array{0, 3}.data(), MPI_INT);
    if (rank_in() == 0) MPIX_Send_enqueue(array.data(), 1, type, 1, 0, on.comm);
    if (rank_in() == 1) MPIX_Recv_enqueue(array.data(), 1, type, 0, 0, on.comm, MPI_STATUS_IGNORE);
  }
  add_to_all.start(1, 8, on.cuda, array.data(), 6, 1000);
  on.cuda.wait();
  CHECK((rank_in() != 1 || array.read() == std::vector{1100, 1111, 1112, 1103, 1104, 1115}));
}

TEST_CASE("a stream goes on from a receive only once the network's writes are flushed", "[stand-in]") {
  const gpu::Current current;
  const StreamComm on;
  const gpu::Array<int> array(10);
  const long before = calls_of("cuFlushGPUDirectRDMAWrites");
  if (rank_in() == 0) MPIX_Send_enqueue(array.data(), 10, MPI_INT, 1, 0, on.comm);
  if (rank_in() == 1) MPIX_Recv_enqueue(array.data(), 10, MPI_INT, 0, 0, on.comm, MPI_STATUS_IGNORE);
  on.cuda.wait();
  CHECK(calls_of("cuFlushGPUDirectRDMAWrites") - before == (setting("VERBATIM_TRANSPORT") == "tcp" ? 1 : 0));
}

TEST_CASE("an error on a stream is in its status, and comes back from the next call", "[streams]") {
  const gpu::Current current;
  const StreamComm on;
  MPI_Comm_set_errhandler(on.comm, MPI_ERRORS_RETURN);
  std::array<int, 2> sent{}, received{};
  MPI_Status status{};
  MPI_Request request = MPI_REQUEST_NULL;
  MPIX_Isend_enqueue(sent.data(), 2, MPI_INT, next_rank(), 0, on.comm, &request);
  MPIX_Recv_enqueue(received.data(), 1, MPI_INT, previous_rank(), 0, on.comm, &status);
  on.cuda.wait();
  CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS);
  CHECK(status.MPI_ERROR == MPI_ERR_TRUNCATE);
  CHECK(class_of(MPIX_Send_enqueue(nullptr, 0, MPI_INT, MPI_PROC_NULL, 0, on.comm)) == MPI_ERR_TRUNCATE);
  CHECK(MPIX_Send_enqueue(nullptr, 0, MPI_INT, MPI_PROC_NULL, 0, on.comm) == MPI_SUCCESS);
  on.cuda.wait();
  CHECK(class_of(MPIX_Send_enqueue(nullptr, 0, MPI_INT, 0, 0, Forgiving())) == MPI_ERR_COMM);
}

TEST_CASE("messages between numbered streams match only their own", "[streams]") {
  std::vector<MPIX_Stream> streams(2 + rank_in() % 2);
  for (MPIX_Stream& stream : streams) MPIX_Stream_create(MPI_INFO_NULL, &stream);
  MPI_Comm comm = MPI_COMM_NULL;
  MPIX_Stream_comm_create_multiplex(MPI_COMM_WORLD, static_cast<int>(streams.size()), streams.data(), &comm);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  MPIX_Stream found = MPIX_STREAM_NULL;
  MPIX_Comm_get_stream(comm, 1, &found);
  CHECK(found == streams[1]);

  const std::array values{0, 1, 2, 3};
  std::array<MPI_Request, 4> requests{};
  for (const int& pair : values)
    MPIX_Stream_isend(&pair, 1, MPI_INT, next_rank(), 0, comm, pair / 2, pair % 2, &requests[pair]);
  for (const int pair : {3, 1, 2, 0}) {
    int value = -1;
    MPIX_Stream_recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm, pair / 2, pair % 2, MPI_STATUS_IGNORE);
    CHECK(value == pair);
  }
  MPI_Waitall(4, requests.data(), MPI_STATUSES_IGNORE);
  CHECK(class_of(MPIX_Stream_send(nullptr, 0, MPI_INT, 0, 0, comm, 0, 2)) == MPI_ERR_ARG);
  MPI_Comm_free(&comm);
  for (MPIX_Stream& stream : streams) MPIX_Stream_free(&stream);
}

}  // namespace verbatim::tests
