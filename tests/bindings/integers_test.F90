! mpif.h, or the module mpi if USE_MODULE is defined, on two ranks. It builds with any MPI of version 3.1.
module binding
#ifdef USE_MODULE
  use mpi
#else
  include 'mpif.h'
#endif
end module

module integer_checks
  use, intrinsic :: iso_c_binding
  use binding
  implicit none
  integer :: rank, ierror, calls = 0

  interface
    integer(c_int) function check_in_c(comm, wide_key, narrow_key, status, ignored) bind(C)
      import
      integer(c_int), value :: comm, wide_key, narrow_key
      integer(c_int) :: status(*), ignored(*)
    end function
  end interface

contains

  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    print *, 'rank', rank, 'failed: ', what
    error stop
  end subroutine

  subroutine sentinels_and_indices()
    integer :: numbers(2), requests(3), indices(3), statuses(MPI_STATUS_SIZE, 3), absolute, found, graph
    integer(MPI_ADDRESS_KIND) :: places(1)
    logical :: flag
    numbers = rank + 1
    call MPI_Allreduce(MPI_IN_PLACE, numbers, 2, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierror)
    call check(all(numbers == 3) .and. ierror == MPI_SUCCESS, 'MPI_IN_PLACE')

    call MPI_Get_address(numbers(2), places(1), ierror)
    call MPI_Type_create_hindexed(1, [1], places, MPI_INTEGER, absolute, ierror)
    call MPI_Type_commit(absolute, ierror)
    requests = MPI_REQUEST_NULL
    call MPI_Irecv(MPI_BOTTOM, 1, absolute, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, requests(3), ierror)
    call MPI_Send([41], 1, MPI_INTEGER, 1 - rank, 9, MPI_COMM_WORLD, ierror)
    call MPI_Waitsome(3, requests, found, indices, statuses, ierror)
#ifndef OTHER_ABI
    call MPI_F_sync_reg(numbers)
#endif
    call check(found == 1 .and. indices(1) == 3 .and. all(numbers == [3, 41]), 'MPI_BOTTOM, and indices from 1')
    call check(statuses(MPI_SOURCE, 1) == 1 - rank .and. statuses(MPI_TAG, 1) == 9, 'a status')
    call MPI_Testany(3, requests, found, flag, MPI_STATUS_IGNORE, ierror)
    call check(flag .and. found == MPI_UNDEFINED .and. all(requests == MPI_REQUEST_NULL), 'no index')
    call MPI_Type_free(absolute, ierror)

    call MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, [1 - rank], MPI_UNWEIGHTED, 1, [1 - rank], MPI_UNWEIGHTED, &
      MPI_INFO_NULL, .false., graph, ierror)
    call MPI_Dist_graph_neighbors_count(graph, indices(1), indices(2), flag, ierror)
    call check(.not. flag, 'MPI_UNWEIGHTED')
    call MPI_Comm_free(graph, ierror)
    call check(graph == MPI_COMM_NULL .and. absolute == MPI_DATATYPE_NULL, 'freed handles')
  end subroutine

  !> The optimiser must not keep the number in a register across the wait.
  subroutine late_arrival()
    integer :: number(1), request
    call MPI_Recv_init(number, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request, ierror)
    number = 0
    call MPI_Start(request, ierror)
    call MPI_Send([5], 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, ierror)
    call MPI_Wait(request, MPI_STATUS_IGNORE, ierror)
    if (number(1) /= 5) call check(.false., 'a persistent receive')
    call MPI_Request_free(request, ierror)
  end subroutine

  subroutine logicals_and_strings()
    integer :: grid, info, dims(2), coords(2), length, before, after
    logical :: periods(2), flag
    character(MPI_MAX_OBJECT_NAME) :: name
    character(8) :: value
    call MPI_Cart_create(MPI_COMM_WORLD, 2, [2, 1], [.false., .true.], .false., grid, ierror)
    call MPI_Cart_get(grid, 2, dims, periods, coords, ierror)
    call MPI_Cart_shift(grid, 0, 1, before, after, ierror)
    call check(all(periods .eqv. [.false., .true.]) .and. any([before, after] == MPI_PROC_NULL), 'logicals')
    call MPI_Comm_set_name(grid, ' my grid   ', ierror)
    call MPI_Comm_get_name(grid, name, length, ierror)
    call check(name == ' my grid' .and. length == 8, 'a name')
    call MPI_Comm_free(grid, ierror)

    call MPI_Info_create(info, ierror)
    call MPI_Info_set(info, '  key ', '  two words  ', ierror)
    call MPI_Info_get(info, 'key', 7, value, flag, ierror)
    call check(flag .and. value == 'two wor ', 'a value that is cut')
    call MPI_Info_get(info, 'other', 8, value, flag, ierror)
    call check(.not. flag .and. value == 'two wor ', 'a value that is absent')
    call MPI_Info_free(info, ierror)
  end subroutine

  subroutine sizes_and_kinds()
    integer :: size, kind_type
    real(selected_real_kind(12)) :: numbers(2, 2)
    double precision :: pair(2)
    numbers = rank + 1
    ! MPICH's mpif.h lacks these two.
