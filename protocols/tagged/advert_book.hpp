// The sender's half of the advert rule: it predicts which adverted receive each of its messages will match.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "protocols/tagged/advert_guard.hpp"
#include "protocols/tagged/packets.hpp"

namespace verbatim::protocols {

/// The most adverts that a receiver has out to one peer, and the most envelopes that the peer remembers.
inline constexpr std::size_t max_advert_history = 64;

struct Advert {
  Context context{};
  int tag = 0;
  Id receive = Id::none;
  RemoteBuffer buffer;

  bool matches(Context message_context, int message_tag) const {
    return context == message_context && (tag == any_tag || tag == message_tag);
  }
};

class AdvertBook {
 public:
  /// `history` envelopes are remembered. Both sides start counting envelopes and adverts at `first_count`.
  AdvertBook(std::size_t history, std::uint64_t first_count)
      : sent_(first_count), history_(history), last_dropped_(first_count - 1) {}

  struct Verdict {
    enum Fate { live, spent, dropped } fate;
    Id send = Id::none;  ///< The offer, if it was one, that crossed a spent advert and will match its receive.
  };
  Verdict judge(const AdvertPacket& packet, const Advert& advert);

  bool has_live() const { return !live_.empty(); }
  /// The advert that a message sent now would consume.
  const Advert* find(Context context, int tag) const;

  /// Notes an envelope as it takes its place in the stream, consuming the advert that `find` gives for it.
  [[gnu::always_inline]] void record(Context context, int tag, Id send = Id::none) {
    log_[sent_++ % log_.size()] = {context, tag, send, has_live() && consume(context, tag)};
  }

  void revoke(Id receive);

  /// Must succeed before anything is sent to an advert. It fails if the receiver has taken back all its adverts.
  bool try_rely() const { return guard.try_rely(epoch_); }
  AdvertGuard guard;

 private:
  struct Logged {
    Context context;
    int tag;
    Id send;
    bool paired;
  };
  bool consume(Context context, int tag);

  std::vector<Advert> live_;
  std::uint64_t sent_;
  std::size_t history_;
  std::uint64_t last_dropped_;
  std::uint32_t epoch_ = 0;
  std::array<Logged, max_advert_history> log_{};
};

/// Compares counters that may wrap.
inline bool is_before(std::uint64_t first, std::uint64_t second) {
  return static_cast<std::int64_t>(first - second) < 0;
}

}  // namespace verbatim::protocols
