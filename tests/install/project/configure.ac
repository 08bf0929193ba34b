AC_INIT([transpose], [1])
AC_PROG_CC
AC_CHECK_FUNC([MPI_Abi_get_version], [], [AC_MSG_ERROR([the compiler links no MPI of the standard ABI])])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
