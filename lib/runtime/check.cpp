#include "lib/runtime/check.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <string_view>
#include <vector>

#include "datatype/device_memory.hpp"
#include "lib/objects/error.hpp"
#include "lib/system/errors.hpp"
#include "lib/system/launcher.hpp"

namespace verbatim::runtime {
namespace {

using datatype::Buffer;
using datatype::Range;
using objects::text_of;

constexpr std::size_t most_printed = 20;

/// Of the packed bytes, so that the two sides agree whatever their layouts.
std::uint64_t checksum_of(const Buffer& buffer) {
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
  return sum;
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
  send.checksum = checksum_of(send.buffer);
}

void Check::verify_unchanged(const protocols::Send& send) {
  if (checksum_of(send.buffer) == send.checksum || !changed_sends_.insert(&send).second) return;
  report(text_of("the buffer changed in flight under ", naming_.describe(send, Side::sender),
                 "; leave it alone until a wait or a test has completed the send"));
}

void Check::on_receive(const protocols::Receive& receive) {
  if (receive.buffer.size() == 0) return;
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
  forget(receive);
  if (receive.is_truncated() || receive.has_failed) return;
  if (checksum_of(receive.buffer.slice(0, receive.message.size)) == receive.checksum) return;
  report(text_of("the data differs from what was sent, in ", naming_.describe(receive, Side::receiver),
                 "; look for a write to its buffer, or to the sender's, while the message was in flight"));
}

void Check::forget(const protocols::Operation& receive) {
  if (receive.buffer.size() > 0) receives_.erase({receive.buffer.footprint().address, &receive});
}

void Check::report(const std::string& fault) {
  if (++faults_ <= most_printed) say(fault);
}

void Check::finish() const {
  if (faults_ > most_printed) say(text_of(faults_, " faults in all, of which the first ", most_printed, " are above"));
}

void Check::say(const std::string& text) const {
  system::warn(text_of("check: rank ", rank_, " on ", system::host_name(), ": ", text));
}

}  // namespace verbatim::runtime
