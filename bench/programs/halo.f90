! Two ranks exchange all six faces of a cube of doubles. Usage: halo sections|subarrays SIDE ROUNDS
! It prints the microseconds for one exchange. The calls block, since not every MPI takes sections in any other.
program halo
  use mpi_f08
  implicit none
  double precision, allocatable :: cube(:, :, :)
  type(MPI_Datatype) :: faces(4, 3)
  character(16) :: way, word
  integer :: n, rounds, rank, other, round, axis, place, sizes(3), starts(3), layers(4)
  double precision :: began

  call get_command_argument(1, way)
  call get_command_argument(2, word)
  read (word, *) n
  call get_command_argument(3, word)
  read (word, *) rounds
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  other = 1 - rank
  allocate (cube(0:n + 1, 0:n + 1, 0:n + 1), source=dble(rank))
  layers = [1, n + 1, n, 0]
  do axis = 1, 3
    do place = 1, 4
      sizes = n
      sizes(axis) = 1
      starts = 1
      starts(axis) = layers(place)
      call MPI_Type_create_subarray(3, shape(cube), sizes, starts, MPI_ORDER_FORTRAN, MPI_DOUBLE_PRECISION, faces(place, axis))
      call MPI_Type_commit(faces(place, axis))
    end do
  end do

  began = 0
  do round = -rounds / 4, rounds
    if (round == 1) began = MPI_Wtime()
    do place = 1, 3, 2
      if (way == 'sections') call exchange_sections(layers(place), layers(place + 1))
      if (way == 'subarrays') call exchange_subarrays(faces(place, :), faces(place + 1, :))
    end do
  end do
  if (rank == 0) print '(f0.2)', (MPI_Wtime() - began) / rounds * 1d6
  if (count(nint(cube) == other) /= 6 * n * n .or. any(nint(cube(1:n, 1:n, 1:n)) /= rank)) error stop 'wrong data'
  call MPI_Finalize()

contains

  subroutine exchange_sections(from, to)
    integer, intent(in) :: from, to
    call MPI_Sendrecv(cube(from, 1:n, 1:n), n * n, MPI_DOUBLE_PRECISION, other, 0, &
      cube(to, 1:n, 1:n), n * n, MPI_DOUBLE_PRECISION, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    call MPI_Sendrecv(cube(1:n, from, 1:n), n * n, MPI_DOUBLE_PRECISION, other, 0, &
      cube(1:n, to, 1:n), n * n, MPI_DOUBLE_PRECISION, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    call MPI_Sendrecv(cube(1:n, 1:n, from), n * n, MPI_DOUBLE_PRECISION, other, 0, &
      cube(1:n, 1:n, to), n * n, MPI_DOUBLE_PRECISION, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
  end subroutine

  !> These reach the library as the same calls do from C.
  subroutine exchange_subarrays(from, to)
    type(MPI_Datatype), intent(in) :: from(3), to(3)
    do axis = 1, 3
      call MPI_Sendrecv(cube, 1, from(axis), other, 0, cube, 1, to(axis), other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    end do
  end subroutine
end program
