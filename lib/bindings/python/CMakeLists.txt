# The package has a library of its own: the whole of libmpi_abi, and the few calls of entry_points.cpp. It goes by
# libmpi_abi's name, so whatever else the process loads for that name shares the job.
set(package ${PROJECT_BINARY_DIR}/lib/python/verbatim)
add_library(verbatim_python MODULE entry_points.cpp store_launcher.cpp $<TARGET_OBJECTS:mpi_abi>)
set_target_properties(verbatim_python PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${package}/lib OUTPUT_NAME verbatim INSTALL_RPATH ""
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
get_target_property(libraries mpi_abi LINK_LIBRARIES)
get_target_property(options mpi_abi LINK_OPTIONS)
list(FILTER options EXCLUDE REGEX version-script)
target_link_libraries(verbatim_python PRIVATE ${libraries})
target_link_options(verbatim_python PRIVATE ${options}
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-soname,libmpi_abi.so.1)

file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/verbatim verbatim/*.py verbatim/py.typed)
file(MAKE_DIRECTORY ${package}/torch ${package}/lib)
foreach(module ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/verbatim/${module} ${package}/${module} SYMBOLIC)
endforeach()
# The library looks beside itself for the files that CUDA needs.
add_dependencies(verbatim_python verbatim_kernels)
file(CREATE_LINK ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/verbatim ${package}/lib/verbatim SYMBOLIC)

if(SKBUILD)
  set(destination .)
  # Another MPI may have an mpiexec in the same environment.
  install(PROGRAMS $<TARGET_FILE:mpiexec> DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME verbatim-mpiexec COMPONENT python)
else()
  set(destination lib/python)
endif()
install(DIRECTORY verbatim DESTINATION ${destination} COMPONENT python PATTERN __pycache__ EXCLUDE)
install(TARGETS verbatim_python DESTINATION ${destination}/verbatim/lib COMPONENT python)
install(DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/verbatim DESTINATION ${destination}/verbatim/lib COMPONENT python)
