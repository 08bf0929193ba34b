#include "protocols/aggregation/stream.hpp"

#include <algorithm>

namespace verbatim::aggregation {

Stream::Stream(const Header& first, std::size_t slots, std::size_t blocks, Path& path, double now)
    : first_(first), slots_(slots), path_(path), blocks_(blocks), heard_at_(now) {}

Header Stream::header_for(std::size_t block) const {
  Header header = first_;
  header.slot = static_cast<std::uint32_t>(block % slots_);
  header.round += block / slots_;
  return header;
}

/// New blocks go in order. So all workers send the first that lacks a result, however their windows differ.
std::optional<std::size_t> Stream::next(double now) {
  if (state_ == State::running && now - heard_at_ > patience) state_ = State::silent;
  if (state_ != State::running) return std::nullopt;
  while (!sent_.empty() && blocks_[sent_.front()].has_result) sent_.pop_front();
  if (!sent_.empty()) {
    // Silence may only mean that a worker is waiting for a core, but a result that has been overtaken is lost.
    const Progress& oldest = blocks_[sent_.front()];
    const double timeout =
        oldest.sent_at < newest_answered_ ? 1.5 * path_.mean_round_trip + 0.001 : 3 * path_.mean_round_trip + 0.02;
    if (now - oldest.sent_at > std::min(timeout * (1 + oldest.sends / 4.0), patience / 8)) return sent_.front();
  }
  const bool is_permitted = unsent_ < blocks_.size() && (unsent_ < slots_ || blocks_[unsent_ - slots_].has_result);
  return is_permitted && static_cast<double>(in_flight_) < path_.window ? std::optional(unsent_) : std::nullopt;
}

void Stream::on_sent(std::size_t block, double now) {
  Progress& progress = blocks_[block];
  if (++progress.sends == 1) {
    ++unsent_;
    ++in_flight_;
  } else {
    sent_.pop_front();
    if (progress.sent_at > slowed_at_) {
      path_.fast_until = path_.window = std::max(path_.window / 2, 8.0);
      slowed_at_ = now;
    }
  }
  progress.sent_at = now;
  sent_.push_back(block);
}

std::optional<std::size_t> Stream::on_packet(const Header& header, double now) {
  const bool is_ours = header.secret == first_.secret && header.epoch == first_.epoch && header.slot < slots_ &&
                       header.round - first_.round < blocks_.size();
  const std::size_t block = (header.round - first_.round) * slots_ + header.slot;
  if (state_ != State::running || !is_ours || block >= unsent_ || blocks_[block].has_result) return std::nullopt;
  if (header.kind == kind_stale) {
    state_ = State::stale;
    return std::nullopt;
  }

  Progress& progress = blocks_[block];
  progress.has_result = true;
  --in_flight_;
  heard_at_ = now;
  // The answer to a block that was repeated may be to either of its packets.
  if (progress.sends == 1) {
    const double round_trip = std::max(now - progress.sent_at, 1e-7);
    path_.mean_round_trip += (round_trip - path_.mean_round_trip) / 16;
    if (path_.least_round_trip == 0 || round_trip < path_.least_round_trip) path_.least_round_trip = round_trip;
    newest_answered_ = std::max(newest_answered_, progress.sent_at);
  }
  if (path_.window < static_cast<double>(slots_))
    path_.window += path_.window < path_.fast_until ? 1 : 1 / path_.window;
  while (finished_ < blocks_.size() && blocks_[finished_].has_result) ++finished_;
  if (finished_ == blocks_.size()) state_ = State::complete;
  return block;
}

}  // namespace verbatim::aggregation
