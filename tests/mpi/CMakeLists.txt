add_executable(mpi_test
  main.cpp support.cpp buffered_test.cpp floats_test.cpp collectives_test.cpp communicators_test.cpp datatype_pack_test.cpp datatype_query_test.cpp
  datatype_test.cpp errors_test.cpp point_to_point_test.cpp protocols_test.cpp reductions_test.cpp resources_test.cpp
  threads_test.cpp background_test.cpp)
target_link_libraries(mpi_test PRIVATE mpi_abi verbatim_catch Threads::Threads)

# Each job is a test on shared memory. Unless it is for SHM_ONLY, it is also a line of the list that the other
# transports run.
set(job_list ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/mpi_tests.txt)
file(WRITE ${job_list} "")
function(add_job name ranks)
  cmake_parse_arguments(PARSE_ARGV 2 job "SHM_ONLY" "" "LABELS")
  add_test(NAME mpi.${name} COMMAND mpiexec --timeout 280 -n ${ranks} $<TARGET_FILE:mpi_test> ${job_UNPARSED_ARGUMENTS})
  set_tests_properties(mpi.${name} PROPERTIES LABELS "${job_LABELS}" TIMEOUT 300)
  list(JOIN job_UNPARSED_ARGUMENTS " " arguments)
  if(NOT job_SHM_ONLY)
    file(APPEND ${job_list} "${ranks} mpi_test ${arguments}\n")
  endif()
  # TCP has no use for the hybrid protocol unless it is forced, so it does not choose as the others do.
  if(NOT job_SHM_ONLY AND NOT name STREQUAL protocols)
    add_test(NAME tcp.${name}
      COMMAND mpiexec --timeout 280 -n ${ranks} $<TARGET_FILE:mpi_test> VERBATIM_TRANSPORT=tcp ${job_UNPARSED_ARGUMENTS})
    set_tests_properties(tcp.${name} PROPERTIES LABELS "${job_LABELS}" TIMEOUT 300)
  endif()
endfunction()

add_job(protocols 2 VERBATIM_EAGER_LIMIT=4K VERBATIM_HYBRID_LIMIT=64K [protocols])
add_job(datatypes 1 [datatypes] SHM_ONLY)
add_job(floats 2 [floats] SHM_ONLY)
add_job(buffered 3 [buffered])
add_job(no_memory 1 [no-memory] SHM_ONLY LABELS unsanitized)
add_job(random_types 2 [random])
foreach(scheme pipeline gather scatter direct whole)
  add_job(scheme_${scheme} 2 VERBATIM_SCHEME=${scheme} [schemes],[random])
  add_job(scheme_${scheme}_long 2 VERBATIM_SCHEME=${scheme} ROUNDS=5000 [random] SHM_ONLY LABELS long)
endforeach()
add_job(semantics 3 [pt2pt],[errors],[objects])
foreach(protocol eager hybrid sender receiver)
  add_job(protocol_${protocol} 2 VERBATIM_PROTOCOL=${protocol} [pt2pt],[errors],[random])
endforeach()
add_job(starved 2 VERBATIM_UNEXPECTED_BUDGET=0 VERBATIM_ADVERT_BUDGET=0 [pt2pt],[random])
add_job(interrupted 2 SIGNALS=1 [pt2pt],[random])
# Which of these is the default depends on the machine.
add_job(always_split 3 VERBATIM_SPLIT_FROM=0 VERBATIM_EAGER_LIMIT=1K [pt2pt],[errors],[random],[collectives] SHM_ONLY)
add_job(never_split 3 VERBATIM_SPLIT_FROM=1024G [pt2pt],[errors],[random],[collectives] SHM_ONLY)
foreach(tuning plain cells,evict,rewind evict-all,stream-always)
  add_job(tuning_${tuning} 3 VERBATIM_SHM_TUNING=${tuning} [pt2pt],[random],[alltoall] SHM_ONLY)
endforeach()
add_job(no_kernel_copy 3 VERBATIM_KERNEL_COPY=0 [pt2pt],[errors],[random],[alltoall] SHM_ONLY)

add_job(collectives_3 3 [collectives])
foreach(ranks 1 2 4 5 6 7 8 9)
  add_job(collectives_${ranks} ${ranks} [collectives] SHM_ONLY)
endforeach()
add_job(collectives_without_boards 5 VERBATIM_COLLECTIVE_BUDGET=0 [collectives] SHM_ONLY)
add_job(collectives_18 18 [collectives] SHM_ONLY LABELS unsanitized)
add_job(collectives_forced 5 [collectives] SHM_ONLY
  VERBATIM_ALGORITHMS=bcast:binary,alltoall:shared,reduce:shared-chain,allreduce:shared-slices,reduce_scatter:shared-ring)
add_job(boards 4 VERBATIM_COLLECTIVE_BUDGET=1M [boards] SHM_ONLY LABELS threads)
add_job(credit 10 VERBATIM_UNEXPECTED_BUDGET=1M [credit])
# Hydra poses one machine as uneven hosts, and as hosts that get their ranks in turn.
foreach(hosts a:4,b:1,c:3 a,b)
  add_test(NAME mpi.collectives_on_hosts_${hosts} COMMAND timeout 280 mpiexec.hydra -launcher fork -localhost 127.0.0.1
    -hosts ${hosts} -n 8 $<TARGET_FILE:mpi_test> VERBATIM_TCP_INTERFACE=lo [collectives],[objects])
endforeach()
add_job(busy_senders 14 [busy-senders] SHM_ONLY)
add_job(alltoall_35 35 [alltoall] SHM_ONLY)
add_job(objects_8 8 [objects],[contexts] SHM_ONLY)
add_job(threads 2 THREADS=1 [threads] LABELS threads)
add_job(background 2 [background] LABELS threads)
add_job(background_threads 2 THREADS=1 [background] SHM_ONLY LABELS threads)
add_job(background_no_kernel_copy 2 VERBATIM_KERNEL_COPY=0 [background] SHM_ONLY)
add_job(no_background 2 VERBATIM_BACKGROUND=0 [pt2pt],[collectives] SHM_ONLY)

add_job(flood 3 VERBATIM_UNEXPECTED_BUDGET=1M [flood] LABELS unsanitized)
add_job(crowded 8 [crowded] SHM_ONLY)
add_job(many_buffers 2 [buffers])
add_job(huge 2 [huge] SHM_ONLY LABELS long)
add_job(huge_broadcast 5 [huge-broadcast] SHM_ONLY LABELS long)
add_job(stray_errors 1 [stray] SHM_ONLY)

add_test(NAME mpi.exports COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/exports_test
  ${CMAKE_C_COMPILER} ${PROJECT_SOURCE_DIR}/include/mpi.h $<TARGET_FILE:mpi_abi>)
add_test(NAME mpi.function_list COMMAND ${PROJECT_SOURCE_DIR}/tools/list-functions --check)

target_sources(mpi_test PRIVATE boards_test.cpp credit_test.cpp sessions_test.cpp tool_interface_test.cpp)
add_job(sessions 3 [sessions] LABELS threads)
foreach(transport shm tcp)
  add_job(tools_on_${transport} 2 VERBATIM_TRANSPORT=${transport} [tools] SHM_ONLY)
endforeach()
