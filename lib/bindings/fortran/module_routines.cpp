// The routines of the modules that C does not have.
#include "lib/bindings/fortran/standard.hpp"
// The language's header needs the ABI's first.
#include "lib/bindings/fortran/arrays.hpp"
#include "lib/bindings/fortran/language.hpp"

namespace verbatim::bindings {
extern "C" {

void fortran_sizeof(const IsoDescriptor* x, int* size, int* ierror) {
  *size = static_cast<int>(x->element_size);
  finish(ierror, MPI_SUCCESS);
}
VERBATIM_EXPORT_AS(fortran_sizeof, "MPI_Sizeof_f08ts")
VERBATIM_EXPORT_AS(fortran_sizeof, "PMPI_Sizeof_f08ts")

/// A status has the same bytes in both its forms.
void fortran_copy_status(const MPI_Status* from, MPI_Status* to, int* ierror) {
  *to = *from;
  finish(ierror, MPI_SUCCESS);
}
VERBATIM_EXPORT_AS(fortran_copy_status, "mpi_status_f2f08_")
VERBATIM_EXPORT_AS(fortran_copy_status, "pmpi_status_f2f08_")
VERBATIM_EXPORT_AS(fortran_copy_status, "mpi_status_f082f_")
VERBATIM_EXPORT_AS(fortran_copy_status, "pmpi_status_f082f_")
}
}  // namespace verbatim::bindings
