#include "protocols/aggregation/controller.hpp"

#include <algorithm>
#include <utility>

namespace verbatim::aggregation {
namespace {

bool is_sane(const Report& report) {
  const Profile& profile = report.profile;
  const auto is_in_range = [](double value) { return value == 0 || (value >= 1e-15 && value <= 1e18); };
  return report.header.workers >= 2 && report.header.workers <= most_workers &&
         std::ranges::all_of(std::array{profile.round_trip, profile.transfer, profile.computing, profile.blocks_left,
                                        profile.deadline, profile.ordinary},
                             is_in_range);
}

}  // namespace

Controller::Controller(Options options, DataPlane& plane)
    : options_(std::move(options)), plane_(plane), allocator_(options_.slots) {}

std::span<const std::byte> Controller::on_packet(std::span<const std::byte> bytes, double now) {
  if (const auto report = parse<Report>(bytes, kind_report); report && is_sane(*report))
    return bytes_of(grant_ = on_report(*report, now));
  if (const auto question = parse<Status>(bytes, kind_question)) return bytes_of(status_ = on_question(*question, now));
  const auto farewell = parse<Report>(bytes, kind_leave);
  if (Job* job = farewell ? job_of(farewell->header) : nullptr) {
    end(*job);
    reschedule(now, true);
  }
  return {};
}

/// It takes the same time wherever the tokens differ.
bool Controller::admits(const Token& token) const {
  int difference = 0;
  for (std::size_t at = 0; options_.token && at < longest_token; ++at)
    difference |= token.letters[at] ^ options_.token->letters[at];
  return difference == 0;
}

Controller::Job* Controller::job_of(const Header& header) {
  if (header.job >= most_jobs || jobs_[header.job].state == Job::unused) return nullptr;
  return allocator_.of(header.job).secret == header.secret ? &jobs_[header.job] : nullptr;
}

Grant Controller::on_report(const Report& report, double now) {
  Grant grant{header_of(kind_grant), Grant::wrong_token};
  grant.header.round = report.header.round;
  if (!admits(report.token)) return grant;
  Job* job = job_of(report.header);
  grant.answer = job ? Grant::granted : Grant::confirm;
  if (!job) {
    job = enrol(report, now);
  } else if (report.header.round > job->last_report) {
    job->last_report = report.header.round;
    job->heard_at = now;
    job->name = report.name;
    job->demand.profile = report.profile;
    if (std::exchange(job->state, Job::running) != Job::running) reschedule(now, true);
  }
  if (!job) return {grant.header, Grant::full};
  const Allocation& allocation = allocator_.of(number_of(*job));
  grant.header.job = number_of(*job);
  grant.header.secret = allocation.secret;
  grant.header.epoch = allocation.epoch;
  grant.slots = allocation.slots;
  return grant;
}

/// A job that has yet to confirm holds no slots and gives way to the next, so a flood of them takes nothing.
Controller::Job* Controller::enrol(const Report& report, double now) {
  const auto is_same = [&](const Job& job) { return job.state != Job::unused && job.nonce == report.nonce; };
  if (const auto known = std::ranges::find_if(jobs_, is_same); known != jobs_.end()) return &*known;
  Job& job = *std::ranges::min_element(jobs_, {}, [](const Job& one) { return std::pair(one.state, one.arrival); });
  if (job.state == Job::running) return nullptr;
  job = {.state = Job::unconfirmed, .nonce = report.nonce, .arrival = ++arrivals_, .heard_at = now};
  job.demand.workers = report.header.workers;
  allocator_.open(number_of(job), options_.make_secret(), report.header.workers);
  return &job;
}

void Controller::end(Job& job) {
  allocator_.resize(number_of(job), 0, plane_);
  job.state = Job::unused;
}

void Controller::on_time(double now) {
  bool has_lost_one = false;
  for (Job& job : jobs_) {
    if (job.state == Job::unused || now - job.heard_at < lifetime) continue;
    has_lost_one |= job.state == Job::running;
    end(job);
  }
  constexpr double period = 0.5;
  if (has_lost_one || now - scheduled_at_ >= period) reschedule(now, has_lost_one);
}

/// A job uses whatever share it has, even one that is too small to pay.
double Controller::per_block(const Job& job) const {
  const std::size_t slots = allocator_.of(number_of(job)).slots;
  const Demand& demand = job.demand;
  const double ordinary = demand.profile.ordinary > 0 ? demand.profile.ordinary : demand.without_aggregator();
  return demand.profile.computing + (slots > 0 ? demand.aggregating(slots) : ordinary);
}

Demand Controller::demand_of(const Job& job, double now) const {
  Demand demand = job.demand;
  Profile& profile = demand.profile;
  const double age = now - job.heard_at;
  constexpr double just_passed = 1e-9;
  if (profile.deadline > 0) profile.deadline = std::max(profile.deadline - age, just_passed);
  if (profile.blocks_left > 0 && profile.round_trip > 0)
    profile.blocks_left = std::max(profile.blocks_left - age / per_block(job), 1.0);
  return demand;
}

void Controller::reschedule(double now, bool has_new_members) {
  scheduled_at_ = now;
  std::vector<std::uint32_t> running;
  for (const Job& job : jobs_) {
    if (job.state == Job::running) running.push_back(number_of(job));
  }
  std::ranges::sort(running, {}, [&](std::uint32_t number) { return jobs_[number].arrival; });
  std::vector<Demand> demands(running.size());
  std::ranges::transform(running, demands.begin(), [&](std::uint32_t number) { return demand_of(jobs_[number], now); });
  const std::vector<std::size_t> shares = options_.scheduler(demands, options_.slots);

  // Each change costs its job a round trip or two.
  bool is_worth_it = has_new_members;
  for (std::size_t at = 0; at < running.size(); ++at) {
    const auto [less, more] = std::minmax<std::size_t>({shares[at], allocator_.of(running[at]).slots});
    is_worth_it |= more - less > more / 16;
  }
  for (const bool grows : {false, true}) {
    for (std::size_t at = 0; is_worth_it && at < running.size(); ++at) {
      if ((shares[at] > allocator_.of(running[at]).slots) == grows) allocator_.resize(running[at], shares[at], plane_);
    }
  }
}

Status Controller::on_question(Status question, double now) const {
  Status status{.header = question.header, .answer = admits(question.token) ? Grant::granted : Grant::wrong_token};
  status.header.kind = kind_status;
  if (status.answer != Grant::granted) return status;
  status.all_slots = static_cast<std::uint32_t>(options_.slots);
  const auto rest = std::span(jobs_).subspan(std::min<std::size_t>(question.header.job, most_jobs));
  const auto job = std::ranges::find(rest, Job::running, &Job::state);
  if (job == rest.end()) return status;
  const Demand demand = demand_of(*job, now);
  status.header.job = number_of(*job);
  status.workers = demand.workers;
  status.slots = allocator_.of(status.header.job).slots;
  status.name = job->name;
  status.deadline = demand.profile.deadline;
  if (demand.profile.round_trip == 0) return status;
  status.bytes_per_second = double{block_bytes} / per_block(*job);
  status.seconds_left = demand.profile.blocks_left * per_block(*job);
  return status;
}

}  // namespace verbatim::aggregation
