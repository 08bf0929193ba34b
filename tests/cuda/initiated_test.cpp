// Communication that a kernel starts: partitions and windows.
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
