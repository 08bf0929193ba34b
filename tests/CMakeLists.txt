find_package(Catch2 REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
# Test programs are many and run briefly, so compile time matters more than their speed.
if(NOT VERBATIM_SANITIZE)
  add_compile_options(-O1)
endif()

add_library(verbatim_catch STATIC support/catch_library.cpp)
target_compile_options(verbatim_catch PRIVATE -O0)
target_compile_definitions(verbatim_catch PUBLIC VERBATIM_CATCH_VERSION=${Catch2_VERSION_MAJOR})
target_link_libraries(verbatim_catch PUBLIC Catch2::Catch2)

# For test programs that are not MPI jobs.
add_library(verbatim_unit_main STATIC support/unit_main.cpp)
target_link_libraries(verbatim_unit_main PUBLIC verbatim_catch)

add_subdirectory(datatype)
add_subdirectory(protocols)
add_subdirectory(collectives)
add_subdirectory(system)
add_subdirectory(transport)
add_subdirectory(mpi)
add_subdirectory(jobs)
add_subdirectory(diagnostics)
add_subdirectory(tools)
add_subdirectory(install)
add_subdirectory(launchers)
add_subdirectory(fuzz)
