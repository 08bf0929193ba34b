// A program's callbacks, as closures, so that each binding can wrap them in its own convention.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "include/mpi.h"

namespace verbatim::objects {

/// Fortran stores an integer where C stores an address. C then sees the address of that integer.
struct AttributeValue {
  static AttributeValue of_address(const void* address) { return {reinterpret_cast<MPI_Aint>(address), nullptr}; }
  template <class Integer>
  static AttributeValue of_integer(Integer value) {
    return {value, std::make_shared<Integer>(value)};
  }
  /// For one that outlives its readers.
  static AttributeValue of_integer_at(auto* value) { return {*value, {std::shared_ptr<void>(), value}}; }

  void* in_c() const { return integer ? integer.get() : reinterpret_cast<void*>(in_fortran); }

  MPI_Aint in_fortran = 0;
  std::shared_ptr<void> integer;
};

// A handle of no fixed kind is passed as its number. An attribute's callbacks may be empty, and return an error code.
using CopyFunction = std::function<int(int owner, int keyval, const AttributeValue&, std::optional<AttributeValue>&)>;
using DeleteFunction = std::function<int(int owner, int keyval, const AttributeValue&)>;
/// The call that has failed returns what this leaves in `code`.
using ErrorFunction = std::function<void(int owner, int& code)>;

struct UserFunction {
  std::function<void(void* in, void* inout, MPI_Count count, MPI_Datatype type)> combine;
  MPI_Count largest_count = 0;
};

inline int duplicate_attribute(int /*owner*/, int /*keyval*/, const AttributeValue& value,
                               std::optional<AttributeValue>& copy) {
  copy = value;
  return MPI_SUCCESS;
}

}  // namespace verbatim::objects
