add_executable(places_test places_test.cpp ../datatype/random_types.cpp ../datatype/type_map.cpp)
target_link_libraries(places_test PRIVATE verbatim_io verbatim_unit_main)
add_test(NAME files.places COMMAND places_test)

add_executable(files_test ../mpi/main.cpp ../mpi/support.cpp
  background_test.cpp basics_test.cpp failures_test.cpp faults.cpp random_test.cpp random_views.cpp
  representations_test.cpp sharing_test.cpp test_file.cpp)
target_link_libraries(files_test PRIVATE mpi_abi verbatim_catch Threads::Threads)

function(add_file_job name ranks)
  add_test(NAME files.${name} COMMAND mpiexec --timeout 280 -n ${ranks} $<TARGET_FILE:files_test> ${ARGN})
endfunction()
add_file_job(alone 1 [files])
add_file_job(shm 4 [files],[file-background],[file-overlap])
add_file_job(tcp 3 VERBATIM_TRANSPORT=tcp [files],[file-background],[file-overlap])
add_file_job(no_background 2 VERBATIM_BACKGROUND=0 VERBATIM_KERNEL_COPY=0 SIGNALS=1 [files])
add_file_job(many_ranks 31 [file-crowd])
add_file_job(no_memory 2 [file-memory])
set_tests_properties(files.many_ranks files.no_memory PROPERTIES LABELS unsanitized)
foreach(ranks RANGE 1 7)
  add_file_job(random_on_${ranks} ${ranks} [file-random])
  add_file_job(long_random_on_${ranks} ${ranks} SEEDS=1000 [file-random])
  set_tests_properties(files.long_random_on_${ranks} PROPERTIES LABELS long)
endforeach()
foreach(scheme gather scatter direct)
  add_file_job(random_by_${scheme} 3 VERBATIM_SCHEME=${scheme} VERBATIM_EAGER_LIMIT=64 [file-random])
endforeach()
add_file_job(huge 2 [file-huge])
set_tests_properties(files.huge PROPERTIES LABELS long)
add_file_job(threads 2 THREADS=1 [file-threads],[file-background])
set_tests_properties(files.threads PROPERTIES LABELS threads)
# Hydra poses one machine as two hosts.
add_test(NAME files.on_hosts COMMAND timeout 280 mpiexec.hydra -launcher fork -localhost 127.0.0.1 -hosts a,b -n 4
  $<TARGET_FILE:files_test> VERBATIM_TCP_INTERFACE=lo [files],[file-random],[file-hosts])
# Soft-RoCE posts by a system call, which the kernel refuses to a process that has changed its user.
add_test(NAME verbs.files WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
  COMMAND ${PROJECT_SOURCE_DIR}/tools/lab -m 2048 -t 1800
          "bin/mpiexec --timeout 1700 -n 3 tests/files_test VERBATIM_TRANSPORT=verbs SEEDS=4 '[files]~[another-user],[file-random]'")
set_tests_properties(verbs.files PROPERTIES LABELS "lab;long" TIMEOUT 3600)
add_test(NAME files.benchmarks
  COMMAND mpiexec --timeout 280 -n 3 $<TARGET_FILE:verbatim-bench> --validation -i 1 -m 32:32 file-write file-read
          file-write-3d file-read-3d)

add_executable(file_scenes scenes.cpp)
add_executable(checkpoint_example ${PROJECT_SOURCE_DIR}/docs/examples/checkpoint.c)
foreach(program file_scenes checkpoint_example)
  target_link_libraries(${program} PRIVATE mpi_abi)
endforeach()
foreach(script diagnostics growth exchange)
  add_test(NAME files.${script} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script}_test ${PROJECT_BINARY_DIR})
endforeach()
set_tests_properties(files.growth files.exchange PROPERTIES LABELS unsanitized SKIP_RETURN_CODE 77)
# Under the sanitizers, 1 to 3 ranks are the sample.
set_tests_properties(files.random_on_4 files.random_on_5 files.random_on_6 files.random_on_7 PROPERTIES LABELS unsanitized)
