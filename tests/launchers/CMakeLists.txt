add_executable(launched_task task.cpp)
target_link_libraries(launched_task PRIVATE mpi_abi)
add_test(NAME launchers.start COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/start_test ${PROJECT_BINARY_DIR})
set_tests_properties(launchers.start PROPERTIES TIMEOUT 300)

# These need root, and packages that start daemons when they are installed. So they are not among the routine tests.
foreach(part open_mpi namespaces ipv6 slurm)
  add_test(NAME launchers.${part} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/launchers_test ${PROJECT_BINARY_DIR} ${part})
  set_tests_properties(launchers.${part} PROPERTIES LABELS "long;root" TIMEOUT 300)
endforeach()
