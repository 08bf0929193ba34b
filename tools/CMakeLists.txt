add_executable(mpiexec
  mpiexec/abi.cpp mpiexec/binding.cpp mpiexec/flags.cpp mpiexec/hand_over.cpp mpiexec/hosts.cpp
  mpiexec/hydra_input.cpp mpiexec/job.cpp mpiexec/main.cpp mpiexec/options.cpp mpiexec/output.cpp mpiexec/plans.cpp
  mpiexec/pmi_listener.cpp mpiexec/pmi_server.cpp mpiexec/process.cpp mpiexec/relay.cpp mpiexec/signals.cpp
  mpiexec/supervisor.cpp mpiexec/text_file.cpp)
set_source_files_properties(mpiexec/main.cpp PROPERTIES COMPILE_DEFINITIONS VERBATIM_VERSION="${PROJECT_VERSION}")
target_link_libraries(mpiexec PRIVATE verbatim_topology)
if(NOT VERBATIM_SANITIZE)
  # Loading the C++ library would take a millisecond from the start of every job.
  target_link_options(mpiexec PRIVATE -static-libstdc++ -static-libgcc)
endif()
install(TARGETS mpiexec DESTINATION bin)
install(FILES mpiexec/mpiexec.1 DESTINATION share/man/man1)

function(add_wrapper name compiler compiler_variable libraries)
  configure_file(wrapper.in ${PROJECT_BINARY_DIR}/bin/${name} @ONLY)
  install(PROGRAMS ${PROJECT_BINARY_DIR}/bin/${name} DESTINATION bin)
  install(FILES wrapper.1 DESTINATION share/man/man1 RENAME ${name}.1)
endfunction()

function(add_alias name original)
  file(CREATE_LINK ${original} ${PROJECT_BINARY_DIR}/bin/${name} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/bin/${name} DESTINATION bin)
  file(CREATE_LINK ${original}.1 ${CMAKE_CURRENT_BINARY_DIR}/${name}.1 SYMBOLIC)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.1 DESTINATION share/man/man1)
endfunction()

add_wrapper(mpicc ${CMAKE_C_COMPILER} VERBATIM_CC mpi_abi)
add_wrapper(mpicxx ${CMAKE_CXX_COMPILER} VERBATIM_CXX mpi_abi)
set(fortran_compiler gfortran)
if(VERBATIM_HAS_FORTRAN)
  set(fortran_compiler ${CMAKE_Fortran_COMPILER})
endif()
add_wrapper(mpifort ${fortran_compiler} VERBATIM_FC "mpifort_abi mpi_abi")
add_alias(mpif90 mpifort)
add_alias(mpif77 mpifort)
add_alias(mpic++ mpicxx)
add_alias(mpiCC mpicxx)
add_alias(mpirun mpiexec)
configure_file(verbatim-run.in ${PROJECT_BINARY_DIR}/bin/verbatim-run @ONLY)
install(PROGRAMS ${PROJECT_BINARY_DIR}/bin/verbatim-run DESTINATION bin)
install(FILES verbatim-run.1 DESTINATION share/man/man1)
add_subdirectory(info)
add_subdirectory(switch)
