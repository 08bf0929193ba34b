add_library(verbatim_test_job STATIC job.cpp)
target_link_libraries(verbatim_test_job PUBLIC verbatim_shm verbatim_verbs verbatim_catch)

# What every transport promises. VERBATIM_TRANSPORT names the one under test.
add_executable(transport_contract_test job_main.cpp packets_test.cpp transfers_test.cpp)
target_link_libraries(transport_contract_test PRIVATE verbatim_test_job)
add_test(NAME transport.shm
  COMMAND mpiexec --timeout 120 -n 3 -x VERBATIM_TRANSPORT=shm $<TARGET_FILE:transport_contract_test> --abort)

add_subdirectory(verbs)
