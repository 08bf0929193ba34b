// Communication that a kernel starts: partitions and windows.
#include <thread>

#include "tests/cuda/support.hpp"
#include "tests/cuda/test_kernels.hpp"

namespace verbatim::tests {
namespace {

/// A window of zeros with its handle for kernels. The thread has a context.
class KernelWindow {
 public:
  enum Memory { on_device, allocated, on_host };

  KernelWindow(Memory memory, std::size_t size, const char* depth, bool always_queues) : on_host_(size) {
    if (memory == on_device) on_device_.emplace(on_host_);
    base = on_device_ ? on_device_->data() : on_host_.data();
    const auto bytes = static_cast<MPI_Aint>(size);
    if (memory == allocated) {
      MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
      std::fill_n(base, size, 0);
    } else {
      MPI_Win_create(base, bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    }
    MPI_Info info = MPI_INFO_NULL;
    MPI_Info_create(&info);
    MPI_Info_set(info, "verbatim_queue_depth", depth);
    MPI_Info_set(info, "verbatim_always_queue", always_queues ? "true" : "false");
    MPIX_Kernel_win_create(win, info, &handle);
    MPI_Info_free(&info);
  }
  KernelWindow(const KernelWindow&) = delete;
  KernelWindow& operator=(const KernelWindow&) = delete;
  ~KernelWindow() {
    if (std::uncaught_exceptions() > 0) return;
    MPIX_Kernel_win_free(win, &handle);
    MPI_Win_free(&win);
  }

  char* base = nullptr;
  MPI_Win win = MPI_WIN_NULL;
  MPIX_Kernel_win handle = MPIX_KERNEL_WIN_NULL;

 private:
  std::vector<char> on_host_;
  std::optional<gpu::Array<char>> on_device_;
};

}  // namespace

TEST_CASE("kernels mark partitions ready and see them arrive, however the two sides cut the buffer", "[initiated]") {
  const gpu::Current current;
  const gpu::Kernel produce = test_kernel("produce"), consume = test_kernel("consume");
  for (const int unit : {16, unless_brief(30000, 17000)}) {
    const gpu::Array<int> sent(6 * unit), received(6 * unit), seen(6 * unit);
    const gpu::Stream producing, consuming;
    std::array<MPI_Request, 2> requests{};
    std::array<MPIX_Prequest, 2> handles{};
    MPI_Psend_init(sent.data(), 3, 2 * unit, MPI_INT, next_rank(), 0, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Precv_init(received.data(), 2, 3 * unit, MPI_INT, previous_rank(), 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                   &requests[1]);
    for (const int side : {0, 1}) MPIX_Prequest_create(requests[side], &handles[side]);
    for (int round = 0; round < unless_brief(4, 2); ++round) {
      MPI_Startall(2, requests.data());
      consume.start(2, 8, consuming, handles[1], received.data(), 3 * unit, seen.data());
      produce.start(3, 8, producing, handles[0], sent.data(), 2 * unit, 10 * round + rank_in());
      // The program waits in MPI or in CUDA, by turns.
      if (round % 2 == 1) consuming.wait();
      MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
      consuming.wait();
      producing.wait();
      REQUIRE((seen.read() == numbers_from(10 * round + previous_rank(), 6 * unit)));
    }
    for (const int side : {0, 1}) {
      MPIX_Prequest_free(&handles[side]);
      MPI_Request_free(&requests[side]);
      CHECK(handles[side] == MPIX_PREQUEST_NULL);
    }
  }
}

TEST_CASE("many blocks put, signal, get and flush at once, by stores and through a queue that fills", "[initiated]") {
  const gpu::Current current;
  const gpu::Kernel exchange = test_kernel("exchange");
  const gpu::Stream stream;
  constexpr unsigned blocks = 3, threads = 4;
  for (const auto memory : {KernelWindow::on_device, KernelWindow::allocated, KernelWindow::on_host}) {
    for (const bool always_queues : {false, true}) {
      if (always_queues && setting("VERBATIM_TRANSPORT") != "auto") continue;
      for (const bool by_block : {true, false}) {
        CAPTURE(memory, always_queues, by_block);
        const std::size_t bytes = threads * (by_block ? unless_brief(20001, 3001) : 13);
        const gpu::Array<int> faults(std::vector{0});
        const KernelWindow window(memory, Exchange::signal_bytes + 3 * bytes * blocks, "4", always_queues);
        exchange.start(blocks, threads, stream, window.handle,
                       Exchange{rank_in(), size_of(), unless_brief(3, 2), by_block, bytes, faults.data()});
        stream.wait();
        CHECK(faults.read()[0] == 0);
      }
    }
  }
}

TEST_CASE("the manual's kernel exchanges halos", "[initiated]") {
  constexpr int cells = 256, row = cells + 2;
  const int steps = unless_brief(40, 4);
  std::vector<double> ring(cells * size_of());
  std::iota(ring.begin(), ring.end(), 0);
  const auto own_part = [&] {
    return std::vector(ring.begin() + cells * rank_in(), ring.begin() + cells * (rank_in() + 1));
  };

  const gpu::Current current;
  const gpu::Kernel diffuse = test_kernel("diffuse");
  const gpu::Stream stream;
  const KernelWindow window(KernelWindow::on_device, (2 + 2 * row) * sizeof(double), "128", false);
  char* first_cell = window.base + 3 * sizeof(double);
  gpu::copy(first_cell, own_part().data(), cells * sizeof(double));
  diffuse.start(1, 8, stream, window.handle, previous_rank(), next_rank(), steps);
  stream.wait();

  for (int step = 0; step < steps; ++step) {
    const std::vector<double> now = ring;
    for (std::size_t at = 0; at < now.size(); ++at)
      ring[at] = (now[(at + now.size() - 1) % now.size()] + 2 * now[at] + now[(at + 1) % now.size()]) / 4;
  }
  std::vector<double> result(cells);
  gpu::copy(result.data(), first_cell, cells * sizeof(double));
  REQUIRE((result == own_part()));
}

TEST_CASE("a put that no kernel flushes has landed once the handle is freed", "[initiated]") {
  const gpu::Current current;
  const gpu::Kernel put_half = test_kernel("put_half");
  constexpr std::size_t half = 1 << 20;
  const gpu::Array<char> part(std::vector(2 * half, static_cast<char>(rank_in() + 1)));
  MPI_Win win = MPI_WIN_NULL;
  MPIX_Kernel_win handle = MPIX_KERNEL_WIN_NULL;
  MPI_Win_create(part.data(), 2 * half, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
  MPIX_Kernel_win_create(win, MPI_INFO_NULL, &handle);
  const gpu::Stream stream;
  put_half.start(1, 1, stream, handle, next_rank(), half);
  stream.wait();
  MPIX_Kernel_win_free(win, &handle);
  const std::vector<char> bytes = part.read();
  CHECK(std::count(bytes.begin() + half, bytes.end(), previous_rank() + 1) == half);
  MPI_Win_free(&win);
}

TEST_CASE("windows that share pages each get a handle", "[initiated]") {
  const gpu::Current current;
  const gpu::Kernel put_half = test_kernel("put_half");
  const gpu::Stream stream;
  constexpr std::size_t half = 3001;
  std::vector memory(6 * half, static_cast<char>(rank_in() + 1));
  std::array<MPI_Win, 3> wins{};
  std::array<MPIX_Kernel_win, 3> handles{};
  for (const int at : {2, 0, 1}) {
    MPI_Win_create(&memory[2 * half * at], 2 * half, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &wins[at]);
    MPIX_Kernel_win_create(wins[at], MPI_INFO_NULL, &handles[at]);
  }
  for (const int at : {0, 2, 1}) {
    put_half.start(1, 1, stream, handles[at], next_rank(), half);
    stream.wait();
    MPIX_Kernel_win_free(wins[at], &handles[at]);
    MPI_Win_free(&wins[at]);
  }
  CHECK(std::ranges::count(memory, previous_rank() + 1) == 3 * half);
}

TEST_CASE("a kernel relies on the network's writes only after a flush by the host", "[stand-in]") {
  const gpu::Current current;
  const gpu::Kernel exchange = test_kernel("exchange");
  const gpu::Stream stream;
  const gpu::Array<int> faults(std::vector{0});
  const KernelWindow window(KernelWindow::on_device, Exchange::signal_bytes + 24, "4", false);
  const long before = calls_of("cuFlushGPUDirectRDMAWrites");
  exchange.start(1, 1, stream, window.handle, Exchange{rank_in(), size_of(), 1, true, 8, faults.data()});
  stream.wait();
  CHECK(faults.read()[0] == 0);
  // The kernel flushes three times, and waits for two signals.
  CHECK(calls_of("cuFlushGPUDirectRDMAWrites") - before == (setting("VERBATIM_TRANSPORT") == "tcp" ? 5 : 0));
}

TEST_CASE("a reduction allocates nothing on the GPU while a kernel may be waiting", "[stand-in]") {
  const gpu::Current current;
  constexpr int count = 3 << 20;
  const std::vector<int> ones(count, 1);
  const gpu::Array<int> sums(ones);
  MPI_Win win = MPI_WIN_NULL;
  MPI_Win_create(sums.data(), count * sizeof(int), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
  {
    const KernelWindow window(KernelWindow::on_device, 8, "1", false);
    const long before = calls_of("cuMemAlloc_v2");
    MPI_Allreduce(MPI_IN_PLACE, sums.data(), count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Win_fence(0, win);
    MPI_Accumulate(ones.data(), count, MPI_INT, next_rank(), 0, count, MPI_INT, MPI_SUM, win);
    MPI_Win_fence(0, win);
    CHECK(calls_of("cuMemAlloc_v2") == before);
  }
  CHECK(std::ranges::count(sums.read(), size_of() + 1) == count);
  MPI_Win_free(&win);
}

TEST_CASE("the proxy goes on while a buffer's first use waits for the default stream", "[stand-in]") {
  const gpu::Current current;
  const gpu::Kernel consume = test_kernel("consume");
  const gpu::Array<int> value(std::vector{rank_in()}), seen(1), fresh(1);
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank_in() == 1) {
    MPI_Psend_init(value.data(), 1, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    MPI_Pready(0, request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  } else {
    MPIX_Prequest handle = MPIX_PREQUEST_NULL;
    MPI_Precv_init(value.data(), 1, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPIX_Prequest_create(request, &handle);
    MPI_Start(&request);
    consume.start(1, 1, nullptr, handle, value.data(), 1, seen.data());
    MPI_Bcast(fresh.data(), 1, MPI_INT, 0, MPI_COMM_SELF);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(seen.read()[0] == 1);
    MPIX_Prequest_free(&handle);
  }
  MPI_Request_free(&request);
}

TEST_CASE("a kernel's bad arguments give an error class, and write nothing", "[initiated]") {
  const gpu::Current current;
  const gpu::Kernel misuse = test_kernel("misuse");
  const gpu::Array<int> codes(8);
  constexpr std::size_t size = 64;
  const KernelWindow window(KernelWindow::allocated, size, "1", true);
  std::fill_n(window.base, size, rank_in() + 1);
  MPI_Barrier(MPI_COMM_WORLD);
  misuse.start(1, 1, nullptr, window.handle, next_rank(), size, codes.data());
  CHECK(codes.read() == std::vector<int>{MPI_ERR_RMA_RANGE, MPI_ERR_RMA_RANGE, MPI_ERR_BUFFER, MPI_ERR_RANK,
                                         MPI_ERR_RMA_RANGE, MPI_ERR_RMA_RANGE, MPI_SUCCESS, MPI_SUCCESS});
  MPI_Barrier(MPI_COMM_WORLD);
  CHECK(std::count(window.base, window.base + size, rank_in() + 1) == size);
}

TEST_CASE("handles for kernels are refused where they cannot work", "[initiated]") {
  const ReturningErrors class_of;
  MPI_Request request = MPI_REQUEST_NULL;
  MPIX_Prequest prequest = MPIX_PREQUEST_NULL;
  MPI_Psend_init(nullptr, 1, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_SELF, MPI_INFO_NULL, &request);
  CHECK(string_of(MPIX_Prequest_create(request, &prequest)).find("cudaSetDevice") != std::string::npos);
  MPI_Request_free(&request);

  const gpu::Current current;
  MPI_Send_init(nullptr, 0, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
  CHECK(class_of(MPIX_Prequest_create(request, &prequest)) == MPI_ERR_REQUEST);
  CHECK(class_of(MPIX_Prequest_free(&prequest)) == MPI_ERR_REQUEST);
  MPI_Request_free(&request);

  KernelWindow window(KernelWindow::allocated, 8, " 3 ", false);
  MPI_Win_set_errhandler(window.win, MPI_ERRORS_RETURN);
  MPIX_Kernel_win second = MPIX_KERNEL_WIN_NULL;
  CHECK(class_of(MPIX_Kernel_win_create(window.win, MPI_INFO_NULL, &second)) == MPI_ERR_WIN);
  CHECK(class_of(MPI_Win_free(&window.win)) == MPI_ERR_RMA_SYNC);
}

TEST_CASE("if one rank cannot make its handle, none does", "[stand-in]") {
  const gpu::Current current;
  MPI_Win win = MPI_WIN_NULL;
  void* base = nullptr;
  MPI_Win_allocate(8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
  MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
  const Failing failing("cuMemHostRegister_v2", rank_in() == 0 ? 0 : -1);
  MPIX_Kernel_win handle = MPIX_KERNEL_WIN_NULL;
  const std::string text = string_of(MPIX_Kernel_win_create(win, MPI_INFO_NULL, &handle));
  CHECK(text.find(rank_in() == 0 ? "cuMemHostRegister_v2 failed" : "rank 0 could not") != std::string::npos);
  CHECK(MPI_Win_free(&win) == MPI_SUCCESS);
}

}  // namespace verbatim::tests
