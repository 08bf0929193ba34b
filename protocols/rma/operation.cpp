#include "protocols/rma/operation.hpp"

#include <algorithm>
#include <memory>

namespace verbatim::protocols::rma {
namespace {

/// Calls `visit(at, part, stage)`, with room in the stage for the part's operand or its target.
void for_each_stage(const Operation& whole, auto visit) {
  // Two of these stay in the first cache. A device needs far more to be worth a copy.
  alignas(64) std::array<std::byte, 4096> small;
  constexpr std::size_t large_size = 1 << 20;
  const bool is_large = whole.target.size() > small.size() &&
                        (whole.source.is_on_device() || whole.result.is_on_device() || whole.target.is_on_device());
  const auto large = is_large ? std::make_unique_for_overwrite<std::byte[]>(large_size) : nullptr;
  const std::size_t step = (is_large ? large_size : small.size()) / whole.op->size * whole.op->size;
  for (std::size_t at = 0; at < whole.target.size(); at += step) {
    visit(at, whole.slice(at, std::min(step, whole.target.size() - at)), is_large ? large.get() : small.data());
  }
}

/// A fetch goes through the host, since programs fetch into the buffer that holds the operand.
bool try_on_device(const Operation& operation) {
  return operation.target.is_on_device() && operation.result.size() == 0 &&
         datatype::device_memory().combine(operation.op->on_device, operation.source, operation.target,
                                           operation.target);
}

}  // namespace

bool Operator::update_packed(std::span<std::byte> current, const std::byte* operand) const {
  if (action == Action::compare_and_swap) {
    if (std::memcmp(current.data(), operand + size, size) != 0) return false;
    std::memcpy(current.data(), operand, size);
    return true;
  }
  if (!gaps || action != Action::combine) {
    update_array(current.data(), operand, current.size(), current.size() / size);
    return true;
  }
  std::array<std::byte, largest_element> left{}, right{};
  for (std::size_t at = 0; at < current.size(); at += size) {
    gaps->unpack(reinterpret_cast<std::uintptr_t>(left.data()), 0, {operand + at, size});
    gaps->unpack(reinterpret_cast<std::uintptr_t>(right.data()), 0, current.subspan(at, size));
    kernel(left.data(), right.data(), right.data(), 1);
    gaps->pack(reinterpret_cast<std::uintptr_t>(right.data()), 0, current.subspan(at, size));
  }
  return true;
}

Operation Operation::slice(std::size_t at, std::size_t size) const {
  const auto part = [&](const Buffer& buffer) { return buffer.size() > 0 ? buffer.slice(at, size) : buffer; };
  return {verb, part(source), part(result), part(target), op, expected, expected_kind};
}

void Operation::pack_operand(std::byte* packed) const {
  source.pack(0, {packed, source.size()});
  if (!expected) return;
  Buffer(reinterpret_cast<std::uintptr_t>(expected), nullptr, 0, source.size(), expected_kind)
      .pack(0, {packed + source.size(), source.size()});
}

bool Operation::accumulate_into(std::span<std::byte> current) const {
  bool is_changed = false;
  for_each_stage(*this, [&](std::size_t at, const Operation& part, std::byte* operand) {
    // The operand is copied first, since programs fetch into the buffer that holds it.
    const std::span elements = current.subspan(at, part.target.size());
    part.pack_operand(operand);
    part.result.unpack(0, elements.first(part.result.size()));
    is_changed |= op->update_packed(elements, operand);
  });
  return is_changed;
}

void Operation::apply() const {
  if (verb == Verb::put || (op && op->action == Operator::Action::replace && result.size() == 0))
    return datatype::copy(source, target);
  if (verb == Verb::get || op->action == Operator::Action::leave) return datatype::copy(target, result);
  // A comparison and its result must see the same value, so that reads a copy.
  if (target.is_host_array() && !expected) {
    const std::span current(target.data(), target.size());
    source.is_host_array() && result.size() == 0 ? op->update_packed(current, source.data()) : accumulate_into(current);
    return;
  }
  if (try_on_device(*this)) return;
  for_each_stage(*this, [&](std::size_t /*at*/, const Operation& part, std::byte* stage) {
    const std::span current(stage, part.target.size());
    part.target.pack(0, current);
    if (part.accumulate_into(current)) part.target.unpack(0, current);
  });
}

}  // namespace verbatim::protocols::rma
