// The collectives, called back to back on all ranks. The root moves on with each call, as in IMB.
#include <algorithm>
#include <array>
#include <numeric>
#include <thread>

#include "benchmark.hpp"

namespace verbatim::bench {
namespace {

enum class Blocks { contiguous, strided, uneven };

/// Strided, each rank's block is some columns of a matrix of 64 rows. Uneven, it is 0, 1 or 2 times the size.
class Alltoall final : public Trial {
 public:
  Alltoall(const Job& job, std::size_t size, Blocks blocks)
      : job_(job),
        blocks_(blocks),
        rows_(blocks == Blocks::strided ? 64 : 1),
        run_(std::max<std::size_t>(size / rows_, 1)),
        slot_(blocks == Blocks::uneven ? 2 * run_ : run_),
        columns_(vector_of(rows_, run_, slot_ * job.ranks, MPI_BYTE), run_),
        outgoing_(rows_ * slot_ * job.ranks),
        incoming_(outgoing_.size()) {
    for (int other = 0; other < job.ranks; ++other) {
      counts_.push_back(static_cast<int>(blocks == Blocks::uneven ? (job.rank + other + 1) % 3 * run_ : run_));
      starts_.push_back(static_cast<int>(other * slot_));
    }
  }

  double run(int iterations) override {
    const bool is_strided = blocks_ == Blocks::strided;
    MPI_Datatype type = is_strided ? MPI_Datatype{columns_} : MPI_BYTE;
    const int count = is_strided ? 1 : counts_[0];
    return seconds_for_each(iterations, [&] {
      if (blocks_ == Blocks::uneven) {
        MPI_Alltoallv(outgoing_.data(), counts_.data(), starts_.data(), type, incoming_.data(), counts_.data(),
                      starts_.data(), type, MPI_COMM_WORLD);
      } else {
        MPI_Alltoall(outgoing_.data(), count, type, incoming_.data(), count, type, MPI_COMM_WORLD);
      }
    });
  }

  void fill(int seed) override {
    for (std::size_t at = 0; at < outgoing_.size(); ++at) outgoing_[at] = value(seed, job_.rank, rank_at(at), at);
  }

  bool is_right(int seed) override {
    for (std::size_t at = 0; at < incoming_.size(); ++at) {
      const bool is_sent = at % slot_ < static_cast<std::size_t>(counts_[rank_at(at)]);
      if (incoming_[at] != (is_sent ? value(seed, rank_at(at), job_.rank, at) : 0)) return false;
    }
    return true;
  }

  std::size_t bytes() const override { return rows_ * run_ * job_.ranks; }

 private:
  int rank_at(std::size_t at) const { return static_cast<int>(at / slot_ % job_.ranks); }
  unsigned char value(int seed, int from, int to, std::size_t at) const {
    return byte_at(seed + from * job_.ranks + to, at / (slot_ * job_.ranks) * slot_ + at % slot_);
  }

  Job job_;
  Blocks blocks_;
  std::size_t rows_;
  std::size_t run_;   ///< The bytes of one row for one rank.
  std::size_t slot_;  ///< The room for them.
  Type columns_;
  Array<unsigned char> outgoing_;
  Array<unsigned char> incoming_;
  std::vector<int> counts_;
  std::vector<int> starts_;
};

class Barrier final : public Trial {
 public:
  Barrier(const Job& /*job*/, std::size_t /*size*/) {}
  double run(int iterations) override {
    return seconds_for_each(iterations, [] { MPI_Barrier(MPI_COMM_WORLD); });
  }
  void fill(int /*seed*/) override {}
  /// It receives nothing.
  bool is_right(int /*seed*/) override { return true; }
  std::size_t bytes() const override { return 0; }
};

/// A broadcast, or an allgather of blocks of that size.
class Spread final : public Trial {
 public:
  Spread(const Job& job, std::size_t size, bool from_all)
      : job_(job), from_all_(from_all), own_(size), all_((from_all ? job.ranks : 1) * size) {}

  double run(int iterations) override {
    const int size = static_cast<int>(own_.size());
    return seconds_for_each(iterations, [&] {
      if (from_all_) return MPI_Allgather(own_.data(), size, MPI_BYTE, all_.data(), size, MPI_BYTE, MPI_COMM_WORLD);
      root_ = (root_ + 1) % job_.ranks;
      return MPI_Bcast(all_.data(), size, MPI_BYTE, root_, MPI_COMM_WORLD);
    });
  }
  void fill(int seed) override {
    for (std::size_t at = 0; at < own_.size(); ++at) all_[at] = own_[at] = byte_at(seed + job_.rank, at);
  }
  bool is_right(int seed) override {
    for (std::size_t at = 0; at < all_.size(); ++at) {
      if (all_[at] != byte_at(seed + (from_all_ ? static_cast<int>(at / own_.size()) : root_), at % own_.size()))
        return false;
    }
    return true;
  }
  std::size_t bytes() const override { return all_.size(); }

