#include "protocols/worker/credit.hpp"

#include <algorithm>
#include <utility>

#include "protocols/worker/connection.hpp"

namespace verbatim::protocols {

CreditLimits CreditLimits::for_job(std::size_t budget, std::size_t ranks) {
  // So few shares are large enough as they are.
  constexpr std::size_t most_ranks_without_pool = 8;
  // This keeps sums of credit far from overflow.
  budget = std::min(budget, std::size_t{1} << 60);
  const std::size_t share = budget / ranks / (ranks > most_ranks_without_pool ? 2 : 1);
  return {share, ranks > most_ranks_without_pool ? budget - share * ranks : 0};
}

Credit::Credit(Connection& connection, CreditPool& pool)
    : left_(static_cast<std::int64_t>(pool.limits.share)), share_(left_), connection_(connection), pool_(pool) {}

void Credit::send(Action action, std::int64_t bytes) {
  const Packet packet{Kind::credit, action, bytes};
  connection_.is_self() ? on_packet(bytes_of_packet(packet)) : connection_.send(bytes_of_packet(packet));
}

void Credit::send_owed() { send(Action::repay, std::exchange(owed_, 0)); }

bool Credit::ask_for(std::int64_t bytes) {
  if (is_asking_ || std::cmp_greater(bytes, pool_.limits.pool)) return is_asking_;
  if (sends_before_asking_ > 0) {
    --sends_before_asking_;
    return false;
  }
  is_asking_ = true;
  asked_for_ = bytes;
  send(Action::ask, bytes);
  return is_asking_;
}

void Credit::on_packet(PacketBytes bytes) {
  const auto packet = read_header<Packet>(bytes);
  expect(packet.bytes >= 0, "credit is negative");
  switch (packet.action) {
    case Action::repay:
      expect(packet.bytes <= share_ + borrowed_ - left_, "more credit came back than was spent");
      left_ += packet.bytes;
      sends_before_asking_ = 0;
      return;
    case Action::lend:
      expect(std::cmp_less_equal(packet.bytes, pool_.limits.pool - borrowed_), "more credit was lent than there is");
      left_ += packet.bytes;
      borrowed_ += packet.bytes;
      is_asking_ = false;
      return;
    case Action::refuse:
      // By then the peer may have recalled some.
      sends_before_asking_ = 16;
      is_asking_ = false;
      return;
    case Action::ask: return on_ask(packet.bytes);
    case Action::recall: return on_recall();
    case Action::give_back: return on_give_back(packet.bytes);
  }
  throw ProtocolError("a packet of credit is of no known kind");
}

void Credit::on_ask(std::int64_t bytes) {
  if (owed_ > 0) send_owed();
  List<Credit>& borrowers = pool_.borrowers;
  if (borrowers.is_member(*this)) borrowers.remove(*this);
  // Two for each loan, so that the pool refills faster than it drains.
  const auto is_low = [&] { return pool_.free - bytes < static_cast<std::int64_t>(pool_.limits.pool / 4); };
  for (int recalls = 0; recalls < 2 && is_low() && !borrowers.empty(); ++recalls) {
    Credit& oldest = borrowers.front();
    borrowers.remove(oldest);
    oldest.is_recalling_ = true;
    oldest.send(Action::recall);
  }

  // Each loan doubles what the peer has, while that leaves most of the pool for others.
  const bool can_lend = bytes <= pool_.free;
  const std::int64_t loan = can_lend ? std::max(bytes, std::min(share_ + lent_, pool_.free / 4)) : 0;
  pool_.free -= loan;
  lent_ += loan;
  if (lent_ > 0 && !is_recalling_) borrowers.push_back(*this);
  send(can_lend ? Action::lend : Action::refuse, loan);
}

/// A loan that has only just come is kept, or two senders could take it from each other for ever.
void Credit::on_recall() {
  const std::int64_t spare = std::clamp<std::int64_t>(left_ - std::exchange(asked_for_, 0), 0, borrowed_);
  left_ -= spare;
  borrowed_ -= spare;
  send(Action::give_back, spare);
}

void Credit::on_give_back(std::int64_t bytes) {
  expect(std::exchange(is_recalling_, false) && bytes <= lent_, "credit was given back that was not recalled");
  lent_ -= bytes;
  pool_.free += bytes;
  if (lent_ > 0) pool_.borrowers.push_back(*this);
  // The peer could give back only what it knew to be free.
  if (owed_ > 0) send_owed();
}

}  // namespace verbatim::protocols
