// Accepts connections, and admits only those that begin with this rank's secret.
#pragma once

#include <cstdint>
#include <functional>
#include <list>

#include "lib/transport/tcp/poller.hpp"
#include "lib/transport/tcp/wire.hpp"

namespace verbatim::transport::tcp {

class Listener {
 public:
  /// Its events have the kinds `listener` and `alarm`.
  Listener(const Address& address, int ranks, Poller& poller);

  const Card& card() const { return card_; }
  /// How many callers may be waiting to greet it: every rank, and some strangers.
  std::size_t most_callers() const { return ranks_ + 256; }
  bool has_callers() const { return !callers_.empty(); }
  /// Welcomes each caller that has greeted this rank rightly, and hands over its socket, which is still watched.
  void answer(const std::function<void(PeerId, system::Descriptor)>& admit);

 private:
  struct Caller {
    system::Descriptor socket;
    std::int64_t since = 0;
    Greeting greeting{};
    std::size_t received = 0;
  };
  void accept_some(std::int64_t now);
  bool is_of_this_job(const Caller& caller) const;

  Poller& poller_;
  std::size_t ranks_;
  Card card_;
  system::Descriptor socket_;
  std::list<Caller> callers_;
};

}  // namespace verbatim::transport::tcp
