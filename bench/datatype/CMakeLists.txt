find_package(benchmark REQUIRED)
add_executable(pack_bench grids.cpp main.cpp matrices.cpp records.cpp)
# The hand loops that the library is compared with are compiled at -O3, whatever the build type.
target_compile_options(pack_bench PRIVATE -O3)
target_link_libraries(pack_bench PRIVATE mpi_abi benchmark::benchmark)
set_target_properties(pack_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
