#include "lib/transport/verbs/credit_pool.hpp"

namespace verbatim::transport::verbs {
namespace {

void resize_grant(Connection& connection, std::uint32_t credits) {
  Grant& grant = connection.grant;
  connection.feedback.queue_limit += credits - grant.credits;
  grant.credits = credits;
  grant.packets_at_resize = grant.packets;
}

}  // namespace

void CreditPool::open(Connection& connection) const {
  resize_grant(connection, limits_.first_credits);
  // The peer knows this much from our address.
  connection.feedback_sent = connection.feedback;
}

void CreditPool::close(const Connection& connection) {
  spare_ += connection.grant.credits + connection.grant.recalled - limits_.first_credits;
}

Connection* CreditPool::grow(Connection& connection, std::span<Connection* const> open) {
  const Grant& grant = connection.grant;
  const std::uint32_t used = grant.packets - grant.packets_at_resize;
  if (grant.credits == limits_.most_credits || grant.recalled > 0 || used < grant.credits) return nullptr;
  const std::uint32_t wanted = std::min<std::uint32_t>(grant.credits, limits_.most_credits - grant.credits);
  const std::uint32_t given = std::min(wanted, spare_);
  spare_ -= given;
  resize_grant(connection, grant.credits + given);
  if (given == wanted) return nullptr;

  // Looking at every connection is worth it only once in a while, and a busy peer will have sent again by then.
  unserved_packets_ += used;
  if (unserved_packets_ < 16 + open.size()) return nullptr;
  unserved_packets_ = 0;
  return recall_for(connection, open);
}

/// An idle peer gives up all that it has from the pool, and one with over twice the needy one's credits gives up half.
Connection* CreditPool::recall_for(const Connection& needy, std::span<Connection* const> open) {
  Connection* donor = nullptr;
  int most = 0;
  for (Connection* connection : open) {
    Grant& grant = connection->grant;
    const bool is_idle = std::exchange(grant.packets_at_review, grant.packets) == grant.packets;
    if (grant.recalled > 0 || connection->stage != Connection::open) continue;
    const int surplus = is_idle                                   ? grant.credits - limits_.first_credits
                        : grant.credits > 2 * needy.grant.credits ? grant.credits / 2
                                                                  : 0;
    if (surplus <= most) continue;
    most = surplus;
    donor = connection;
  }
  if (donor == nullptr) return nullptr;
  donor->grant.recalled = most;
  resize_grant(*donor, donor->grant.credits - most);
  return donor;
}

}  // namespace verbatim::transport::verbs
