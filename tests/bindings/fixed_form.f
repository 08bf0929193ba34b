C     mpif.h must also be fixed form, and standard Fortran.
      PROGRAM FIXED
      IMPLICIT NONE
      INCLUDE 'mpif.h'
      INTEGER IERROR, NUMBER
      CALL MPI_INIT(IERROR)
      NUMBER = 4
      CALL PMPI_ALLREDUCE(MPI_IN_PLACE, NUMBER, 1, MPI_INTEGER, MPI_SUM,
     &                    MPI_COMM_WORLD, IERROR)
      IF (NUMBER .NE. 8) STOP 1
      IF (PMPI_WTICK() .LE. 0) STOP 2
      CALL MPI_FINALIZE(IERROR)
      END
