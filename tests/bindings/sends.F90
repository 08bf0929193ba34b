! The same as sends.c, with the module that MODULE names.
module sender
  use MODULE
  implicit none
  integer :: ierror
contains
  subroutine counted(numbers) bind(C)
    integer(4) :: numbers(2)
    integer :: round
    do round = 1, 50
      call MPI_Send(numbers, 2, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, ierror)
    end do
  end subroutine
end module

program sends
  use sender
  integer :: rank, numbers(2) = [1, 2], call, round
  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  do call = 1, 60
    if (rank == 0) call counted(numbers)
    call MPI_Barrier(MPI_COMM_WORLD, ierror)
    do round = 1, 50 * rank
      call MPI_Recv(numbers, 2, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierror)
    end do
    call MPI_Barrier(MPI_COMM_WORLD, ierror)
  end do
  call MPI_Finalize(ierror)
end program
