// What the worker needs from a network. Shared memory, verbs, TCP and the tests' simulated fabric implement
// it. Nothing here blocks, and one thread calls at a time. A fault that ends the job is thrown as an exception.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "datatype/range.hpp"

namespace verbatim::protocols {

using datatype::Range;

/// A process's place in the `Directory`, as opposed to a rank in some communicator.
enum class PeerId : std::int32_t {};
constexpr std::size_t index_of(PeerId peer) { return static_cast<std::size_t>(peer); }
inline constexpr PeerId any_peer{-1};

/// What a peer must present to reach exposed memory.
enum class RemoteKey : std::uint64_t {};
/// The worker's name for a read, a write, an atomic or a flush, handed back when it completes.
enum class Token : std::uint64_t {};

enum class Access { read, write };

/// What peers may do to some memory.
struct AccessSet {
  bool read = false;
  bool write = false;
  /// Atomics by this rank's processor, or by its adapter. The two do not exclude each other, so at most one is set.
  bool processor_atomics = false;
  bool adapter_atomics = false;
};

/// Changes an aligned word of 64 bits, and fetches what it held.
struct Atomic {
  enum Operation : std::uint32_t { add, compare_and_swap } operation = add;
  std::uint64_t operand = 0;
  std::uint64_t expected = 0;
};

/// Carries it out with this rank's processor, and returns what the word held.
inline std::uint64_t apply_to(std::atomic_ref<std::uint64_t> word, const Atomic& atomic) {
  if (atomic.operation == Atomic::add) return word.fetch_add(atomic.operand);
  std::uint64_t found = atomic.expected;
  word.compare_exchange_strong(found, atomic.operand);
  return found;
}

/// What became of a request to a transport.
enum class Posted {
  done,     ///< It is over, and no completion will come.
  posted,   ///< It completes in a later `poll`.
  retry,    ///< Try again after polling.
  refused,  ///< The transport cannot do this.
};

/// Memory that peers can reach, until it is withdrawn.
struct Exposure {
  RemoteKey key{};
  void* handle = nullptr;  ///< The transport's own.
};

/// Memory of the transport's that peers can always read and write, and that needs no registration.
struct Staging {
  std::byte* data = nullptr;
  std::size_t size = 0;
  RemoteKey key{};
};

/// One read or write. The two lists hold the same number of bytes, and no empty range.
struct Transfer {
  std::span<const Range> local;
  std::span<const Range> remote;
  RemoteKey key{};
  Token token{};
  /// Null if the local ranges are host memory. Otherwise the `handle` with which `register_device` covers them.
  void* device_registration = nullptr;
};

/// The most ranges that the worker puts in either list of a transfer.
inline constexpr std::size_t max_transfer_ranges = 512;

/// What a read or a write returns if the transport finds that it cannot reach the peer's memory after all.
inline constexpr std::size_t transfer_refused = SIZE_MAX;

/// Whether a packet may overtake the data of writes that were accepted before it. Packets never overtake each other.
enum class Ordering { among_packets, after_writes };

/// A transport's limits and costs, from which protocols and schemes are selected. All sizes are in bytes.
/// Ranks that talk through one transport must agree on them.
struct Costs {
  /// The largest packet, its header included. At least 256.
  std::size_t max_packet = 0;
  /// A message is cut into packets as small as this if that lets the two sides copy at once. 0 means never.
  std::size_t min_fragment = 0;
  /// Up to this size, copying a message through packets beats a handshake.
  std::size_t eager_limit = 0;
  /// Up to this size, a copy into staging memory is worth not waiting for the receiver.
  std::size_t hybrid_limit = 0;
  /// Blocks of a layout are gathered or scattered in place from this length up, and packed below it.
  std::size_t min_gather_block = 0;
  /// Likewise for the other rank's blocks, each of which takes a request of its own.
  std::size_t min_remote_block = 0;
  /// How much is packed into staging memory at a time.
  std::size_t segment = 0;
  /// The most that one read or write should carry, so that registration overlaps the wire.
  std::size_t max_transfer = 0;
  /// False where a read or a write is served by the peer's processor, as on TCP.
  bool has_rdma = false;
  /// Set where two processors copying through packets beat one doing a read or a write: the nanoseconds for which to
  /// wait for the peer's help before going on alone. Such a transport has claim words.
  std::optional<std::int64_t> patience;
  /// With `patience`: from this size it is faster still to split a contiguous message, so that the receiver reads one
  /// part while the sender writes another.
  std::size_t split_from = SIZE_MAX;
  /// Whether its peers are on this host, and so may be able to map each other's device memory.
  bool shares_devices = false;
};

/// Receives what `Transport::poll` finds. It may call any function of the transport but `poll`.
class Events {
 public:
  /// The packet is aligned to 8 bytes, and lent until this returns.
  virtual void on_packet(PeerId from, std::span<const std::byte> packet) = 0;
  /// A read's data or an atomic's result has landed, a write's local memory may be used again, or a flush has ended.
  virtual void on_transfer_done(Token token) = 0;
  /// Whether data from that peer would be copied aside now, and would soon find its receive. The transport may then
  /// keep the packet, and those behind it, for a bounded number of polls.
  virtual bool is_early(PeerId /*from*/) { return false; }

