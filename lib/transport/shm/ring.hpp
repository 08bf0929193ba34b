// A queue of packets to one rank, in memory that its writers map too. A private ring has one writer at a time, and a
// shared ring has any number.
//
// Each packet takes one slot, which is one cache line, so the smallest cross between cores in a single line. A larger
// packet lies in a cell if the writer has one, and otherwise in a ring of bytes beside the slots. The writer looks at
// the reader's position only when the ring seems full, or to rewind.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "lib/transport/shm/cells.hpp"
#include "lib/transport/shm/eviction.hpp"

namespace verbatim::transport::shm {

struct alignas(cache_line) Slot {
  static constexpr std::size_t capacity = cache_line - 8;
  static constexpr int size_bits = 17;
  static constexpr std::uint32_t most_writers = 1U << 13;
  static constexpr std::uint32_t last_flag = 1U << 30;
  static constexpr std::uint32_t eviction_flag = 1U << 31;
  static_assert(largest_packet < 1U << size_bits);

  struct Place {
    std::ptrdiff_t cell;     ///< From the slot, since each rank maps the memory at its own address. 0 if none.
    std::uint32_t position;  ///< Otherwise, in the ring of bytes.
  };

  /// One more than the number of packets before this one. Set last.
  std::atomic<std::uint32_t> sequence;
  /// One word, since setting a bit-field would first wait to load the line.
  std::uint32_t header;
  union {
    std::array<std::byte, capacity> packet;
    Place elsewhere;
  };

  std::uint32_t size() const { return header & ((1U << size_bits) - 1); }
  /// In a shared ring.
  std::uint32_t writer() const { return header >> size_bits & (most_writers - 1); }
  /// In a shared ring: the writer's later packets are in a private one.
  bool is_writers_last() const { return (header & last_flag) != 0; }
  bool asks_for_eviction() const { return (header & eviction_flag) != 0; }

  /// The packet is in `cell`, or if that is null, at `position` in the ring of bytes.
  void place(std::byte* cell, std::uint32_t position) {
    elsewhere = {cell ? cell - reinterpret_cast<std::byte*>(this) : 0, position};
  }
  std::byte* cell() { return reinterpret_cast<std::byte*>(this) + elsewhere.cell; }
};

/// Two lines, because processors fetch them in pairs.
struct alignas(2 * cache_line) ReaderPosition {
  std::atomic<std::uint32_t> slots;
  std::atomic<std::uint32_t> bytes;
};

/// How far the writers of a shared ring have reserved it.
struct alignas(8) WritersPosition {
  std::uint32_t slots;
  std::uint32_t bytes;
};

/// Both sizes are powers of two. Positions count up and wrap at 2^32.
struct RingShape {
  std::uint32_t slots = 0;
  std::uint32_t bytes = 0;
  /// From one packet's slot to the next. It is odd, so that a lap uses them all.
  std::uint32_t step = 1;

  std::size_t memory() const { return sizeof(ReaderPosition) + slots * sizeof(Slot) + bytes; }
};

class RingEnd {
 public:
  RingEnd() = default;
  RingEnd(std::byte* memory, RingShape shape)
      : reader_(reinterpret_cast<ReaderPosition*>(memory)),
        slots_(reinterpret_cast<Slot*>(reader_ + 1)),
        bytes_(reinterpret_cast<std::byte*>(slots_ + shape.slots)),
        shape_(shape) {}

  static std::uint32_t room_for(std::size_t size) {
    return static_cast<std::uint32_t>((size + cache_line - 1) & ~(cache_line - 1));
  }
  /// A packet ends with its last line, so that data of whole lines is aligned, whatever header is before it.
  static std::size_t lead_for(std::size_t size) { return (room_for(size) - size) & ~std::size_t{7}; }

 protected:
  static constexpr std::size_t largest_control = 256;

  Slot& next_slot(std::uint32_t ahead = 0) const { return slots_[(count_ + ahead) * shape_.step & (shape_.slots - 1)]; }
  std::byte* packet_at(std::uint32_t position, std::size_t size) const {
    return bytes_ + (position & (shape_.bytes - 1)) + lead_for(size);
  }
  /// Where a packet goes that follows `position`, since none wraps round.
  std::uint32_t place_after(std::uint32_t position, std::size_t size) const {
    const std::uint32_t before_wrap = shape_.bytes - (position & (shape_.bytes - 1));
    return position + (room_for(size) > before_wrap ? before_wrap : 0);
  }
  /// Data leaves some room for offers and adverts, so that a full ring does not hold up the other messages.
  static std::uint32_t room_needed_for(std::size_t size) {
    return room_for(size) + (size > largest_control ? 2048 : 0);
  }

