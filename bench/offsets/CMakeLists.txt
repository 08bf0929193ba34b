add_executable(offset_bench main.cpp)
target_link_libraries(offset_bench PRIVATE mpi_abi)
set_target_properties(offset_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
