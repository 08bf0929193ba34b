! Makes 1,000 small sends inside `counted`, for Callgrind. sends.c does the same.
#ifdef USE_F08
#define HANDLE type(MPI_Request)
#else
#define HANDLE integer
#endif

module sender
#ifdef USE_F08
  use mpi_f08
#else
  use mpi
#endif
  implicit none
  integer :: ierror
contains
  subroutine counted(numbers) bind(C)
    integer(4) :: numbers(2)
    integer :: round
    do round = 1, 1000
#ifdef USE_F08
      call MPI_Send(numbers, 2, MPI_INTEGER, 0, 0, MPI_COMM_WORLD)
#else
      call MPI_Send(numbers, 2, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, ierror)
#endif
    end do
  end subroutine
end module

program sends
  use sender
  integer :: sent(2) = [1, 2], taken(2, 1000), round
  HANDLE :: requests(1000)
  call MPI_Init(ierror)
  do round = 1, 1000
    call MPI_Irecv(taken(:, round), 2, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, requests(round), ierror)
  end do
  call counted(sent)
  call MPI_Waitall(1000, requests, MPI_STATUSES_IGNORE, ierror)
  call MPI_Finalize(ierror)
end program