  ReaderPosition* reader_ = nullptr;
  Slot* slots_ = nullptr;
  std::byte* bytes_ = nullptr;
  RingShape shape_;
  std::uint32_t count_ = 0;
};

class RingWriter : public RingEnd {
 public:
  RingWriter() = default;
  /// The ring is empty, but may have had another writer.
  RingWriter(std::byte* memory, RingShape shape)
      : RingEnd(memory, shape), read_slots_(reader_->slots), read_bytes_(reader_->bytes), written_bytes_(read_bytes_) {
    count_ = read_slots_;
  }

  /// Null if the ring is full.
  std::byte* reserve(std::size_t size, Cells& cells) {
    if (count_ - read_slots_ == shape_.slots) [[unlikely]] {
      read_slots_ = reader_->slots.load(std::memory_order_acquire);
      if (count_ - read_slots_ == shape_.slots) return nullptr;
    }
    if (size <= Slot::capacity) return next_slot().packet.data();
    cell_ = cells.take(size);
    return cell_ ? cell_ + lead_for(size) : reserve_bytes(size);
  }

  /// For a reserved packet that is too large for its slot.
  bool is_in_cell() const { return cell_ != nullptr; }

  /// Follows a reservation in the ring of bytes, and returns its place. If nothing there is unread, it moves to the
  /// start, so that packets which come far apart keep to the same warm lines.
  std::byte* rewind_if_empty(std::size_t size) {
    if (reader_->bytes.load(std::memory_order_acquire) == written_bytes_) {
      const std::uint32_t next_lap = (written_bytes_ + shape_.bytes - 1) & ~(shape_.bytes - 1);
      reserved_ = written_bytes_ = read_bytes_ = next_lap;
    }
    return packet_at(reserved_, size);
  }

  void publish(std::size_t size, bool asks_for_eviction) {
    Slot& slot = next_slot();
    if (size > Slot::capacity) {
      slot.place(cell_, reserved_);
      if (!cell_) written_bytes_ = reserved_ + room_for(size);
    }
    slot.header = static_cast<std::uint32_t>(size) | (asks_for_eviction ? Slot::eviction_flag : 0);
    slot.sequence.store(++count_, std::memory_order_release);
  }

  // For a stream of packets. Stores leave in order, so each would otherwise wait for its line in turn. GCC drops a
  // call that only prefetches, unless it is inlined early.
  [[gnu::always_inline]] void fetch_slots_ahead() const {
    // The reader's processor fetches ahead too, and may take a line back between the two.
    for (const std::uint32_t ahead : {3, 12}) __builtin_prefetch(&next_slot(ahead), 1);
  }
  /// Follows a reservation in the ring of bytes. For large packets the processor does this by itself.
  [[gnu::always_inline]] void fetch_bytes_ahead(std::size_t size) const {
    constexpr std::uint32_t distance = 8 << 10;
    for (std::uint32_t at = 0; at < size && size < distance / 2; at += cache_line) {
      __builtin_prefetch(bytes_ + ((reserved_ + distance + at) & (shape_.bytes - 1)), 1);
    }
  }

 private:
  std::byte* reserve_bytes(std::size_t size) {
    reserved_ = place_after(written_bytes_, size);
    const std::uint32_t end = reserved_ + room_needed_for(size);
    if (end - read_bytes_ > shape_.bytes) {
      // After a rewind the reader's position lags, until it takes the next packet.
      const std::uint32_t released = reader_->bytes.load(std::memory_order_acquire);
      if (static_cast<std::int32_t>(released - read_bytes_) > 0) read_bytes_ = released;
      if (end - read_bytes_ > shape_.bytes) return nullptr;
    }
    return packet_at(reserved_, size);
  }

  std::uint32_t read_slots_ = 0;
  std::uint32_t read_bytes_ = 0;
  std::uint32_t written_bytes_ = 0;
  std::uint32_t reserved_ = 0;
  std::byte* cell_ = nullptr;
};

/// Writes one packet. It keeps nothing of the reader's position, which may wrap round between two packets of its rank.
class SharedRingWriter : public RingEnd {
 public:
  using RingEnd::RingEnd;

