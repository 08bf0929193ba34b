#include "protocols/worker/job_barrier.hpp"

#include <utility>

namespace verbatim::protocols {
namespace {

struct BarrierPacket {
  Kind kind;
  std::uint32_t vote;
  std::uint64_t padding = 0;
};

}  // namespace

JobBarrier::JobBarrier(Worker& worker, int ranks)
    : worker_(worker), rank_(static_cast<int>(worker.directory().self())) {
  for (std::int64_t distance = 1; (rank_ & distance) == 0 && rank_ + distance < ranks; distance *= 2) {
    children_.push_back(static_cast<int>(rank_ + distance));
  }
  worker.handle({Kind::arrived, Kind::released}, *this);
}

void JobBarrier::enter(Completion& completion, bool vote) {
  subtree_voted_ |= vote;
  completion.done = false;
  entered_ = &completion;
  pass_on_if_all_arrived();
}

void JobBarrier::on_packet(PeerId /*from*/, Kind kind, PacketBytes bytes) {
  const bool vote = read_header<BarrierPacket>(bytes).vote != 0;
  if (kind == Kind::released) return release(vote);
  subtree_voted_ |= vote;
  ++arrivals_;
  pass_on_if_all_arrived();
}

void JobBarrier::tell(int rank, Kind kind, bool vote) {
  const BarrierPacket packet{.kind = kind, .vote = vote};
  worker_.connection(PeerId{rank}).send(bytes_of_packet(packet));
}

void JobBarrier::pass_on_if_all_arrived() {
  if (!entered_ || arrivals_ < children_.size()) return;
  arrivals_ = 0;
  const bool vote = std::exchange(subtree_voted_, false);
  if (rank_ == 0) return release(vote);
  tell(rank_ & (rank_ - 1), Kind::arrived, vote);
}

void JobBarrier::release(bool any_voted) {
  expect(entered_ != nullptr, "a rank was released from a barrier that it had not entered");
  any_voted_ = any_voted;
  for (const int child : children_) tell(child, Kind::released, any_voted);
  std::exchange(entered_, nullptr)->complete();
}

}  // namespace verbatim::protocols
