// Shorthands that the tests of the datatype chapter share.
#pragma once

#include <mpi.h>

#include <array>
#include <numeric>
#include <vector>

#include "tests/support/catch.hpp"

namespace verbatim::tests {

/// Owns a committed datatype: `Derived(MPI_Type_contiguous, 3, MPI_INT)`.
class Derived {
 public:
  template <class Constructor, class... Arguments>
  explicit Derived(Constructor constructor, const Arguments&... arguments) {
    REQUIRE(constructor(arguments..., &type_) == MPI_SUCCESS);
    REQUIRE(MPI_Type_commit(&type_) == MPI_SUCCESS);
  }
  Derived(const Derived&) = delete;
  Derived& operator=(const Derived&) = delete;
  ~Derived() { MPI_Type_free(&type_); }

  operator MPI_Datatype() const { return type_; }

 private:
  MPI_Datatype type_ = MPI_DATATYPE_NULL;
};

/// Size, lower bound, extent, true lower bound and true extent.
using Measures = std::array<MPI_Count, 5>;

inline Measures measures_of(MPI_Datatype type) {
  Measures measures{};
  MPI_Type_size_c(type, &measures[0]);
  MPI_Type_get_extent_c(type, &measures[1], &measures[2]);
  MPI_Type_get_true_extent_c(type, &measures[3], &measures[4]);
  return measures;
}

/// What `count` elements pick from the integers 0, 1, 2, ..., starting at `first`.
inline std::vector<int> picked_by(MPI_Datatype type, int count = 1, int first = 0) {
  std::vector<int> numbers(100), packed(100);
  std::iota(numbers.begin(), numbers.end(), 0);
  int position = 0;
  REQUIRE(MPI_Pack(&numbers[first], count, type, packed.data(), 400, &position, MPI_COMM_SELF) == MPI_SUCCESS);
  packed.resize(position / sizeof(int));
  return packed;
}

/// While it lives, errors outside any communicator return.
class ReturningErrors {
 public:
  ReturningErrors() {
    MPI_Comm_get_errhandler(MPI_COMM_SELF, &previous_);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  }
  ReturningErrors(const ReturningErrors&) = delete;
  ReturningErrors& operator=(const ReturningErrors&) = delete;
  ~ReturningErrors() {
    MPI_Comm_set_errhandler(MPI_COMM_SELF, previous_);
    MPI_Errhandler_free(&previous_);
  }

  int operator()(int code) const {
    int error_class = MPI_SUCCESS;
    MPI_Error_class(code, &error_class);
    return error_class;
  }

 private:
  MPI_Errhandler previous_ = MPI_ERRHANDLER_NULL;
};

}  // namespace verbatim::tests
