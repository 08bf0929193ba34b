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
  if (length < 0)
    throw Error(Error::Cause::bad_argument, "a block length is negative (" + std::to_string(length) + ")");
}

void include(std::optional<Bounds>& all, Bounds more) { all = all ? all->joined(more) : more; }

Parts by_column(const std::vector<Part>& parts) {
  Parts columns;
  for (const Part& part : parts) {
    columns.types.push_back(part.type);
    columns.counts.push_back(part.count);
    columns.displacements.push_back(part.displacement);
  }
  return columns;
}

}  // namespace

Type::~Type() {
  std::vector<TypePtr>& dying = parts_.types;
  while (!dying.empty()) {
    const TypePtr last = std::move(dying.back());
    dying.pop_back();
    if (last.use_count() > 1) continue;
    // Its parts are taken over, so that its own destructor goes no deeper.
    for (TypePtr& part : std::exchange(const_cast<Type&>(*last).parts_.types, {})) dying.push_back(std::move(part));
  }
}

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

std::shared_ptr<Type> Type::compose(Parts parts, std::int64_t repeats, std::int64_t stride) {
  check_count(repeats);
  auto type = std::make_shared<Type>(Private{});
  std::optional<Bounds> plain_bounds, resized_bounds, true_bounds;
  for (const std::int64_t count : parts.counts) check_block_length(count);
  for (const TypePtr& element : parts.types) type->depth_ = std::max(type->depth_, element->depth_ + 1);
  if (type->depth_ > max_nesting) {
    throw Error(Error::Cause::too_deep, "types nest more than " + std::to_string(max_nesting) + " deep");
  }

  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Type& element = parts.type(i);
    const std::int64_t count = parts.count(i);
    if (count == 0 || repeats == 0) continue;
    const auto placed = [&](Bounds bounds) {
      return bounds.repeated(count, element.extent()).shifted(parts.displacements[i]);
    };
    if (element.is_resized_) include(resized_bounds, placed(element.bounds_));
    if (element.size_ == 0) continue;
    if (!element.is_resized_) include(plain_bounds, placed(element.bounds_));
    include(true_bounds, placed(element.true_bounds_));
    type->size_ = checked_add(type->size_, checked_multiply(count, element.size_));
    type->external_size_ = checked_add(type->external_size_, checked_multiply(count, element.external_size_));
    type->scalars_ += count * element.scalars_;
    type->alignment_ = std::max(type->alignment_, element.alignment_);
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

  type->parts_ = std::move(parts);
  type->repeats_ = repeats;
  type->stride_ = stride;
  return type;
}

TypePtr Type::contiguous(std::int64_t count, TypePtr element) {
  check_count(count);
  return compose({{std::move(element)}, {count}, {0}});
}

TypePtr Type::hvector(std::int64_t count, std::int64_t block_length, std::int64_t stride, TypePtr element) {
  return compose({{std::move(element)}, {block_length}, {0}}, count, stride);
}

TypePtr Type::hindexed(std::vector<std::int64_t> block_lengths, std::vector<std::int64_t> displacements,
                       TypePtr element) {
  return compose({{std::move(element)}, std::move(block_lengths), std::move(displacements)});
}

TypePtr Type::hindexed_block(std::int64_t block_length, std::vector<std::int64_t> displacements, TypePtr element) {
  return compose({{std::move(element)}, {block_length}, std::move(displacements)});
}

TypePtr Type::structure(const std::vector<Part>& parts) {
  auto type = compose(by_column(parts));
  if (const std::int64_t excess = type->extent() % type->alignment_; excess != 0 && !type->is_resized_) {
    type->bounds_.upper = checked_add(type->bounds_.lower, checked_add(type->extent(), type->alignment_ - excess));
  }
  return type;
}

TypePtr Type::bounded(const std::vector<Part>& parts, Bounds bounds) {
  auto type = compose(by_column(parts));
  type->bounds_ = bounds;
  type->is_resized_ = true;
  return type;
}

TypePtr Type::resized(TypePtr element, std::int64_t lower_bound, std::int64_t extent) {
  return bounded({{std::move(element)}}, {lower_bound, checked_add(lower_bound, extent)});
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
    const Parts& parts = type->parts_;
    std::size_t i = 0;
    while (parts.type(i).size_ == 0 || take(parts.type(i), 1, parts.count(i))) ++i;
    type = &parts.type(i);
  }
  return taken;
}

std::optional<std::int64_t> Type::scalars_in(std::int64_t bytes) const {
  const Prefix whole = prefix(&Type::size_, bytes);
  return whole.bytes == bytes ? std::optional(whole.scalars) : std::nullopt;
}

std::int64_t Type::bytes_of(std::int64_t scalars) const { return prefix(&Type::scalars_, scalars).bytes; }

}  // namespace verbatim::datatype
