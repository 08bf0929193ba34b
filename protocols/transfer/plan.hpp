// Pure functions that choose how bytes cross from one layout to another.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "datatype/buffer.hpp"
#include "protocols/transfer/scheme.hpp"
#include "protocols/worker/transport.hpp"

namespace verbatim::protocols {

/// The user's override. All ranks of a job have the same.
using ForcedScheme = std::optional<Scheme>;

/// Whether it rules out packing into packets.
bool forces_rdma(ForcedScheme forced);

/// What matters of one side's buffer.
struct Shape {
  std::uint64_t mean_block = 0;
  bool contiguous = true;
  bool reachable = false;  ///< The other side can read or write it in place.
  bool has_sink = false;   ///< Its receive uses data straight from packets, which saves a copy.
  bool is_on_device = false;
};

/// The shape of a buffer, which is `reachable` if it is worth exposing.
Shape shape_of(const datatype::Buffer& buffer, const Costs& costs, ForcedScheme forced);
/// Device memory that the transport cannot reach has no blocks worth listing, so every plan packs it.
inline constexpr Shape unreachable_device{.contiguous = false, .is_on_device = true};
/// Whether a buffer that is not contiguous is worth exposing, with its layout.
bool layout_pays(std::size_t mean_block, const Costs& costs, ForcedScheme forced);

/// How the bytes of a matched message cross.
enum class Path : std::uint8_t {
  packets,
  write,              ///< By the sender, into the receiver's buffer.
  read,               ///< By the receiver, from the sender's buffer.
  write_to_staging,   ///< By the sender, into memory from which the receiver unpacks.
  read_from_staging,  ///< By the receiver, from memory into which the sender packs.
};

struct Plan {
  Path path = Path::packets;
  /// The side that reads or writes has blocks too small to list, and goes through staging memory of its own.
  bool mover_packs = false;
  Scheme scheme = Scheme::none;
};

enum class Side { sender, receiver };

/// The plan made by the side that came `second`.
Plan select_plan(const Shape& sender, const Shape& receiver, Side second, const Costs& costs, ForcedScheme forced);

/// The plan by which `mover` does everything alone. The other side must be reachable.
Plan plan_alone(const Shape& sender, const Shape& receiver, Side mover, const Costs& costs, ForcedScheme forced);

Plan plan_packets(const Shape& sender, const Shape& receiver);

/// The plan by which `mover`, which has mapped the other side's device memory, copies from layout to layout.
Plan plan_mapped(const datatype::Buffer& own, const datatype::Buffer& mapped, Side mover);

/// Whether both sides copy through packets while both are there, and either finishes alone if the other is away.
bool shares_the_work(const Costs& costs, ForcedScheme forced);

/// How much data to put in each packet of a message.
std::size_t fragment_size(const Costs& costs, std::size_t header_size, std::size_t message_size);

}  // namespace verbatim::protocols