  /// Null if the ring is full. Otherwise the reader cannot pass this packet until it is published.
  std::byte* reserve(std::size_t size, std::atomic<WritersPosition>& writers, Cells& cells) {
    const bool fits_slot = size <= Slot::capacity;
    const bool needs_bytes = !fits_slot && !cells.has_one_for(size);
    WritersPosition seen = writers.load(std::memory_order_relaxed);
    do {
      count_ = seen.slots;
      reserved_ = needs_bytes ? place_after(seen.bytes, size) : seen.bytes;
      if (is_beyond(count_ + 1, reader_->slots, shape_.slots)) return nullptr;
      // All data waits for the same room, or writers of small packets could keep out a large one for ever.
      const std::uint32_t needed =
          std::max(reserved_ - seen.bytes + room_needed_for(size), size > largest_control ? shape_.bytes / 6 : 0);
      if (needs_bytes && is_beyond(seen.bytes + needed, reader_->bytes, shape_.bytes)) return nullptr;
    } while (!writers.compare_exchange_weak(seen, {count_ + 1, reserved_ + (needs_bytes ? room_for(size) : 0)},
                                            std::memory_order_relaxed));
    if (fits_slot) return next_slot().packet.data();
    if (needs_bytes) return packet_at(reserved_, size);
    cell_ = cells.take(size);
    return cell_ + lead_for(size);
  }

  void publish(std::size_t size, std::uint32_t writer, bool is_last) const {
    Slot& slot = next_slot();
    if (size > Slot::capacity) slot.place(cell_, reserved_);
    slot.header = static_cast<std::uint32_t>(size) | writer << Slot::size_bits | (is_last ? Slot::last_flag : 0);
    slot.sequence.store(count_ + 1, std::memory_order_release);
  }

 private:
  /// The reader is ahead of `end` if other writers have moved on meanwhile, and the exchange then fails.
  static bool is_beyond(std::uint32_t end, const std::atomic<std::uint32_t>& read, std::uint32_t capacity) {
    return static_cast<std::int32_t>(end - read.load(std::memory_order_acquire)) > static_cast<std::int32_t>(capacity);
  }

  std::uint32_t reserved_ = 0;
  std::byte* cell_ = nullptr;
};

class RingReader : public RingEnd {
 public:
  RingReader(std::byte* memory, RingShape shape) : RingEnd(memory, shape), next_(&next_slot()) {}

  bool has_packet() const { return next_->sequence.load(std::memory_order_acquire) == next_sequence_; }
  const Slot& next() const { return *next_; }
  /// Of the packets that it has taken. It wraps round.
  std::uint32_t count() const { return count_; }

  [[gnu::always_inline]] void fetch_next() const { __builtin_prefetch(next_); }

  /// Lends the next packet to `consume`, whose space is free after the next `release`.
  template <class Consume>
  void take(Cells& cells, Consume consume) {
    Slot& slot = *next_;
    const std::uint32_t size = slot.size();
    const bool evicts = slot.asks_for_eviction();
    if (size <= Slot::capacity) {
      consume(std::span(slot.packet.data(), size));
    } else if (slot.elsewhere.cell != 0) {
      std::byte* cell = slot.cell();
      consume(std::span(cell + lead_for(size), size));
      cells.keep(cell, size);
    } else {
      const std::uint32_t position = slot.elsewhere.position;
      const std::span packet(packet_at(position, size), size);
      if (evicts) prepare_to_evict(packet);
      consume(packet);
      if (evicts) evict(packet);
      read_bytes_ = position + room_for(size);
      // A few large packets fill a ring, so the writer needs their room at once.
      if (size >= 2 << 10) reader_->bytes.store(read_bytes_, std::memory_order_release);
    }
    if (evicts) evict(slot.packet);
    move_on();
  }

  bool is_next_in_cell() const { return next_->size() > Slot::capacity && next_->elsewhere.cell != 0; }
  /// Takes such a packet without reading it, and returns its cell.
  std::byte* take_cell() {
    std::byte* cell = next_->cell();
    move_on();
    return cell;
  }

  /// Comes once for a batch. A writer whose ring is full keeps reading this line, so each store must fetch it back.
  void release() const {
    reader_->bytes.store(read_bytes_, std::memory_order_release);
    reader_->slots.store(count_, std::memory_order_release);
  }

 private:
  void move_on() {
    count_ = next_sequence_++;
    next_ = &next_slot();
  }

  std::uint32_t read_bytes_ = 0;
  // These follow from the count, but each poll needs them.
  std::uint32_t next_sequence_ = 1;
  Slot* next_ = nullptr;
};

}  // namespace verbatim::transport::shm
