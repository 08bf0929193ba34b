module mpi
  use, intrinsic :: iso_c_binding, only: c_ptr
  use verbatim_mpi_types
  implicit none
  private :: c_ptr, MPIX_PADDING

  include 'mpif.inc'
  include 'mpi.inc'
end module
