#include "protocols/tagged/advert_book.hpp"

#include <algorithm>

namespace verbatim::protocols {

AdvertBook::Verdict AdvertBook::judge(const AdvertPacket& packet, const Advert& advert) {
  if (packet.epoch != epoch_) {
    // The receiver has taken back every earlier advert, and starts afresh.
    epoch_ = static_cast<std::uint32_t>(packet.epoch);
    live_.clear();
    for (Logged& envelope : log_) envelope.paired = false;
  }
  const bool crossed_too_many = sent_ - packet.seen > history_;
  // A receive whose advert was dropped could take a message from under this one.
  const bool follows_dropped = !is_before(last_dropped_, packet.oldest);
  if (crossed_too_many || follows_dropped) {
    last_dropped_ = packet.number;
    return {Verdict::dropped};
  }
  for (std::uint64_t crossed = packet.seen; crossed != sent_; ++crossed) {
    Logged& envelope = log_[crossed % log_.size()];
    if (!envelope.paired && advert.matches(envelope.context, envelope.tag)) {
      envelope.paired = true;
      return {Verdict::spent, envelope.send};
    }
  }
  live_.push_back(advert);
  return {Verdict::live};
}

const Advert* AdvertBook::find(Context context, int tag) const {
  const auto oldest = std::ranges::find_if(live_, [&](const Advert& advert) { return advert.matches(context, tag); });
  return oldest == live_.end() ? nullptr : &*oldest;
}

bool AdvertBook::consume(Context context, int tag) {
  const Advert* advert = find(context, tag);
  if (advert) live_.erase(live_.begin() + (advert - live_.data()));
  return advert != nullptr;
}

void AdvertBook::revoke(Id receive) {
  std::erase_if(live_, [&](const Advert& advert) { return advert.receive == receive; });
}

}  // namespace verbatim::protocols
