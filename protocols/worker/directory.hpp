// Who is out there. A `PeerId` is an index into it, and never travels.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "protocols/worker/transport.hpp"

namespace verbatim::protocols {

/// Names a process in the same way everywhere.
struct ProcessId {
  std::uint32_t job = 0;
  std::int32_t rank = 0;

  auto operator<=>(const ProcessId&) const = default;
};

/// Where a process runs. Equal numbers mean the same place.
struct Locality {
  int host = 0;
};

/// It starts with the ranks of this process's job, whose ids are their ranks and take no memory.
class Directory {
 public:
  Directory(ProcessId self, std::size_t ranks, std::function<Locality(ProcessId)> locate)
      : self_(self), ranks_(ranks), locate_(std::move(locate)) {}

  PeerId self() const { return PeerId{self_.rank}; }
  std::size_t size() const { return ranks_ + others_.size(); }

  /// Adds a process of another job if it is new.
  PeerId find(ProcessId process) {
    if (process.job == self_.job) return PeerId{process.rank};
    const auto [entry, is_new] = ids_.try_emplace(process, static_cast<PeerId>(size()));
    if (!is_new) return entry->second;
    others_.push_back(process);
    for (const auto& listener : listeners_) listener();
    return entry->second;
  }

  ProcessId process(PeerId peer) const {
    return index_of(peer) < ranks_ ? ProcessId{self_.job, static_cast<std::int32_t>(peer)}
                                   : others_[index_of(peer) - ranks_];
  }
  Locality locality(PeerId peer) const { return locate_(process(peer)); }

  /// For a client that has a table by `PeerId`, and lives as long as the directory grows.
  void on_growth(std::function<void()> listener) { listeners_.push_back(std::move(listener)); }

 private:
  ProcessId self_;
  std::size_t ranks_;
  std::function<Locality(ProcessId)> locate_;
  std::vector<ProcessId> others_;
  std::map<ProcessId, PeerId> ids_;
  std::vector<std::function<void()>> listeners_;
};

}  // namespace verbatim::protocols
