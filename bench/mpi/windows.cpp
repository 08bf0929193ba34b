// One-sided operations from rank 0 on rank 1's allocated window, each with its flush, as OSU's benchmarks time them.
#include <algorithm>
#include <array>

#include "benchmark.hpp"

namespace verbatim::bench {
namespace {

enum class OneSided { put, get, accumulate, fetch_and_add, strided_put };

template <OneSided operation>
class WindowTrial final : public Trial {
 public:
  WindowTrial(const Job& job, std::size_t size)
      : rank_(job.rank),
        own_(operation == OneSided::fetch_and_add ? 1 : std::max<std::size_t>(size / sizeof(long), 1)),
        every_other_(vector_of(own_.size(), 1, 2, MPI_LONG)) {
    long* base = nullptr;
    MPI_Win_allocate(static_cast<MPI_Aint>(stride * bytes()), sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &base,
                     &win_);
    exposed_ = {base, stride * own_.size()};
    MPI_Win_lock_all(0, win_);
  }
  ~WindowTrial() override {
    MPI_Win_unlock_all(win_);
    MPI_Win_free(&win_);
  }

  double run(int iterations) override {
    const double seconds = rank_ != 0 ? 0 : seconds_for_each(iterations, [&] {
      start();
      MPI_Win_flush(1, win_);
    });
    meet();
    return seconds;
  }

  void fill(int seed) override {
    for (std::size_t index = 0; index < own_.size(); ++index) own_[index] = byte_at(seed, index);
    for (std::size_t index = 0; index < exposed_.size(); ++index) exposed_[index] = byte_at(seed + 1, index);
    meet();
  }

  bool is_right(int seed) override {
    if (operation == OneSided::fetch_and_add && rank_ == 0) return fetched_ == byte_at(seed + 1, 0);
    if (rank_ != (operation == OneSided::get ? 0 : 1)) return true;
    const std::span<const long> received = operation == OneSided::get ? std::span<const long>(own_) : exposed_;
    for (std::size_t index = 0; index < received.size(); ++index) {
      const long before = byte_at(seed + 1, index), sent = byte_at(seed, index / stride);
      const bool is_changed = operation != OneSided::get && index % stride == 0;
      const bool adds = operation == OneSided::accumulate || operation == OneSided::fetch_and_add;
      if (received[index] != (!is_changed ? before : adds ? before + sent : sent)) return false;
    }
    return true;
  }

  std::size_t bytes() const override { return own_.size() * sizeof(long); }

 private:
  static constexpr std::size_t stride = operation == OneSided::strided_put ? 2 : 1;

  void start() {
    long* own = own_.data();
    const int count = static_cast<int>(own_.size());
    switch (operation) {
      case OneSided::put: MPI_Put(own, count, MPI_LONG, 1, 0, count, MPI_LONG, win_); break;
      case OneSided::get: MPI_Get(own, count, MPI_LONG, 1, 0, count, MPI_LONG, win_); break;
      case OneSided::accumulate: MPI_Accumulate(own, count, MPI_LONG, 1, 0, count, MPI_LONG, MPI_SUM, win_); break;
      case OneSided::fetch_and_add: MPI_Fetch_and_op(own, &fetched_, MPI_LONG, 1, 0, MPI_SUM, win_); break;
      case OneSided::strided_put: MPI_Put(own, count, MPI_LONG, 1, 0, 1, every_other_, win_); break;
    }
  }

  /// Orders the ranks' own loads and stores with the operations.
  void meet() {
    MPI_Win_sync(win_);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_sync(win_);
  }

  int rank_;
  Array<long> own_;
  long fetched_ = 0;
  Type every_other_;
  std::span<long> exposed_;
  MPI_Win win_ = MPI_WIN_NULL;
};

constexpr std::array<Benchmark, 5> one_sided_benchmarks{{
    {"put", "MPI_Put and its flush", "bytes", 8, 4 << 20, true, make<WindowTrial<OneSided::put>>},
    {"get", "MPI_Get and its flush", "bytes", 8, 4 << 20, true, make<WindowTrial<OneSided::get>>},
    {"accumulate", "MPI_Accumulate of a sum of longs, and its flush", "bytes", 8, 4 << 20, true,
     make<WindowTrial<OneSided::accumulate>>},
    {"fetch-and-add", "MPI_Fetch_and_op of a long, and its flush", "bytes", 8, 8, true,
     make<WindowTrial<OneSided::fetch_and_add>>},
    {"strided-put", "MPI_Put to every other long, and its flush", "bytes", 8, 1 << 20, true,
     make<WindowTrial<OneSided::strided_put>>},
}};

}  // namespace

std::span<const Benchmark> window_benchmarks() { return one_sided_benchmarks; }

}  // namespace verbatim::bench
