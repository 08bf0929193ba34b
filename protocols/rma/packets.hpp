#pragma once

#include <cstdint>

#include "datatype/device_memory.hpp"
#include "protocols/rma/control.hpp"
#include "protocols/worker/regions.hpp"

namespace verbatim::protocols::rma {

/// Begins each packet of a window's, and is all of a `posted` or a `completed`. A `fetched` adds the data.
struct WindowHeader {
  Kind kind;
  std::int32_t rank;  ///< The sender's.
  Id window;          ///< The receiver's.
};

/// The target's ranges follow, and then the operand. Without ranges, it only asks for its reply.
struct AccumulatePacket {
  enum Reply : std::uint16_t { none, empty, with_data };

  WindowHeader header;
  Id region = Id::none;
  std::uint32_t operator_code = 0;
  std::uint16_t ranges = 0;
  Reply reply = none;
};

/// An origin sends `acquire` and `release`, and the owner answers each with `done`. `news` of the claims may come
/// first.
struct LockPacket {
  enum Step : std::uint32_t { acquire, release, done, news };

  WindowHeader header{};
  std::uint64_t number = 0;  ///< The origin's, for the request.
  std::uint64_t claims = 0;
  Step step = acquire;
  LockName name{};
  LockMode mode{};
  std::uint16_t barges = 0;
};

/// Memory of a dynamic window, as a peer reaches it.
struct Segment {
  Range range;
  RegionKey key;
  datatype::SharedAllocation device{};  ///< As in a `Card`.
};

/// A `locate` asks for the segment that holds the start of the range, and a `located` gives it, or an empty one.
struct LocatePacket {
  WindowHeader header;
  Id query;
  Segment segment;
};

}  // namespace verbatim::protocols::rma
