#include "lib/objects/datatype.hpp"

namespace verbatim::objects {

void predefine_datatypes(Handles& handles) {
  const auto add = [&](MPI_Datatype handle, const char* name, std::size_t size, Scalar scalar) {
    Datatype& type = handles.predefine(handle, make<Datatype>());
    type.is_committed = type.is_one_block = type.is_dense = true;
    type.size = size;
    type.extent = type.true_extent = static_cast<MPI_Count>(size);
    type.element = &type;
    type.scalar = scalar;
    type.name = name;
  };
  add(MPI_BYTE, "MPI_BYTE", 1, Scalar::byte);
  add(MPI_CHAR, "MPI_CHAR", 1, Scalar::int8);
  add(MPI_INT, "MPI_INT", sizeof(int), Scalar::int32);
  add(MPI_FLOAT, "MPI_FLOAT", sizeof(float), Scalar::float32);
  add(MPI_DOUBLE, "MPI_DOUBLE", sizeof(double), Scalar::float64);
}

}  // namespace verbatim::objects
