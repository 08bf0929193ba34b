add_executable(verbs_addressing_test addressing_test.cpp)
target_link_libraries(verbs_addressing_test PRIVATE verbatim_verbs verbatim_unit_main)
add_test(NAME verbs.addressing COMMAND verbs_addressing_test)

# The watch needs no device. One module binds its imports at once, one lazily, and one waits in its constructor.
add_executable(verbs_memory_test memory_test.cpp)
target_link_libraries(verbs_memory_test PRIVATE verbatim_verbs verbatim_unit_main ${CMAKE_DL_LIBS})
foreach(binding now lazy waiting)
  add_library(verbs_adviser_${binding} MODULE adviser.cpp)
  target_link_options(verbs_adviser_${binding} PRIVATE LINKER:-z,relro,-z,$<IF:$<STREQUAL:${binding},lazy>,lazy,now>)
  target_compile_definitions(verbs_memory_test PRIVATE ADVISER_${binding}="$<TARGET_FILE:verbs_adviser_${binding}>")
  add_dependencies(verbs_memory_test verbs_adviser_${binding})
endforeach()
add_library(verbs_loaded_watch MODULE loaded_watch.cpp)
target_link_libraries(verbs_loaded_watch PRIVATE verbatim_verbs)
set_target_properties(verbs_adviser_now verbs_adviser_lazy verbs_adviser_waiting verbs_loaded_watch
  PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_test(NAME verbs.memory COMMAND verbs_memory_test)
add_test(NAME verbs.loaded_by_python
  COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/loaded_watch_test.py $<TARGET_FILE:verbs_loaded_watch>)
set_tests_properties(verbs.memory PROPERTIES TIMEOUT 120)
set_tests_properties(verbs.loaded_by_python PROPERTIES TIMEOUT 60 SKIP_RETURN_CODE 77 LABELS unsanitized)

add_library(verbs_check SHARED check/calls.cpp check/model.cpp)
set_target_properties(verbs_check PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
target_include_directories(verbs_check PRIVATE ${IBVERBS_INCLUDE_DIRS})
target_link_libraries(verbs_check PRIVATE ${CMAKE_DL_LIBS})

add_executable(verbs_test ../job_main.cpp connection_test.cpp registration_test.cpp ring_test.cpp)
target_link_libraries(verbs_test PRIVATE verbatim_test_job)

add_executable(verbs_many_peers_test ../job_main.cpp credits_test.cpp reconnection_test.cpp)
target_link_libraries(verbs_many_peers_test PRIVATE verbatim_test_job)

add_executable(verbs_few_connections_test few_connections_test.cpp)
target_link_libraries(verbs_few_connections_test PRIVATE mpi_abi)

add_executable(verbs_start_test start_test.cpp)
target_link_libraries(verbs_start_test PRIVATE verbatim_verbs verbatim_unit_main)
add_test(NAME verbs.start_without_port
  COMMAND mpiexec --timeout 60 -n 6 -genv VERBATIM_VERBS_DEVICE absent $<TARGET_FILE:verbs_start_test> [no-port])

add_executable(verbs_failures_test failures_test.cpp pinning_test.cpp)
target_link_libraries(verbs_failures_test PRIVATE verbs_check verbatim_test_job verbatim_unit_main)

add_executable(verbs_victim victim.cpp)
target_link_libraries(verbs_victim PRIVATE verbatim_test_job)

add_executable(verbs_footprint_test footprint_test.cpp)
target_link_libraries(verbs_footprint_test PRIVATE mpi_abi verbatim_system)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_executable(verbs_instructions_test instructions_test.cpp)
  target_link_libraries(verbs_instructions_test PRIVATE mpi_abi ${CMAKE_DL_LIBS})
endif()

# Each test boots the lab once, and runs suites in it.
function(add_lab_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "LONG" "HOSTS" "SUITES")
  set(labels lab)
  set(seconds 1800)
  if(test_LONG)
    list(APPEND labels long)
    set(seconds 3000)
  endif()
  if(NOT test_HOSTS)
    set(test_HOSTS 1)
  endif()
  list(JOIN test_SUITES " " suites)
  add_test(NAME verbs.${name} WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
    COMMAND ${PROJECT_SOURCE_DIR}/tools/lab -n ${test_HOSTS} -m 2048 -t ${seconds} -s ${PROJECT_SOURCE_DIR}
            "tests/verbs_suites . ${suites}")
  set_tests_properties(verbs.${name} PROPERTIES LABELS "${labels}" TIMEOUT 3600)
endfunction()
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/suites ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/verbs_suites SYMBOLIC)

add_lab_test(one_host SUITES transport ring many_peers diagnostics footprint instructions mpi_sample lab_reach)
add_lab_test(two_hosts HOSTS 2 SUITES lab_two_hosts)
add_lab_test(faults LONG SUITES poses lab_limits lab_faults)
add_lab_test(reconnections LONG SUITES reconnections)
add_lab_test(mpi LONG SUITES mpi)
add_lab_test(three_hosts LONG HOSTS 3 SUITES lab_three_hosts)
add_lab_test(eight_hosts LONG HOSTS 8 SUITES lab_eight_hosts)
set_tests_properties(verbs.eight_hosts PROPERTIES RUN_SERIAL ON)
foreach(pose checked ordered one_entry no_inline small shallow no_userfaultfd)
  add_lab_test(mpi_${pose} LONG SUITES mpi_${pose})
endforeach()
add_lab_test(adapter LONG SUITES adapter)
add_lab_test(mpi_losing_packets LONG SUITES lab_mpi_losing_packets)
add_lab_test(mpi_as_ordinary_user LONG SUITES lab_mpi_as_ordinary_user)
