#include "protocols/transfer/mover.hpp"

#include <algorithm>
#include <utility>

namespace verbatim::protocols {

bool Mover::post() {
  const Costs& costs = connection_.costs();
  if (local.buffer.is_on_device()) [[unlikely]] {
    if (remote.buffer.is_on_device()) post_mapped();
    packs_ |= !local.lease || remote.key.direct == RegionKey::relayed;
  }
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
    if (!post_piece(length, std::move(staging))) return false;
  }
  return true;
}

void Mover::post_mapped() {
  if (!has_unposted()) return;
  const Buffer own = local.buffer.slice(next_, limit_ - next_), theirs = remote.buffer.slice(next_, own.size());
  on_activity();
  access_ == Access::write ? copy_mapped(own, theirs) : copy_mapped(theirs, own);
  Piece& piece = memory_.pieces.make();
  connection_.worker.complete_soon(piece);
  add(piece, own.size());
}

void Mover::add(Piece& piece, std::size_t length) {
  piece.waiter = &piece;
  piece.mover = this;
  piece.chunk = {next_, length};
  staged_pieces_ += piece.stage != nullptr;
  pieces_.push_back(piece);
  next_ += length;
  on_posted(length);
  connection_.worker.note_progress();
}

/// Returns whether the worker accepted any of it.
bool Mover::post_piece(std::size_t length, Lease staging) {
  Piece& piece = memory_.pieces.make();
  piece.staging = std::move(staging);
  // The transport cannot list device memory that it has not registered.
  if (packs_ && !piece.staging && local.buffer.is_on_device())
    piece.heap = std::make_unique_for_overwrite<std::byte[]>(length);
  piece.stage = piece.staging ? piece.staging.data() : piece.heap.get();
  const std::size_t remote_at = remote.is_ring ? next_ % remote.buffer.size() : next_;
  const Buffer own = piece.stage ? Buffer(piece.stage, length) : local.buffer.slice(next_, length);
  // Either list may fill up first, and both must hold the same bytes.
  datatype::RangeCount theirs = remote.buffer.list_ranges(remote_at, length, memory_.remote_ranges);
  const datatype::RangeCount ours = own.list_ranges(0, theirs.bytes, memory_.local_ranges);
  if (ours.bytes < theirs.bytes) theirs = remote.buffer.list_ranges(remote_at, ours.bytes, memory_.remote_ranges);

  if (piece.stage && access_ == Access::write) pack(next_, {piece.stage, ours.bytes});
  on_activity();
  const RemoteAccess access{std::span(memory_.local_ranges).first(ours.ranges),
                            std::span(memory_.remote_ranges).first(theirs.ranges), remote.key,
                            own.is_on_device() ? local.lease.registration() : nullptr};
  Worker& worker = connection_.worker;
  const std::size_t accepted =
      access_ == Access::write ? worker.write(connection_, access, piece) : worker.read(connection_, access, piece);
  accepted == 0 ? memory_.pieces.destroy(piece) : add(piece, accepted);
  return accepted > 0;
}

void Piece::wake() { mover->retire_pieces(); }

/// Pieces retire in order, so that a ring is freed from its oldest byte.
void Mover::retire_pieces() {
  on_activity();
  std::size_t retired = 0;
  while (!pieces_.empty() && pieces_.front().done) {
    Piece& piece = pieces_.front();
    if (piece.stage && access_ == Access::read) unpack(piece.chunk.offset, {piece.stage, piece.chunk.length});
    staged_pieces_ -= piece.stage != nullptr;
    retired += piece.chunk.length;
    pieces_.remove(piece);
    memory_.pieces.destroy(piece);
  }
  if (retired > 0) on_moved(retired);
}

}  // namespace verbatim::protocols
