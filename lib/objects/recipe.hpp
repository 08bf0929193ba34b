#pragma once

#include <span>
#include <vector>

#include "include/mpi.h"
#include "lib/objects/object.hpp"

namespace verbatim::objects {

struct Datatype;

/// The call that made a datatype, as `MPI_Type_get_contents` reports it.
struct Recipe {
  int combiner = MPI_COMBINER_NAMED;
  /// Whether the call was a `_c` form, whose 64-bit arguments are reported as large counts and not as addresses.
  bool is_large = false;
  std::vector<int> integers = {};
  std::vector<MPI_Count> wide_integers = {};
  std::vector<Ref<Datatype>> types = {};

  /// Whether the type counts as predefined although it has no name.
  bool is_fortran_kind() const { return combiner >= MPI_COMBINER_F90_REAL && combiner <= MPI_COMBINER_F90_INTEGER; }

  /// The standard lists each kind of argument in the order of the call, so pass them in that order.
  template <class Count, class... Arguments>
  static Recipe of(int combiner, Arguments&&... arguments) {
    Recipe recipe{combiner, sizeof(Count) > sizeof(int)};
    (recipe.add(arguments), ...);
    return recipe;
  }

 private:
  void add(int value) { integers.push_back(value); }
  void add(MPI_Count value) { wide_integers.push_back(value); }
  void add(std::span<const int> values) { integers.insert(integers.end(), values.begin(), values.end()); }
  void add(std::span<const MPI_Count> values) {
    wide_integers.insert(wide_integers.end(), values.begin(), values.end());
  }
  void add(Datatype& type);
};

}  // namespace verbatim::objects
