// The time that one rank spends inside MPI while the other computes for a millisecond.
#include <array>
#include <chrono>

#include "payloads.hpp"

namespace verbatim::bench {
namespace {

enum class Absent { receiver_after_posting, sender_after_posting, receiver_before_posting };

class Overlap final : public PairTrial<Bytes> {
 public:
  Overlap(const Job& job, std::size_t size, Absent absent) : PairTrial(job, size), absent_(absent) {}

  double run(int iterations) override {
    const int computing_rank = absent_ == Absent::sender_after_posting ? 0 : 1;
    const bool posts_first = absent_ != Absent::receiver_before_posting;
    const auto communicate = [&](MPI_Request* request) { job_.rank == 0 ? send(request) : receive(request); };
    // A signal after the post would give the library a call in which to move the message, so time keeps the order.
    constexpr std::chrono::microseconds head_start{100};
    double inside = 0;
    for (int done = 0; done < iterations; ++done) {
      signal(1 - computing_rank);
      signal(computing_rank);
      if (job_.rank == computing_rank) {
        MPI_Request request = MPI_REQUEST_NULL;
        if (posts_first) communicate(&request);
        compute_for(head_start + std::chrono::milliseconds(1));
        if (!posts_first) communicate(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
      } else {
        compute_for(head_start);
        inside += seconds_for_each(1, [&] { communicate(nullptr); });
      }
    }
    return inside / iterations;
  }

 private:
  Absent absent_;
};

constexpr std::size_t smallest = 32 << 10, largest = 1 << 20;

constexpr std::array<Benchmark, 3> benchmarks{{
    {"send-to-busy", "a send to a rank that has posted its receive, and computes", "bytes", smallest, largest, true,
     make<Overlap, Absent::receiver_after_posting>},
    {"receive-from-busy", "a receive from a rank that has posted its send, and computes", "bytes", smallest, largest,
     true, make<Overlap, Absent::sender_after_posting>},
    {"send-early", "a send to a rank that computes before it posts", "bytes", smallest, smallest, true,
     make<Overlap, Absent::receiver_before_posting>},
}};

}  // namespace

std::span<const Benchmark> overlap_benchmarks() { return benchmarks; }

}  // namespace verbatim::bench
