// Pure functions that choose how a message travels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "datatype/buffer.hpp"
#include "protocols/choices.hpp"
#include "protocols/transport.hpp"

namespace verbatim::protocols {

/// The user's overrides. All ranks of a job have the same.
struct Preferences {
  std::optional<Protocol> protocol;
  std::optional<Scheme> scheme;
};

struct SendFacts {
  std::size_t size = 0;
  bool contiguous = true;
  bool synchronous = false;
  bool has_advert = false;  ///< The receiver came first, and said so.
  bool has_credit = true;   ///< The receiver's budget for unexpected messages can hold it.
  bool has_staging = true;
};

Protocol select_protocol(const SendFacts& send, const Costs& costs, const Preferences& preferences);

/// The smallest receive that is worth an advert. `SIZE_MAX` if none is.
std::size_t smallest_advert(const Costs& costs, const Preferences& preferences);

/// What matters of one side's buffer.
struct Shape {
  std::uint64_t mean_block = 0;
  bool contiguous = true;
  bool reachable = false;  ///< The other side can read or write it in place.
  bool has_sink = false;   ///< Its receive uses data straight from packets, which saves a copy.
};

/// The shape of a buffer, which is `reachable` if it is worth exposing.
Shape shape_of(const datatype::Buffer& buffer, const Costs& costs, const Preferences& preferences);
/// Whether a buffer that is not contiguous is worth exposing, with its layout.
bool layout_pays(std::size_t mean_block, const Costs& costs, const Preferences& preferences);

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
Plan select_plan(const Shape& sender, const Shape& receiver, Side second, const Costs& costs,
                 const Preferences& preferences);

/// The plan by which `mover` does everything alone. The other side must be reachable.
Plan plan_alone(const Shape& sender, const Shape& receiver, Side mover, const Costs& costs,
                const Preferences& preferences);

Plan plan_packets(const Shape& sender, const Shape& receiver);

/// Whether both sides copy through packets while both are there, and either finishes alone if the other is away.
bool shares_the_work(const Costs& costs, const Preferences& preferences);

}  // namespace verbatim::protocols
