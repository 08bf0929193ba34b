#include "protocols/rma/operation.hpp"

#include <algorithm>

namespace verbatim::protocols::rma {
namespace {

/// Two of these stay in the first cache.
using Stage = std::array<std::byte, 4096>;

void for_each_stage(const Operation& whole, auto visit) {
  const std::size_t step = sizeof(Stage) / whole.op->size * whole.op->size;
  for (std::size_t at = 0; at < whole.target.size(); at += step) {
    visit(at, whole.slice(at, std::min(step, whole.target.size() - at)));
  }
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
  return {verb, part(source), part(result), part(target), op, expected};
}

void Operation::pack_operand(std::byte* packed) const {
  source.pack(0, {packed, source.size()});
  if (expected) std::memcpy(packed + source.size(), expected, source.size());
}

bool Operation::accumulate_into(std::span<std::byte> current) const {
  bool is_changed = false;
  for_each_stage(*this, [&](std::size_t at, const Operation& part) {
    // The operand is copied first, since programs fetch into the buffer that holds it.
    alignas(64) Stage operand;
    const std::span elements = current.subspan(at, part.target.size());
    part.pack_operand(operand.data());
    part.result.unpack(0, elements.first(part.result.size()));
    is_changed |= op->update_packed(elements, operand.data());
  });
  return is_changed;
}

void Operation::apply() const {
  if (verb == Verb::put || (op && op->action == Operator::Action::replace && result.size() == 0))
    return datatype::copy(source, target);
  if (verb == Verb::get || op->action == Operator::Action::leave) return datatype::copy(target, result);
  // A comparison and its result must see the same value, so that reads a copy.
  if (target.is_contiguous() && !expected) {
    const std::span current(target.data(), target.size());
    source.is_contiguous() && result.size() == 0 ? op->update_packed(current, source.data()) : accumulate_into(current);
    return;
  }
  for_each_stage(*this, [&](std::size_t /*at*/, const Operation& part) {
    alignas(64) Stage stage;
    const std::span current(stage.data(), part.target.size());
    part.target.pack(0, current);
    if (part.accumulate_into(current)) part.target.unpack(0, current);
  });
}

}  // namespace verbatim::protocols::rma