 private:
  Job job_;
  bool from_all_;
  int root_ = 0;
  Array<unsigned char> own_;
  Array<unsigned char> all_;
};

enum class Result { at_root, everywhere, scattered, after_sleep };

/// Of doubles. The size is that of the result at one rank.
class Sum final : public Trial {
 public:
  Sum(const Job& job, std::size_t size, Result result)
      : job_(job),
        result_(result),
        sums_(std::max<std::size_t>(size / sizeof(double), 1)),
        terms_(sums_.size() * (result == Result::scattered ? job.ranks : 1)) {}

  double run(int iterations) override {
    if (result_ == Result::after_sleep) return wait_after_sleeping(iterations);
    const int count = static_cast<int>(sums_.size());
    const auto reduce = result_ == Result::scattered ? MPI_Reduce_scatter_block : MPI_Allreduce;
    return seconds_for_each(iterations, [&] {
      if (result_ != Result::at_root)
        return reduce(terms_.data(), sums_.data(), count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
      root_ = (root_ + 1) % job_.ranks;
      return MPI_Reduce(terms_.data(), sums_.data(), count, MPI_DOUBLE, MPI_SUM, root_, MPI_COMM_WORLD);
    });
  }
  void fill(int seed) override { std::iota(terms_.begin(), terms_.end(), seed + job_.rank); }
  bool is_right(int seed) override {
    const std::size_t first = result_ == Result::scattered ? job_.rank * sums_.size() : 0;
    for (std::size_t at = 0; at < sums_.size() && (result_ != Result::at_root || job_.rank == root_); ++at) {
      if (sums_[at] != job_.ranks * (seed + static_cast<double>(first + at) + (job_.ranks - 1) / 2.0)) return false;
    }
    return true;
  }
  std::size_t bytes() const override { return terms_.size() * sizeof(double); }

 private:
  double wait_after_sleeping(int iterations) {
    double inside = 0;
    for (int done = 0; done < iterations; ++done) {
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_Iallreduce(terms_.data(), sums_.data(), static_cast<int>(terms_.size()), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD,
                     &request);
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      inside += seconds_for_each(1, [&] { MPI_Wait(&request, MPI_STATUS_IGNORE); });
    }
    return inside / iterations;
  }

  Job job_;
  Result result_;
  int root_ = 0;
  Array<double> sums_;
  Array<double> terms_;
};

constexpr std::array<Benchmark, 10> benchmarks{{
    {"barrier", "MPI_Barrier", "calls", 1, 1, false, make<Barrier>},
    {"bcast", "MPI_Bcast", "bytes", 8, 4 << 20, false, make<Spread, false>},
    {"allgather", "MPI_Allgather", "bytes/rank", 8, 1 << 20, false, make<Spread, true>},
    {"reduce", "MPI_Reduce, a sum of doubles", "bytes", 8, 4 << 20, false, make<Sum, Result::at_root>},
    {"reduce-scatter", "MPI_Reduce_scatter_block, a sum of doubles", "bytes/rank", 8, 1 << 20, false,
     make<Sum, Result::scattered>},
    {"alltoall", "MPI_Alltoall of contiguous blocks", "bytes/rank", 8, 1 << 20, false,
     make<Alltoall, Blocks::contiguous>},
    {"alltoall-strided", "MPI_Alltoall of columns of a matrix of 64 rows", "bytes/rank", 512, 1 << 20, false,
     make<Alltoall, Blocks::strided>},
    {"alltoall-uneven", "MPI_Alltoallv of 0, 1 or 2 times the size", "bytes/rank", 8, 1 << 20, false,
     make<Alltoall, Blocks::uneven>},
    {"allreduce", "MPI_Allreduce, a sum of doubles", "bytes", 8, 4 << 20, false, make<Sum, Result::everywhere>},
    {"allreduce-asleep", "MPI_Wait after MPI_Iallreduce and a sleep of 100 ms", "bytes", 4 << 20, 4 << 20, false,
     make<Sum, Result::after_sleep>},
}};

}  // namespace

std::span<const Benchmark> collective_benchmarks() { return benchmarks; }

}  // namespace verbatim::bench
