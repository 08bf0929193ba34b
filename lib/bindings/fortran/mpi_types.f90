! What the modules mpi and mpi_f08 share, so that a program can pass it from one to the other.
module verbatim_mpi_types
  use, intrinsic :: iso_c_binding, only: c_int
  implicit none
  private :: c_int

  include 'constants.inc'

  type, bind(C) :: MPI_Status
    integer(c_int) :: MPI_SOURCE, MPI_TAG, MPI_ERROR
    integer(c_int) :: MPI_internal(5)
  end type

  interface MPI_Sizeof
    subroutine MPI_Sizeof_f08ts(x, size, ierror) bind(C, name="MPI_Sizeof_f08ts")
      import
      type(*), intent(in) :: x(..)
      integer(c_int), intent(out) :: size
      integer(c_int), optional, intent(out) :: ierror
    end subroutine
  end interface
  procedure(MPI_Sizeof_f08ts), bind(C, name="PMPI_Sizeof_f08ts") :: PMPI_Sizeof

  interface MPI_F_sync_reg
    subroutine MPI_F_sync_reg_f08ts(buf) bind(C, name="MPI_F_sync_reg_f08ts")
      type(*), asynchronous, target :: buf(..)
    end subroutine
  end interface
  procedure(MPI_F_sync_reg_f08ts), bind(C, name="PMPI_F_sync_reg_f08ts") :: PMPI_F_sync_reg

  interface
    subroutine MPI_Status_f2f08(f_status, f08_status, ierror)
      import
      integer, intent(in) :: f_status(MPI_STATUS_SIZE)
      type(MPI_Status), intent(out) :: f08_status
      integer, optional, intent(out) :: ierror
    end subroutine
    subroutine MPI_Status_f082f(f08_status, f_status, ierror)
      import
      type(MPI_Status), intent(in) :: f08_status
      integer, intent(out) :: f_status(MPI_STATUS_SIZE)
      integer, optional, intent(out) :: ierror
    end subroutine
  end interface
  procedure(MPI_Status_f2f08) :: PMPI_Status_f2f08
  procedure(MPI_Status_f082f) :: PMPI_Status_f082f

  include 'handle_types.inc'
end module
