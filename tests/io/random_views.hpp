// Random views, each both as a datatype and as the plain list of the offsets of its bytes.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <random>
#include <vector>

namespace verbatim::tests {

inline int draw(std::mt19937& random, int least, int most) {
  return least + static_cast<int>(random() % (most - least + 1));
}

struct PlainView {
  /// Of a byte of the view's data.
  std::size_t offset_of(std::size_t at) const {
    return displacement + at / bytes.size() * extent + bytes[at % bytes.size()];
  }

  std::size_t displacement = 0;
  std::size_t extent = 0;
  std::vector<std::size_t> bytes;  ///< Of one copy of the file type.
};

/// A view for each rank, made of ints. All ranks draw the same, and `own_type` is committed.
struct RandomViews {
  explicit RandomViews(std::mt19937& random);
  RandomViews(const RandomViews&) = delete;
  RandomViews& operator=(const RandomViews&) = delete;
  ~RandomViews() { MPI_Type_free(&own_type); }

  std::vector<PlainView> of_rank;
  MPI_Datatype own_type = MPI_DATATYPE_NULL;
};

}  // namespace verbatim::tests
