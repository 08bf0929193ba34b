// Device buffers: the kinds of memory, the ways that data takes, and failures. on_device.cpp covers the semantics.
#include <mpi-ext.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <thread>

#include "tests/cuda/support.hpp"

namespace verbatim::tests {
namespace {

using gpu::Array;
using gpu::Kind;

/// Unless a test asks for this, the program first loads the driver after MPI_Init.
const std::unique_ptr<Array<int>> made_before_init =
    setting("EARLY") == "1" ? std::make_unique<Array<int>>(numbers_from(7, 50000)) : nullptr;

constexpr int small_count = 100, large_count = 400000;

void pass_round_ring(const int* sent, int* received, int count, MPI_Datatype type = MPI_INT) {
  MPI_Sendrecv(sent, count, type, next_rank(), 0, received, count, type, previous_rank(), 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
}

/// From rank 0 to rank 1, with the given side certain to come first.
void send_in_order(First first, int* data, int count, MPI_Datatype type) {
  MPI_Request request = MPI_REQUEST_NULL;
  const bool is_first = (rank_in() == 0) == (first == First::sender);
  if (!is_first) MPI_Barrier(MPI_COMM_WORLD);
  if (rank_in() == 0) MPI_Isend(data, count, type, 1, 0, MPI_COMM_WORLD, &request);
  if (rank_in() == 1) MPI_Irecv(data, count, type, 0, 0, MPI_COMM_WORLD, &request);
  if (is_first) MPI_Barrier(MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

long calls_of_both(const char* name) {
  long calls = calls_of(name);
  MPI_Allreduce(MPI_IN_PLACE, &calls, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  return calls;
}

std::string address_text(const void* address) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%p", address);
  return text.data();
}

bool names(int code, const std::string& first, const std::string& second) {
  UNSCOPED_INFO(string_of(code));
  return string_of(code).find(first) != std::string::npos && string_of(code).find(second) != std::string::npos;
}

}  // namespace

TEST_CASE("memory that was allocated before MPI_Init is known as the GPU's", "[early]") {
  const Array<int> received(made_before_init->size());
  pass_round_ring(made_before_init->data(), received.data(), 50000);
  REQUIRE((received.read() == numbers_from(7, 50000)));
}

TEST_CASE("a driver that is loaded after short sends and other libraries is noticed", "[late]") {
  REQUIRE(cuda::find_in_driver("cuInit") == nullptr);
  const auto send_short = [](const int* sent, int* received) {
    MPI_Send(sent, 1, MPI_INT, next_rank(), 0, MPI_COMM_WORLD);
    MPI_Recv(received, 1, MPI_INT, previous_rank(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  };
  int sent = 5, received = 0;
  for (const char* name : {"libBrokenLocale.so.1", "libanl.so.1", "libBrokenLocale.so.1"}) {
    void* library = dlopen(name, RTLD_LAZY);
    for (int round = 0; round < 100; ++round) send_short(&sent, &received);
    // Verbatim must not keep the program's library loaded.
    REQUIRE((library && dlclose(library) == 0 && dlopen(name, RTLD_LAZY | RTLD_NOLOAD) == nullptr));
    send_short(&sent, &received);
  }
  const Array<int> on_device(std::vector{9});
  send_short(on_device.data(), &received);
  REQUIRE(received == 9);
}

TEST_CASE("the library says that it supports CUDA, and which kinds of memory", "[device]") {
  REQUIRE(MPIX_CUDA_AWARE_SUPPORT + MPIX_Query_cuda_support() == 2);
  MPI_Info info = MPI_INFO_NULL, used = MPI_INFO_NULL;
  MPI_Session session = MPI_SESSION_NULL;
  MPI_Info_create(&info);
  MPI_Info_set(info, "mpi_memory_alloc_kinds", "rocm, cuda:device,system");
  MPI_Session_init(info, MPI_ERRORS_ARE_FATAL, &session);
  const auto kinds_in_used = [&] {
    std::array<char, 100> kinds{};
    int length = kinds.size(), flag = 0;
    MPI_Info_get_string(used, "mpi_memory_alloc_kinds", &length, kinds.data(), &flag);
    MPI_Info_free(&used);
    return std::string(kinds.data());
  };
  MPI_Session_get_info(session, &used);
  CHECK(kinds_in_used() == "mpi,system,cuda:device,cuda");
  MPI_Comm_get_info(MPI_COMM_WORLD, &used);
  CHECK(kinds_in_used() == "mpi,system,cuda");
  MPI_Session_finalize(&session);
  MPI_Info_free(&info);
}

TEST_CASE("plain, pooled and managed memory send to each other, in both orders and on two GPUs", "[device]") {
  const Ints strided = Ints::strided(unless_brief(large_count, 40000) / 2, 2, 3);
  int round = 0;
  for (const Kind from : {Kind::plain, Kind::pooled, Kind::managed}) {
    for (const Kind to : {Kind::plain, Kind::pooled, Kind::managed}) {
      for (const First first : {First::sender, First::receiver}) {
        CAPTURE(from, to, first, ++round);
        const Ints plain = Ints::contiguous(static_cast<int>(strided.positions.size()));
        const Ints& own = (round / 2 + rank_in()) % 3 == 0 ? strided : plain;
        std::vector<int> start = rank_in() == 0 ? own.holding(round) : own.empty();
        const Array<int> array(start, rank_in() == 0 ? from : to, gpu::context(round / 3 + rank_in()));
        send_in_order(first, array.data() + (Ints::start_of(start) - start.data()), own.count, own.type);
        REQUIRE((rank_in() > 1 || array.read() == own.holding(round)));
      }
    }
  }
}

TEST_CASE("a strided copy goes between two GPUs of one rank", "[device]") {
  const Derived every_other(MPI_Type_vector, 30000, 1, 2, MPI_INT);
  const Array<int> from(numbers_from(0, 60000), Kind::plain, gpu::context(0)), to(30000, Kind::plain, gpu::context(1));
  MPI_Sendrecv(from.data(), 1, every_other, 0, 0, to.data(), 30000, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  MPI_Reduce_local(from.data(), to.data(), 30000, MPI_INT, MPI_SUM);
  std::vector<int> expected = numbers_from(0, 30000);
  for (int& value : expected) value *= 3;
  REQUIRE((to.read() == expected));
}

TEST_CASE("a thread that has made no CUDA call sends and receives, and is left with no context", "[device-threads]") {
  for (const int count : {small_count, large_count}) {
    const Array<int> sent(numbers_from(rank_in(), count)), received(count);
    cuda::Context left = gpu::context();
    std::thread([&] {
      pass_round_ring(sent.data(), received.data(), count);
      cuda::driver::current_context(&left);
    }).join();
    REQUIRE((left == nullptr && received.read() == numbers_from(previous_rank(), count)));
  }
}

TEST_CASE("memory that is freed and allocated again carries its new bytes, and mappings do not pile up", "[device]") {
  for (int round = 0; round < unless_brief(150, 6); ++round) {
    // Most rounds reuse the addresses of the last, and some move on.
    const int count = 30000 + round / 10 * 2000;
    const Array<int> sent(numbers_from(round + rank_in(), count)), received(count);
    pass_round_ring(sent.data(), received.data(), count);
    REQUIRE((received.read() == numbers_from(round + previous_rank(), count)));
    if (cuda::find_in_driver("stand_in_count") && round > 0) REQUIRE(calls_of("imports") <= 8);
  }
}

TEST_CASE("more large messages than there are pinned segments all arrive", "[device]") {
  constexpr int messages = 12, count = 40000;
  const Array<int> sent(numbers_from(rank_in(), messages * count), Kind::pooled),
      received(messages * count, Kind::pooled);
  std::vector<MPI_Request> requests(2 * messages);
  for (int at = 0; at < messages; ++at) {
    MPI_Isend(sent.data() + at * count, count, MPI_INT, next_rank(), at, MPI_COMM_WORLD, &requests[at]);
    MPI_Irecv(received.data() + at * count, count, MPI_INT, previous_rank(), at, MPI_COMM_WORLD,
              &requests[messages + at]);
  }
  MPI_Waitall(2 * messages, requests.data(), MPI_STATUSES_IGNORE);
  REQUIRE((received.read() == numbers_from(previous_rank(), messages * count)));
}

TEST_CASE("a type of absolute addresses names two arrays on the GPU, but not one there and one on the host",
          "[device]") {
  const Array<int> first(numbers_from(0, 3)), second(numbers_from(10, 2));
  const std::array<int, 2> on_host{};
  const auto pack_with = [&](const int* other, std::vector<int>& packed) {
    const std::array addresses{reinterpret_cast<MPI_Aint>(first.data()), reinterpret_cast<MPI_Aint>(other)};
    const Derived both(MPI_Type_create_hindexed, 2, std::array{3, 2}.data(), addresses.data(), MPI_INT);
    int position = 0;
    return class_of(MPI_Pack(MPI_BOTTOM, 1, both, packed.data(), 20, &position, Forgiving()));
  };
  std::vector<int> packed(5);
  CHECK(pack_with(on_host.data(), packed) == MPI_ERR_BUFFER);
  CHECK(pack_with(second.data(), packed) == MPI_SUCCESS);
  CHECK(packed == std::vector{0, 1, 2, 10, 11});
}

TEST_CASE("a buffered send takes device memory, as its message and as the attached buffer", "[device]") {
  const Array<int> attached(1000), sent(numbers_from(rank_in(), small_count)), received(small_count);
  MPI_Buffer_attach(attached.data(), 4000);
  MPI_Bsend(sent.data(), small_count, MPI_INT, next_rank(), 0, MPI_COMM_WORLD);
  MPI_Recv(received.data(), small_count, MPI_INT, previous_rank(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  void* address = nullptr;
  int size = 0;
  MPI_Buffer_detach(&address, &size);
  REQUIRE((address == attached.data() && received.read() == numbers_from(previous_rank(), small_count)));
}

TEST_CASE("a large sum of device buffers is right", "[device][sum]") {
  const Array<int> array(numbers_from(0, 100000));
  MPI_Allreduce(MPI_IN_PLACE, array.data(), 100000, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  std::vector<int> expected = numbers_from(0, 100000);
  for (int& value : expected) value *= size_of();
  REQUIRE((array.read() == expected));
}

TEST_CASE("the check mode sees a device buffer change under its send", "[changed]") {
  const Array<int> sent(numbers_from(0, small_count)), received(small_count);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(sent.data(), small_count, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
  sent.write(numbers_from(1, small_count));
  MPI_Recv(received.data(), small_count, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

// The stand-in's counts

TEST_CASE("the processor cannot touch the stand-in's device memory", "[stand-in]") {
  const Array<int> array(numbers_from(0, 10));
  const pid_t child = fork();
  if (child == 0) {
    std::signal(SIGSEGV, SIG_DFL);
    _exit(*static_cast<volatile int*>(array.data()));
  }
  int status = 0;
  waitpid(child, &status, 0);
  REQUIRE((WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV));
}

TEST_CASE("within a host a large message is one copy or one kernel, and its memory is mapped once", "[ipc]") {
  const Derived strided(MPI_Type_vector, large_count / 2, 1, 2, MPI_INT);
  for (const Kind of_sender : {Kind::plain, Kind::pooled}) {
    const Array<int> array(numbers_from(0, large_count), rank_in() == 0 ? of_sender : Kind::plain);
    send_in_order(First::sender, array.data(), large_count, MPI_INT);
    const long opens = calls_of_both("cuIpcOpenMemHandle_v2");
    for (const First first : {First::sender, First::receiver, First::receiver}) {
      const long copies = calls_of_both("cuMemcpyAsync"), kernels = calls_of_both("cuLaunchKernel");
      send_in_order(first, array.data(), large_count, MPI_INT);
      send_in_order(first, array.data(), 1, strided);
      CHECK(calls_of_both("cuMemcpyAsync") == copies + 1);
      CHECK(calls_of_both("cuLaunchKernel") == kernels + 1);
    }
    CHECK(calls_of_both("cuIpcOpenMemHandle_v2") <= opens + 1);
  }
}

TEST_CASE("a large Allreduce within a host reduces on the GPU, and puts nothing through the host", "[ipc]") {
  constexpr int count = 1 << 20;
  const Array<int> array(numbers_from(0, count));
  // Every way through pinned memory records an event.
  const long events = calls_of("cuEventRecord"), kernels = calls_of_both("cuLaunchKernel");
  for (int round = 0; round < 3; ++round)
    MPI_Allreduce(MPI_IN_PLACE, array.data(), count, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  CHECK(calls_of("cuEventRecord") == events);
  const long launched = calls_of_both("cuLaunchKernel") - kernels;
  CHECK((launched >= 3 * 2 && launched <= 3 * 2 * size_of()));
  CHECK((array.read() == numbers_from(0, count)));
}

TEST_CASE("without IPC, a message goes through pinned memory in large segments, and none is allocated", "[stand-in]") {
  const Failing no_ipc("cuIpcOpenMemHandle_v2");
  const Derived strided(MPI_Type_vector, large_count / 2, 1, 2, MPI_INT);
  const Array<int> sent(numbers_from(rank_in(), large_count)), received(large_count);
  pass_round_ring(sent.data(), received.data(), large_count);
  const long allocations = calls_of("cuMemHostAlloc") + calls_of("cuMemAlloc_v2");
  const long before = calls_of("cuMemcpyAsync") + calls_of("cuLaunchKernel");
  pass_round_ring(sent.data(), received.data(), large_count);
  pass_round_ring(sent.data(), received.data(), 1, strided);
  // Segments have 512 KiB. So the two take four and two, at each end.
  CHECK(calls_of("cuMemcpyAsync") + calls_of("cuLaunchKernel") - before <= 2 * (4 + 2));
  CHECK(calls_of("cuMemHostAlloc") + calls_of("cuMemAlloc_v2") == allocations);
  CHECK((received.read() == numbers_from(previous_rank(), large_count)));
}

TEST_CASE("a failing CUDA call gives an error that names it and the buffer, and the job goes on", "[stand-in]") {
  const Forgiving comm;
  const Array<int> array(numbers_from(0, large_count), Kind::pooled);
  std::vector<int> on_host(large_count);
  const std::string place = address_text(array.data());
  int position = 0;
  MPI_Pack(array.data(), 1, MPI_INT, on_host.data(), 4, &position, comm);
  {
    const Failing after_a_bad_kernel("cuStreamQuery");
    const int code = MPI_Allreduce(MPI_IN_PLACE, array.data(), large_count, MPI_INT, MPI_SUM, comm);
    CHECK(names(code, "cuStreamQuery failed with CUDA_ERROR_ILLEGAL_ADDRESS", place));
  }
  {
    const Failing failing("cuMemcpyAsync");
    CHECK(names(MPI_Send(array.data(), small_count, MPI_INT, next_rank(), 0, comm), "cuMemcpyAsync", place));
    CHECK(names(MPI_Pack(array.data(), 1, MPI_INT, on_host.data(), 8, &position, comm), "cuMemcpyAsync", place));
    for (const int count : {small_count, large_count}) {
      const int code = MPI_Sendrecv(on_host.data(), count, MPI_INT, next_rank(), 1, array.data(), count, MPI_INT,
                                    previous_rank(), 1, comm, MPI_STATUS_IGNORE);
      CHECK(names(code, "cuMemcpyAsync", place));
    }
  }
  MPI_Barrier(comm);
  int has_message = 0;
  MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &has_message, MPI_STATUS_IGNORE);
  CHECK(!has_message);
  MPI_Barrier(comm);
  pass_round_ring(array.data(), on_host.data(), large_count);
  CHECK((on_host == numbers_from(0, large_count)));
}

TEST_CASE("without its kernels, the library moves and reduces arrays, and says what a derived type needs",
          "[no-kernels]") {
  const Array<int> array(numbers_from(0, large_count));
  const Failing no_kernels("cuModuleLoad");
  MPI_Allreduce(MPI_IN_PLACE, array.data(), large_count, MPI_INT, MPI_BOR, MPI_COMM_WORLD);
  CHECK((array.read() == numbers_from(0, large_count)));
  const Derived strided(MPI_Type_vector, 10, 1, 2, MPI_INT);
  CHECK(names(MPI_Send(array.data(), 1, strided, 0, 0, Forgiving()), "nvcc", "cuModuleLoad"));
}

TEST_CASE("a send that fails half way ends the job", "[half-way]") {
  const Array<int> array(large_count, Kind::pooled);
  const Failing failing("cuMemcpyAsync", rank_in() == 0 ? 2 : -1);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  send_in_order(First::sender, array.data(), large_count, MPI_INT);
  FAIL("the message was completed");
}

}  // namespace verbatim::tests
