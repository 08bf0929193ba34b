// A collective as a list of steps over the point-to-point engine. An algorithm only writes the list, so one algorithm
// serves the blocking, non-blocking and persistent forms, and inherits every protocol and scheme.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "lib/collectives/combination.hpp"
#include "lib/collectives/team.hpp"
#include "lib/objects/device_buffers.hpp"
#include "lib/objects/op.hpp"
#include "protocols/tagged/engine.hpp"

namespace verbatim::collectives {

using datatype::Buffer;

class Schedule;

/// A step that makes its own decisions as it runs.
class Stage {
 public:
  virtual ~Stage() = default;
  /// Returns whether it has ended. It is then ready to run again.
  virtual bool advance(Schedule& schedule, protocols::Engine& engine) = 0;
};

/// Steps that are written only when their turn has come, in a schedule of their own.
class Subschedule {
 public:
  /// Returns the schedule to write, which is like its `parent` but empty.
  Schedule& begin(const Schedule& parent);
  bool is_running() const { return is_running_; }
  /// Returns whether it has ended.
  bool advance(Schedule& parent, protocols::Engine& engine);

 private:
  std::unique_ptr<Schedule> schedule_;
  bool is_running_ = false;
};

/// The link is for `take_turns_in`.
class Schedule : public protocols::Link<Schedule> {
 public:
  /// Names a send or a receive, for `wait_for`.
  using Ticket = std::size_t;
  static constexpr Ticket no_ticket = SIZE_MAX;

  /// Forgets the steps, but keeps some of their memory for the next collective.
  void clear();
  void set_tag(int tag) { tag_ = tag; }
  int tag() const { return tag_; }
  /// It is woken whenever a send or a receive ends, and so whenever `advance` may get further.
  void set_waiter(protocols::Waiter& waiter) { waiter_ = &waiter; }
  protocols::Waiter* waiter() const { return waiter_; }
  /// It will run only once those have ended that were started before it in this queue.
  void take_turns_in(protocols::List<Schedule>& queue) { queue_ = &queue; }
  /// For a schedule that will run once, as soon as it is written. Short sends at its head then leave at once.
  void send_ahead_through(protocols::Engine& engine) { sends_ahead_through_ = &engine; }

  // Steps run in order. Sends and receives only start, and are waited for by a later step or at the end.
  Ticket send(const objects::Team& team, int to, const Buffer& buffer) {
    if (sends_ahead_through_ && steps_.empty() && try_send_ahead(team, to, buffer)) return no_ticket;
    return add(Action::send, team.to(to, tag_), buffer, team.rank);
  }
  Ticket receive(const objects::Team& team, int from, const Buffer& buffer) {
    return add(Action::receive, team.from(from, tag_), buffer, no_combination);
  }
  void wait() { add(Action::wait, {}, {}); }
  void wait_for(Ticket ticket) {
    if (ticket != no_ticket) add(Action::wait_for, {}, {}, ticket);
  }
  /// Sends, receives, and waits for everything. Returns the receive.
  Ticket exchange(const objects::Team& team, int to, const Buffer& outgoing, int from, const Buffer& incoming);
  void copy(const Buffer& from, const Buffer& to) {
    add(Action::copy, {}, from, copy_targets_.size());
    copy_targets_.emplace_back(to.base(), to.layout(), to.offset(), to.size(), to.kind());
  }
  /// out = left op right. If `out` is `left`, then `right` must be scratch memory, and may be overwritten.
  /// Given the receive that filled an operand, it may combine the data as it arrives, and leave that operand unwritten.
  /// From the start of that receive, then, no other step may use `out` or write the other operand.
  void combine(const void* left, const void* right, void* out, std::size_t count, Ticket arrival = no_ticket);
  /// The function writes about so many bytes.
  void call(std::size_t bytes, std::function<void()> function);
  void run(std::unique_ptr<Stage> stage);
  /// Joins the last branch. Then it has `write` write another, which runs beside the steps that follow.
  void branch(std::function<void(Schedule&)> write);
  void join() { add(Action::join, {}, {}); }
  bool has_running_branch() const { return branch_.is_running(); }
  /// For the stage that is running. The steps after it are left out of this run.
  void skip_the_rest() { next_step_ = steps_.size() - 1; }
  /// Likewise.
  Subschedule& stage_steps() { return stage_steps_; }

  void set_reduction(const objects::Reduction& reduction) { reduction_ = reduction; }
  const objects::Reduction& reduction() const { return *reduction_; }
  /// `count` elements of the reduction's type, from element `first` of the array at `address`.
  Buffer elements(const void* address, std::size_t first, std::size_t count) const {
    return objects::located(reduction_->type().buffer(element(address, first), count));
  }
  void* element(const void* address, std::size_t index) const {
    return reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(address) + index * reduction_->type().extent);
  }

