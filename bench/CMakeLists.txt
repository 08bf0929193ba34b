add_subdirectory(mpi)
if(BUILD_TESTING)
  add_subdirectory(datatype)
endif()
