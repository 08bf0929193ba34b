#include "datatype/layout.hpp"

#include <atomic>
#include <utility>

#include "datatype/plan.hpp"

namespace verbatim::datatype {
namespace {

std::uint64_t next_id() {
  static std::atomic<std::uint64_t> last{0};
  return last.fetch_add(1, std::memory_order_relaxed) + 1;
}

}  // namespace

std::shared_ptr<const Layout> Layout::commit(const Type& type, InstructionSet instructions) {
  return std::make_shared<const Layout>(normalise(type), instructions);
}

std::shared_ptr<const Layout> Layout::parse(std::span<const std::byte> bytes) {
  std::optional<NormalForm> form = decode(bytes);
  return form ? std::make_shared<const Layout>(std::move(*form), best_instruction_set()) : nullptr;
}

Layout::Layout(NormalForm form, InstructionSet instructions)
    : form_(std::move(form)),
      is_contiguous_(is_one_block() && (form_.root.size == form_.extent || form_.root.size == 0)),
      id_(next_id()),
      mean_block_(form_.root.size / form_.runs(form_.root)),
      plan_(std::make_unique<const Plan>(form_, instructions)) {}

Layout::~Layout() = default;

const std::vector<std::byte>& Layout::serialized() const {
  std::call_once(serialized_once_, [this] { serialized_ = encode(form_); });
  return serialized_;
}

void Layout::pack(std::uintptr_t base, std::size_t offset, std::span<std::byte> packed) const {
  plan_->run<Direction::pack>(base, offset, packed.size(), reinterpret_cast<Address>(packed.data()));
}

void Layout::unpack(std::uintptr_t base, std::size_t offset, std::span<const std::byte> packed) const {
  plan_->run<Direction::unpack>(base, offset, packed.size(), reinterpret_cast<Address>(packed.data()));
}

Range Layout::footprint(std::uintptr_t base, std::size_t offset, std::size_t bytes) const {
  if (bytes == 0 || size() == 0) return {base, 0};
  const std::size_t first = offset / size();
  const std::size_t last = (offset + bytes - 1) / size();
  const Bounds element = form_.bounds(form_.root);
  // Unsigned arithmetic, in which a negative extent wraps round to the right address.
  const auto extent = static_cast<std::uintptr_t>(form_.extent);
  const std::uintptr_t lower = base + (form_.extent < 0 ? last : first) * extent + element.lower;
  const std::uintptr_t upper = base + (form_.extent < 0 ? first : last) * extent + element.upper;
  return {lower, upper - lower};
}

}  // namespace verbatim::datatype
