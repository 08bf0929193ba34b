#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "datatype/buffer.hpp"
#include "include/mpi.h"
#include "lib/objects/attributes.hpp"
#include "lib/objects/object.hpp"
#include "lib/objects/scalar.hpp"

namespace verbatim::objects {

struct Datatype : Object {
  using Handle = MPI_Datatype;
  static constexpr Kind kind = Kind::datatype;
  Datatype() : Object(kind) {}

  /// `count` elements at `address`. The type is committed.
  datatype::Buffer buffer(const void* address, std::size_t count) const {
    const auto base = reinterpret_cast<std::uintptr_t>(address);
    if (is_dense || (is_one_block && count <= 1)) [[likely]] {
      return {base + static_cast<std::uintptr_t>(true_lb), nullptr, 0, count * size};
    }
    return {base, layout.get(), 0, count * size};
  }

  bool is_committed = false;
  bool is_one_block = false;  ///< One element's bytes are consecutive and in order.
  bool is_dense = false;      ///< So are those of any number of elements.
  std::size_t size = 0;
  MPI_Count true_lb = 0;
  MPI_Count true_extent = 0;
  MPI_Count extent = 0;
  std::shared_ptr<const datatype::Layout> layout;

  /// The predefined type of which this one is made throughout, or null. A predefined type names itself.
  const Datatype* element = nullptr;
  Scalar scalar = Scalar::none;  ///< Of a predefined type.

  std::string name;
  Attributes attributes;
};

void predefine_datatypes(Handles& handles);

}  // namespace verbatim::objects
