// The memory that a rank has attached to a dynamic window, and its questions about that of its peers.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>

#include "protocols/rma/target.hpp"

namespace verbatim::protocols::rma {

class Attachments {
 public:
  Attachments(Window& window, Control& control) : window_(window), control_(control) {}

  void attach(Range range, MemoryKind kind = MemoryKind::host);
  /// Of this rank's own memory, which is attached there.
  MemoryKind kind_at(std::uintptr_t address) const { return attached_.at(address).kind; }
  void detach(std::uintptr_t address);

  struct Query {
    Query() {}
    Id id = Id::none;
    std::optional<Segment> answer;  ///< Its range is empty if no memory is attached there.
    std::optional<Expectation> awaited;
  };
  /// Asks which of the target's segments holds the address.
  Query& ask(const Target& target, std::uintptr_t address);
  void forget(Query& query) { queries_.destroy(query); }
  void on_packet(const LocatePacket& packet);

 private:
  struct Attached {
    Range range;
    MemoryKind kind;
    Region region;
  };
  Segment find_for(int rank, std::uintptr_t address) const;

  Window& window_;
  Control& control_;
  std::map<std::uintptr_t, Attached> attached_;
  std::multiset<std::uintptr_t> empty_;  ///< They overlap nothing.
  Pool<Query> queries_;
};

/// The entry of a map by address whose range holds the address, or null.
template <class Entry>
const Entry* find_holder(const std::map<std::uintptr_t, Entry>& entries, std::uintptr_t address) {
  auto after = entries.upper_bound(address);
  if (after == entries.begin()) return nullptr;
  const Entry& entry = (--after)->second;
  return address - entry.range.address < entry.range.length ? &entry : nullptr;
}

}  // namespace verbatim::protocols::rma
