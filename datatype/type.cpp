#include "datatype/type.hpp"

#include <algorithm>
#include <string>
#include <utility>

namespace verbatim::datatype {
namespace {

void check_count(std::int64_t count) {
  if (count < 0) throw Error(Error::Cause::negative_count, "count is negative (" + std::to_string(count) + ")");
}

void check_block_length(std::int64_t length) {
  if (length < 0) throw Error(Error::Cause::bad_argument, "a block length is negative (" + std::to_string(length) + ")");
}

void include(std::optional<Bounds>& all, Bounds more) { all = all ? all->joined(more) : more; }

}  // namespace

TypePtr Type::basic(Scalar scalar) {
  auto type = std::make_shared<Type>(Private{});
  type->scalar_ = scalar;
  type->size_ = scalar.size;
  type->external_size_ = scalar.external_size;
  type->scalars_ = 1;
  type->bounds_ = type->true_bounds_ = {0, scalar.size};
  type->alignment_ = scalar.alignment;
  return type;
}

std::shared_ptr<Type> Type::compose(std::vector<Part> parts, std::int64_t repeats, std::int64_t stride) {
  check_count(repeats);
  auto type = std::make_shared<Type>(Private{});
  std::optional<Bounds> plain_bounds, resized_bounds, true_bounds;
  for (const Part& part : parts) {
    check_block_length(part.count);
    if (part.count == 0 || repeats == 0) continue;
    const Type& element = *part.type;
    const auto placed = [&](Bounds bounds) {
      return bounds.repeated(part.count, element.extent()).shifted(part.displacement);
    };
    if (element.is_resized_) include(resized_bounds, placed(element.bounds_));
    if (element.size_ == 0) continue;
    if (!element.is_resized_) include(plain_bounds, placed(element.bounds_));
    include(true_bounds, placed(element.true_bounds_));
    type->size_ = checked_add(type->size_, checked_multiply(part.count, element.size_));
    type->external_size_ = checked_add(type->external_size_, checked_multiply(part.count, element.external_size_));
    type->scalars_ += part.count * element.scalars_;
    type->alignment_ = std::max(type->alignment_, element.alignment_);
    type->depth_ = std::max(type->depth_, element.depth_ + 1);
  }
  if (type->depth_ > max_nesting) {
    throw Error(Error::Cause::too_deep, "types nest more than " + std::to_string(max_nesting) + " deep");
  }

  type->size_ = checked_multiply(type->size_, repeats);
  type->external_size_ = checked_multiply(type->external_size_, repeats);
  type->scalars_ *= repeats;
  type->is_resized_ = resized_bounds.has_value();
  if (const auto& bounds = resized_bounds ? resized_bounds : plain_bounds) {
    type->bounds_ = bounds->repeated(repeats, stride);
  }
  if (true_bounds) type->true_bounds_ = true_bounds->repeated(repeats, stride);
  // The getters subtract without a check, so the extents are checked once here.
  type->bounds_.extent();
  type->true_bounds_.extent();

  std::erase_if(parts, [&](const Part& part) { return repeats == 0 || part.count == 0 || part.type->size_ == 0; });
  type->parts_ = std::move(parts);
  type->repeats_ = repeats;
  type->stride_ = stride;
  return type;
}

TypePtr Type::contiguous(std::int64_t count, TypePtr element) {
  check_count(count);
  return compose({{std::move(element), count}});
}

TypePtr Type::hvector(std::int64_t count, std::int64_t block_length, std::int64_t stride, TypePtr element) {
  return compose({{std::move(element), block_length}}, count, stride);
}

TypePtr Type::hindexed(std::span<const std::int64_t> block_lengths, std::span<const std::int64_t> displacements,
                       const TypePtr& element) {
  std::vector<Part> parts;
  parts.reserve(displacements.size());
  for (std::size_t i = 0; i < displacements.size(); ++i) parts.push_back({element, block_lengths[i], displacements[i]});
  return compose(std::move(parts));
}

TypePtr Type::hindexed_block(std::int64_t block_length, std::span<const std::int64_t> displacements,
                             const TypePtr& element) {
  check_block_length(block_length);
  return hindexed(std::vector(displacements.size(), block_length), displacements, element);
}

TypePtr Type::structure(std::vector<Part> parts) {
  auto type = compose(std::move(parts));
  if (const std::int64_t excess = type->extent() % type->alignment_; excess != 0 && !type->is_resized_) {
    type->bounds_.upper = checked_add(type->bounds_.lower, checked_add(type->extent(), type->alignment_ - excess));
  }
  return type;
}

TypePtr Type::bounded(Part part, Bounds bounds) {
  auto type = compose({std::move(part)});
  type->bounds_ = bounds;
  type->is_resized_ = true;
  return type;
}

TypePtr Type::resized(TypePtr element, std::int64_t lower_bound, std::int64_t extent) {
  return bounded({std::move(element)}, {lower_bound, checked_add(lower_bound, extent)});
}

Type::Prefix Type::prefix(std::int64_t Type::* measure, std::int64_t limit) const {
  Prefix taken;
  // Takes up to `most` copies of a `1 / share` of the type, and says whether all of them fitted.
  const auto take = [&](const Type& type, std::int64_t share, std::int64_t most) {
    const std::int64_t each = type.*measure / share;
    const std::int64_t copies = std::min(most, limit / each);
    limit -= copies * each;
    taken.bytes = checked_add(taken.bytes, checked_multiply(copies, type.size_ / share));
    taken.scalars += copies * (type.scalars_ / share);
    return copies == most;
  };
  if (size_ == 0) return taken;
  take(*this, 1, limit);
  for (const Type* type = this; limit > 0 && !type->scalar_;) {
    take(*type, type->repeats_, type->repeats_);
    auto part = type->parts_.begin();
    while (take(*part->type, 1, part->count)) ++part;
    type = part->type.get();
  }
  return taken;
}

std::optional<std::int64_t> Type::scalars_in(std::int64_t bytes) const {
  const Prefix whole = prefix(&Type::size_, bytes);
  return whole.bytes == bytes ? std::optional(whole.scalars) : std::nullopt;
}

std::int64_t Type::bytes_of(std::int64_t scalars) const { return prefix(&Type::scalars_, scalars).bytes; }

}  // namespace verbatim::datatype
