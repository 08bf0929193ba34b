add_executable(endings endings.cpp)
target_link_libraries(endings PRIVATE mpi_abi)
foreach(program late_receiver no_receiver freed_requests cancel_with_peer_in_finalize small_messages_are_quiet)
  add_test(NAME job.${program} COMMAND mpiexec --timeout 60 -n 2 $<TARGET_FILE:endings> ${program})
  if(NOT program STREQUAL small_messages_are_quiet)
    file(APPEND ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/mpi_tests.txt "2 endings ${program}\n")
  endif()
endforeach()
set_tests_properties(job.small_messages_are_quiet PROPERTIES LABELS unsanitized RUN_SERIAL ON)
# A hybrid send leaves its copy behind, which MPI_Finalize must keep for a late receiver and drop for none.
foreach(program late_receiver no_receiver)
  add_test(NAME job.hybrid_${program}
    COMMAND mpiexec --timeout 60 -genv VERBATIM_PROTOCOL hybrid -n 2 $<TARGET_FILE:endings> ${program})
endforeach()
add_test(NAME job.messages COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/messages_test ${PROJECT_BINARY_DIR})

set(example ${PROJECT_SOURCE_DIR}/docs/examples/column.c)
add_executable(column_example ${example})
target_link_libraries(column_example PRIVATE mpi_abi)
add_test(NAME job.install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test ${PROJECT_BINARY_DIR} ${example})
set_tests_properties(job.install PROPERTIES LABELS unsanitized)

foreach(ranks 2 3)
  add_test(NAME bench.validate_on_${ranks}
    COMMAND mpiexec --timeout 280 -n ${ranks} $<TARGET_FILE:verbatim-bench> --validation -i 1 -W 4 -s 8 all)
endforeach()
