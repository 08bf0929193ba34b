#include "floors.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>
#include <thread>

#include "payloads.hpp"

namespace verbatim::bench {
namespace {

constexpr std::size_t page = 4096;

template <class T>
T from_other_rank(int rank, const T& own) {
  T other{};
  MPI_Sendrecv(&own, sizeof own, MPI_BYTE, 1 - rank, 0, &other, sizeof other, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  return other;
}

bool share_a_host(int rank) {
  std::array<char, MPI_MAX_PROCESSOR_NAME> host{};
  int length = 0;
  MPI_Get_processor_name(host.data(), &length);
  return from_other_rank(rank, host) == host;
}

/// A processor that this rank may use, and that the other does not pick. -1 if there is none.
int own_processor(int rank) {
  std::array<cpu_set_t, 2> allowed{};
  sched_getaffinity(0, sizeof(cpu_set_t), &allowed[rank]);
  allowed[1 - rank] = from_other_rank(rank, allowed[rank]);
  for (int first = 0; first < CPU_SETSIZE; ++first) {
    for (int second = 0; second < CPU_SETSIZE && CPU_ISSET(first, allowed.data()); ++second) {
      if (first != second && CPU_ISSET(second, &allowed[1])) return rank == 0 ? first : second;
    }
  }
  return -1;
}

double median_seconds_for_each(int iterations, auto iteration) {
  std::array<double, 5> samples{};
  for (double& sample : samples) sample = seconds_for_each(iterations, iteration);
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

/// Empty instructions run as fast as a core can issue them, so they slow down whenever its other hardware thread works
/// too. The loop's body is long enough that its alignment, which differs from build to build, does not count.
double time_the_core() {
  return median_seconds_for_each(500, [] { asm volatile(".rept 512\nnop\n.endr"); });
}

/// Rank 1 reads rank 0's buffer with one system call. The benchmarks of overlap pause between copies, which can slow
/// each.
class KernelCopy final : public PairTrial<Bytes> {
 public:
  KernelCopy(const Job& job, std::size_t size, int pause_in_milliseconds)
      : PairTrial(job, size),
        pause_(pause_in_milliseconds),
        process_(from_other_rank(job.rank, getpid())),
        remote_(from_other_rank(job.rank, iovec{outgoing_.address(), size})) {
    if (!share_a_host(job.rank)) throw std::runtime_error("kernel-copy needs both ranks on one host");
    has_received_ = job.rank == 1;
  }

  double run(int iterations) override {
    signal(0);
    const iovec local{incoming_.address(), incoming_.size()};
    double inside = 0;
    for (int done = 0; done < iterations; ++done) {
      compute_for(pause_);
      inside += seconds_for_each(1, [&] {
        if (has_received_ && process_vm_readv(process_, &local, 1, &remote_, 1, 0) < 0)
          throw std::runtime_error("the kernel copy is forbidden here");
      });
    }
    signal(1);
    return inside / iterations;
  }

 private:
  std::chrono::milliseconds pause_;
  pid_t process_;
  iovec remote_;
};

constexpr std::array<Benchmark, 2> benchmarks{{
    {"kernel-copy", "process_vm_readv, without MPI", "bytes", 32 << 10, 1 << 20, true, make<KernelCopy, 0>},
    {"kernel-copy-paced", "the same, once in each millisecond", "bytes", 32 << 10, 1 << 20, true, make<KernelCopy, 1>},
}};

}  // namespace

FloorMeter::FloorMeter(const Job& job) : rank_(job.rank) {
  if (job.ranks >= 2 && rank_ < 2 && share_a_host(rank_)) processor_ = own_processor(rank_);
  if (processor_ >= 0) open_line();
}

void FloorMeter::open_line() {
  const int own = memfd_create("floor", 0);
  const auto [process, descriptor] = from_other_rank(rank_, std::array{getpid(), own});
  const int shared =
      rank_ == 0 ? dup(own)
                 : open(("/proc/" + std::to_string(process) + "/fd/" + std::to_string(descriptor)).c_str(), O_RDWR);
  void* memory =
      ftruncate(shared, page) == 0 ? mmap(nullptr, page, PROT_READ | PROT_WRITE, MAP_SHARED, shared, 0) : MAP_FAILED;
  if (from_other_rank(rank_, memory) != MAP_FAILED && memory != MAP_FAILED)
    counter_ = static_cast<std::atomic<std::uint64_t>*>(memory);
  close(shared);
  close(own);
}

FloorMeter::~FloorMeter() {
  if (counter_) munmap(counter_, page);
}

Floors FloorMeter::measure() {
  MPI_Barrier(MPI_COMM_WORLD);
  // Any further ranks leave the processors to the first two.
  if (rank_ >= 2) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  if (!counter_) return {};
  cpu_set_t allowed{}, only{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  CPU_SET(processor_, &only);
  sched_setaffinity(0, sizeof only, &only);
  Floors floors{.line = time_the_line()};
  floors.paces[rank_] = time_the_core();
  floors.paces[1 - rank_] = from_other_rank(rank_, floors.paces[rank_]);
  sched_setaffinity(0, sizeof allowed, &allowed);
  return floors;
}

double FloorMeter::time_the_line() {
  // Each rank writes its own line and watches the other's, as the two directions of any transport must.
  std::atomic<std::uint64_t>& own = counter_[rank_ * 32];
  const std::atomic<std::uint64_t>& other = counter_[(1 - rank_) * 32];
  return 0.5 * median_seconds_for_each(200, [&] {
           ++turn_;
           if (rank_ == 0) own.store(turn_, std::memory_order_release);
           while (other.load(std::memory_order_acquire) != turn_) {
           }
           if (rank_ == 1) own.store(turn_, std::memory_order_release);
         });
}

std::span<const Benchmark> floor_benchmarks() { return benchmarks; }

}  // namespace verbatim::bench
