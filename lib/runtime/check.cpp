#include "lib/runtime/check.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <string_view>
#include <vector>

#include "datatype/device_memory.hpp"
#include "lib/objects/datatype.hpp"
#include "lib/objects/error.hpp"
#include "lib/system/errors.hpp"
#include "lib/system/launcher.hpp"

namespace verbatim::runtime {
namespace {

using datatype::Buffer;
using datatype::Range;
using objects::text_of;

constexpr std::size_t most_printed = 20;

/// Null unless it is one of the program's own sends or receives.
datatype::TypePtr type_of(const protocols::Operation& operation) {
  if (space_of(operation.selector) != objects::Space::point_to_point) return nullptr;
  return static_cast<const objects::Datatype*>(operation.description)->tree;
}

/// Of the packed bytes, so that the two sides agree whatever their layouts. It is the low half of what the engine
/// carries, and the type signature is the other.
std::uint32_t checksum_of(const Buffer& buffer) {
  constexpr std::uint64_t odd_multiplier = 0x9e3779b97f4a7c15;
  std::array<char, 8192> stage;
  const auto pipeline = buffer.is_on_device() ? datatype::device_memory().open_pipeline(buffer) : nullptr;
  std::uint64_t sum = 0;
  for (std::size_t at = 0; at < buffer.size(); at += stage.size()) {
    const std::size_t length = std::min(stage.size(), buffer.size() - at);
    const auto packed = std::as_writable_bytes(std::span(stage).first(length));
    pipeline ? pipeline->pack(at, packed) : buffer.pack(at, packed);
    sum = sum * odd_multiplier + std::hash<std::string_view>{}({stage.data(), length});
  }
  return static_cast<std::uint32_t>(sum ^ sum >> 32);
}

std::vector<Range> sorted_blocks(const Buffer& buffer) {
  std::vector<Range> blocks;
  std::array<Range, 256> some;
  for (std::size_t at = 0; at < buffer.size();) {
    const datatype::RangeCount listed = buffer.list_ranges(at, buffer.size() - at, some);
    blocks.insert(blocks.end(), some.begin(), some.begin() + static_cast<std::ptrdiff_t>(listed.ranges));
    at += listed.bytes;
  }
  std::ranges::sort(blocks, {}, &Range::address);
  return blocks;
}

/// Buffers may interleave, as the columns of a matrix do, so only their blocks can tell.
bool share_a_byte(const Buffer& one, const Buffer& other) {
  const std::vector<Range> left = sorted_blocks(one);
  const std::vector<Range> right = sorted_blocks(other);
  for (auto a = left.begin(), b = right.begin(); a != left.end() && b != right.end();) {
    if (a->address < end_of(*b) && b->address < end_of(*a)) return true;
    ++(end_of(*a) <= b->address ? a : b);
  }
  return false;
}

}  // namespace

void Check::on_send(protocols::Send& send) {
  changed_sends_.erase(&send);
  const datatype::TypePtr type = type_of(send);
  const std::uint64_t signature = type ? TypeSignature(*type, send.buffer.size()).bits() : 0;
  send.checksum = signature << 32 | checksum_of(send.buffer);
}

void Check::verify_unchanged(const protocols::Send& send) {
  if (checksum_of(send.buffer) == static_cast<std::uint32_t>(send.checksum)) return;
  if (!changed_sends_.insert(&send).second) return;
  report(text_of("the buffer changed in flight under ", naming_.describe(send, Side::sender),
                 "; leave it alone until a wait or a test has completed the send"));
}

void Check::on_receive(const protocols::Receive& receive) {
  if (receive.buffer.size() == 0) return;
  if (datatype::TypePtr type = type_of(receive)) types_[&receive] = std::move(type);
  const Range span = receive.buffer.footprint();
  for (auto other = receives_.lower_bound({span.address - std::min(span.address, widest_), nullptr});
       other != receives_.end() && other->first < end_of(span); ++other) {
    const Buffer& buffer = other->second->buffer;
    if (end_of(buffer.footprint()) <= span.address || !share_a_byte(buffer, receive.buffer)) continue;
    report(text_of("two pending receives overlap: ", naming_.describe(*other->second, Side::receiver), ", and ",
                   naming_.describe(receive, Side::receiver), "; give each its own memory"));
    break;
  }
  widest_ = std::max(receives_.empty() ? 0 : widest_, span.length);
  receives_.emplace(span.address, &receive);
}

void Check::on_received(const protocols::Receive& receive) {
  if (space_of(receive.selector) == objects::Space::check) verify_agreement(static_cast<const Comparison&>(receive));
  verify_types(receive);
  forget(receive);
  if (receive.is_truncated() || receive.has_failed) return;
  if (checksum_of(receive.buffer.slice(0, receive.message.size)) == static_cast<std::uint32_t>(receive.checksum))
    return;
  report(text_of("the data differs from what was sent, in ", naming_.describe(receive, Side::receiver),
                 "; look for a write to its buffer, or to the sender's, while the message was in flight"));
}

void Check::verify_types(const protocols::Receive& receive) {
  const auto type = types_.find(&receive);
  if (type == types_.end() || receive.is_truncated()) return;
  const TypeSignature sent(receive.checksum >> 32), taken(*type->second, receive.message.size);
  if (sent.matches(taken)) return;
  report(text_of("the types do not match: ", sent.text(), " were sent, but ", taken.text(), " are taken by ",
                 naming_.describe(receive, Side::receiver), "; give both sides the same basic types"));
}

void Check::compare(protocols::Engine& engine, const objects::Communicator& communicator,
                    CollectiveSignature signature) {
  const objects::Team team = communicator.targets(objects::Space::check);
  int next = (team.rank + 1) % team.size(), before = (team.rank + team.size() - 1) % team.size();
  if (communicator.is_inter()) {
    // The two sides name a root differently, and most of the root's side takes no part.
    if (team.rank != 0) return;
    signature = {.function = signature.function};
    next = before = 0;
  } else if (team.size() == 1) {
    return;
  }
  while (!comparisons_.empty() && comparisons_.front().done && comparisons_.front().send.done) comparisons_.pop_front();
  Comparison& comparison = comparisons_.emplace_back();
  comparison.own = signature;
  comparison.selector = team.from(before, 0);
  comparison.buffer = {&comparison.theirs, sizeof signature};
  comparison.send.selector = team.to(next, 0);
  comparison.send.buffer = {&comparison.own, sizeof signature};
  comparison.send.source_rank = team.rank;
  engine.start(comparison.send);
  engine.start(comparison);
}

void Check::verify_agreement(const Comparison& comparison) {
  if (comparison.own == comparison.theirs) return;
  report(text_of("the ranks disagree on a collective: this one called ", comparison.own.text(), " where ",
                 naming_.peer_text(comparison.selector, Side::receiver), " called ", comparison.theirs.text(), ", on ",
                 naming_.communicator_text(comparison.selector, Side::receiver),
                 "; all must make the same calls in the same order"));
}

void Check::forget(const protocols::Operation& receive) {
  types_.erase(&receive);
  if (receive.buffer.size() > 0) receives_.erase({receive.buffer.footprint().address, &receive});
}

void Check::report(const std::string& fault) {
  if (++faults_ <= most_printed) say(fault);
}

void Check::finish(const protocols::Engine& engine) {
  engine.for_each_pending([&](const protocols::Operation& operation, Side side) {
    if (side != Side::receiver) return;
    const Selector& selector = operation.selector;
    if (space_of(selector) == objects::Space::point_to_point) {
      report(text_of(naming_.describe(operation, side), " is still pending at the end; wait for it, or cancel it"));
    } else if (space_of(selector) == objects::Space::check) {
      report(text_of("the ranks disagree on a collective: this one called ",
                     static_cast<const Comparison&>(operation).own.text(), " on ",
                     naming_.communicator_text(selector, side), ", and ", naming_.peer_text(selector, side),
                     " never did"));
    }
  });
  if (faults_ > most_printed) say(text_of(faults_, " faults in all, of which the first ", most_printed, " are above"));
}

void Check::say(const std::string& text) const {
  system::warn(text_of("check: rank ", rank_, " on ", system::host_name(), ": ", text));
}

}  // namespace verbatim::runtime
