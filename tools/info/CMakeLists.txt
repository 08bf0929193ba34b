# The functions that the library refuses.
set(unsupported_table ${PROJECT_SOURCE_DIR}/lib/api/unsupported.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${unsupported_table})
file(STRINGS ${unsupported_table} unsupported REGEX "^VERBATIM_UNSUPPORTED\\(")
list(TRANSFORM unsupported REPLACE "^[^(]*\\(([^,]*),.*" "\"MPI_\\1\",\n")
list(JOIN unsupported "" unsupported)
file(CONFIGURE OUTPUT unsupported_functions.inc CONTENT "${unsupported}")

add_executable(verbatim-info checks.cpp host.cpp imports.cpp main.cpp selection_tables.cpp table.cpp)
target_include_directories(verbatim-info PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS VERBATIM_VERSION="${PROJECT_VERSION}")
target_link_libraries(verbatim-info PRIVATE
  verbatim_collectives verbatim_shm verbatim_tcp verbatim_topology verbatim_verbs)
if(NOT VERBATIM_SANITIZE)
  # Like the library, it must run on nodes whose C++ library is older than the compiler's.
  target_link_options(verbatim-info PRIVATE -static-libstdc++)
endif()
install(TARGETS verbatim-info DESTINATION bin)
install(FILES verbatim-info.1 DESTINATION share/man/man1)
