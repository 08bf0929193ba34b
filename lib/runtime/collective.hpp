// Runs schedules: to the end for a blocking collective, and as a task for the other forms.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "lib/collectives/between_groups.hpp"
#include "lib/collectives/schedule.hpp"
#include "lib/runtime/process.hpp"

namespace verbatim::runtime {

/// Borrows one of the rank's spare schedules, whose memory makes the next collective cheap.
class BorrowedSchedule {
 public:
  explicit BorrowedSchedule(Process& process) : process_(process) {
    if (process.requests.spare_schedules.empty()) {
      schedule_ = std::make_unique<collectives::Schedule>();
    } else {
      schedule_ = std::move(process.requests.spare_schedules.back());
      process.requests.spare_schedules.pop_back();
    }
  }
  BorrowedSchedule(const BorrowedSchedule&) = delete;
  BorrowedSchedule& operator=(const BorrowedSchedule&) = delete;
  ~BorrowedSchedule() {
    constexpr std::size_t most_spares = 4;
    schedule_->clear();
    if (process_.requests.spare_schedules.size() < most_spares)
      process_.requests.spare_schedules.push_back(std::move(schedule_));
  }

  collectives::Schedule& operator*() const { return *schedule_; }
  collectives::Schedule* operator->() const { return schedule_.get(); }

 private:
  Process& process_;
  std::unique_ptr<collectives::Schedule> schedule_;
};

/// Throws if some data was longer than its place.
void check_sizes(const collectives::Schedule& schedule);

inline void run_to_the_end(Process& process, collectives::Schedule& schedule) {
  const protocols::Engine::InLockstep lockstep(process.engine());
  schedule.rewind();
  process.progress.wait_until([&] { return schedule.advance(process.engine()); });
  if (schedule.mismatch()) [[unlikely]]
    check_sizes(schedule);
}

class CollectiveTask : public Task {
 public:
  explicit CollectiveTask(Process& process) : schedule(process) { schedule->set_waiter(*this); }

  void start(Process& process) override {
    for (const Copy& copy : copies) copy.in();
    schedule->rewind();
    process.progress.launch(*this);
  }
  bool advance(Process& process) override { return schedule->advance(process.engine()); }
  bool calls_the_program() const override { return schedule->has_user_operator(); }
  void check_free() const override;
  void report(MPI_Status* status) override;

  BorrowedSchedule schedule;
  /// A binding's, where it has passed a copy of the program's buffer.
  struct Copy {
    std::function<void()> in;
    std::function<void()> out;
  };
  std::vector<Copy> copies;
};

inline collectives::Sides sides_of(const objects::Communicator& intercommunicator) {
  return {intercommunicator.locals(), intercommunicator.targets(objects::Space::collective)};
}

/// Waits until all ranks have called it, and have finished the requests that they freed on the communicator.
void drain(Process& process, objects::Communicator& communicator);

}  // namespace verbatim::runtime
