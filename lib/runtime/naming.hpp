// Puts the engine's selectors back into the program's terms: communicator, rank and tag.
#pragma once

#include <map>
#include <string>
#include <tuple>

#include "lib/objects/communicator.hpp"
#include "protocols/tagged/selection.hpp"

namespace verbatim::runtime {

using protocols::Selector;
using protocols::Side;

/// A collective's place among those of its communicator, which its tag tells.
struct CollectiveTurn {
  explicit CollectiveTurn(int tag) : is_blocking(tag % 2 == 1), number(tag / 2 + 1) {}
  bool is_blocking;
  int number;
};

inline objects::Space space_of(const Selector& selector) {
  return objects::Space{static_cast<std::uint32_t>(selector.context) % (1U << objects::space_bits)};
}

inline bool is_of_collective(const Selector& selector) {
  return space_of(selector) == objects::Space::collective ||
         space_of(selector) == objects::Space::collective_within_side;
}

/// `side` is the side that this rank is on. For an unexpected message it is the receiver.
class Naming {
 public:
  explicit Naming(const objects::Handles& handles) : handles_(handles) {}

  /// Null if it has been freed, or is still being made.
  const objects::Communicator* communicator(const Selector& selector, Side side) {
    return locate(selector, side).communicator;
  }

  /// Such as "rank 1", "tag 7" or "blocking collective 3", and "MPI_COMM_WORLD".
  std::string peer_text(const Selector& selector, Side side);
  static std::string tag_text(const Selector& selector);
  std::string communicator_text(const Selector& selector, Side side);
  /// Such as "from rank 1, tag 7, on MPI_COMM_WORLD".
  std::string describe(const Selector& selector, Side side);
  /// Such as "a send of 8 bytes to rank 1, tag 7, on MPI_COMM_WORLD".
  std::string describe(const protocols::Operation& operation, Side side);

 private:
  struct Place {
    const objects::Communicator* communicator = nullptr;
    int rank = 0;
  };
  /// The number tells the communicator from a later one with its handle.
  struct Remembered {
    MPI_Comm handle;
    objects::ContextNumber number;
    int rank;
  };
  Place locate(const Selector& selector, Side side);

  const objects::Handles& handles_;
  std::map<std::tuple<protocols::Context, protocols::PeerId, Side>, Remembered> remembered_;
};

}  // namespace verbatim::runtime