  /// Memory that lasts until `clear`.
  Buffer scratch(std::size_t size);
  /// The reduction's operands are in this buffer. If a GPU can reduce them, its scratch arrays go there too.
  void note_operand(const Buffer& operand) {
    if (operand.is_on_device() && reduction_->is_predefined()) [[unlikely]]
      device_operand_ = operand;
  }
  bool has_device_operand() const { return device_operand_.is_on_device(); }
  /// Likewise, as an array of the reduction's type.
  void* scratch_elements(std::size_t count);
  std::size_t scratch_size() const;
  /// Keeps an object alive until `clear`.
  void hold(objects::Object& object) {
    if (!object.is_predefined()) held_.emplace_back(object);
  }
  template <class T>
  T& keep(std::shared_ptr<T> object) {
    return *static_cast<T*>(kept_.emplace_back(std::move(object)).get());
  }

  /// Makes it ready to run from its first step, for the first time or again.
  void rewind();
  /// Runs as many steps as can run now. Returns whether all are over.
  bool advance(protocols::Engine& engine);
  bool has_user_reduction() const { return reduction_ && !reduction_->is_predefined(); }
  bool has_user_operator() const {
    return has_user_reduction() && !(combinations_.empty() && stages_.empty() && branches_.empty());
  }
  /// How many bytes its own copies and reductions have written.
  std::size_t bytes_written() const { return own_bytes_written_; }

  /// Some data was not of the size that this rank's arguments describe.
  struct Mismatch {
    std::size_t expected;
    std::size_t actual;
  };
  /// The first that was too long, or failing that too short.
  const std::optional<Mismatch>& mismatch() const { return mismatch_; }
  void note_size(std::size_t expected, std::size_t actual);

 private:
  friend class Subschedule;
  enum class Action { send, receive, wait, wait_for, copy, combine, call, stage, branch, join };
  struct Step {
    Action action;
    protocols::Selector selector{};
    Buffer buffer{};
    std::size_t operand = 0;  ///< A send's own rank, a ticket, or an index into the list that belongs to the action.
    protocols::Operation* started = nullptr;
  };
  /// A receive's operand is the combination that takes its data, or this.
  static constexpr std::size_t no_combination = SIZE_MAX;
  struct Scratch {
    protocols::Bytes bytes;
    std::size_t size;
  };

  /// Builds the step in place, field by field. Copying one that has just been made would wait for its stores.
  [[gnu::always_inline]] Ticket add(Action action, const protocols::Selector& selector, const Buffer& buffer,
                                    std::size_t operand = 0) {
    Step& step = steps_.emplace_back();
    step.action = action;
    step.selector = {selector.context, selector.peer, selector.tag};
    step.buffer = buffer.slice(0, buffer.size());
    step.operand = operand;
    return steps_.size() - 1;
  }
  bool try_send_ahead(const objects::Team& team, int to, const Buffer& buffer);
  bool take(Step& step, protocols::Engine& engine);
  void* scratch_on_device(std::size_t size);
  bool retire(Step& step);
  bool retire_all();
  bool has_turn();
  void pass_turn();

  int tag_ = 0;
  protocols::Waiter* waiter_ = nullptr;
  protocols::Engine* sends_ahead_through_ = nullptr;
  std::vector<Step> steps_;
  std::vector<Buffer> copy_targets_;
  std::vector<Combination> combinations_;
  std::vector<std::function<void()>> calls_;
  std::vector<std::unique_ptr<Stage>> stages_;
  std::vector<std::function<void(Schedule&)>> branches_;
  std::vector<std::shared_ptr<void>> kept_;
  std::optional<objects::Reduction> reduction_;
  Buffer device_operand_;
  std::vector<objects::Ref<objects::Object>> held_;
  std::vector<Scratch> scratch_;
  protocols::BlockCache spare_scratch_;

  std::size_t next_step_ = 0;
  std::size_t oldest_unretired_ = 0;
  std::optional<Mismatch> mismatch_;
  std::size_t own_bytes_written_ = 0;
  std::size_t* bytes_written_ = &own_bytes_written_;  ///< A subschedule counts in its parent's.
  protocols::List<Schedule>* queue_ = nullptr;
  Subschedule branch_;
  Subschedule stage_steps_;

  /// Operations are used again once retired, so there are only as many as are in flight at once.
  template <class Operation>
  struct Stock {
    std::vector<std::unique_ptr<Operation>> all;
    std::vector<Operation*> idle;
    Operation& take();
  };
  Stock<protocols::Send> sends_;
  Stock<protocols::Receive> receives_;
};

}  // namespace verbatim::collectives
