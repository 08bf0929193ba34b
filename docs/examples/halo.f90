! Each rank holds some rows of a grid, and gets the row above and the row below from its neighbours.
program halo
  use mpi_f08
  implicit none
  integer, parameter :: rows = 4, columns = 1000
  double precision, asynchronous :: grid(0:rows + 1, columns)
  type(MPI_Request) :: requests(4)
  integer :: rank, ranks, above, below, wrong

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  above = modulo(rank - 1, ranks)
  below = modulo(rank + 1, ranks)
  grid = rank

  ! A row is not contiguous, but it needs neither a datatype nor a copy.
  call MPI_Irecv(grid(0, :), columns, MPI_DOUBLE_PRECISION, above, 0, MPI_COMM_WORLD, requests(1))
  call MPI_Irecv(grid(rows + 1, :), columns, MPI_DOUBLE_PRECISION, below, 1, MPI_COMM_WORLD, requests(2))
  call MPI_Isend(grid(rows, :), columns, MPI_DOUBLE_PRECISION, below, 0, MPI_COMM_WORLD, requests(3))
  call MPI_Isend(grid(1, :), columns, MPI_DOUBLE_PRECISION, above, 1, MPI_COMM_WORLD, requests(4))
  call MPI_Waitall(4, requests, MPI_STATUSES_IGNORE)

  wrong = count(nint(grid(0, :)) /= above) + count(nint(grid(rows + 1, :)) /= below)
  call MPI_Allreduce(MPI_IN_PLACE, wrong, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
  if (rank == 0) print '(i0, a, i0, a)', ranks, ' ranks exchanged their halos with ', wrong, ' wrong elements'
  call MPI_Finalize()
end program
