add_library(mpi_abi SHARED
  abi.cpp arguments.cpp attributes.cpp buffers.cpp collectives.cpp communicators.cpp completion.cpp entry.cpp
  environment.cpp errors.cpp groups.cpp info.cpp neighbourhood.cpp partitioned.cpp point_to_point.cpp probes.cpp
  reductions.cpp requests.cpp tool_interface.cpp topologies.cpp unsupported.cpp)
target_sources(mpi_abi PRIVATE control_variables.cpp performance_variables.cpp sessions.cpp)
target_sources(mpi_abi PRIVATE datatype_constructors.cpp datatype_matching.cpp datatype_queries.cpp pack.cpp)
target_sources(mpi_abi PRIVATE one_sided.cpp window_epochs.cpp windows.cpp)
target_sources(mpi_abi PRIVATE file_access.cpp file_views.cpp files.cpp)
target_sources(mpi_abi PRIVATE kernels.cpp streams.cpp bindings.cpp sections.cpp)
set_source_files_properties(environment.cpp PROPERTIES COMPILE_DEFINITIONS VERBATIM_VERSION="${PROJECT_VERSION}")
# Moving pairs of arguments through vector registers only lengthens the path of a message.
set_source_files_properties(one_sided.cpp point_to_point.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
set_target_properties(mpi_abi PROPERTIES SOVERSION 1 LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(mpi_abi INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(mpi_abi PRIVATE verbatim_io verbatim_runtime)
target_link_options(mpi_abi PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# The library's calls to itself must not reach the functions of another ABI, which have the same names.
target_link_options(mpi_abi PRIVATE LINKER:-Bsymbolic-functions)
# After a session, the background thread and an exit handler outlast any dlclose.
target_link_options(mpi_abi PRIVATE LINKER:-z,nodelete)
if(NOT VERBATIM_SANITIZE)
  # With its own copy of the C++ library, it loads quickly, and under a system whose copy is older.
  target_link_options(mpi_abi PRIVATE -static-libstdc++ LINKER:--no-undefined LINKER:--gc-sections)
endif()

configure_file(${PROJECT_SOURCE_DIR}/include/mpi.h ${PROJECT_BINARY_DIR}/include/mpi.h COPYONLY)
install(TARGETS mpi_abi DESTINATION lib)
install(FILES ${PROJECT_SOURCE_DIR}/include/mpi.h DESTINATION include)