 protected:
  ~Events() = default;
};

class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  virtual std::string_view name() const = 0;
  /// The port or address that it uses, for people. Empty if it has none.
  virtual std::string device() const { return {}; }
  virtual const Costs& costs() const = 0;
  /// Whether its packets are moved by kernel threads, for which a waiting rank should make way.
  virtual bool needs_a_processor() const { return false; }

  /// Lends space for a packet, aligned to 8 bytes. Null means "try again after polling": there is no room, or the
  /// connection that this call began is not made yet. Nothing else is called before the matching `send_packet`.
  virtual std::byte* reserve_packet(PeerId to, std::size_t size) = 0;
  /// Sends the reserved packet, whose size is unchanged. Packets to one peer arrive in order.
  virtual void send_packet(PeerId to, std::size_t size, Ordering ordering) = 0;

  /// Lets `peer` read or write the range. Empty if that is not possible now, or would cost more than copying.
  virtual std::optional<Exposure> expose(PeerId peer, Range range, Access access) = 0;
  /// Lets every peer reach the range, for as long as the caller likes. Empty if the transport cannot allow all that.
  virtual std::optional<Exposure> register_memory(Range /*range*/, AccessSet /*access*/) { return std::nullopt; }
  /// Lets every peer read and write device memory, and this rank use it in its own transfers. Empty if the transport
  /// cannot reach it. A transport that can never refuses a transfer.
  virtual std::optional<Exposure> register_device(Range /*range*/) { return std::nullopt; }
  /// Ends any of those.
  virtual void withdraw(const Exposure& exposure) = 0;

  /// At least `size` bytes for transfers with `peer`. Empty if there is not enough now.
  virtual std::optional<Staging> acquire_staging(PeerId peer, std::size_t size) = 0;
  virtual void release_staging(const Staging& staging) = 0;

  /// Starts on the transfer, and returns how many of its leading bytes were accepted; 0 means "try again after
  /// polling", or `transfer_refused`. Each call that accepts bytes completes once, in a later `poll`. The local ranges
  /// are any memory of this process: the transport registers them, or copies them through memory of its own.
  virtual std::size_t write(PeerId to, const Transfer& transfer) = 0;
  virtual std::size_t read(PeerId from, const Transfer& transfer) = 0;

  /// By the peer's adapter, on memory that it registered for that. `result` stays in place until it completes.
  virtual Posted atomic(PeerId /*peer*/, const Atomic& /*atomic*/, std::uintptr_t /*address*/, RemoteKey /*key*/,
                        std::uint64_t& /*result*/, Token /*token*/) {
    return Posted::refused;
  }
  /// Completes once the writes accepted so far are in the peer's memory, with no help from the peer's processor.
  virtual Posted flush(PeerId /*peer*/, Token /*token*/) { return Posted::refused; }

  /// Counters that belong to `owner`, which may be this rank, and that its peers can update too. They start at 0.
  virtual std::span<std::atomic<std::uint64_t>> claim_words(PeerId /*owner*/) { return {}; }

  /// Delivers what has arrived or completed. Returns whether anything happened.
  virtual bool poll(Events& events) = 0;
  /// Whether every packet sent so far will reach its peer without another call here.
  virtual bool is_flushed() = 0;

  /// Returns a descriptor that becomes readable when there is something to poll, or nothing if there already is or
  /// soon will be. The caller may then block on it, with a timeout. Either way it calls `end_sleep` next.
  virtual std::optional<int> begin_sleep() = 0;
  virtual void end_sleep() = 0;
  /// Ends the peer's sleep as a packet would. Only a transport whose peers share memory needs this.
  virtual void wake(PeerId /*peer*/) {}

  /// Asks the peer to poll, though its program may be outside MPI. This may be lost, so the caller repeats it.
  virtual void interrupt(PeerId /*peer*/) {}
  /// Readable from such a request until `clear_interrupts`, and perhaps at other times when there is something to
  /// poll. Any thread may block on it at any time. Negative if there is none.
  virtual int interrupt_descriptor() const { return -1; }
  virtual void clear_interrupts() {}
};

}  // namespace verbatim::protocols
