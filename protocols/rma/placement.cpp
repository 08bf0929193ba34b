#include "protocols/rma/placement.hpp"

#include <algorithm>
#include <string>

#include "protocols/rma/error.hpp"

namespace verbatim::protocols::rma {

Placement::Placement(Target& target, std::uintptr_t address, const Operation& operation, Tracker* tracker)
    : target_(target), operation_(operation), tracker_(tracker) {
  const Buffer& relative = operation.target;
  operation_.target = relative.moved_to(address + relative.base(), MemoryKind::host);
  if (target.control) {
    detachments_ = target.control->detachments;
  } else if (!target.segments.empty() && relative.size() > 0) {
    const Buffer word(target.card.control + offsetof(Control, detachments), nullptr, 0, sizeof detachments_);
    target.window.transfers.get(target.peer, {&detachments_, sizeof detachments_}, word, target.card.control_key,
                                has_detachments_);
  }
}

bool Placement::poll() {
  if (!has_detachments_.done) return false;
  if (detachments_ > target_.detachments) {
    target_.detachments = detachments_;
    target_.segments.clear();
  }
  while (placed_ < operation_.target.size()) {
    if (!take_answer() || !place_next_ranges()) return false;
  }
  if (placed_ > 0) target_.count(operation_.verb, placed_);
  for (const Part& part : parts_) start(part);
  return true;
}

void Placement::start(const Part& part) {
  Operation operation = operation_.slice(part.at, part.size);
  Buffer& target = operation.target;
  if (target_.rank == target_.window.rank) {
    target = target.moved_to(target.base(), target_.window.attachments.kind_at(part.segment.range.address));
  } else if (part.segment.mapping && operation.verb != Verb::accumulate) {
    target = part.segment.mapping->translate(target);
  }
  target_.start(operation, part.segment.key, tracker_);
}

bool Placement::take_answer() {
  if (!query_) return true;
  if (!query_->answer) return false;
  const Segment segment = *query_->answer;
  target_.window.attachments.forget(*std::exchange(query_, nullptr));
  if (segment.range.length == 0) {
    throw Error(Error::Cause::range, "rank " + std::to_string(target_.rank) + " has attached no memory at address " +
                                         std::to_string(asked_address_) +
                                         "; check the displacement, and that MPI_Win_attach has been called");
  }
  target_.segments[segment.range.address] = {segment, target_.window.map(segment.device)};
  return true;
}

bool Placement::place_next_ranges() {
  const Buffer& buffer = operation_.target;
  const Range whole = buffer.footprint();
  const KnownSegment* first = find_holder(target_.segments, whole.address);
  if (first && whole.length <= first->range.length - (whole.address - first->range.address)) {
    parts_ = {{0, placed_ = buffer.size(), *first}};
    return true;
  }
  std::array<Range, 64> ranges;
  for (Range range : std::span(ranges).first(buffer.list_ranges(placed_, buffer.size() - placed_, ranges).ranges)) {
    const KnownSegment* segment = find_holder(target_.segments, range.address);
    if (!segment) {
      query_ = &target_.window.attachments.ask(target_, asked_address_ = range.address);
      return query_->answer.has_value();
    }
    if (parts_.empty() || parts_.back().segment.range != segment->range) {
      if (operation_.op && placed_ % operation_.op->size != 0)
        throw Error(Error::Cause::range, "an element lies partly in two attachments; attach its memory as one");
      parts_.push_back({placed_, 0, *segment});
    }
    const std::size_t size = std::min(range.length, segment->range.address + segment->range.length - range.address);
    parts_.back().size += size;
    placed_ += size;
    if (size < range.length) break;
  }
  return true;
}

}  // namespace verbatim::protocols::rma
