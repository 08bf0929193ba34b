// Alltoall and Allreduce, called back to back on all ranks.
#include <algorithm>
#include <array>
#include <numeric>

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

class Allreduce final : public Trial {
 public:
  Allreduce(const Job& job, std::size_t size)
      : job_(job), terms_(std::max<std::size_t>(size / sizeof(double), 1)), sums_(terms_.size()) {}

  double run(int iterations) override {
    return seconds_for_each(iterations, [&] {
      MPI_Allreduce(terms_.data(), sums_.data(), static_cast<int>(terms_.size()), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    });
  }
  void fill(int seed) override { std::iota(terms_.begin(), terms_.end(), seed + job_.rank); }
  bool is_right(int seed) override {
    for (std::size_t at = 0; at < sums_.size(); ++at) {
      if (sums_[at] != job_.ranks * (seed + static_cast<double>(at) + (job_.ranks - 1) / 2.0)) return false;
    }
    return true;
  }
  std::size_t bytes() const override { return terms_.size() * sizeof(double); }

 private:
  Job job_;
  Array<double> terms_;
  Array<double> sums_;
};

constexpr std::array<Benchmark, 4> benchmarks{{
    {"alltoall", "MPI_Alltoall of contiguous blocks", "bytes/rank", 8, 1 << 20, false,
     make<Alltoall, Blocks::contiguous>},
    {"alltoall-strided", "MPI_Alltoall of columns of a matrix of 64 rows", "bytes/rank", 512, 1 << 20, false,
     make<Alltoall, Blocks::strided>},
    {"alltoall-uneven", "MPI_Alltoallv of 0, 1 or 2 times the size", "bytes/rank", 8, 1 << 20, false,
     make<Alltoall, Blocks::uneven>},
    {"allreduce", "MPI_Allreduce, a sum of doubles", "bytes", 8, 4 << 20, false, make<Allreduce>},
}};

}  // namespace

std::span<const Benchmark> collective_benchmarks() { return benchmarks; }

}  // namespace verbatim::bench
