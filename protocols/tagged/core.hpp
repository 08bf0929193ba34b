// What the tagged protocols of one rank share, whatever the peer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "protocols/tagged/advert_book.hpp"
#include "protocols/tagged/inbound.hpp"
#include "protocols/tagged/matcher.hpp"
#include "protocols/tagged/observers.hpp"
#include "protocols/tagged/outbound.hpp"
#include "protocols/tagged/selection.hpp"
#include "protocols/tagged/statistics.hpp"
#include "protocols/transfer/transfers.hpp"

namespace verbatim::protocols {

struct EngineOptions {
  /// With any, no message takes the short paths, which tell nobody.
  std::vector<Observer*> observers;
  std::optional<Protocol> protocol;
  std::optional<std::size_t> eager_limit;
  std::optional<std::size_t> hybrid_limit;
  bool adverts = true;
  std::size_t advert_budget = 0;
  std::size_t advert_history = max_advert_history;
  /// Where the counters of envelopes and adverts start.
  std::uint64_t first_count = 0;
};

/// What an unexpected message may cost its receiver, rounding and bookkeeping included.
constexpr std::int64_t charge_for(std::size_t size) { return static_cast<std::int64_t>(2 * size + 256); }

/// One of the worker's routes, with what messages keep about it.
struct MessageRoute {
  const Route* route;
  Costs costs;  ///< With the user's limits.
  Statistics statistics{};
  /// The first half of the claim words serve messages, and the second half guard adverts, one for each peer.
  /// The very last is the `Pulse`.
  std::vector<std::uint32_t> free_claim_words{};
  std::uint32_t next_guard_word = 0;
};

struct Core {
  Core(Transfers& rank_transfers, EngineOptions engine_options)
      : worker(rank_transfers.worker()),
        transfers(rank_transfers),
        options(std::move(engine_options)),
        observers(options.observers, worker) {}

  ForcedScheme forced_scheme() const { return transfers.forced_scheme(); }
  Preferences preferences() const { return {options.protocol, forced_scheme()}; }
  std::int64_t now() const { return worker.options().now(); }

  void finish_cancelled(Operation& operation) const {
    observers.tell(&Observer::on_cancelled, operation);
    operation.cancelled = true;
    operation.complete();
  }

  Worker& worker;
  Transfers& transfers;
  const EngineOptions options;
  const Observers observers;

  Matcher matcher;
  PostedList posted_for_any_peer;
  Pool<Arrival> arrivals;
  BlockCache blocks;
  Pool<Outbound> outbounds;
  Pool<Inbound> inbounds;
  std::size_t unfinished_matches = 0;  ///< Receives that have matched, and wait for data.
  std::size_t pinned_by_adverts = 0;
};

}  // namespace verbatim::protocols
