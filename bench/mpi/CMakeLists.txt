add_executable(verbatim-bench
  applications.cpp collectives.cpp files.cpp floors.cpp main.cpp options.cpp overlap.cpp pairs.cpp report.cpp traffic.cpp
  windows.cpp)
set_source_files_properties(options.cpp PROPERTIES COMPILE_DEFINITIONS VERBATIM_VERSION="${PROJECT_VERSION}")
target_link_libraries(verbatim-bench PRIVATE mpi_abi)
if(NOT VERBATIM_SANITIZE)
  target_link_options(verbatim-bench PRIVATE -static-libstdc++)
endif()
install(TARGETS verbatim-bench DESTINATION bin)
install(FILES verbatim-bench.1 DESTINATION share/man/man1)
