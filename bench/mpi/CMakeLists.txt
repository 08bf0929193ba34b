add_executable(verbatim-bench
  applications.cpp collectives.cpp floors.cpp main.cpp options.cpp overlap.cpp pairs.cpp report.cpp)
set_source_files_properties(options.cpp PROPERTIES COMPILE_DEFINITIONS VERBATIM_VERSION="${PROJECT_VERSION}")
target_link_libraries(verbatim-bench PRIVATE mpi_abi)
install(TARGETS verbatim-bench DESTINATION bin)
