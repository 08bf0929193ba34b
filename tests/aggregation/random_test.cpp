// The real streams, slots and allocator, on a seeded network that loses, repeats and delays, while shares change.
#include <deque>
#include <map>
#include <random>

#include "protocols/aggregation/allocator.hpp"
#include "protocols/aggregation/stream.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::tests {
namespace {

using namespace aggregation;

class RandomNetwork {
 public:
  explicit RandomNetwork(unsigned seed)
      : generator_(seed), slots_(1 + below(24)), plane_(slots_, 4), allocator_(slots_, 4) {
    for (std::uint32_t number = 0; number < 1 + seed % 4; ++number) {
      Job& job = jobs_.emplace_back(Job{number, 1 + below(80)});
      job.workers.resize(below(10) == 0 ? unsigned{most_workers} : 2 + below(6));
      allocator_.open(number, 1000 + number, job.workers.size());
    }
  }

  void run() {
    for (; std::ranges::any_of(jobs_, [](const Job& job) { return job.done < job.blocks; }); now_ += 0.001) {
      if (now_ > 300) FAIL("a job never ends");
      if (below(300) == 0) allocator_.resize(below(jobs_.size()), below(slots_ + 1), plane_);
      for (Job& job : jobs_) advance(job);
      while (!flights_.empty() && flights_.begin()->first <= now_) deliver(flights_.extract(flights_.begin()).mapped());
    }
  }

 private:
  struct Worker {
    Path path;
    std::optional<Stream> stream;
  };
  struct Job {
    std::uint32_t number;
    std::size_t blocks;
    std::size_t done = 0;
    std::uint64_t next_round = 1;
    std::deque<Worker> workers{};
  };

  std::uint32_t below(std::size_t bound) { return generator_() % bound; }
  static std::uint32_t term(const Job& job, std::size_t worker, std::size_t block) {
    return (job.number + 1) * 0x9e3779b9U * (worker + 1) * (2 * block + 1) ^ worker;
  }

  void transmit(const DataPacket& packet) {
    for (int copies = below(30) == 0 ? 0 : below(20) == 0 ? 2 : 1; copies > 0; --copies) {
      flights_.emplace(now_ + 0.0001 * below(below(50) == 0 ? 5000 : 30), packet);
    }
  }

  /// Once all its workers have stopped, a job goes on from where the slowest is, with the share that it has then.
  void advance(Job& job) {
    const auto is_running = [](const Worker& worker) {
      return worker.stream && worker.stream->state() == Stream::State::running;
    };
    if (std::ranges::none_of(job.workers, is_running)) {
      std::size_t finished = job.blocks;
      for (Worker& worker : job.workers) {
        finished = std::min(finished, worker.stream ? worker.stream->finished() : 0);
        worker.stream.reset();
      }
      job.done += finished;
      if (job.done == job.blocks) return allocator_.resize(job.number, 0, plane_);
      const Allocation& share = allocator_.of(job.number);
      Header first{wire_magic,
                   kind_contribution,
                   add_32,
                   0,
                   static_cast<std::uint8_t>(job.workers.size()),
                   job.number,
                   0,
                   share.secret,
                   share.epoch,
                   job.next_round};
      job.next_round += job.blocks;
      for (; share.slots > 0 && first.worker < first.workers; ++first.worker) {
        Worker& worker = job.workers[first.worker];
        worker.stream.emplace(first, share.slots, job.blocks - job.done, worker.path, now_);
      }
    }
    for (Worker& worker : job.workers) {
      while (const auto block = worker.stream ? worker.stream->next(now_) : std::nullopt) {
        DataPacket packet{worker.stream->header_for(*block), {}};
        packet.block.narrow[0] = packet.block.narrow[255] = term(job, packet.header.worker, job.done + *block);
        transmit(packet);
        worker.stream->on_sent(*block, now_);
      }
    }
  }

  void deliver(DataPacket packet) {
    Header& header = packet.header;
    Job& job = jobs_[header.job];
    if (header.kind == kind_contribution) {
      const Verdict verdict = plane_.process(packet).verdict;
      if (verdict == verdict_answer_sender) transmit(packet);
      for (header.worker = 0; verdict == verdict_answer_all && header.worker < header.workers; ++header.worker)
        transmit(packet);
      return;
    }
    std::optional<Stream>& stream = job.workers[header.worker].stream;
    const auto block = stream ? stream->on_packet(header, now_) : std::nullopt;
    if (!block) return;
    std::uint32_t sum = 0;
    for (std::size_t worker = 0; worker < job.workers.size(); ++worker) sum += term(job, worker, job.done + *block);
    if (packet.block.narrow[0] != sum || packet.block.narrow[255] != sum) FAIL("a sum is wrong");
    ++results;
  }

  std::mt19937 generator_;
  std::size_t slots_;
  SoftwarePlane plane_;
  Allocator allocator_;
  std::deque<Job> jobs_;
  std::multimap<double, DataPacket> flights_;
  double now_ = 1;

 public:
  std::size_t results = 0;
};

}  // namespace

TEST_CASE("up to four jobs of up to 64 workers get right sums, whatever the network and the shares do", "[random]") {
#ifdef VERBATIM_SANITIZED
  constexpr unsigned seeds = 20;
#else
  constexpr unsigned seeds = 200;
#endif
  for (unsigned seed = 0; seed < seeds; ++seed) {
    CAPTURE(seed);
    RandomNetwork network(seed);
    network.run();
    REQUIRE(network.results > 0);
  }
}

}  // namespace verbatim::tests
