#include "lib/runtime/naming.hpp"

#include <optional>

#include "lib/objects/error.hpp"
#include "lib/system/text.hpp"

namespace verbatim::runtime {
namespace {

using objects::Communicator;
using objects::Space;
using objects::text_of;

/// The other side's rank, if the selector belongs to this communicator. A send holds the receiver's number for it.
std::optional<int> rank_in(const Communicator& communicator, const Selector& selector, Side side) {
  const Space space = space_of(selector);
  const objects::Team team =
      space == Space::collective_within_side ? communicator.locals() : communicator.targets(space);
  if (side == Side::receiver && team.from_any(selector.tag).context != selector.context) return std::nullopt;
  if (selector.peer == protocols::any_peer) return MPI_ANY_SOURCE;
  for (int rank = 0; rank < team.size(); ++rank) {
    if ((side == Side::sender ? team.to(rank, selector.tag) : team.from(rank, selector.tag)) == selector) return rank;
  }
  return std::nullopt;
}

}  // namespace

Naming::Place Naming::locate(const Selector& selector, Side side) {
  const std::tuple key{selector.context, selector.peer, side};
  if (const auto known = remembered_.find(key); known != remembered_.end()) {
    const Communicator* found = handles_.find<Communicator>(known->second.handle);
    if (found && found->context() == known->second.number) return {found, known->second.rank};
  }
  const Communicator* found =
      handles_.find_if<Communicator>([&](const Communicator& each) { return rank_in(each, selector, side); });
  if (!found) return {};
  // Entries outlive their communicators, of which a program may make millions.
  constexpr std::size_t most_remembered = 1 << 16;
  if (remembered_.size() == most_remembered) remembered_.clear();
  const int rank = *rank_in(*found, selector, side);
  remembered_[key] = {reinterpret_cast<MPI_Comm>(static_cast<std::uintptr_t>(found->number())), found->context(), rank};
  return {found, rank};
}

std::string Naming::peer_text(const Selector& selector, Side side) {
  if (selector.peer == protocols::any_peer) return "any rank";
  const int in_world = static_cast<int>(selector.peer);
  const Place place = locate(selector, side);
  if (!place.communicator) return text_of("world rank ", in_world);
  return place.rank == in_world ? text_of("rank ", in_world)
                                : text_of("rank ", place.rank, " (world rank ", in_world, ")");
}

std::string Naming::tag_text(const Selector& selector) {
  std::string tag = selector.tag == protocols::any_tag ? "any tag" : text_of("tag ", selector.tag);
  switch (space_of(selector)) {
    case Space::point_to_point: break;
    case Space::collective:
    case Space::collective_within_side: {
      const CollectiveTurn turn(selector.tag);
      return text_of(turn.is_blocking ? "blocking" : "non-blocking", " collective ", turn.number);
    }
    case Space::creation:
    case Space::bridging: return "the making of a communicator";
    case Space::partition_set_up: return "the set-up of partitions with " + tag;
    case Space::partition_data: return "a partition";
    case Space::check: return "the check of a collective";
  }
  return tag;
}

std::string Naming::communicator_text(const Selector& selector, Side side) {
  const Communicator* found = communicator(selector, side);
  if (!found) return "a communicator that is freed or not yet made";
  if (found->name.empty()) return text_of("communicator ", found->number(), " of ", found->size(), " ranks");
  return found->name == "MPI_COMM_WORLD" || found->name == "MPI_COMM_SELF" ? found->name
                                                                           : system::quoted_text(found->name);
}

std::string Naming::describe(const Selector& selector, Side side) {
  return text_of(side == Side::sender ? "to " : "from ", peer_text(selector, side), ", ", tag_text(selector), ", on ",
                 communicator_text(selector, side));
}

std::string Naming::describe(const protocols::Operation& operation, Side side) {
  return text_of(side == Side::sender ? "a send of " : "a receive of ", operation.buffer.size(), " bytes ",
                 describe(operation.selector, side));
}

}  // namespace verbatim::runtime
