// Benchmarks of GPU buffers, and of kernels that communicate. Only Verbatim's own build has them.
#include <array>
#include <atomic>
#include <optional>

#include "bench/device/gpu.hpp"
#include "bench/mpi/benchmark.hpp"
#include "lib/system/spin.hpp"

namespace verbatim::bench {
namespace {

gpu::Kernel kernel_named(const char* name) { return {"../lib/verbatim/bench_kernels.fatbin", name}; }

std::vector<double> doubles_for(int seed, std::size_t count) {
  std::vector<double> values(count);
  for (std::size_t index = 0; index < count; ++index) values[index] = byte_at(seed, index);
  return values;
}

enum class OnDevice { latency, bandwidth, strided, allreduce, copy, pack, pack_by_hand };

/// A strided buffer has every other pair of doubles.
template <OnDevice kind>
class BufferTrial final : public Trial {
 public:
  BufferTrial(const Job& job, std::size_t size)
      : job_(job),
        current_(gpu::context(job.rank)),
        count_(std::max<std::size_t>(size / 16, 1) * 2),
        sent_(spread * count_, gpu::Kind::plain, gpu::context(job.rank)),
        received_(kind == OnDevice::strided ? sent_.size() : count_, gpu::Kind::plain, gpu::context(job.rank)),
        pairs_(vector_of(count_ / 2, 2, 4, MPI_DOUBLE)) {
    if (kind == OnDevice::pack_by_hand) by_hand_ = kernel_named("pack_columns");
  }

  double run(int iterations) override {
    const double seconds = seconds_for_each(iterations, [&] { iterate(); });
    return kind == OnDevice::bandwidth ? seconds / job_.window : is_ping_pong ? seconds / 2 : seconds;
  }
  void fill(int seed) override { sent_.write(doubles_for(seed, sent_.size())); }

  bool is_right(int seed) override {
    if (job_.rank != (kind == OnDevice::bandwidth ? 1 : 0)) return true;
    const std::vector<double> received = received_.read();
    for (std::size_t index = 0; index < count_; ++index) {
      const std::size_t place = spread == 1 ? index : index / 2 * 4 + index % 2;
      const double expected = byte_at(seed, place) * (kind == OnDevice::allreduce ? job_.ranks : 1);
      if (received[kind == OnDevice::strided ? place : index] != expected) return false;
    }
    return true;
  }
  std::size_t bytes() const override { return count_ * sizeof(double); }

 private:
  static constexpr bool is_ping_pong = kind == OnDevice::latency || kind == OnDevice::strided;
  static constexpr std::size_t spread = kind == OnDevice::strided || kind >= OnDevice::pack ? 2 : 1;

