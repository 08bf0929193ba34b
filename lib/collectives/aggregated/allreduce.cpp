#include "lib/collectives/aggregated/allreduce.hpp"

#include <algorithm>
#include <vector>

#include "lib/collectives/aggregated/client.hpp"
#include "lib/collectives/aggregated/encoding.hpp"
#include "lib/collectives/hierarchy/algorithms.hpp"
#include "lib/collectives/routine.hpp"

namespace verbatim::collectives::aggregated {
namespace {

using aggregation::block_bytes;

/// Each costs two agreements, and as much memory, since results stay aside until all workers have them.
constexpr std::size_t segment_bytes = 4 << 20;

bool goes_by_host(const Team& team) { return team.hierarchy && !team.aggregator->aggregator->takes_every_rank; }
int workers_in(const Team& team) { return goes_by_host(team) ? team.hierarchy->hosts.count() : team.size(); }

/// One segment, among the workers.
class Segment final : public Stage {
 public:
  Segment(const Team& workers, Client& client, const Encoding& encoding, const void* input, void* output,
          std::size_t count)
      : team_(workers, *workers.forced),
        client_(client),
        encoding_(encoding),
        input_(input),
        output_(output),
        count_(count) {
    team_.hierarchy = workers.hierarchy;
  }

  bool advance(Schedule& schedule, protocols::Engine& engine) override {
    if (!routine_) routine_ = reduce(schedule);
    do {
      if (client_.is_busy() || !schedule.stage_steps().advance(schedule, engine)) return false;
    } while (!routine_.resume());
    routine_ = {};
    return true;
  }

 private:
  /// What each worker tells the others, before and after they use a share.
  struct Vote {
    Ticket ticket;  ///< The first worker's counts.
    std::uint32_t finished;
    Trouble trouble;
  };

  /// It suspends until the client and the stage's steps have done what it has just given them.
  Routine reduce(Schedule& schedule) {
    constexpr std::suspend_always until_done;
    Buffer input = schedule.elements(input_, 0, count_);
    // A block is far too small to fetch from a GPU by itself.
    std::vector<std::byte> from_device(input.is_on_device() ? input.size() : 0);
    if (input.is_on_device()) std::exchange(input, {from_device.data(), from_device.size()}).pack(0, from_device);
    const std::size_t blocks = (input.size() + block_bytes - 1) / block_bytes;
    const auto read = [&](std::size_t index, Block& block) {
      const Buffer part = piece_of(input, index * block_bytes, block_bytes);
      part.pack(0, std::as_writable_bytes(std::span(&block, 1)).first(part.size()));
    };
    std::vector<Vote> votes(team_.size());
    const auto agree = [&](std::size_t finished) {
      votes[team_.rank] = {client_.ticket(), static_cast<std::uint32_t>(finished), client_.trouble()};
      collectives::allgather(schedule.stage_steps().begin(schedule), team_, std::nullopt,
                             Blocks::packed({votes.data(), votes.size() * sizeof(Vote)}, sizeof(Vote)));
    };
    const auto worst_trouble = [&] { return std::ranges::max(votes, {}, &Vote::trouble).trouble; };

    std::vector<std::int16_t> exponents(blocks);
    if (encoding_.is_scaled()) {
      for (std::size_t index = 0; index < blocks; ++index) {
        Block block{};
        read(index, block);
        exponents[index] = encoding_.exponent_of(block);
      }
      Schedule& steps = schedule.stage_steps().begin(schedule);
      steps.set_reduction(client_.aggregator->max_of_shorts);
      collectives::allreduce(steps, team_, exponents.data(), exponents.data(), blocks);
      co_await until_done;
    }

    const auto results = std::make_unique_for_overwrite<Block[]>(blocks);
    std::size_t done = 0;
    Trouble trouble = Trouble::none;
    const bool is_scalable = std::ranges::max(exponents) != Encoding::unscalable;
    for (int attempts = 0, fruitless = 0; is_scalable && done < blocks && trouble == Trouble::none; ++attempts) {
      client_.prepare(team_.rank, team_.size(), attempts == 0, schedule.waiter());
      co_await until_done;
      agree(0);
      co_await until_done;
      const Ticket ticket = votes[0].ticket;
      trouble = worst_trouble() == Trouble::none && ticket.slots == 0 ? Trouble::full : worst_trouble();
      if (trouble != Trouble::none) break;

      const auto make = [&](std::size_t index, Block& block) {
        read(done + index, block);
        encoding_.encode(block, exponents[done + index]);
      };
      const auto take_result = [&](std::size_t index, Block& block) {
        encoding_.decode(block, exponents[done + index]);
        results[done + index] = block;
      };
      client_.send(ticket, {encoding_.operation(), blocks - done, make, take_result}, schedule.waiter());
      co_await until_done;
      agree(client_.finished());
      co_await until_done;

      // Unless there is trouble, what stopped them short was a change of the share.
      const std::size_t finished = std::ranges::min(votes, {}, &Vote::finished).finished;
      client_.note_blocks(finished);
      done += finished;
      fruitless = finished > 0 ? 0 : fruitless + 1;
      trouble = fruitless == 8 ? Trouble::unsteady : worst_trouble();
    }

    if (done == blocks) {
      schedule.elements(output_, 0, count_)
          .unpack(0, {reinterpret_cast<const std::byte*>(results.get()), input.size()});
      client_.aggregator->bytes += input.size();
      co_return;
    }
    client_.note_fallback(blocks - done, trouble);
    collectives::allreduce(schedule.stage_steps().begin(schedule), team_, input_, output_, count_);
    co_await until_done;
    client_.note_fallback_done();
  }

  Team team_;
  Client& client_;
  Encoding encoding_;
  const void* input_;
  void* output_;
  std::size_t count_;
  Routine routine_;
};

}  // namespace

bool is_legal(const Schedule& schedule, const Team& team) {
  return workers_in(team) <= aggregation::most_workers &&
         Encoding::of(schedule.reduction(), team.aggregator->wishes.may_scale, workers_in(team));
}

void allreduce(Schedule& schedule, const Team& team, const void* input, void* output, std::size_t count) {
  Client& client = *team.aggregator;
  schedule.take_turns_in(client.queue);
  const auto among_workers =
      [&client, encoding = *Encoding::of(schedule.reduction(), client.wishes.may_scale, workers_in(team))](
          Schedule& steps, const Team& workers, const void* terms, void* sums, std::size_t length) {
        const std::size_t most = elements_in_piece(segment_bytes, steps.reduction().type().size);
        for (std::size_t first = 0; first < length; first += most) {
          steps.run(std::make_unique<Segment>(workers, client, encoding, steps.element(terms, first),
                                              steps.element(sums, first), std::min(most, length - first)));
        }
      };
  if (goes_by_host(team)) return by_host::allreduce(schedule, team, input, output, count, among_workers, segment_bytes);
  among_workers(schedule, team, input, output, count);
}

}  // namespace verbatim::collectives::aggregated
