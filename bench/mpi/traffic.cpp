// Messages among all the ranks at once.
#include <array>

#include "benchmark.hpp"

namespace verbatim::bench {
namespace {

enum class Pattern { all_pairs, many_to_one, neighbours };

/// The time for a step, in which each rank posts all its receives and then its sends, and waits for them.
class Traffic final : public Trial {
 public:
  Traffic(const Job& job, std::size_t size, Pattern pattern) : job_(job), size_(size), outgoing_(size) {
    const auto ahead = [&](int distance) { return ((job.rank + distance) % job.ranks + job.ranks) % job.ranks; };
    std::vector<int> distances;
    for (int distance = 1; distance < job.ranks; ++distance) distances.push_back(distance);
    if (pattern == Pattern::neighbours) {
      std::array<int, 3> sides{};
      MPI_Dims_create(job.ranks, 3, sides.data());
      distances = {1, -1, sides[0], -sides[0], sides[0] * sides[1], -sides[0] * sides[1]};
      std::erase_if(distances, [&](int distance) { return distance % job.ranks == 0; });
    }
    const bool is_to_one = pattern == Pattern::many_to_one;
    for (const int distance : distances) {
      if (!is_to_one || job.rank == 0) sources_.push_back(ahead(-distance));
      if (!is_to_one || ahead(distance) == 0) targets_.push_back(ahead(distance));
    }
    incoming_.resize(sources_.size() * size);
    requests_.resize(sources_.size() + targets_.size());
  }

  double run(int iterations) override {
    const int size = static_cast<int>(size_);
    return seconds_for_each(iterations, [&] {
      MPI_Request* request = requests_.data();
      for (std::size_t at = 0; at < sources_.size(); ++at) {
        MPI_Irecv(&incoming_[at * size_], size, MPI_BYTE, sources_[at], 0, MPI_COMM_WORLD, request++);
      }
      for (const int target : targets_)
        MPI_Isend(outgoing_.data(), size, MPI_BYTE, target, 0, MPI_COMM_WORLD, request++);
      MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
    });
  }
  void fill(int seed) override {
    for (std::size_t at = 0; at < size_; ++at) outgoing_[at] = byte_at(seed + job_.rank, at);
  }
  bool is_right(int seed) override {
    for (std::size_t at = 0; at < incoming_.size(); ++at) {
      if (incoming_[at] != byte_at(seed + sources_[at / size_], at % size_)) return false;
    }
    return true;
  }
  std::size_t bytes() const override { return incoming_.size(); }

 private:
  Job job_;
  std::size_t size_;
  std::vector<int> sources_;
  std::vector<int> targets_;
  Array<unsigned char> outgoing_;
  Array<unsigned char> incoming_;
  std::vector<MPI_Request> requests_;
};

constexpr std::array<Benchmark, 3> benchmarks{{
    {"all-pairs", "a message from each rank to each other", "bytes", 8, 1 << 20, false,
     make<Traffic, Pattern::all_pairs>},
    {"many-to-one", "a message from each rank to rank 0", "bytes", 8, 1 << 20, false,
     make<Traffic, Pattern::many_to_one>},
    {"neighbours", "the halo of a periodic 3-D grid of ranks", "bytes", 8, 1 << 20, false,
     make<Traffic, Pattern::neighbours>},
}};

}  // namespace

std::span<const Benchmark> traffic_benchmarks() { return benchmarks; }

}  // namespace verbatim::bench
