# Each file is compiled apart, as it is for the rivals.
set(CMAKE_UNITY_BUILD OFF)
add_subdirectory(mpi)
if(BUILD_TESTING)
  add_subdirectory(aggregation)
  add_subdirectory(datatype)
  add_subdirectory(model)
  add_subdirectory(offsets)
endif()
