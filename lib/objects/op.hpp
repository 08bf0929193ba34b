// Reduction operators.
#pragma once

#include <cstddef>
#include <utility>

#include "include/mpi.h"
#include "lib/cuda/detection.hpp"
#include "lib/objects/callbacks.hpp"
#include "lib/objects/datatype.hpp"
#include "lib/objects/object.hpp"
#include "protocols/worker/pool.hpp"

namespace verbatim::objects {

/// Sets out[i] = left[i] op right[i]. `out` may be either of the others.
using ReductionKernel = void (*)(const std::byte* left, const std::byte* right, std::byte* out, std::size_t count);

/// Null if the standard does not define the operator on that type.
ReductionKernel find_reduction_kernel(MPI_Op predefined, Scalar scalar);

/// For an operator that has such a kernel. It is `none` if a GPU cannot do it.
datatype::DeviceOperator find_device_operator(MPI_Op predefined, Scalar scalar);

struct Op : Object {
  using Handle = MPI_Op;
  static constexpr Kind kind = Kind::op;
  Op() : Object(kind) {}

  bool is_commutative = true;
  UserFunction function;
};

void predefine_ops(Handles& handles);

/// An operator bound to a datatype. It holds neither.
class Reduction {
 public:
  /// Throws if the operator does not apply to the type.
  Reduction(const Op& op, const Datatype& type);

  const Datatype& type() const { return *type_; }
  MPI_Op op() const { return handle_of<MPI_Op>(op_->number()); }
  bool is_commutative() const { return op_->is_commutative; }
  bool is_predefined() const { return kernel_ != nullptr; }
  /// Whether `combine` allows `out` to be `left`.
  bool can_overwrite_left() const { return kernel_ != nullptr; }

  /// Whether the operator is predefined, and the operands are arrays of a predefined type that has no gaps.
  bool is_plain() const { return kernel_ && type_ == type_->element && std::cmp_equal(type_->size, type_->extent); }

  /// Sets out[i] = left[i] op right[i] for `count` elements. `out` may be `right`.
  void combine(const void* left, const void* right, void* out, std::size_t count) const {
    if (!cuda::is_in_use() || !try_combine_on_device(left, right, out, count)) [[likely]]
      combine_on_host(left, right, out, count);
  }
  void combine_on_host(const void* left, const void* right, void* out, std::size_t count) const;
  /// Likewise for `size` bytes of packed elements on the host. `out` may be either operand.
  void combine_packed(const std::byte* left, const std::byte* right, std::byte* out, std::size_t size,
                      protocols::BlockCache& spare) const;

  /// The memory that an array of the type needs: from where, counted from its address, and how much.
  struct Room {
    MPI_Count start;
    std::size_t size;
  };
  Room room_for(std::size_t count) const;

 private:
  /// Returns false if all three are on the host.
  bool try_combine_on_device(const void* left, const void* right, void* out, std::size_t count) const;
  void combine_through_arrays(const void* left, const void* right, void* out, std::size_t count) const;

  const Op* op_;
  const Datatype* type_;
  ReductionKernel kernel_ = nullptr;
};

}  // namespace verbatim::objects
