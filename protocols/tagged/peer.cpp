#include "protocols/tagged/peer.hpp"

#include <algorithm>

#include "protocols/tagged/pulse.hpp"

namespace verbatim::protocols {

Peer::Peer(Core& rank_core, Connection& to, MessageRoute& own_route)
    : core(rank_core),
      connection(to),
      route(own_route),
      id(to.id),
      transport(to.route.transport),
      seen(core.options.first_count),
      adverts(*this, transport && core.options.adverts ? smallest_advert(costs(), core.preferences()) : SIZE_MAX,
              core.options.first_count),
      book(core.options.advert_history, core.options.first_count) {
  if (!is_self() && !core.observers && core.options.protocol.value_or(Protocol::eager) == Protocol::eager) {
    short_limit = std::min(costs().eager_limit, fragment_for(0)) + 1;
  }
}

std::atomic<std::uint64_t>& Peer::claim_word(std::uint32_t index) const {
  const auto words = transport->claim_words(id);
  expect(index < words.size(), "a packet names no known claim word");
  return words[index];
}

void Peer::beat() const {
  if (costs().patience && core.worker.directory().size() > 2) Pulse(own_claim_words().back()).beat(id, core.now());
}

bool Peer::is_away(StallTimer& timer, bool was_at_work) const {
  // A peer that is known to be at work may need the time for a few of the largest packets, from cold memory.
  const std::int64_t patience = *costs().patience, patience_at_work = 12 * patience;
  const std::int64_t now = core.now();
  if (!timer.has_run_for(was_at_work ? patience_at_work : patience, now)) return false;
  const Directory& directory = core.worker.directory();
  return directory.size() <= 2 ||
         !Pulse(transport->claim_words(id).back()).has_served_other_than(directory.self(), patience_at_work, now);
}

Outbound* Peer::find_outbound(Id wanted) const {
  Outbound* outbound = core.outbounds.find(wanted);
  return outbound && &outbound->peer == this ? outbound : nullptr;
}

Inbound* Peer::find_inbound(Id wanted) const {
  Inbound* inbound = core.inbounds.find(wanted);
  return inbound && &inbound->peer == this ? inbound : nullptr;
}

Arrival& Peer::keep_unexpected(const Envelope& envelope, std::size_t size) {
  Arrival& arrival = core.arrivals.make();
  arrival.selector = {envelope.context, id, envelope.tag};
  arrival.message = {envelope.source_rank, envelope.tag, size};
  arrival.checksum = checksum;
  core.matcher.keep(arrival);
  return arrival;
}

void Peer::advance() {
  connection.flush_backlog();
  adverts.advance();
  queue.advance();
  for (Outbound& outbound : pushing) {
    if (!outbound.push()) break;
  }
  for (Inbound& inbound : pulling) {
    if (!inbound.pull()) break;
  }
  if (connection.has_backlog() || !queue.sends().empty() || !pushing.empty() || !pulling.empty()) {
    schedule();
  } else {
    core.worker.unschedule(*this);
  }
}

}  // namespace verbatim::protocols
