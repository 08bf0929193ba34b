#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "datatype/bounds.hpp"
#include "datatype/error.hpp"

namespace verbatim::datatype {

/// How many constructors may be applied on top of each other. That is too many levels for a small stack, so nothing
/// recurses over a type.
inline constexpr int max_nesting = 1000;

/// A basic element: one number, in memory and in the external32 representation.
struct Scalar {
  /// `extended` is the compiler's `long double`. A complex number is a pair of reals.
  enum class Format { unsigned_integer, signed_integer, real, complex, extended, extended_complex };

  Format format = Format::unsigned_integer;
  int size = 1;
  int alignment = 1;
  int external_size = 1;
};

class Type;
using TypePtr = std::shared_ptr<const Type>;

/// `count` elements of `type`, one extent apart, the first at byte `displacement`.
struct Part {
  TypePtr type;
  std::int64_t count = 1;
  std::int64_t displacement = 0;
};

/// The parts of a type, column by column. Index lists can be very long, so a type or a count that all parts share is
/// stored once.
struct Parts {
  std::vector<TypePtr> types;
  std::vector<std::int64_t> counts;
  std::vector<std::int64_t> displacements;

  std::size_t size() const { return displacements.size(); }
  const Type& type(std::size_t index) const { return *types[types.size() == 1 ? 0 : index]; }
  std::int64_t count(std::size_t index) const { return counts[counts.size() == 1 ? 0 : index]; }
};

enum class Order { c, fortran };

struct SubarrayDimension {
  std::int64_t size = 0;
  std::int64_t subsize = 0;
  std::int64_t start = 0;
};

struct DarrayDimension {
  enum class Distribution { none, block, cyclic };

  std::int64_t size = 0;
  Distribution distribution = Distribution::none;
  /// Empty for the distribution's default.
  std::optional<std::int64_t> block_size;
  std::int64_t processes = 1;
};

/// A datatype as the user described it: a scalar, or a list of parts that repeats with a stride. Immutable.
/// Strides and displacements are in bytes. The constructors throw `Error`.
class Type {
  struct Private {};

 public:
  static TypePtr basic(Scalar scalar);
  static TypePtr contiguous(std::int64_t count, TypePtr element);
  static TypePtr hvector(std::int64_t count, std::int64_t block_length, std::int64_t stride, TypePtr element);
  /// The two lists are equally long.
  static TypePtr hindexed(std::vector<std::int64_t> block_lengths, std::vector<std::int64_t> displacements,
                          TypePtr element);
  static TypePtr hindexed_block(std::int64_t block_length, std::vector<std::int64_t> displacements, TypePtr element);
  /// Pads the extent to the strictest alignment among the parts, unless one of them was resized.
  static TypePtr structure(const std::vector<Part>& parts);
  static TypePtr resized(TypePtr element, std::int64_t lower_bound, std::int64_t extent);
  static TypePtr subarray(std::span<const SubarrayDimension> dimensions, Order order, TypePtr element);
  static TypePtr darray(std::int64_t processes, std::int64_t rank, std::span<const DarrayDimension> dimensions,
                        Order order, TypePtr element);

  explicit Type(Private) {}
  ~Type();

  /// Data bytes in one element.
  std::int64_t size() const { return size_; }
  std::int64_t external_size() const { return external_size_; }
  std::int64_t lower_bound() const { return bounds_.lower; }
  std::int64_t upper_bound() const { return bounds_.upper; }
  std::int64_t extent() const { return bounds_.upper - bounds_.lower; }
  std::int64_t true_lower_bound() const { return true_bounds_.lower; }
  std::int64_t true_extent() const { return true_bounds_.upper - true_bounds_.lower; }

  /// Basic elements in one element.
  std::int64_t scalars() const { return scalars_; }
  /// Basic elements in the first `bytes` bytes of a message. Empty if those end inside one.
  std::optional<std::int64_t> scalars_in(std::int64_t bytes) const;
  /// The bytes of a message that its first `scalars` basic elements take.
  std::int64_t bytes_of(std::int64_t scalars) const;

  /// Null unless this is a basic type.
  const Scalar* scalar() const { return scalar_ ? &*scalar_ : nullptr; }
  /// Some may be empty.
  const Parts& parts() const { return parts_; }
  std::int64_t repeats() const { return repeats_; }
  std::int64_t stride() const { return stride_; }

 private:
  struct Prefix {
    std::int64_t bytes = 0;
    std::int64_t scalars = 0;
  };

  static std::shared_ptr<Type> compose(Parts parts, std::int64_t repeats = 1, std::int64_t stride = 0);
  /// The parts, with their bounds set by hand.
  static TypePtr bounded(const std::vector<Part>& parts, Bounds bounds);
  /// The longest run of whole scalars from the start of a message in which `measure` stays within `limit`.
  Prefix prefix(std::int64_t Type::* measure, std::int64_t limit) const;

  std::optional<Scalar> scalar_;
  Parts parts_;
  std::int64_t repeats_ = 1;
  std::int64_t stride_ = 0;

  std::int64_t size_ = 0;
  std::int64_t external_size_ = 0;
  std::int64_t scalars_ = 0;
  Bounds bounds_;
  Bounds true_bounds_;
  /// Bounds set by `resized` stick: in a type built on this one they override those of plain data.
  bool is_resized_ = false;
  int alignment_ = 1;
  int depth_ = 0;
};

/// Calls `visit(scalar, address, count)` for each run of basic elements in `count` elements at `base`, in order.
template <class Visit>
void for_each_scalar(const Type& type, std::uintptr_t base, std::int64_t count, Visit&& visit) {
  struct Level {
    const Type* type;
    std::uintptr_t base;
    std::int64_t elements_left;
    std::int64_t repeat = 0;
    std::size_t part = 0;
  };
  std::vector<Level> levels;
  const auto enter = [&](const Type& inner, std::uintptr_t address, std::int64_t elements) {
    if (inner.size() == 0 || elements == 0) return;
    if (const Scalar* scalar = inner.scalar()) return visit(*scalar, address, elements);
    levels.push_back({&inner, address, elements});
  };
  enter(type, base, count);
  while (!levels.empty()) {
    Level& level = levels.back();
    const Parts& parts = level.type->parts();
    if (level.part < parts.size()) {
      const std::size_t i = level.part++;
      enter(parts.type(i), level.base + level.repeat * level.type->stride() + parts.displacements[i], parts.count(i));
    } else if (++level.repeat < level.type->repeats()) {
      level.part = 0;
    } else if (level.elements_left > 1) {
      level = {level.type, level.base + level.type->extent(), level.elements_left - 1};
    } else {
      levels.pop_back();
    }
  }
}

}  // namespace verbatim::datatype
