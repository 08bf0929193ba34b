#include "lib/runtime/operators.hpp"

#include "lib/objects/op.hpp"

namespace verbatim::runtime {
namespace {

using objects::Scalar;
using protocols::rma::Operator;

template <class Handle>
Handle handle_after(Handle first, std::size_t distance) {
  return reinterpret_cast<Handle>(reinterpret_cast<std::uintptr_t>(first) + distance);
}

std::optional<Operator> make_operator(const objects::Datatype& type, MPI_Op op, std::uint32_t code) {
  const bool is_integer = type.scalar >= Scalar::int8 && type.scalar <= Scalar::uint64;
  const bool is_logical_or_byte = type.scalar >= Scalar::logical8 && type.scalar <= Scalar::byte;
  Operator made{.code = code, .size = type.size, .gaps = type.is_dense ? nullptr : type.layout.get()};
  if (op == MPI_OP_NULL) {
    if (!is_integer && !is_logical_or_byte) return std::nullopt;
    made.action = Operator::Action::compare_and_swap;
  } else if (op == MPI_REPLACE) {
    made.action = Operator::Action::replace;
  } else if (op != MPI_NO_OP) {
    made.action = Operator::Action::combine;
    made.kernel = objects::find_reduction_kernel(op, type.scalar);
    made.on_device = objects::find_device_operator(op, type.scalar);
    made.adds_integers = is_integer && op == MPI_SUM;
    if (!made.kernel) return std::nullopt;
  }
  return made;
}

}  // namespace

const Operator* Operators::find(MPI_Datatype type, MPI_Op op) {
  const std::size_t row = distance(MPI_DATATYPE_NULL, type);
  if (row < types && !rows_[row]) {
    const auto* element = handles_.find<objects::Datatype>(type);
    if (!element) return nullptr;
    rows_[row] = std::make_unique<Row>();
    for (std::size_t column = 0; column < ops; ++column) {
      (*rows_[row])[column] = make_operator(*element, handle_after(MPI_OP_NULL, column), row * ops + column);
    }
  }
  return find_known(type, op);
}

const Operator* Operators::find(std::uint32_t code) {
  return find(handle_after(MPI_DATATYPE_NULL, code / ops), handle_after(MPI_OP_NULL, code % ops));
}

}  // namespace verbatim::runtime
