// A program for each rank, run one choice at a time, so that a seed or a search can pick the order of everything.
#pragma once

#include <variant>
#include <vector>

#include "tests/protocols/world.hpp"

namespace verbatim::tests {

/// Cancels the same rank's call with this index.
struct Cancel {
  std::size_t index;
};
using Program = std::vector<std::variant<Call, Cancel>>;

class Run {
 public:
  Run(const std::vector<Program>& programs, const Conditions& conditions)
      : world(static_cast<int>(programs.size()), conditions), programs_(programs), started_(programs.size()) {}

  bool has_step(int rank) const { return started_[rank].size() < programs_[rank].size(); }

  void step(int rank) {
    std::vector<World::Started*>& started = started_[rank];
    const auto& next = programs_[rank][started.size()];
    if (const auto* cancel = std::get_if<Cancel>(&next)) {
      started.push_back(started[cancel->index]);
      world.cancel(*started.back());
    } else {
      started.push_back(&world.start(std::get<Call>(next)));
    }
  }

  World world;

 private:
  const std::vector<Program>& programs_;
  std::vector<std::vector<World::Started*>> started_;
};

}  // namespace verbatim::tests
