#include "protocols/tagged/adverts.hpp"

#include <utility>

#include "protocols/tagged/peer.hpp"

namespace verbatim::protocols {

namespace {

void discard_advert(Receive& receive) { std::exchange(receive.advert, nullptr)->discard(); }

}  // namespace

bool Adverts::is_backing_off() const {
  return back_off.is_quiet() && peer_.core.options.protocol != Protocol::receiver;
}

void Adverts::consider() {
  back_off.on_receive();
  if (is_backing_off()) return;
  // The message may be here already.
  peer_.core.worker.poll(*peer_.transport);
  advertise();
}

void Adverts::look_again() {
  should_look_ = true;
  peer_.schedule();
}

/// Adverts what it may of the peer's oldest receives. Looking no further keeps the cost of posting constant.
void Adverts::advertise() {
  should_look_ = has_held_back_ = false;
  if (is_backing_off() || uses_awaited_) return;
  const Core& core = peer_.core;
  std::size_t position = 0;
  for (Receive& receive : peer_.posted) {
    if (++position > max_advert_history) {
      has_held_back_ = true;
      return;
    }
    if (receive.advert || !is_worth_one(receive.buffer.size())) continue;
    const std::optional<std::uint64_t> oldest = oldest_rival(receive);
    // One that is sure to be dropped would be sent again and again. It waits for its older rivals to match instead.
    const bool would_stand = oldest && is_before(last_dropped_, *oldest);
    // Adverts are never worth a longer backlog.
    if (would_stand && !peer_.connection.has_backlog() &&
        core.pinned_by_adverts + receive.buffer.size() <= core.options.advert_budget) {
      send(receive, *oldest);
    } else {
      has_held_back_ = true;
    }
  }
}

/// Its rivals are the earlier receives that could take the same message. Returns the least advert number among them
/// and the next one, or nothing if a rival has no advert: the sender could not then predict the match.
std::optional<std::uint64_t> Adverts::oldest_rival(const Receive& receive) const {
  std::size_t looked_at = 0;
  for (const Receive& earlier : peer_.core.posted_for_any_peer) {
    if (earlier.posting_number > receive.posting_number) break;
    if (++looked_at > max_advert_history || earlier.selector.overlaps(receive.selector)) return std::nullopt;
  }
  std::uint64_t oldest = next_number_;
  for (const Receive& earlier : peer_.posted) {
    if (&earlier == &receive) break;
    if (!earlier.selector.overlaps(receive.selector)) continue;
    if (!earlier.advert) return std::nullopt;
    if (is_before(earlier.advert->advert_number, oldest)) oldest = earlier.advert->advert_number;
  }
  return oldest;
}

void Adverts::send(Receive& receive, std::uint64_t oldest) {
  Core& core = peer_.core;
  Inbound& inbound = core.inbounds.make(peer_, ReceiverState::adverted);
  receive.advert = &inbound;
  inbound.attach(receive);
  // The gaps of a layout are pinned too.
  const std::size_t footprint = receive.buffer.footprint().length;
  inbound.local.shape.reachable &= core.pinned_by_adverts + footprint <= core.options.advert_budget;
  inbound.local.expose(peer_.connection, Access::write);
  inbound.pinned = inbound.local.shape.reachable ? footprint : 0;
  core.pinned_by_adverts += inbound.pinned;
  acquire_guard();
  inbound.advert_number = next_number_++;
  peer_.send_control(AdvertPacket{.context = receive.selector.context,
                                  .tag = receive.selector.tag,
                                  .guard_word = guard_word_,
                                  .epoch = epoch_,
                                  .receive = inbound.id,
                                  .number = inbound.advert_number,
                                  .oldest = oldest,
                                  .seen = peer_.seen,
                                  .capacity = receive.buffer.size(),
                                  .buffer = core.transfers.buffers().describe(peer_.connection, inbound.local)});
}

void Adverts::waste(Receive& receive) {
  back_off.on_unused();
  discard_advert(receive);
}

void Adverts::on_dropped(Id id) {
  Inbound* inbound = peer_.find_inbound(id);
  if (!inbound || !inbound->receive) return;
  last_dropped_ = inbound->advert_number;
  if (inbound->is_matched()) return;
  if (inbound->state.is(ReceiverState::revoking)) return withdraw_receive(peer_.core, *inbound->receive);
  discard_advert(*inbound->receive);
  look_again();
}

// Cancelling

/// Called before each advert. A peer gets its guard with the first, or never.
void Adverts::acquire_guard() {
  const auto words = peer_.own_claim_words();
  if (guard_ || peer_.route.next_guard_word + 1 >= words.size()) return;
  guard_word_ = peer_.route.next_guard_word++;
  words[guard_word_] = 0;
  guard_ = AdvertGuard(words[guard_word_]);
}

void Adverts::revoke(Receive& receive) {
  Inbound& inbound = *receive.advert;
  if (inbound.state.is(ReceiverState::revoking)) return;
  inbound.begin_revoking();
  if (!guard_) {
    peer_.send_control(AdvertNoticePacket{.kind = Kind::revoke, .receive = inbound.id});
    return peer_.transport->interrupt(peer_.id);
  }
  if (uses_awaited_) return;
  // Without this receive the sender's predictions for the later ones are wrong too, so all the adverts go.
  uses_awaited_ = guard_.end_epoch();
  ++epoch_;
  if (uses_awaited_ == uses_seen_) take_all_back();
}

void Adverts::on_relied() {
  if (++uses_seen_ == uses_awaited_) take_all_back();
}

void Adverts::take_all_back() {
  for (Receive& receive : peer_.posted) {
    if (!receive.advert) continue;
    if (receive.advert->state.is(ReceiverState::revoking)) {
      withdraw_receive(peer_.core, receive);
    } else {
      discard_advert(receive);
    }
  }
  uses_awaited_.reset();
  look_again();
}

void Adverts::on_revoked(Id id) {
  Inbound* inbound = peer_.find_inbound(id);
  if (inbound && inbound->state.is(ReceiverState::revoking)) withdraw_receive(peer_.core, *inbound->receive);
}

void withdraw_receive(Core& core, Receive& receive) {
  if (receive.advert) discard_advert(receive);
  core.matcher.unpost(receive);
  receive.message = {};
  core.finish_cancelled(receive);
}

}  // namespace verbatim::protocols
