# These need root, and packages that start daemons when they are installed. So they are not among the routine tests.
foreach(part open_mpi namespaces slurm)
  add_test(NAME launchers.${part} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/launchers_test ${PROJECT_BINARY_DIR} ${part})
  set_tests_properties(launchers.${part} PROPERTIES LABELS "long;root" TIMEOUT 300)
endforeach()
