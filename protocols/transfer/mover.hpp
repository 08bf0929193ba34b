// Moves bytes between a local and a remote buffer by reads or writes. The lists of ranges on the two sides make the
// schemes: a list at the writer is "gather", one at the reader is "scatter", and one at the passive side is "direct".
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "protocols/transfer/buffers.hpp"
#include "protocols/transfer/claim.hpp"

namespace verbatim::protocols {

/// How many segments of one message are in staging memory at once.
inline constexpr std::size_t pipeline_depth = 4;

class Mover;

/// A read or a write that the worker has accepted.
struct Piece final : Link<Piece>, Completion, Waiter {
  void wake() override;

  Id id = Id::none;
  Mover* mover = nullptr;
  Chunk chunk;
  std::byte* stage = nullptr;  ///< Set if it is packed, into one of these two.
  Lease staging;
  Bytes heap;
};

/// What the movers of a rank share.
struct MoverMemory {
  Pool<Piece> pieces;
  std::array<Range, max_transfer_ranges> local_ranges;
  std::array<Range, max_transfer_ranges> remote_ranges;
};

/// A base class. The derived one sets the buffers, says which bytes to move, and hears what becomes of them.
class Mover {
 public:
  Mover(const Mover&) = delete;
  Mover& operator=(const Mover&) = delete;

  /// Posts what has been assigned. Returns false if some must wait.
  bool post();

  LocalBuffer local;
  RemoteBuffer remote;

 protected:
  Mover(MoverMemory& memory, Connection& connection, Access access)
      : memory_(memory), connection_(connection), access_(access) {}
  ~Mover() = default;

  /// Replaces the bytes to move, all of which have been posted. With `packs`, they go through staging memory.
  void assign(Chunk chunk, bool packs) {
    next_ = chunk.offset;
    limit_ = chunk.offset + chunk.length;
    packs_ = packs;
  }
  void extend_to(std::size_t limit) { limit_ = limit; }
  std::size_t limit() const { return limit_; }
  bool has_unposted() const { return next_ < limit_; }
  bool has_pieces() const { return !pieces_.empty(); }

  virtual void on_posted(std::size_t /*bytes*/) {}
  /// The oldest pieces have ended. It may destroy the mover.
  virtual void on_moved(std::size_t bytes) = 0;
  /// A piece is about to begin, or has ended.
  virtual void on_activity() {}
  virtual void pack(std::size_t at, std::span<std::byte> packed) {
    pipeline() ? pipeline_->pack(at, packed) : local.buffer.pack(at, packed);
  }
  virtual void unpack(std::size_t at, std::span<const std::byte> packed) {
    pipeline() ? pipeline_->unpack(at, packed) : local.buffer.unpack(at, packed);
  }
  /// One side is the peer's device memory, which this rank has mapped.
  virtual void copy_mapped(const Buffer& from, const Buffer& to) { datatype::copy(from, to); }

  /// What packs or unpacks the local buffer if that is on a device, and otherwise null.
  datatype::DevicePipeline* pipeline() {
    if (local.buffer.is_on_device() && !pipeline_) pipeline_ = datatype::device_memory().open_pipeline(local.buffer);
    return pipeline_.get();
  }
  /// Returns once all that was unpacked is in the local buffer.
  void finish_unpacking() {
    if (pipeline_) pipeline_->finish();
  }

 private:
  friend struct Piece;
  void post_mapped();
  bool post_piece(std::size_t length, Lease staging);
  void add(Piece& piece, std::size_t length);
  void retire_pieces();

  MoverMemory& memory_;
  Connection& connection_;
  Access access_;
  bool packs_ = false;
  std::size_t next_ = 0;
  std::size_t limit_ = 0;
  List<Piece> pieces_;
  std::size_t staged_pieces_ = 0;
  std::unique_ptr<datatype::DevicePipeline> pipeline_;
};

}  // namespace verbatim::protocols
