// Starts an operation on a dynamic window. It first finds the segments that hold the target's bytes: from what this
// rank has learnt, if the target has detached nothing since, and otherwise by asking.
#pragma once

#include <cstdint>
#include <vector>

#include "protocols/rma/window.hpp"

namespace verbatim::protocols::rma {

class Placement {
 public:
  /// The operation's target counts from `address`.
  Placement(Target& target, std::uintptr_t address, const Operation& operation, Tracker* tracker = nullptr);
  Placement(const Placement&) = delete;
  Placement& operator=(const Placement&) = delete;

  /// Returns whether the operation has started. Throws `Error` if some of its bytes are in no segment.
  bool poll();

 private:
  /// Bytes of the target that follow each other in the packed stream, and lie in one segment.
  struct Part {
    std::size_t at;
    std::size_t size;
    KnownSegment segment;
  };

  /// Each returns false if it must wait for an answer.
  bool take_answer();
  bool place_next_ranges();
  void start(const Part& part);

  Target& target_;
  Operation operation_;
  Tracker* tracker_;
  std::uint64_t detachments_ = 0;
  Completion has_detachments_{true};
  Attachments::Query* query_ = nullptr;
  std::uintptr_t asked_address_ = 0;
  std::vector<Part> parts_;
  std::size_t placed_ = 0;
};

}  // namespace verbatim::protocols::rma
