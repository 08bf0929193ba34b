#include "lib/collectives/devices.hpp"

#include "lib/collectives/algorithms.hpp"

namespace verbatim::collectives {
namespace {

/// If any rank has a device buffer, it runs the collective for devices, in place of the steps that follow it.
class Vote final : public Stage {
 public:
  Vote(const Team& team, bool is_on_device, std::function<void(Schedule&, const Team&)> write)
      : team_(team, *team.forced), is_on_device_(is_on_device), write_(std::move(write)) {
    team_.has_devices = true;
  }

  bool advance(Schedule& schedule, protocols::Engine& engine) override {
    Subschedule& steps = schedule.stage_steps();
    if (phase_ == Phase::idle) write_vote(steps.begin(schedule));
    if (!steps.advance(schedule, engine)) return false;
    if (phase_ == Phase::voting && any_on_device_) {
      phase_ = Phase::on_devices;
      write_(steps.begin(schedule), team_);
      if (!steps.advance(schedule, engine)) return false;
    }
    if (phase_ == Phase::on_devices) schedule.skip_the_rest();
    phase_ = Phase::idle;
    return true;
  }

 private:
  /// A dissemination barrier that carries the votes so far.
  void write_vote(Schedule& steps) {
    phase_ = Phase::voting;
    any_on_device_ = is_on_device_;
    const int size = team_.size();
    for (int distance = 1; distance < size; distance *= 2) {
      steps.exchange(team_, (team_.rank + distance) % size, {&any_on_device_, 1}, (team_.rank - distance + size) % size,
                     {&heard_, 1});
      steps.call(0, [this] { any_on_device_ |= heard_; });
    }
  }

  Team team_;
  bool is_on_device_;
  std::function<void(Schedule&, const Team&)> write_;
  enum class Phase { idle, voting, on_devices } phase_ = Phase::idle;
  std::uint8_t any_on_device_ = 0;
  std::uint8_t heard_ = 0;
};

}  // namespace

void write_after_vote(Schedule& schedule, const Team& team, bool is_on_device,
                      const std::function<void(Schedule&, const Team&)>& write) {
  schedule.run(std::make_unique<Vote>(team, is_on_device, write));
  if (is_on_device) return;
  Team on_hosts = team;
  on_hosts.may_have_devices = false;
  write(schedule, on_hosts);
}

}  // namespace verbatim::collectives