#if defined(USE_MODULE) || !defined(OTHER_ABI)
    call check(MPI_Aint_add(2_MPI_ADDRESS_KIND**40, 1_MPI_ADDRESS_KIND) == 2_MPI_ADDRESS_KIND**40 + 1, 'a function')
    call MPI_Sizeof(numbers(:, 1), size, ierror)
    call check(size == 8, 'a size')
#endif
    call MPI_Type_create_f90_real(12, MPI_UNDEFINED, kind_type, ierror)
    call MPI_Allreduce(MPI_IN_PLACE, numbers, 4, kind_type, MPI_PROD, MPI_COMM_WORLD, ierror)
    call check(all(nint(numbers) == 2), 'a kind')
    pair = [5d0 - rank, dble(rank)]
    call MPI_Allreduce(MPI_IN_PLACE, pair, 1, MPI_2DOUBLE_PRECISION, MPI_MINLOC, MPI_COMM_WORLD, ierror)
    call check(all(nint(pair) == [4, 1]), 'a pair')
  end subroutine

  subroutine removed_by_mpi_3()
    integer :: column, extent, lower
    call MPI_Type_struct(3, [1, 1, 1], [-4, 0, 20], [MPI_LB, MPI_INTEGER, MPI_UB], column, ierror)
    call MPI_Type_extent(column, extent, ierror)
    call MPI_Type_lb(column, lower, ierror)
    call check(extent == 24 .and. lower == -4, 'MPI_LB and MPI_UB')
    call MPI_Type_free(column, ierror)
  end subroutine

  subroutine callbacks()
    integer :: op, handler, request, status(MPI_STATUS_SIZE), number(1), class
    integer(MPI_ADDRESS_KIND), save :: state = 3
    call MPI_Op_create(append_digit, .false., op, ierror)
    call MPI_Allreduce([rank + 1], number, 1, MPI_INTEGER, op, MPI_COMM_WORLD, ierror)
    call check(number(1) == 12, 'an operator')
    call MPI_Op_free(op, ierror)

    call MPI_Comm_create_errhandler(count_error, handler, ierror)
    call MPI_Comm_set_errhandler(MPI_COMM_SELF, handler, ierror)
    call MPI_Errhandler_free(handler, ierror)
    call MPI_Send(number, 1, MPI_INTEGER, 7, 0, MPI_COMM_SELF, request)
    call MPI_Error_class(request, class, ierror)
    call check(calls == 1 .and. class == MPI_ERR_RANK, 'an error handler')

    call MPI_Grequest_start(query, release, cancel, state, request, ierror)
    call MPI_Cancel(request, ierror)
    call MPI_Grequest_complete(request, ierror)
    call MPI_Wait(request, status, ierror)
    call MPI_Get_count(status, MPI_REAL, number(1), ierror)
    call check(number(1) == 4 .and. status(MPI_TAG) == 8 .and. state == 0, 'a generalised request')
  end subroutine

  subroutine append_digit(in, inout, length, datatype)
    integer :: length, datatype, in(length), inout(length)
    if (datatype == MPI_INTEGER) inout = 10 * in + inout
  end subroutine

  subroutine count_error(comm, code)
    integer :: comm, code
    if (comm == MPI_COMM_SELF .and. code /= MPI_SUCCESS) calls = calls + 1
  end subroutine

  subroutine query(state, status, code)
    integer(MPI_ADDRESS_KIND) :: state
    integer :: status(MPI_STATUS_SIZE), code
    status(MPI_TAG) = 8
    call MPI_Status_set_elements(status, MPI_REAL, int(state), code)
  end subroutine

  subroutine release(state, code)
    integer(MPI_ADDRESS_KIND) :: state
    integer :: code
    state = 0
    code = MPI_SUCCESS
  end subroutine

  subroutine cancel(state, is_complete, code)
    integer(MPI_ADDRESS_KIND) :: state
    logical :: is_complete
    integer :: code
    if (.not. is_complete) state = state + 1
    code = MPI_SUCCESS
  end subroutine

  subroutine add_state(comm, key, state, value, copy, keeps, code)
    integer :: comm, key, code
    integer(MPI_ADDRESS_KIND) :: state, value, copy
    logical :: keeps
    copy = value + state
    keeps = comm == MPI_COMM_WORLD .and. key /= MPI_KEYVAL_INVALID
    code = MPI_SUCCESS
  end subroutine

  subroutine attributes()
    integer :: wide_key, narrow_key, copy, status(MPI_STATUS_SIZE), number(1)
    integer(MPI_ADDRESS_KIND) :: value
    logical :: flag
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, value, flag, ierror)
    call check(flag .and. value == huge(1), 'MPI_TAG_UB')
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_IO, value, flag, ierror)
    call check(flag .and. value == MPI_ANY_SOURCE, 'MPI_IO')

    call MPI_Comm_create_keyval(add_state, MPI_COMM_NULL_DELETE_FN, wide_key, 2_MPI_ADDRESS_KIND, ierror)
    call MPI_Keyval_create(MPI_DUP_FN, MPI_NULL_DELETE_FN, narrow_key, 0, ierror)
    call MPI_Comm_set_attr(MPI_COMM_WORLD, wide_key, 2_MPI_ADDRESS_KIND**40, ierror)
    call MPI_Attr_put(MPI_COMM_WORLD, narrow_key, -7, ierror)
    call MPI_Comm_dup(MPI_COMM_WORLD, copy, ierror)
    call MPI_Attr_delete(MPI_COMM_WORLD, narrow_key, ierror)
    call MPI_Sendrecv([1], 1, MPI_INTEGER, 0, 6, number, 1, MPI_INTEGER, 0, 6, MPI_COMM_SELF, status, ierror)
    call check(check_in_c(copy, wide_key, narrow_key, status, MPI_STATUS_IGNORE) == 0, 'what C sees')
    call MPI_Comm_get_attr(copy, wide_key, value, flag, ierror)
    call check(flag .and. value == 17, 'an address from C')
    call MPI_Comm_free(copy, ierror)
  end subroutine
end module

program integers_test
  use integer_checks
  character(MPI_MAX_LIBRARY_VERSION_STRING) :: version
  integer :: provided, length
  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  call MPI_Get_library_version(version, length, ierror)
  call check(provided == MPI_THREAD_FUNNELED .and. version(:9) == 'Verbatim ', 'the library')
  call sentinels_and_indices()
#if defined(USE_MODULE) && !defined(OTHER_ABI)
  call late_arrival()
#endif
  call logicals_and_strings()
  call sizes_and_kinds()
  call removed_by_mpi_3()
  call callbacks()
  call attributes()
  call MPI_Finalize(ierror)
end program
