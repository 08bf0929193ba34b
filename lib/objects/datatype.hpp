#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "datatype/buffer.hpp"
#include "datatype/type.hpp"
#include "include/mpi.h"
#include "lib/objects/attributes.hpp"
#include "lib/objects/object.hpp"
#include "lib/objects/recipe.hpp"
#include "lib/objects/scalar.hpp"

namespace verbatim::objects {

struct Datatype : Object {
  using Handle = MPI_Datatype;
  static constexpr Kind kind = Kind::datatype;
  explicit Datatype(datatype::TypePtr description, Recipe made_by = {});
  ~Datatype() override;

  /// `known` is the layout of an equal type, which saves making one.
  void commit(std::shared_ptr<const datatype::Layout> known = nullptr);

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

  datatype::TypePtr tree;
  Recipe recipe;
  int depth = 0;  ///< Constructor calls between this type and the predefined ones.
  /// The unnamed copies of a predefined type that `MPI_Type_create_f90_*` made. They are never freed.
  std::vector<Ref<Datatype>> fortran_kinds;

  std::string name;
  Attributes attributes;
};

void predefine_datatypes(Handles& handles);
/// The predefined pair of these two types, or `MPI_DATATYPE_NULL`.
MPI_Datatype pair_datatype(MPI_Datatype value, MPI_Datatype index);

}  // namespace verbatim::objects
