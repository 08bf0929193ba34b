add_executable(verbs_addressing_test addressing_test.cpp)
target_link_libraries(verbs_addressing_test PRIVATE verbatim_verbs verbatim_unit_main)
add_test(NAME verbs.addressing COMMAND verbs_addressing_test)

add_library(verbs_check SHARED check/calls.cpp check/model.cpp)
set_target_properties(verbs_check PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
target_include_directories(verbs_check PRIVATE ${IBVERBS_INCLUDE_DIRS})
target_link_libraries(verbs_check PRIVATE ${CMAKE_DL_LIBS})

add_executable(verbs_test ../job_main.cpp registration_test.cpp ring_test.cpp)
target_link_libraries(verbs_test PRIVATE verbatim_test_job)

add_executable(verbs_failures_test failures_test.cpp)
target_link_libraries(verbs_failures_test PRIVATE verbs_check verbatim_test_job verbatim_unit_main)

add_executable(verbs_victim victim.cpp)
target_link_libraries(verbs_victim PRIVATE verbatim_test_job)
