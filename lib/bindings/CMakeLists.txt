# Python cannot load a library that has the sanitizers.
if(NOT VERBATIM_SANITIZE)
  add_subdirectory(python)
endif()

if(SKBUILD)
  return()
elseif(NOT Python3_FOUND)
  message(WARNING "Without Python 3.9 or later, the Fortran bindings and the other ABIs are not built")
  return()
endif()
file(GLOB generator CONFIGURE_DEPENDS generator/*.py)

# A library over libmpi_abi for one ABI. The generator writes its entry points and the other files that are listed.
function(add_binding target abi)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${abi})
  set(generated core.inc values.inc fortran.cpp ${ARGN})
  list(TRANSFORM generated PREPEND ${folder}/)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${generated} COMMAND Python3::Interpreter -B -m generator ${abi} ${folder}
    DEPENDS ${generator} functions.txt constants.txt fortran/mpif.inc ${PROJECT_SOURCE_DIR}/include/mpi.h
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  add_library(${target}_generated OBJECT ${generated})
  add_library(${target} SHARED fortran/predefined_callbacks.cpp)
  set_target_properties(${target} ${target}_generated PROPERTIES UNITY_BUILD OFF)
  set_target_properties(${target}_generated PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_include_directories(${target}_generated PUBLIC ${folder})
  # A call goes straight to the library. An unsupported function ignores its arguments.
  target_compile_options(${target}_generated PRIVATE -fno-plt -Wno-unused-parameter
    $<IF:$<CXX_COMPILER_ID:GNU>,-Wno-volatile,-Wno-deprecated-volatile> $<$<CONFIG:Release>:-O2>)
  target_link_libraries(${target} PRIVATE ${target}_generated mpi_abi)
  if(NOT VERBATIM_SANITIZE)
    target_link_options(${target} PRIVATE
      -static-libstdc++ LINKER:--exclude-libs,ALL LINKER:--no-undefined LINKER:--gc-sections LINKER:--as-needed)
  endif()
endfunction()

if(VERBATIM_HAS_FORTRAN)
  add_binding(mpifort_abi standard mpif.h constants.inc handle_types.inc mpi.inc mpi_f08.inc)
  set(modules ${PROJECT_BINARY_DIR}/include)
  add_library(mpifort_modules OBJECT fortran/mpi_types.f90 fortran/mpi.f90 fortran/mpi_f08.f90)
  add_dependencies(mpifort_modules mpifort_abi_generated)
  set_source_files_properties(fortran/mpi_types.f90 fortran/mpi.f90 fortran/mpi_f08.f90 PROPERTIES
    Fortran_PREPROCESS OFF OBJECT_DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/standard/mpi_f08.inc)
  set_target_properties(mpifort_modules PROPERTIES Fortran_MODULE_DIRECTORY ${modules} EXPORT_COMPILE_COMMANDS OFF)
  target_include_directories(mpifort_modules PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/standard fortran)
  # The standard gives interoperable procedures default integers, which are C's.
  target_compile_options(mpifort_modules PRIVATE -Wno-c-binding-type)
  target_sources(mpifort_abi PRIVATE fortran/arrays.cpp fortran/module_routines.cpp)
  target_link_libraries(mpifort_abi PRIVATE mpifort_modules INTERFACE mpi_abi)
  target_include_directories(mpifort_abi INTERFACE ${modules})
  set_target_properties(mpifort_abi PROPERTIES SOVERSION 1)
  file(MAKE_DIRECTORY ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_BINARY_DIR}/standard/mpif.h ${modules}/mpif.h SYMBOLIC)
  install(TARGETS mpifort_abi DESTINATION lib)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/standard/mpif.h ${modules}/verbatim_mpi_types.mod ${modules}/mpi.mod
    ${modules}/mpi_f08.mod DESTINATION include)
endif()

# One library in a folder of its own answers to all the names of an ABI's libraries.
function(add_abi abi version)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "GENERATED;NAMES")
  add_binding(${abi}_abi ${abi} c.cpp ${arg_GENERATED})
  target_sources(${abi}_abi PRIVATE ${abi}/symbols.cpp)
  set(folder lib/verbatim-abi/${abi})
  set_target_properties(${abi}_abi PROPERTIES OUTPUT_NAME mpi SOVERSION ${version}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder} INSTALL_RPATH "$ORIGIN/../..")
  install(TARGETS ${abi}_abi DESTINATION ${folder})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  foreach(name ${arg_NAMES})
    file(CREATE_LINK libmpi.so.${version} ${PROJECT_BINARY_DIR}/${folder}/${name}.so.${version} SYMBOLIC)
    install(FILES ${PROJECT_BINARY_DIR}/${folder}/${name}.so.${version} DESTINATION ${folder})
  endforeach()
endfunction()

# Other people's binaries cannot load a library that has the sanitizers.
if(NOT VERBATIM_SANITIZE)
  add_library(verbatim_redirect MODULE redirect/auditor.c)
  set_target_properties(verbatim_redirect PROPERTIES
    PREFIX "" OUTPUT_NAME redirect LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/verbatim-abi INSTALL_RPATH "")
  target_compile_definitions(verbatim_redirect PRIVATE _GNU_SOURCE)
  target_compile_options(verbatim_redirect PRIVATE -ffreestanding -fno-stack-protector)
  target_link_options(verbatim_redirect PRIVATE -nostdlib LINKER:--no-undefined)
  install(TARGETS verbatim_redirect DESTINATION lib/verbatim-abi)
  configure_file(redirect/valgrind.supp ${PROJECT_BINARY_DIR}/lib/verbatim-abi/valgrind.supp COPYONLY)
  install(FILES redirect/valgrind.supp DESTINATION lib/verbatim-abi)

  add_abi(mpich 12 NAMES libmpifort libmpicxx libmpich libmpichfort libmpichcxx)
  add_abi(openmpi 40 GENERATED objects.inc
    NAMES libmpi_mpifh libmpi_usempi_ignore_tkr libmpi_usempif08 libmpi_cxx
          libmpi_mpifh-gfortran libmpi_usempi_ignore_tkr-gfortran libmpi_usempif08-gfortran)
endif()
