set(here ${CMAKE_CURRENT_SOURCE_DIR})
add_test(NAME bindings.table COMMAND /usr/bin/python3 -B -m pytest -q -p no:cacheprovider --tb=short ${here}/table_test.py)
set_tests_properties(bindings.table PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/lib/bindings LABELS unsanitized)

if(NOT VERBATIM_HAS_FORTRAN)
  add_test(NAME fortran.is_built COMMAND sh -c "echo 'the tests need gfortran 12 or later' && false")
  return()
endif()

function(add_fortran_test name ranks)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;OPTIONS")
  add_executable(fortran_${name} ${arg_SOURCES})
  set_target_properties(fortran_${name} PROPERTIES
    Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name} EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)
  target_compile_options(fortran_${name} PRIVATE "$<$<COMPILE_LANGUAGE:Fortran>:${arg_OPTIONS}>")
  target_link_libraries(fortran_${name} PRIVATE mpifort_abi)
  set_source_files_properties(${arg_SOURCES} PROPERTIES OBJECT_DEPENDS ${PROJECT_BINARY_DIR}/lib/bindings/standard/mpi.inc)
  add_test(NAME fortran.${name} COMMAND mpiexec --timeout 120 -n ${ranks} $<TARGET_FILE:fortran_${name}>)
endfunction()

# The compiler takes the bounds of an array that an assignment allocates for uninitialised.
add_fortran_test(sections 3 SOURCES sections_test.f90 OPTIONS -Wno-maybe-uninitialized -Wno-uninitialized)
add_fortran_test(module 2 SOURCES integers_test.F90 seen_from_c.c OPTIONS -DUSE_MODULE)
# With mpif.h, calls that pass different types to one routine draw a warning that has no flag of its own.
add_fortran_test(header 2 SOURCES integers_test.F90 seen_from_c.c OPTIONS -fallow-argument-mismatch -w)
add_fortran_test(fixed_form 2 SOURCES fixed_form.f OPTIONS -std=f2003 -Wno-unused-parameter)

add_test(NAME fortran.costs COMMAND ${here}/costs_test ${PROJECT_BINARY_DIR})
set_tests_properties(fortran.costs PROPERTIES LABELS unsanitized)

if(NOT VERBATIM_SANITIZE)
  foreach(library debian-mpich debian-openmpi conda-mpich conda-openmpi)
    add_test(NAME abi.${library} COMMAND ${here}/abi_test ${PROJECT_BINARY_DIR} ${library})
    add_test(NAME abi.suite_${library} COMMAND ${here}/suite_test ${PROJECT_BINARY_DIR} ${library} ${Catch2_VERSION_MAJOR}
      $<TARGET_FILE:verbatim_catch> $<IF:$<VERSION_GREATER_EQUAL:${Catch2_VERSION_MAJOR},3>,-lCatch2,-lm>)
    set_tests_properties(abi.${library} abi.suite_${library} PROPERTIES LABELS long TIMEOUT 1800)
  endforeach()
  # Debian's headers come with the packages that need root, and CI runs these.
  set_tests_properties(abi.debian-mpich abi.debian-openmpi PROPERTIES LABELS "long;root")
endif()
