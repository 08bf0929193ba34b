      logical MPI_SUBARRAYS_SUPPORTED
      parameter (MPI_SUBARRAYS_SUPPORTED=.false.)
      logical MPI_ASYNC_PROTECTS_NONBLOCKING
      parameter (MPI_ASYNC_PROTECTS_NONBLOCKING=.false.)
! Only the addresses of these count. mpi.h has the same block.
      integer MPI_BOTTOM, MPI_IN_PLACE, MPI_BUFFER_AUTOMATIC
      integer MPI_ERRCODES_IGNORE(1)
      integer MPI_UNWEIGHTED(1), MPI_WEIGHTS_EMPTY(1)
      integer MPI_STATUS_IGNORE(MPI_STATUS_SIZE)
      integer MPI_STATUSES_IGNORE(MPI_STATUS_SIZE,1)
      character MPI_ARGV_NULL(1), MPI_ARGVS_NULL(1,1), MPIX_PADDING(6)
      common /verbatim_sentinels/ MPI_BOTTOM, MPI_IN_PLACE
      common /verbatim_sentinels/ MPI_BUFFER_AUTOMATIC
      common /verbatim_sentinels/ MPI_ERRCODES_IGNORE
      common /verbatim_sentinels/ MPI_UNWEIGHTED, MPI_WEIGHTS_EMPTY
      common /verbatim_sentinels/ MPI_STATUS_IGNORE
      common /verbatim_sentinels/ MPI_STATUSES_IGNORE
      common /verbatim_sentinels/ MPI_ARGV_NULL, MPI_ARGVS_NULL
      common /verbatim_sentinels/ MPIX_PADDING
      external MPI_COMM_DUP_FN, MPI_TYPE_DUP_FN, MPI_WIN_DUP_FN
      external MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN
      external MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN
      external MPI_WIN_NULL_COPY_FN, MPI_WIN_NULL_DELETE_FN
      external MPI_DUP_FN, MPI_NULL_COPY_FN, MPI_NULL_DELETE_FN
      external MPI_CONVERSION_FN_NULL
