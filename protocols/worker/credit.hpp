// Keeps a rank's unexpected messages within its budget. Each peer starts with an even share of it. The rest is a pool,
// which the rank lends to the peers that run out, and recalls from those that no longer need it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "protocols/worker/list.hpp"
#include "protocols/worker/packet.hpp"

namespace verbatim::protocols {

class Connection;
class Credit;

/// All ranks of a job have the same.
struct CreditLimits {
  std::size_t share = 0;
  std::size_t pool = 0;

  static CreditLimits for_job(std::size_t budget, std::size_t ranks);
};

struct CreditPool {
  explicit CreditPool(CreditLimits all) : limits(all), free(static_cast<std::int64_t>(all.pool)) {}

  const CreditLimits limits;
  std::int64_t free;
  List<Credit> borrowers;  ///< The last to have borrowed is at the back. Those that are being recalled are left out.
};

/// Both directions between this rank and one peer.
class Credit : public Link<Credit> {
 public:
  Credit(Connection& connection, CreditPool& pool);

  // As a sender: how much of the peer's memory this rank may fill with data that the peer has not asked for.
  bool covers(std::int64_t bytes) const { return left_ >= bytes; }
  void spend(std::int64_t bytes) { left_ -= bytes; }
  /// Asks for a loan, unless one has just been refused. Returns whether an answer is on its way.
  bool ask_for(std::int64_t bytes);

  // As a receiver
  /// The most that the peer may fill.
  std::size_t allowed() const { return static_cast<std::size_t>(share_ + lent_); }
  /// Notes that memory which the peer spent its credit on is free again. It gets that back in batches.
  void repay(std::int64_t bytes) {
    owed_ += bytes;
    if (owed_ >= (share_ + lent_) / 4) [[unlikely]]
      send_owed();
  }

  void on_packet(PacketBytes bytes);

 private:
  enum class Action : std::uint32_t { repay, ask, lend, refuse, recall, give_back };
  struct Packet {
    Kind kind;
    Action action;
    std::int64_t bytes;
  };

  void send(Action action, std::int64_t bytes = 0);
  void send_owed();
  void on_ask(std::int64_t bytes);
  void on_recall();
  void on_give_back(std::int64_t bytes);

  std::int64_t left_;
  std::int64_t owed_ = 0;
  std::int64_t share_;
  std::int64_t lent_ = 0;
  std::int64_t borrowed_ = 0;
  std::int64_t asked_for_ = 0;
  int sends_before_asking_ = 0;
  bool is_asking_ = false;
  bool is_recalling_ = false;
  Connection& connection_;
  CreditPool& pool_;
};

}  // namespace verbatim::protocols
