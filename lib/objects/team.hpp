// How the ranks of a communicator are addressed.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <unordered_set>

#include "protocols/tagged/operations.hpp"

namespace verbatim::objects {

using protocols::PeerId;
using protocols::Selector;

/// Each rank picks its own number for a communicator, and tells the others. So making one needs no agreement, and
/// threads can make several at once.
enum class ContextNumber : std::uint32_t { world, self, none = ~0U };

/// The kinds of traffic on one communicator, which never match each other.
enum class Space : std::uint32_t {
  point_to_point,
  collective,
  collective_within_side,  ///< Of an intercommunicator.
  creation,                ///< Making a communicator among some of the ranks, under the program's tag.
  bridging,                ///< Between the leaders that make an intercommunicator.
  partition_set_up,
  partition_data,
  check,  ///< The check mode's own.
};

inline constexpr int space_bits = 3;

constexpr protocols::Context context_of(ContextNumber number, Space space) {
  return protocols::Context{static_cast<std::uint32_t>(number) << space_bits | static_cast<std::uint32_t>(space)};
}

/// Ranks with which this one exchanges messages in one space.
struct Team {
  const PeerId* peers = nullptr;
  const ContextNumber* contexts = nullptr;
  int members = 0;
  int context_mask = 0;  ///< 0 if all members have the first of `contexts`, and otherwise all ones.
  int rank = 0;          ///< This rank's own, which in an intercommunicator is not among the members.
  ContextNumber own_context{};
  Space space{};

  int size() const { return members; }
  ContextNumber context(int member) const { return contexts[static_cast<unsigned>(member & context_mask)]; }
  Selector to(int member, int tag) const { return {context_of(context(member), space), peers[member], tag}; }
  Selector from(int member, int tag) const { return {context_of(own_context, space), peers[member], tag}; }
  Selector from_any(int tag) const { return {context_of(own_context, space), protocols::any_peer, tag}; }
};

/// Hands out numbers in turn, so that a message left over from a freed communicator does not meet the next one.
class ContextNumbers {
 public:
  static constexpr std::size_t most_in_use = 65536;

  /// `none` if too many are in use.
  ContextNumber take() {
    if (in_use_.size() == most_in_use) return ContextNumber::none;
    do {
      next_ = (next_ + 1) % (1U << (32 - space_bits));
    } while (!in_use_.insert(ContextNumber{next_}).second);
    return ContextNumber{next_};
  }
  /// Ranks that have all caught up with the highest number will pick the same one next, which takes no table to note.
  void catch_up_with(ContextNumber number) { next_ = std::max(next_, static_cast<std::uint32_t>(number)); }
  void give_back(ContextNumber number) { in_use_.erase(number); }

 private:
  std::unordered_set<ContextNumber> in_use_{ContextNumber::world, ContextNumber::self};
  std::uint32_t next_ = 0;
};

}  // namespace verbatim::objects
