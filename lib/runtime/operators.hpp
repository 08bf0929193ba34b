// What accumulates do: each predefined operator on each predefined type, under a code that is the same on every rank.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>

#include "include/mpi.h"
#include "lib/objects/object.hpp"
#include "protocols/rma/operation.hpp"

namespace verbatim::runtime {

class Operators {
 public:
  using Operator = protocols::rma::Operator;

  explicit Operators(const objects::Handles& handles) : handles_(handles) {}

  /// Null unless both are predefined, and go together. `MPI_OP_NULL` stands for compare-and-swap.
  const Operator* find(MPI_Datatype type, MPI_Op op);
  const Operator* find(std::uint32_t code);

  /// Null too if `find` has not yet been asked for the type.
  [[gnu::always_inline]] const Operator* find_known(MPI_Datatype type, MPI_Op op) const {
    const std::size_t row = distance(MPI_DATATYPE_NULL, type), column = distance(MPI_OP_NULL, op);
    if (row >= types || column >= ops || !rows_[row]) return nullptr;
    const std::optional<Operator>& found = (*rows_[row])[column];
    return found ? &*found : nullptr;
  }

 private:
  static constexpr std::size_t types = 256, ops = 32;
  using Row = std::array<std::optional<Operator>, ops>;

  static std::size_t distance(const void* from, const void* to) {
    return reinterpret_cast<std::uintptr_t>(to) - reinterpret_cast<std::uintptr_t>(from);
  }

  const objects::Handles& handles_;
  std::array<std::unique_ptr<Row>, types> rows_;
};

}  // namespace verbatim::runtime
