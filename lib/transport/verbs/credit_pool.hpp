// Shares the receive queue's buffers among the peers, so that together they cannot overrun it. Each connection has a
// few credits of its own, and the rest go to the peers that use them.
#pragma once

#include <span>

#include "lib/transport/verbs/connection.hpp"

namespace verbatim::transport::verbs {

class CreditPool {
 public:
  explicit CreditPool(const Limits& limits) : limits_(limits), spare_(limits.spare_credits) {}

  void open(Connection& connection) const;
  void close(const Connection& connection);

  /// For a peer that is running out of credit: doubles its grant if it has used a whole one since the last change. If
  /// the pool is short, this may recall credits from another of the `open` connections, and then returns that one.
  Connection* grow(Connection& connection, std::span<Connection* const> open);
  /// The peer has acknowledged a recall, so nothing that it sent with those credits is on its way any more.
  void end_recall(Connection& connection) { spare_ += std::exchange(connection.grant.recalled, 0); }

 private:
  Connection* recall_for(const Connection& needy, std::span<Connection* const> open);

  const Limits& limits_;
  std::uint32_t spare_;
  /// Packets of the peers that the pool has turned down since it last looked for credits to recall.
  std::size_t unserved_packets_ = 0;
};

}  // namespace verbatim::transport::verbs
