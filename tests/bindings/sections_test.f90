! Array sections in mpi_f08, on three ranks.
module section_checks
  use mpi_f08
  implicit none
  integer :: rank, ranks, left, right

  type particle
    integer :: id
    double precision :: mass
  end type

contains

  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    print *, 'rank', rank, 'failed: ', what
    error stop
  end subroutine

  function numbered(count, owner)
    integer, intent(in) :: count, owner
    integer :: numbered(count), i
    numbered = [(1000 * owner + i, i = 1, count)]
  end function

  !> Random sections, with any signs of stride, and any count that they hold. The compiler's own `pack` is the model.
  subroutine random_sections()
    integer, asynchronous :: sent(7, 6, 5), taken(7, 6, 5)
    integer :: expected(7, 6, 5), theirs(7, 6, 5), s(3, 3), t(3, 3), round, items, i
    integer, allocatable :: seed(:), stream(:), places(:)
    type(MPI_Request) :: requests(2)
    type(MPI_Status) :: statuses(2)
    call random_seed(size=i)
    seed = [(27 + round, round = 1, i)]
    call random_seed(put=seed)
    sent = reshape(numbered(210, rank), shape(sent))
    theirs = reshape(numbered(210, left), shape(sent))
    do round = 1, 1500
      s = random_section()
      t = random_section()
      stream = pack(theirs(s(1,1):s(2,1):s(3,1), s(1,2):s(2,2):s(3,2), s(1,3):s(2,3):s(3,3)), .true.)
      taken = -1
      expected = -1
      places = pack(expected(t(1,1):t(2,1):t(3,1), t(1,2):t(2,2):t(3,2), t(1,3):t(2,3):t(3,3)), .true.)
      items = min(size(stream), size(places))
      if (modulo(round, 2) == 0) items = up_to(items)
      places(:items) = stream(:items)
      associate (part => expected(t(1,1):t(2,1):t(3,1), t(1,2):t(2,2):t(3,2), t(1,3):t(2,3):t(3,3)))
        part = reshape(places, shape(part))
      end associate
      call MPI_Irecv(taken(t(1,1):t(2,1):t(3,1), t(1,2):t(2,2):t(3,2), t(1,3):t(2,3):t(3,3)), size(places), MPI_INTEGER, &
        left, 0, MPI_COMM_WORLD, requests(1))
      call MPI_Isend(sent(s(1,1):s(2,1):s(3,1), s(1,2):s(2,2):s(3,2), s(1,3):s(2,3):s(3,3)), int(items, MPI_COUNT_KIND), &
        MPI_INTEGER, right, 0, MPI_COMM_WORLD, requests(2))
      call MPI_Waitall(2, requests, statuses)
      call MPI_Get_count(statuses(1), MPI_INTEGER, i)
      call check(i == items .and. all(taken == expected), 'a random section')
    end do
  end subroutine

  integer function up_to(most)
    integer, intent(in) :: most
    real :: fraction
    call random_number(fraction)
    up_to = 1 + int(fraction * most)
  end function

  function random_section() result(triplets)
    integer :: triplets(3, 3), axis
    do axis = 1, 3
      triplets(:, axis) = [up_to(8 - axis), up_to(8 - axis), up_to(2)]
      if (triplets(1, axis) > triplets(2, axis)) triplets(3, axis) = -triplets(3, axis)
      if (up_to(3) == 1) triplets(:, axis) = [1, 8 - axis, 1]
    end do
  end function

  subroutine components_and_derived_types()
    type(particle), asynchronous :: particles(5)
    integer, asynchronous :: from(12), to(12)
    integer(8) :: wide(2)
    type(MPI_Request) :: request
    type(MPI_Datatype) :: every_second, pair
    integer :: i
    particles = [(particle(i, 0d0), i = 1, 5)]
    call MPI_Irecv(particles%mass, 5, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_SELF, request)
    call MPI_Send([(dble(i), i = 11, 15)], 5, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_SELF)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call check(all(nint(particles%mass) == particles%id + 10), 'a component of an array')

    call MPI_Type_vector(3, 1, 2, MPI_INTEGER, every_second)
    call MPI_Type_contiguous(2, MPI_INTEGER, pair)
    call MPI_Type_commit(every_second)
    call MPI_Type_commit(pair)
    from = numbered(12, 0)
    to = 0
    call MPI_Sendrecv(from(::2), 1, every_second, 0, 0, to(12:1:-3), 2, pair, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE)
    call check(all(to == [0, 0, 0, 0, 0, 9, 0, 0, 5, 0, 0, 1]), 'derived types over sections')
    call MPI_Sendrecv(from(::3), 2, MPI_INTEGER8, 0, 0, wide, 2, MPI_INTEGER8, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE)
    call check(all(transfer(wide, from) == from(::3)), 'numbers that straddle the elements')
    call MPI_Type_free(every_second)
    call MPI_Type_free(pair)
  end subroutine

  subroutine collectives()
    integer, asynchronous :: rows(3, 6), sums(8), cut(4, 3)
    integer, allocatable :: shifted(:)
    integer :: i, round
    type(MPI_Request) :: request
    type(MPI_Datatype) :: types(3), dummy_types(1)
    rows = 0
    call MPI_Allgather([rank, -rank], 2, MPI_INTEGER, rows(2, :), 2, MPI_INTEGER, MPI_COMM_WORLD)
    call check(all(rows(2, :) == [0, 0, 1, -1, 2, -2]) .and. all(rows(::2, :) == 0), 'blocks that tile a section')
    call MPI_Allgatherv(rank + 7, 1, MPI_INTEGER, rows(3, 6:1:-1), [1, 1, 1], [4, 0, 2], MPI_INTEGER, MPI_COMM_WORLD)
    call check(all(rows(3, :) == [0, 7, 0, 9, 0, 8]), 'displacements in a section')

    cut = 0
    call MPI_Iallgather([rank + 1, rank + 4], 2, MPI_INTEGER, cut(1:3, ::2), 2, MPI_INTEGER, MPI_COMM_WORLD, request)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call check(all(cut == reshape([1, 4, 2, 0, 0, 0, 0, 0, 5, 3, 6, 0], shape(cut))), 'blocks that do not tile')

    call MPI_Allreduce_init(rows(1, :), sums(::2), 3, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, request)
    do round = 1, 3
      rows(1, :) = [(round * i, i = 1, 6)]
      sums = 0
      call MPI_Start(request)
      sums(7) = 99
      call MPI_Wait(request, MPI_STATUS_IGNORE)
      call check(all(sums == [3 * round, 0, 6 * round, 0, 9 * round, 0, 99, 0]), 'a persistent reduction')
    end do
    call MPI_Request_free(request)
    call MPI_Allreduce(MPI_IN_PLACE, sums(5:1:-2), 3, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
    call check(all(sums(1:5) == [27, 0, 54, 0, 81]), 'a reduction in place')

    ! The message lands during the reduction, in the part of the section that lies beyond the count.
    rows = 0
    call MPI_Irecv(rows(1, 4:6), 3 * merge(1, 0, rank == 0), MPI_INTEGER, merge(1, MPI_PROC_NULL, rank == 0), 9, &
      MPI_COMM_WORLD, request)
    if (rank == 1) call MPI_Recv(i, 1, MPI_INTEGER, 0, 9, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    if (rank == 0) call MPI_Send(rank, 1, MPI_INTEGER, 1, 9, MPI_COMM_WORLD)
    if (rank == 1) call MPI_Ssend([7, 8, 9], 3, MPI_INTEGER, 0, 9, MPI_COMM_WORLD)
    call MPI_Allreduce([1, 2, 3], rows(1, :), 3, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call check(rank /= 0 .or. all(rows(1, :) == [3, 6, 9, 7, 8, 9]), 'a receive beside a reduction')

    rows(1, :) = rank
    types = MPI_INTEGER
    dummy_types(1)%MPI_VAL = -5
    call MPI_Ialltoallw(MPI_IN_PLACE, [-1], [-1], dummy_types, rows(1, :), [2, 2, 2], [0, 8, 16], types, MPI_COMM_WORLD, request)
    types = MPI_DATATYPE_NULL
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call check(all(rows(1, :) == [0, 0, 1, 1, 2, 2]), 'Ialltoallw in place')

    allocate (shifted(-2:2), source=rank)
    call MPI_Ibcast(shifted, 5, MPI_INTEGER, 1, MPI_COMM_WORLD, request)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call check(lbound(shifted, 1) == -2 .and. all(shifted == 1), 'an allocatable array')
  end subroutine

  subroutine windows_and_files()
    integer, asynchronous :: exposed(4), origin(8), result(8)
    type(MPI_Win) :: win
    type(MPI_File) :: file
    exposed = 100
    origin = numbered(8, 0)
    result = 0
    call MPI_Win_create(exposed, 16_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win)
    call MPI_Win_fence(0, win)
    call MPI_Get_accumulate(origin(::2), 4, MPI_INTEGER, result(2::2), 4, MPI_INTEGER, right, 0_MPI_ADDRESS_KIND, 4, &
      MPI_INTEGER, MPI_SUM, win)
    call MPI_Win_fence(0, win)
    call check(all(exposed == [101, 103, 105, 107]) .and. all(result(2::2) == 100) .and. all(result(::2) == 0), 'a window')
    call MPI_Win_free(win)

    call MPI_File_open(MPI_COMM_WORLD, 'sections.tmp   ', MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE, &
      MPI_INFO_NULL, file)
    call MPI_File_set_view(file, 16_MPI_OFFSET_KIND * rank, MPI_INTEGER, MPI_INTEGER, 'external32', MPI_INFO_NULL)
    call MPI_File_write_at_all(file, 0_MPI_OFFSET_KIND, origin(8:1:-2), 4, MPI_INTEGER, MPI_STATUS_IGNORE)
    call MPI_File_read_at(file, 0_MPI_OFFSET_KIND, result(::2), 4, MPI_INTEGER, MPI_STATUS_IGNORE)
    call check(all(result == [8, 100, 6, 100, 4, 100, 2, 100]), 'a file')
    call MPI_File_close(file)
  end subroutine

  subroutine partitions()
    integer, asynchronous :: from(2, 6), to(2, 6)
    type(MPI_Request) :: requests(2)
    from(1, :) = numbered(6, rank)
    to = 0
    call MPI_Psend_init(from(1, :), 3, 2, MPI_INTEGER, right, 0, MPI_COMM_WORLD, MPI_INFO_NULL, requests(1))
    call MPI_Precv_init(to(2, :), 2, 3_MPI_COUNT_KIND, MPI_INTEGER, left, 0, MPI_COMM_WORLD, MPI_INFO_NULL, requests(2))
    call MPI_Startall(2, requests)
    call MPI_Pready_range(0, 2, requests(1))
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
    call check(all(to(2, :) == numbered(6, left)) .and. all(to(1, :) == 0), 'partitions')
    call MPI_Request_free(requests(1))
    call MPI_Request_free(requests(2))
  end subroutine

  subroutine refusals()
    integer, asynchronous :: numbers(8)
    integer :: code
    numbers = 0
    call MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN)
    call MPI_Send(numbers(::2), 5, MPI_INTEGER, 0, 0, MPI_COMM_SELF, code)
    call expect_error(code, MPI_ERR_BUFFER, 'more than the array section holds')
    call MPI_Send(numbers(::2), -1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, code)
    call expect_error(code, MPI_ERR_COUNT, 'negative')
    call MPI_Buffer_attach(numbers(::2), 16, code)
    call expect_error(code, MPI_ERR_BUFFER, 'not contiguous')
  end subroutine

  subroutine expect_error(code, class, words)
    integer, intent(in) :: code, class
    character(*), intent(in) :: words
    character(MPI_MAX_ERROR_STRING) :: text
    integer :: found, length
    call MPI_Error_class(code, found)
    call MPI_Error_string(code, text, length)
    call check(found == class .and. index(text, words) > 0 .and. length == len_trim(text), words)
  end subroutine

  subroutine extent_from_state(datatype, extent, extra_state, ierror)
    type(MPI_Datatype) :: datatype
    integer(MPI_ADDRESS_KIND) :: extent, extra_state
    integer :: ierror
    extent = extra_state
    ierror = merge(MPI_SUCCESS, MPI_ERR_TYPE, datatype == MPI_INTEGER)
  end subroutine

  subroutine state_of_a_representation()
    integer(MPI_ADDRESS_KIND), volatile :: extent
    type(MPI_File) :: file
    extent = 4
    call MPI_Register_datarep('mine', MPI_CONVERSION_FN_NULL, MPI_CONVERSION_FN_NULL, extent_from_state, extent)
    extent = 40
    call MPI_File_open(MPI_COMM_WORLD, 'mine.dat', MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, file)
    call MPI_File_set_view(file, 0_MPI_OFFSET_KIND, MPI_INTEGER, MPI_INTEGER, 'mine', MPI_INFO_NULL)
    call MPI_File_get_type_extent(file, MPI_INTEGER, extent)
    call check(extent == 4, 'the state as it was registered')
    call MPI_File_close(file)
  end subroutine

  subroutine own_forms()
    use, intrinsic :: iso_c_binding
    type(c_ptr) :: address
    type(MPI_Status) :: status
    integer(MPI_COUNT_KIND) :: bytes
    integer, asynchronous, target :: room(200)
    integer :: integers(MPI_STATUS_SIZE), size
    call MPI_Buffer_attach(room, 800)
    call MPI_Buffer_detach(address, bytes)
    call check(c_associated(address, c_loc(room)) .and. bytes == 800, 'a detached buffer')
    call MPI_Sendrecv(room, 3, MPI_INTEGER, 0, 5, room(10:), 9, MPI_INTEGER, 0, MPI_ANY_TAG, MPI_COMM_SELF, status)
    call MPI_Status_f082f(status, integers)
    integers(MPI_TAG) = integers(MPI_TAG) + 1
    call PMPI_Status_f2f08(integers, status)
    call MPI_Get_count(status, MPI_INTEGER, bytes)
    call check(status%MPI_TAG == 6 .and. bytes == 3, 'the forms of a status')
    call MPI_Sizeof([(1d0, 1d0)], size)
    call check(size == 16 .and. MPI_COMM_SELF /= MPI_COMM_WORLD .and. MPI_SUM == MPI_SUM, 'sizes and comparisons')
    call check(MPI_SUBARRAYS_SUPPORTED .and. MPI_ASYNC_PROTECTS_NONBLOCKING, 'the promises')
  end subroutine
end module

program sections_test
  use section_checks
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  left = modulo(rank - 1, ranks)
  right = modulo(rank + 1, ranks)
  call random_sections()
  call components_and_derived_types()
  call collectives()
  call windows_and_files()
  call partitions()
  call refusals()
  call state_of_a_representation()
  call own_forms()
  call MPI_Finalize()
end program
