add_executable(mpiexec_test_rank rank.cpp)
target_link_libraries(mpiexec_test_rank PRIVATE verbatim_system)
add_test(NAME tools.mpiexec
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/mpiexec_test $<TARGET_FILE:mpiexec> $<TARGET_FILE:mpiexec_test_rank>)
set_tests_properties(tools.mpiexec PROPERTIES TIMEOUT 300)
