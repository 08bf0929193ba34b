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

foreach(transport shm tcp)
  add_test(NAME job.long_wait_sleeps_on_${transport}
    COMMAND mpiexec --timeout 60 -genv VERBATIM_TRANSPORT ${transport} -n 2 $<TARGET_FILE:endings> long_wait_sleeps)
  add_test(NAME job.few_fetches_on_${transport}
    COMMAND mpiexec --timeout 60 -genv VERBATIM_TRANSPORT ${transport} -n 32 $<TARGET_FILE:fetches>)
  set_tests_properties(job.few_fetches_on_${transport} PROPERTIES LABELS unsanitized)
endforeach()
add_test(NAME job.kills COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/kills_test $<TARGET_FILE:mpiexec> $<TARGET_FILE:endings> 20)

add_executable(fetches fetches.cpp)
add_executable(footprint footprint.cpp)
add_executable(kept_types kept_types.cpp)
add_executable(column_example ${PROJECT_SOURCE_DIR}/docs/examples/column.c)
add_executable(transpose_example ${PROJECT_SOURCE_DIR}/docs/examples/transpose.c)
foreach(program fetches footprint kept_types column_example transpose_example)
  target_link_libraries(${program} PRIVATE mpi_abi)
endforeach()
add_executable(without_kernel_copy without_kernel_copy.cpp)
add_test(NAME job.memory_after_init COMMAND mpiexec --timeout 60 -n 8 $<TARGET_FILE:footprint> init)
add_test(NAME job.memory_of_128_ranks COMMAND mpiexec --timeout 60 -n 128 $<TARGET_FILE:footprint> pairs)
add_test(NAME job.kept_types COMMAND kept_types)
add_test(NAME job.confined COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/confined_test ${PROJECT_BINARY_DIR})
set_tests_properties(job.kills job.memory_after_init job.memory_of_128_ranks job.kept_types job.confined
  PROPERTIES LABELS unsanitized TIMEOUT 300)
add_test(NAME job.container COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/container_test ${PROJECT_BINARY_DIR})
set_tests_properties(job.container PROPERTIES LABELS "long;root" TIMEOUT 300)

foreach(ranks 2 3)
  add_test(NAME bench.validate_on_${ranks}
    COMMAND mpiexec --timeout 280 -n ${ranks} $<TARGET_FILE:verbatim-bench> --validation -i 1 -W 4 -s 8 all)
endforeach()
add_test(NAME bench.validate_kernel_copy
  COMMAND mpiexec --timeout 60 -n 2 $<TARGET_FILE:verbatim-bench> --validation -i 1 kernel-copy kernel-copy-paced)
add_test(NAME bench.all_without_kernel_copy
  COMMAND mpiexec --timeout 60 -n 2 $<TARGET_FILE:without_kernel_copy> $<TARGET_FILE:verbatim-bench> -i 1 -m 8:8 all)
