add_library(verbatim_test_job STATIC job.cpp)
target_link_libraries(verbatim_test_job PUBLIC verbatim_shm verbatim_tcp verbatim_verbs verbatim_catch)

# What every transport promises. VERBATIM_TRANSPORT names the one under test.
add_executable(transport_contract_test job_main.cpp packets_test.cpp regions_test.cpp transfers_test.cpp)
target_link_libraries(transport_contract_test PRIVATE verbatim_protocols verbatim_test_job)
add_test(NAME transport.shm
  COMMAND mpiexec --timeout 120 -n 3 -x VERBATIM_TRANSPORT=shm $<TARGET_FILE:transport_contract_test> --abort)

add_test(NAME transport.tcp
  COMMAND mpiexec --timeout 120 -n 3 -genv VERBATIM_TRANSPORT tcp $<TARGET_FILE:transport_contract_test> --abort)

add_executable(shm_ring_test inbox_test.cpp ring_test.cpp)
target_link_libraries(shm_ring_test PRIVATE verbatim_shm verbatim_unit_main)
add_test(NAME transport.shm_ring COMMAND shm_ring_test)
set_tests_properties(transport.shm_ring PROPERTIES TIMEOUT 60)

add_executable(tcp_strangers_test strangers_test.cpp)
target_link_libraries(tcp_strangers_test PRIVATE verbatim_tcp verbatim_unit_main)
add_test(NAME transport.tcp_strangers COMMAND tcp_strangers_test)

add_executable(tcp_connections_test connections_test.cpp)
target_link_libraries(tcp_connections_test PRIVATE verbatim_tcp verbatim_unit_main)
add_test(NAME transport.tcp_connections COMMAND tcp_connections_test)
set_tests_properties(transport.tcp_strangers transport.tcp_connections PROPERTIES TIMEOUT 120)

add_subdirectory(verbs)
