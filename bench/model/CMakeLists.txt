add_executable(verbatim-model collectives.cpp main.cpp measure.cpp messages.cpp timed_job.cpp)
target_link_libraries(verbatim-model PRIVATE verbatim_simulated_job)
set_target_properties(verbatim-model PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench UNITY_BUILD ON)
