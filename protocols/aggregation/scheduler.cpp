#include "protocols/aggregation/scheduler.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>
#include <utility>

namespace verbatim::aggregation {
namespace {

using Shares = std::vector<std::size_t>;

bool is_measured(const Demand& job) { return job.profile.round_trip > 0; }
bool has_deadline(const Demand& job) { return job.profile.deadline > 0 && job.profile.blocks_left > 0; }

/// The least share for which `is_enough` holds, or one more than a job can have.
std::size_t least_share(auto is_enough) {
  std::size_t low = 0, high = most_job_slots + 1;
  while (low < high) {
    const std::size_t middle = (low + high) / 2;
    is_enough(middle) ? high = middle : low = middle + 1;
  }
  return low;
}

/// Adds even parts of `slots` to the shares of these jobs. Returns what is left.
std::size_t spread(std::size_t slots, std::vector<std::size_t> among, Shares& shares) {
  std::ranges::sort(among, {}, [&](std::size_t job) { return std::pair(most_job_slots - shares[job], job); });
  for (std::size_t left = among.size(); const std::size_t job : among) {
    const std::size_t part = std::min((slots + left - 1) / left, most_job_slots - shares[job]);
    shares[job] += part;
    slots -= part;
    --left;
  }
  return slots;
}

std::vector<std::size_t> all_of(std::span<const Demand> jobs) {
  std::vector<std::size_t> numbers(jobs.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

/// The cheapest go first, by the memory that they need times how long they need it.
std::size_t meet_deadlines(std::span<const Demand> jobs, std::size_t slots, Shares& shares) {
  struct Need {
    double cost;
    std::size_t job;
    std::size_t slots;
  };
  std::vector<Need> needs;
  for (const std::size_t index : all_of(jobs)) {
    const Demand& job = jobs[index];
    if (!is_measured(job) || !has_deadline(job)) continue;
    const auto need_for = [&](double time) {
      return least_share([&](std::size_t share) { return job.profile.blocks_left * job.per_block(share) <= time; });
    };
    // A little slack covers the model's error, where the job can have it.
    const std::size_t least = need_for(job.profile.deadline);
    const std::size_t need =
        std::min({need_for(0.98 * job.profile.deadline), least + least / 4 + 1, std::size_t{most_job_slots}});
    if (least <= most_job_slots) needs.push_back({static_cast<double>(need) * job.profile.deadline, index, need});
  }
  std::ranges::sort(needs, {}, [](const Need& need) { return std::pair(need.cost, need.job); });
  for (const Need& need : needs) {
    if (need.slots <= slots) slots -= shares[need.job] = need.slots;
  }
  return slots;
}

/// A slot is held for as long as its job runs. So what counts is the part of that time which it saves.
std::size_t give_where_it_saves_most(std::span<const Demand> jobs, std::size_t slots, Shares& shares) {
  struct Offer {
    double gain_a_slot;
    std::size_t job;
    std::size_t slots;
    bool operator<(const Offer& other) const { return gain_a_slot < other.gain_a_slot; }
  };
  std::priority_queue<Offer> offers;
  const auto make_offer = [&](std::size_t index) {
    const Demand& job = jobs[index];
    const std::size_t held = shares[index], most = std::min(slots, most_job_slots - held);
    Offer best{0, index, 0};
    // The first few slots may gain nothing, so it looks further.
    for (std::size_t more = held / 16 + 1; is_measured(job) && more <= most; more += more / 4 + 1) {
      const double gain = (job.per_block(held) / job.per_block(held + more) - 1) / static_cast<double>(more);
      if (gain > best.gain_a_slot) best = {gain, index, more};
    }
    if (best.slots > 0) offers.push(best);
  };
  for (const std::size_t index : all_of(jobs)) make_offer(index);
  while (!offers.empty()) {
    const Offer offer = offers.top();
    offers.pop();
    if (offer.slots <= slots) {
      shares[offer.job] += offer.slots;
      slots -= offer.slots;
    }
    make_offer(offer.job);
  }
  return slots;
}

/// Measurements differ even between equal jobs, and that should not decide who waits.
void even_out_alike_jobs(std::span<const Demand> jobs, Shares& shares) {
  const auto reducing = [](const Demand& job) { return 1 - job.profile.computing / job.per_block(most_job_slots); };
  std::vector<std::size_t> rest = all_of(jobs);
  std::erase_if(rest,
                [&](std::size_t job) { return jobs[job].profile.deadline > 0 || jobs[job].profile.blocks_left > 0; });
  while (!rest.empty()) {
    const Demand& first = jobs[rest.front()];
    std::vector<std::size_t> alike;
    std::size_t total = 0;
    std::erase_if(rest, [&](std::size_t index) {
      const Demand& job = jobs[index];
      const bool looks_alike = !is_measured(first) || !is_measured(job) ||
                               (std::abs(reducing(job) - reducing(first)) < 0.35 &&
                                std::abs(std::log2(job.profile.round_trip / first.profile.round_trip)) < 3);
      if (&job != &first && (job.workers != first.workers || !looks_alike)) return false;
      alike.push_back(index);
      total += std::exchange(shares[index], 0);
      return true;
    });
    spread(total, alike, shares);
  }
}

}  // namespace

double Demand::per_block(std::size_t slots) const {
  return profile.computing + (slots == 0 ? without_aggregator() : std::min(aggregating(slots), without_aggregator()));
}

Shares share_by_gain(std::span<const Demand> jobs, std::size_t slots) {
  Shares shares(jobs.size());
  const std::size_t even = std::min<std::size_t>(slots / std::max<std::size_t>(jobs.size(), 1), most_job_slots);
  // A new job has to run before it can be judged.
  for (const std::size_t index : all_of(jobs)) slots -= shares[index] = is_measured(jobs[index]) ? 0 : even;
  slots = meet_deadlines(jobs, slots, shares);
  slots = give_where_it_saves_most(jobs, slots, shares);
  std::vector<std::size_t> holders = all_of(jobs);
  std::erase_if(holders, [&](std::size_t job) { return shares[job] == 0; });
  spread(spread(slots, holders, shares), all_of(jobs), shares);
  even_out_alike_jobs(jobs, shares);
  // A job uses whatever it is given, so it gets nothing sooner than a share that would make it much slower.
  for (const std::size_t index : all_of(jobs)) {
    const Demand& job = jobs[index];
    if (shares[index] > 0 && job.aggregating(shares[index]) > 4 * job.without_aggregator()) shares[index] = 0;
  }
  return shares;
}

Shares share_equally(std::span<const Demand> jobs, std::size_t slots) {
  Shares shares(jobs.size());
  spread(slots, all_of(jobs), shares);
  return shares;
}

Shares share_in_order(std::span<const Demand> jobs, std::size_t slots) {
  Shares shares;
  for (const Demand& job : jobs) {
    const std::size_t wanted = least_share([&](std::size_t share) {
      return share > 0 && (is_measured(job) ? job.aggregating(share) <= 1.1 * job.aggregating(most_job_slots)
                                            : share == most_job_slots);
    });
    slots -= shares.emplace_back(std::min({wanted, slots, std::size_t{most_job_slots}}));
  }
  return shares;
}

}  // namespace verbatim::aggregation
