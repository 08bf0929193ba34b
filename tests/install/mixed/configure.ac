AC_INIT([halo], [1])
AC_PROG_FC([mpif90 mpifort])
AC_LANG([Fortran])
AC_LINK_IFELSE([AC_LANG_CALL([], [MPI_Init])], [], [AC_MSG_ERROR([the compiler links no MPI])])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
