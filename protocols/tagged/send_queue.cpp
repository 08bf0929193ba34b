#include "protocols/tagged/send_queue.hpp"

#include "protocols/tagged/hybrid.hpp"
#include "protocols/tagged/peer.hpp"
#include "protocols/tagged/receiver_initiated.hpp"
#include "protocols/tagged/sender_initiated.hpp"

namespace verbatim::protocols {

void SendQueue::advance() {
  while (!sends_.empty() && !peer_.connection.has_backlog()) {
    Send& send = sends_.front();
    if (!(peer_.eager.is_sending() ? peer_.eager.resume(send) : start(send))) break;
    sends_.remove(send);
    peer_.core.worker.note_progress();
  }
  if (sends_.empty()) return room_.reset();
  if (!room_) room_.emplace(peer_.connection);
}

/// Returns false if the send must stay at the head of the queue for want of room or of credit.
bool SendQueue::start(Send& send) {
  if (send.checksum != checksum_) {
    checksum_ = send.checksum;
    peer_.send_control(ChecksumPacket{.checksum = checksum_});
    if (peer_.connection.has_backlog()) return false;
  }
  const Advert* advert = peer_.book.find(send.selector.context, send.selector.tag);
  SendFacts facts{.size = send.buffer.size(),
                  .contiguous = send.buffer.is_contiguous(),
                  .synchronous = send.synchronous,
                  .has_advert = advert != nullptr,
                  .has_credit = peer_.connection.credit.covers(charge_for(send.buffer.size()))};
  const auto select = [&] { return select_protocol(facts, peer_.costs(), peer_.core.preferences()); };
  if (!facts.has_credit && !send.synchronous) {
    facts.has_credit = true;
    const bool would_be_eager = select() == Protocol::eager;
    facts.has_credit = false;
    if (would_be_eager && peer_.connection.credit.ask_for(charge_for(facts.size))) return false;
    send.is_over_budget = would_be_eager;
  }
  // A protocol that turns out to lack something leaves the choice to be made again without it.
  while (true) {
    switch (select()) {
      case Protocol::eager: return peer_.eager.start(send);
      case Protocol::hybrid:
        if (start_hybrid(peer_, send)) return true;
        send.is_over_budget |= !peer_.connection.credit.covers(charge_for(0));
        facts.has_staging = false;
        break;
      case Protocol::receiver:
        if (start_receiver_initiated(peer_, send, *advert)) return true;
        facts.has_advert = facts.has_staging = false;
        break;
      case Protocol::sender: start_sender_initiated(peer_, send); return true;
    }
  }
}

void SendQueue::cancel(Send& send) {
  if (&send == &sends_.front() && peer_.eager.is_sending()) return peer_.eager.cancel();
  sends_.remove(send);
  peer_.core.finish_cancelled(send);
}

}  // namespace verbatim::protocols
