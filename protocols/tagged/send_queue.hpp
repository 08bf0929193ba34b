#pragma once

#include <cstdint>
#include <optional>

#include "protocols/tagged/operations.hpp"
#include "protocols/worker/connection.hpp"

namespace verbatim::protocols {

struct Peer;

/// The sends to one peer whose envelopes have not left, and the eager one that is under way. It picks each one's
/// protocol as its turn comes.
class SendQueue {
 public:
  explicit SendQueue(Peer& peer) : peer_(peer) {}

  void push(Send& send) { sends_.push_back(send); }
  void advance();
  void cancel(Send& send);
  static bool holds(const Send& send) { return List<Send>::is_member(send); }
  const List<Send>& sends() const { return sends_; }

 private:
  bool start(Send& send);

  Peer& peer_;
  List<Send> sends_;
  std::optional<Expectation> room_;
  std::uint64_t checksum_ = 0;  ///< The last that was announced.
};

}  // namespace verbatim::protocols
