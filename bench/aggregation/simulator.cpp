// Runs the real schedulers on seeded workloads of training jobs. Jobs behave exactly as the scheduler's model says.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>

#include "protocols/aggregation/scheduler.hpp"

namespace {

using namespace verbatim::aggregation;

struct Model {
  double million_parameters;  ///< As published.
  double step;                ///< Assumed: the seconds of computing that the Allreduce does not overlap.
};
// AlexNet, VGG-16, Inception-v3, ResNet-50, ResNet-152, Transformer big, BERT-base, BERT-large and GPT-2.
constexpr std::array<Model, 9> models{{{61, 0.02},
                                       {138, 0.12},
                                       {23.9, 0.11},
                                       {25.6, 0.08},
                                       {60.2, 0.2},
                                       {213, 0.2},
                                       {110, 0.12},
                                       {340, 0.35},
                                       {1542, 1.0}}};

struct Job {
  double arrival;
  double due;  ///< 0 if it has no deadline.
  Demand demand;
};

/// Arrivals are Poisson and lengths log-uniform, with the shape that Gavel took from Microsoft's Philly trace. The
/// links are 100 Gbit/s. Half the jobs have a deadline, from 1 to 1.5 times their time with all the memory that they
/// can use.
std::vector<Job> make_workload(unsigned seed) {
  constexpr int job_count = 400;
  constexpr double jobs_an_hour = 1, wire_time = 1106 * 8 / 100e9;
  std::mt19937_64 generator(seed);
  // The library's distributions differ from one compiler to the next.
  const auto between = [&](double low, double high) {
    return low + (high - low) * std::ldexp(static_cast<double>(generator() >> 11), -53);
  };
  std::vector<Job> jobs;
  for (double now = 0; jobs.size() < job_count; now -= std::log(1 - between(0, 1)) * 3600 / jobs_an_hour) {
    const Model& model = models[generator() % models.size()];
    const double length = 60 * std::pow(10, between(0, 1) < 0.8 ? between(1.5, 3) : between(3, 4));
    const double blocks_a_step = model.million_parameters * 4e6 / double{block_bytes};
    Demand demand{4U << generator() % 4, {between(5e-6, 15e-6), wire_time, model.step / blocks_a_step}};
    demand.profile.blocks_left = length / demand.per_block(most_job_slots);
    const double due = now + length * between(1, 1.5);
    jobs.push_back({now, generator() % 2 == 0 ? due : 0, demand});
  }
  return jobs;
}

struct Outcome {
  int missed = 0;
  double hours = 0;  ///< The mean time from arrival to end.
};

Outcome simulate(const std::vector<Job>& workload, Scheduler scheduler, std::size_t slots) {
  constexpr double period = 1800;
  Outcome outcome;
  std::vector<Job> running;
  double now = 0;
  for (auto next = workload.begin(); next != workload.end() || !running.empty();) {
    std::vector<Demand> demands;
    for (const Job& job : running)
      demands.emplace_back(job.demand).profile.deadline = job.due > 0 ? std::max(job.due - now, 1e-9) : 0;
    const std::vector<std::size_t> shares = scheduler(demands, slots);
    double step = std::min(period, next != workload.end() ? next->arrival - now : period);
    for (std::size_t at = 0; at < running.size(); ++at)
      step = std::min(step, demands[at].profile.blocks_left * demands[at].per_block(shares[at]));
    now += step;
    for (std::size_t at = 0; at < running.size(); ++at)
      running[at].demand.profile.blocks_left -= step / demands[at].per_block(shares[at]);
    std::erase_if(running, [&](const Job& job) {
      if (job.demand.profile.blocks_left >= 1) return false;
      outcome.missed += job.due > 0 && now > job.due;
      outcome.hours += (now - job.arrival) / 3600 / static_cast<double>(workload.size());
      return true;
    });
    for (; next != workload.end() && next->arrival <= now; ++next) running.push_back(*next);
  }
  return outcome;
}

}  // namespace

int main() {
  constexpr unsigned seeds = 5;
  std::puts(
      "Modelled, over 5 workloads of 400 jobs. Each cell is gain / equal / first-come, or gain against those two.\n");
  std::puts("| memory | missed deadlines | fewer | mean hours | shorter |\n| --- | --- | --- | --- | --- |");
  for (const std::size_t kibibytes : {512, 1024, 2048, 4096, 8192, 16384}) {
    std::array<Outcome, 3> all{};
    for (unsigned seed = 0; seed < seeds; ++seed) {
      for (std::size_t index = 0; const Scheduler scheduler : {share_by_gain, share_equally, share_in_order}) {
        const Outcome outcome = simulate(make_workload(seed), scheduler, kibibytes * 1024 / sizeof(Slot));
        all[index].missed += outcome.missed;
        all[index++].hours += outcome.hours / seeds;
      }
    }
    const auto less = [](double ours, double theirs) { return theirs > 0 ? 100 * (1 - ours / theirs) : 0; };
    std::printf("| %g MiB | %d / %d / %d | %.0f%% / %.0f%% | %.1f / %.1f / %.1f | %.1f%% / %.1f%% |\n",
                static_cast<double>(kibibytes) / 1024, all[0].missed, all[1].missed, all[2].missed,
                less(all[0].missed, all[1].missed), less(all[0].missed, all[2].missed), all[0].hours, all[1].hours,
                all[2].hours, less(all[0].hours, all[1].hours), less(all[0].hours, all[2].hours));
  }
}
