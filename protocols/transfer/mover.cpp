#include "protocols/transfer/mover.hpp"

#include <algorithm>
#include <utility>

namespace verbatim::protocols {

bool Mover::post() {
  const Costs& costs = connection_.costs();
  while (has_unposted()) {
    std::size_t length = std::min(limit_ - next_, costs.max_transfer);
    if (remote.is_ring) {
      const std::size_t ring_size = remote.buffer.size();
      length = std::min({length, costs.segment, ring_size - next_ % ring_size});
    }
    Lease staging;
    if (packs_) {
      if (staged_pieces_ == pipeline_depth) return false;
      length = std::min(length, costs.segment);
      staging = connection_.worker.regions().acquire_staging(connection_, length);
      // With none of our own to wait for, staging memory may never come free. Small blocks can be listed too.
      if (!staging && staged_pieces_ > 0) return false;
    }
    const std::size_t accepted = post_piece(length, std::move(staging));
    if (accepted == 0) return false;
    next_ += accepted;
    on_posted(accepted);
    connection_.worker.note_progress();
  }
  return true;
}

/// Returns how many bytes the worker accepted.
std::size_t Mover::post_piece(std::size_t length, Lease staging) {
  const std::size_t remote_at = remote.is_ring ? next_ % remote.buffer.size() : next_;
  const Buffer own = staging ? Buffer(staging.data(), length) : local.buffer.slice(next_, length);
  // Either list may fill up first, and both must hold the same bytes.
  datatype::RangeCount theirs = remote.buffer.list_ranges(remote_at, length, memory_.remote_ranges);
  const datatype::RangeCount ours = own.list_ranges(0, theirs.bytes, memory_.local_ranges);
  if (ours.bytes < theirs.bytes) theirs = remote.buffer.list_ranges(remote_at, ours.bytes, memory_.remote_ranges);

  if (staging && access_ == Access::write) pack(next_, {staging.data(), ours.bytes});
  on_activity();
  Piece& piece = memory_.pieces.make();
  const RemoteAccess access{std::span(memory_.local_ranges).first(ours.ranges),
                            std::span(memory_.remote_ranges).first(theirs.ranges), remote.key};
  Worker& worker = connection_.worker;
  const std::size_t accepted =
      access_ == Access::write ? worker.write(connection_, access, piece) : worker.read(connection_, access, piece);
  if (accepted == 0) {
    memory_.pieces.destroy(piece);
    return 0;
  }
  piece.waiter = &piece;
  piece.mover = this;
  piece.chunk = {next_, accepted};
  staged_pieces_ += static_cast<bool>(staging);
  piece.staging = std::move(staging);
  pieces_.push_back(piece);
  return accepted;
}

void Piece::wake() { mover->retire_pieces(); }

/// Pieces retire in order, so that a ring is freed from its oldest byte.
void Mover::retire_pieces() {
  on_activity();
  std::size_t retired = 0;
  while (!pieces_.empty() && pieces_.front().done) {
    Piece& piece = pieces_.front();
    if (piece.staging && access_ == Access::read)
      unpack(piece.chunk.offset, {piece.staging.data(), piece.chunk.length});
    staged_pieces_ -= static_cast<bool>(piece.staging);
    retired += piece.chunk.length;
    pieces_.remove(piece);
    memory_.pieces.destroy(piece);
  }
  if (retired > 0) on_moved(retired);
}

}  // namespace verbatim::protocols
