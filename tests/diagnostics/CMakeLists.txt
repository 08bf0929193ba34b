add_executable(mistakes mistakes.cpp)
target_link_libraries(mistakes PRIVATE mpi_abi)
add_executable(traced traced.cpp)
target_link_libraries(traced PRIVATE mpi_abi)
add_library(call_counter SHARED call_counter.cpp)
target_link_libraries(call_counter PRIVATE mpi_abi)
add_executable(counted counted.cpp)
target_link_libraries(counted PRIVATE mpi_abi)
add_library(port_user SHARED port_user.cpp)
target_link_libraries(port_user PRIVATE mpi_abi)
add_executable(join_user join_user.cpp)
target_link_libraries(join_user PRIVATE mpi_abi port_user)

foreach(name hang check trace info)
  add_test(NAME diagnostics.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test ${PROJECT_BINARY_DIR})
endforeach()
add_test(NAME diagnostics.profiling
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/profiling_test ${PROJECT_BINARY_DIR} $<TARGET_FILE:call_counter>)
# A sanitizer's runtime must come before any preloaded library.
set_tests_properties(diagnostics.profiling PROPERTIES LABELS unsanitized)

# Right programs must pass, and raise no alarm, when the check and the timeline take them off the short paths.
function(add_checked_job name ranks)
  add_test(NAME diagnostics.quiet_${name}
    COMMAND mpiexec --timeout 280 -n ${ranks} $<TARGET_FILE:mpi_test> VERBATIM_CHECK=1 VERBATIM_TRACE=/dev/null ${ARGN})
  set_tests_properties(diagnostics.quiet_${name} PROPERTIES FAIL_REGULAR_EXPRESSION "verbatim: check:" TIMEOUT 300)
endfunction()
# An unchecked test makes a mistake on purpose, or would count the check's own messages.
add_checked_job(semantics 3 [pt2pt],[errors]~[unchecked],[objects])
add_checked_job(collectives 3 [collectives]~[unchecked])
add_checked_job(hybrid 2 VERBATIM_PROTOCOL=hybrid [pt2pt],[random])
add_checked_job(tcp 2 VERBATIM_TRANSPORT=tcp [pt2pt],[random])
add_checked_job(threads 2 THREADS=1 [threads])
foreach(scheme gather scatter whole)
  add_checked_job(${scheme} 2 VERBATIM_SCHEME=${scheme} [random])
endforeach()

add_test(NAME tree.layers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/layers_test ${PROJECT_SOURCE_DIR})
add_test(NAME tree.settings_page
  COMMAND ${PROJECT_SOURCE_DIR}/tools/info/list-settings $<TARGET_FILE:verbatim-info> --check)