  void iterate() {
    const int count = static_cast<int>(count_);
    if (is_ping_pong) return kind == OnDevice::strided ? ping_pong(1, pairs_) : ping_pong(count, MPI_DOUBLE);
    if (kind == OnDevice::bandwidth) return stream(count);
    if (kind == OnDevice::allreduce)
      MPI_Allreduce(sent_.data(), received_.data(), count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    // The others leave the GPU to rank 0.
    if (job_.rank != 0) return;
    if (kind == OnDevice::copy) gpu::copy(received_.data(), sent_.data(), bytes());
    if (int position = 0; kind == OnDevice::pack)
      MPI_Pack(sent_.data(), 1, pairs_, received_.data(), static_cast<int>(bytes()), &position, MPI_COMM_SELF);
    if (by_hand_) {
      by_hand_->start((count + 255) / 256, 256, stream_, sent_.data(), received_.data(), static_cast<unsigned>(count));
      stream_.wait();
    }
  }

  void ping_pong(int count, MPI_Datatype type) {
    if (job_.rank == 0) MPI_Send(sent_.data(), count, type, 1, 0, MPI_COMM_WORLD);
    MPI_Recv(received_.data(), count, type, 1 - job_.rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (job_.rank == 1) MPI_Send(received_.data(), count, type, 0, 0, MPI_COMM_WORLD);
  }

  void stream(int count) {
    std::vector<MPI_Request> requests(job_.window);
    for (MPI_Request& request : requests) {
      job_.rank == 0 ? MPI_Isend(sent_.data(), count, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, &request)
                     : MPI_Irecv(received_.data(), count, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &request);
    }
    MPI_Waitall(job_.window, requests.data(), MPI_STATUSES_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
  }

  Job job_;
  gpu::Current current_;
  std::size_t count_;
  gpu::Array<double> sent_;
  gpu::Array<double> received_;
  Type pairs_;
  gpu::Stream stream_;
  std::optional<gpu::Kernel> by_hand_;
};

enum class Way { stores, queue, host };

/// Rank 0 has a GPU, and rank 1 only its processor: the kernels of two processes would take turns. The window is in the
/// host's memory. Driven from the host, each exchange has a kernel that does nothing, and then MPI's own calls.
template <Way way, bool is_ping_pong>
class KernelTrial final : public Trial {
 public:
  KernelTrial(const Job& job, std::size_t size) : rank_(job.rank), size_(size) {
    if (rank_ == 0) {
      current_.emplace();
      stream_.emplace();
      kernel_ = kernel_named(way == Way::host ? "pack_columns" : is_ping_pong ? "ping_pong" : "put_slices");
    }
    MPI_Win_allocate(static_cast<MPI_Aint>(data_at + 2 * blocks * size), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base_,
                     &win_);
    signal() = 0;
    MPI_Info info = MPI_INFO_NULL;
    MPI_Info_create(&info);
    MPI_Info_set(info, "verbatim_always_queue", way == Way::queue ? "true" : "false");
    if (way != Way::host) MPIX_Kernel_win_create(win_, info, &handle_);
    MPI_Info_free(&info);
    MPI_Win_lock_all(0, win_);
  }
  ~KernelTrial() override {
    MPI_Win_unlock_all(win_);
    if (way != Way::host) MPIX_Kernel_win_free(win_, &handle_);
    MPI_Win_free(&win_);
  }

  double run(int iterations) override {
    const unsigned long long first = std::exchange(next_round_, next_round_ + iterations);
    const double seconds = seconds_for_each(1, [&] {
      if (rank_ == 0 && way != Way::host) return run_kernel(first, iterations);
      for (unsigned long long round = first; is_ping_pong && round < next_round_; ++round) exchange_from_host(round);
    });
    MPI_Barrier(MPI_COMM_WORLD);
    return seconds / iterations / (is_ping_pong ? 2 : blocks);
  }

  void fill(int seed) override {
    for (std::size_t index = 0; index < blocks * size_; ++index)
      base_[data_at + index] = rank_ == 0 ? byte_at(seed, index) : 0;
    MPI_Barrier(MPI_COMM_WORLD);
  }
  bool is_right(int seed) override {
    const unsigned char* received = base_ + data_at + (is_ping_pong && rank_ == 0 ? size_ : 0);
    for (std::size_t index = 0; index < blocks * size_; ++index) {
      if (received[index] != byte_at(seed, index)) return false;
    }
    return true;
  }
  std::size_t bytes() const override { return size_; }

 private:
  static constexpr std::size_t data_at = 64;
  static constexpr unsigned blocks = is_ping_pong ? 1 : 32;

  std::atomic_ref<unsigned long long> signal() const {
    return std::atomic_ref(*reinterpret_cast<unsigned long long*>(base_));
  }

  void run_kernel(unsigned long long first, int rounds) {
    const unsigned threads = way == Way::queue || size_ <= 512 ? 32 : 256;
    is_ping_pong ? kernel_->start(1, threads, *stream_, handle_, size_, first, rounds)
                 : kernel_->start(blocks, threads, *stream_, handle_, size_, rounds);
    stream_->wait();
  }

  void exchange_from_host(unsigned long long round) {
    const auto wait = [&] {
      for (; signal() < round; MPI_Win_sync(win_)) system::pause_in_spin();
    };
    if (rank_ == 1) wait();
    if (kernel_) {
      kernel_->start(1, 32, *stream_, static_cast<const double*>(nullptr), static_cast<double*>(nullptr), 0U);
      stream_->wait();
    }
    const int peer = 1 - rank_, count = static_cast<int>(size_);
    MPI_Put(base_ + data_at, count, MPI_BYTE, peer, static_cast<MPI_Aint>(data_at + rank_ * size_), count, MPI_BYTE,
            win_);
    MPI_Win_flush(peer, win_);
    MPI_Put(&round, 1, MPI_UNSIGNED_LONG_LONG, peer, 0, 1, MPI_UNSIGNED_LONG_LONG, win_);
    MPI_Win_flush(peer, win_);
    if (rank_ == 0) wait();
  }

  int rank_;
  std::size_t size_;
  std::optional<gpu::Current> current_;
  std::optional<gpu::Stream> stream_;
  std::optional<gpu::Kernel> kernel_;
  unsigned char* base_ = nullptr;
  MPI_Win win_ = MPI_WIN_NULL;
  MPIX_Kernel_win handle_ = MPIX_KERNEL_WIN_NULL;
  unsigned long long next_round_ = 1;
};

constexpr std::size_t largest = 64 << 20;
constexpr std::array<Benchmark, 12> on_a_gpu{{
    {"device-latency", "half a ping-pong between GPU buffers", "bytes", 16, largest, true,
     make<BufferTrial<OnDevice::latency>>},
    {"device-bandwidth", "each of a stream of messages between GPU buffers", "bytes", 16, largest, true,
     make<BufferTrial<OnDevice::bandwidth>>},
    {"device-strided", "half a ping-pong of every other pair of doubles on GPUs", "bytes", 16, largest, true,
     make<BufferTrial<OnDevice::strided>>},
    {"device-allreduce", "a sum of doubles on GPUs", "bytes", 16, largest, false,
     make<BufferTrial<OnDevice::allreduce>>},
    {"device-copy", "cudaMemcpy within a GPU, without MPI", "bytes", 16, largest, false,
     make<BufferTrial<OnDevice::copy>>},
    {"device-pack", "MPI_Pack of every other pair of doubles, within a GPU", "bytes", 16, largest, false,
     make<BufferTrial<OnDevice::pack>>},
    {"device-pack-by-hand", "the same by a handwritten kernel, without MPI", "bytes", 16, largest, false,
     make<BufferTrial<OnDevice::pack_by_hand>>},
    {"kernel-latency", "half a kernel's ping-pong with a peer on the host, by stores", "bytes", 8, 64 << 10, true,
     make<KernelTrial<Way::stores, true>>},
    {"kernel-latency-queue", "the same through the queue", "bytes", 8, 64 << 10, true,
     make<KernelTrial<Way::queue, true>>},
    {"kernel-latency-host", "the same driven from the host, with a kernel for each", "bytes", 8, 64 << 10, true,
     make<KernelTrial<Way::host, true>>},
    {"kernel-bandwidth", "each put of 32 blocks to a peer on the host, by stores", "bytes", 1 << 10, 1 << 20, true,
     make<KernelTrial<Way::stores, false>>},
    {"kernel-bandwidth-queue", "the same through the queue", "bytes", 1 << 10, 1 << 20, true,
     make<KernelTrial<Way::queue, false>>},
}};

}  // namespace

std::span<const Benchmark> device_benchmarks() { return on_a_gpu; }

}  // namespace verbatim::bench
