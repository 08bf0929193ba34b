// Faces of grids, as halo exchanges send them.
#include <array>

#include "suite.hpp"

namespace verbatim::bench {
namespace {

struct Axis {
  int size;
  int subsize;
  int start;
};

/// Nested loops with constant bounds, the last axis innermost.
template <Axis axis, Axis... inner, class T, class Copy>
void walk(T* memory, T*& packed, Copy copy) {
  for (int i = axis.start; i < axis.start + axis.subsize; ++i) {
    if constexpr (sizeof...(inner) == 0) {
      copy(memory[i], *packed++);
    } else {
      walk<inner...>(memory + i * (inner.size * ...), packed, copy);
    }
  }
}

template <class T, Axis... axes>
void add_face(const std::string& name, MPI_Datatype element) {
  const std::array sizes{axes.size...}, subsizes{axes.subsize...}, starts{axes.start...};
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_subarray(sizeof...(axes), sizes.data(), subsizes.data(), starts.data(), MPI_ORDER_C, element, &type);
  add<T>("grid/" + name, type, 1, (axes.size * ...),
         [](T* memory, T* packed, auto copy) { walk<axes...>(memory, packed, copy); });
}

constexpr Axis interior(int cells, int ghosts) { return {cells + 2 * ghosts, cells, ghosts}; }
constexpr Axis face(int cells, int ghosts) { return {cells + 2 * ghosts, ghosts, ghosts}; }
constexpr Axis all(int size) { return {size, size, 0}; }

}  // namespace

void add_grid_faces() {
  add_face<double, interior(64, 1), interior(64, 1), face(64, 1)>("3d_x", MPI_DOUBLE);
  add_face<double, interior(64, 1), face(64, 1), interior(64, 1)>("3d_y", MPI_DOUBLE);
  add_face<double, face(64, 1), interior(64, 1), interior(64, 1)>("3d_z", MPI_DOUBLE);
  add_face<double, interior(16, 1), interior(16, 1), face(16, 1)>("3d_x_small", MPI_DOUBLE);
  add_face<float, interior(96, 3), interior(96, 3), face(96, 3)>("3d_x_3_deep", MPI_FLOAT);
  add_face<float, interior(96, 3), face(96, 3), interior(96, 3)>("3d_y_3_deep", MPI_FLOAT);
  // Five variables in each cell of a flow solver, and then the same with the variables outermost.
  add_face<double, interior(32, 1), interior(32, 1), face(32, 1), all(5)>("4d_x_cells", MPI_DOUBLE);
  add_face<double, all(5), interior(32, 2), interior(32, 2), face(32, 2)>("4d_x_fields", MPI_DOUBLE);
  // A lattice with a colour vector of three complex numbers at each site.
  add_face<float, all(16), all(16), all(16), Axis{16, 1, 0}, all(6)>("5d_x", MPI_FLOAT);
  add_face<float, all(16), Axis{16, 1, 0}, all(16), all(16), all(6)>("5d_z", MPI_FLOAT);
  add_face<double, interior(6, 1), interior(6, 1), interior(6, 1), face(6, 1), interior(6, 1)>("5d_ghosts", MPI_DOUBLE);
}

}  // namespace verbatim::bench
