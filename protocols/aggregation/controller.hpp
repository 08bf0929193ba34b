// The control plane: registers jobs, forgets the silent ones, and lets a scheduler share out the memory.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "protocols/aggregation/allocator.hpp"
#include "protocols/aggregation/scheduler.hpp"

namespace verbatim::aggregation {

/// Times are seconds on a monotonic clock.
class Controller {
 public:
  /// A job that has not reported for this long has died, or is busy with something else.
  static constexpr double lifetime = 3;

  struct Options {
    std::size_t slots;
    Scheduler scheduler;
    std::optional<Token> token;
    std::function<std::uint64_t()> make_secret;
  };
  Controller(Options options, DataPlane& plane);

  /// Takes any bytes. Returns the answer, which may be empty, is never longer, and lasts until the next call.
  std::span<const std::byte> on_packet(std::span<const std::byte> bytes, double now);
  /// Call it a few times a second.
  void on_time(double now);
  const Allocator& allocator() const { return allocator_; }

 private:
  struct Job {
    enum { unused, unconfirmed, running } state = unused;
    std::uint64_t nonce = 0;
    std::uint64_t arrival = 0;
    std::uint64_t last_report = 0;
    double heard_at = 0;
    JobName name{};
    Demand demand{};
  };

  bool admits(const Token& token) const;
  Job* job_of(const Header& header);
  Grant on_report(const Report& report, double now);
  Job* enrol(const Report& report, double now);
  Status on_question(Status question, double now) const;
  void end(Job& job);
  Demand demand_of(const Job& job, double now) const;
  double per_block(const Job& job) const;
  void reschedule(double now, bool has_new_members);
  std::uint32_t number_of(const Job& job) const { return static_cast<std::uint32_t>(&job - jobs_.data()); }

  Options options_;
  DataPlane& plane_;
  Allocator allocator_;
  std::vector<Job> jobs_{most_jobs};
  std::uint64_t arrivals_ = 0;
  double scheduled_at_ = 0;
  Grant grant_;
  Status status_;
};

}  // namespace verbatim::aggregation
