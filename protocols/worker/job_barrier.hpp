// A barrier over all the ranks of the job, which needs no communicator and leaves no message for a report to list.
// Word of each arrival goes up a binomial tree, and the release comes down it.
#pragma once

#include <vector>

#include "protocols/worker/worker.hpp"

namespace verbatim::protocols {

class JobBarrier final : private Client {
 public:
  JobBarrier(Worker& worker, int ranks);

  /// Completes once every rank has entered.
  void enter(Completion& completion, bool vote = false);
  /// Whether any rank voted yes in the last barrier that completed.
  bool any_voted() const { return any_voted_; }

 private:
  void on_packet(PeerId from, Kind kind, PacketBytes bytes) override;
  void tell(int rank, Kind kind, bool vote);
  void pass_on_if_all_arrived();
  void release(bool any_voted);

  Worker& worker_;
  int rank_;
  std::vector<int> children_;
  std::size_t arrivals_ = 0;
  bool subtree_voted_ = false;
  bool any_voted_ = false;
  Completion* entered_ = nullptr;
};

}  // namespace verbatim::protocols
