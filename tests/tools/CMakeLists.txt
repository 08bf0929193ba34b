add_executable(mpiexec_test_rank rank.cpp)
target_link_libraries(mpiexec_test_rank PRIVATE verbatim_system)
add_test(NAME tools.mpiexec
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/mpiexec_test $<TARGET_FILE:mpiexec> $<TARGET_FILE:mpiexec_test_rank>)
set_tests_properties(tools.mpiexec PROPERTIES TIMEOUT 300)

add_test(NAME tools.hosts
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/hosts_test $<TARGET_FILE:mpiexec> $<TARGET_FILE:mpiexec_test_rank>)
set_tests_properties(tools.hosts PROPERTIES TIMEOUT 300)

add_executable(crashes crashes.cpp)
target_link_libraries(crashes PRIVATE mpi_abi)
set_target_properties(crashes PROPERTIES ENABLE_EXPORTS ON CXX_VISIBILITY_PRESET default)
add_test(NAME tools.crashes COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/crashes_test $<TARGET_FILE:mpiexec> $<TARGET_FILE:crashes>)
# The sanitizers have their own handlers.
set_tests_properties(tools.crashes PROPERTIES LABELS unsanitized)

add_test(NAME tools.wrappers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/wrappers_test ${PROJECT_BINARY_DIR})
# A program that is built without the sanitizers cannot load a library that has them.
set_tests_properties(tools.wrappers PROPERTIES LABELS unsanitized TIMEOUT 300)

add_executable(adapter_latency ${PROJECT_SOURCE_DIR}/tools/adapter/latency.cpp)
target_link_libraries(adapter_latency PRIVATE mpi_abi)

add_test(NAME tools.comparison COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/comparison_test.py)
set_tests_properties(tools.comparison PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/bench LABELS unsanitized)
