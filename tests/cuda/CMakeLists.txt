set(stand_in_folder ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/cuda)

# No sanitizer sees into a GPU. The thread sanitizer must see the driver, whose streams order the host's threads.
function(add_stand_in_library target type name)
  add_library(${target} ${type} ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${stand_in_folder})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_compile_options(${target} PRIVATE -O2 -fno-strict-aliasing -ffp-contract=off -fno-sanitize=address,undefined)
  # The thread sanitizer cannot see how the loader hands a dead thread's variables to a new one.
  target_compile_options(${target} PRIVATE -ftls-model=initial-exec)
  target_link_libraries(${target} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endfunction()
add_stand_in_library(cuda_stand_in SHARED cuda stand_in/contexts.cpp stand_in/memory.cpp stand_in/streams.cpp)
set_target_properties(cuda_stand_in PROPERTIES SOVERSION 1)
add_stand_in_library(library_twins MODULE kernels stand_in/library_twins.cpp)
add_stand_in_library(test_twins MODULE test_kernels stand_in/test_twins.cpp)
add_stand_in_library(bench_twins MODULE bench_kernels stand_in/bench_twins.cpp)
foreach(twins library_twins test_twins bench_twins)
  set_target_properties(${twins} PROPERTIES PREFIX "")
  target_compile_options(${twins} PRIVATE -fno-sanitize=all)
endforeach()
add_dependencies(cuda_stand_in library_twins test_twins bench_twins)
add_stand_in_library(mock_mlx5 MODULE mock_mlx5 mock_mlx5.cpp)
target_link_libraries(mock_mlx5 PRIVATE PkgConfig::IBVERBS)

verbatim_add_kernels(test_kernels test_kernels.cu ${stand_in_folder}/test_kernels.fatbin)
verbatim_add_kernels(driver_declarations declarations.cu ${stand_in_folder}/declarations.fatbin)

add_executable(cuda_test ../mpi/main.cpp ../mpi/support.cpp
  buffers_test.cpp files_test.cpp initiated_test.cpp kernels_test.cpp requests_test.cpp streams_test.cpp)
target_include_directories(cuda_test PRIVATE ${IBVERBS_INCLUDE_DIRS})
# The ordinary tests, with each of their buffers moved to the GPU.
add_library(on_device OBJECT on_device.cpp)
target_link_libraries(on_device PRIVATE mpi_abi)
add_executable(device_mpi_test $<TARGET_OBJECTS:mpi_test> $<TARGET_OBJECTS:on_device>)
add_executable(device_windows_test $<TARGET_OBJECTS:windows_test> $<TARGET_OBJECTS:on_device>)
foreach(program cuda_test device_mpi_test device_windows_test)
  target_link_libraries(${program} PRIVATE mpi_abi verbatim_catch verbatim_cuda_driver Threads::Threads)
  add_dependencies(${program} cuda_stand_in)
endforeach()

# Each job is a test on the stand-in. Unless it is STAND_IN_ONLY, it is also a line of the list that tools/gpu/try runs.
set(job_list ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/cuda_tests.txt)
file(WRITE ${job_list} "")
function(add_cuda_job name ranks program)
  cmake_parse_arguments(PARSE_ARGV 3 job "STAND_IN_ONLY" "" "LABELS;ENVIRONMENT")
  add_test(NAME cuda.${name} COMMAND mpiexec --timeout 280 -n ${ranks} $<TARGET_FILE:${program}> ${job_UNPARSED_ARGUMENTS})
  set_tests_properties(cuda.${name} PROPERTIES LABELS "${job_LABELS}" ENVIRONMENT "LD_LIBRARY_PATH=${stand_in_folder};${job_ENVIRONMENT}")
  list(JOIN job_UNPARSED_ARGUMENTS " " arguments)
  if(NOT job_STAND_IN_ONLY)
    file(APPEND ${job_list} "${name} ${ranks} ${job_ENVIRONMENT} ${program} ${arguments}\n")
  endif()
endfunction()

add_cuda_job(kernels 1 cuda_test [kernels],[requests])
add_cuda_job(early 2 cuda_test [early] ENVIRONMENT EARLY=1)
add_cuda_job(late 2 cuda_test [late])
add_cuda_job(datatypes 1 device_mpi_test [datatypes])
add_cuda_job(checked 2 device_mpi_test VERBATIM_CHECK=1 [pt2pt],[random] LABELS unsanitized)
set_tests_properties(cuda.checked PROPERTIES FAIL_REGULAR_EXPRESSION "check: ")
add_cuda_job(changed 1 cuda_test VERBATIM_CHECK=1 [changed] STAND_IN_ONLY)
set_tests_properties(cuda.changed PROPERTIES PASS_REGULAR_EXPRESSION "check: .* the buffer changed in flight")
foreach(transport auto tcp)
  set(on VERBATIM_TRANSPORT=${transport})
  add_cuda_job(buffers_${transport} 2 cuda_test ${on} THREADS=1 [device],[device-threads],[device-files])
  add_cuda_job(initiated_${transport} 3 cuda_test ${on} [initiated],[streams] LABELS threads)
  add_cuda_job(faults_${transport} 2 cuda_test ${on} [stand-in] STAND_IN_ONLY)
  add_cuda_job(messages_${transport} 2 device_mpi_test ${on} [pt2pt],[random] LABELS unsanitized)
  add_cuda_job(collectives_${transport} 3 device_mpi_test ${on} [collectives] LABELS unsanitized)
  add_cuda_job(windows_${transport} 3 device_windows_test ${on} BRIEF=1 [windows] LABELS unsanitized)
  add_cuda_job(mixed_${transport} 3 device_mpi_test ${on} MIXED=1 [pt2pt],[random],[collectives] LABELS unsanitized)
  add_cuda_job(mixed_windows_${transport} 3 device_windows_test ${on} MIXED=1 BRIEF=1 [windows] LABELS unsanitized)
  add_cuda_job(all_windows_${transport} 3 device_windows_test ${on} [windows] LABELS long STAND_IN_ONLY)
  add_cuda_job(all_collectives_${transport} 6 device_mpi_test ${on} MIXED=1 [collectives] LABELS long STAND_IN_ONLY)
  foreach(forced PROTOCOL=eager PROTOCOL=hybrid PROTOCOL=sender PROTOCOL=receiver SCHEME=pipeline SCHEME=gather
          SCHEME=scatter SCHEME=direct SCHEME=whole STAGING_BUDGET=0 KERNEL_COPY=0 CUDA_IPC=0)
    add_cuda_job(${forced}_${transport} 2 device_mpi_test ${on} MIXED=1 VERBATIM_${forced} [pt2pt],[random] LABELS long STAND_IN_ONLY)
  endforeach()
endforeach()
add_cuda_job(no_ipc 2 device_mpi_test VERBATIM_CUDA_IPC=0 VERBATIM_STAGING_BUDGET=0 [random] LABELS unsanitized)
add_cuda_job(ipc 2 cuda_test [ipc] STAND_IN_ONLY ENVIRONMENT EARLY=1)
add_cuda_job(ipc_allreduce 4 cuda_test "a large Allreduce*" STAND_IN_ONLY ENVIRONMENT EARLY=1)
add_cuda_job(no_kernels 2 cuda_test [no-kernels] STAND_IN_ONLY)
add_cuda_job(half_way 2 cuda_test [half-way] STAND_IN_ONLY)
set_tests_properties(cuda.half_way PROPERTIES FAIL_REGULAR_EXPRESSION "was completed"
  PASS_REGULAR_EXPRESSION "rank 0 .*for the buffer of 1600000 bytes at 0x[0-9a-f]+ on a GPU, cuMemcpyAsync failed")
# Hydra poses one machine as two hosts.
add_test(NAME cuda.on_hosts COMMAND timeout 280 mpiexec.hydra -launcher fork -localhost 127.0.0.1 -hosts a:3,b:2 -n 5
  $<TARGET_FILE:device_mpi_test> VERBATIM_TCP_INTERFACE=lo MIXED=1 [collectives])
set_tests_properties(cuda.on_hosts PROPERTIES LABELS unsanitized ENVIRONMENT LD_LIBRARY_PATH=${stand_in_folder})

add_test(NAME cuda.benchmarks COMMAND mpiexec --timeout 120 -n 2 $<TARGET_FILE:verbatim-bench> -c -i 1 -W 2 -m 128K:128K
  device-latency device-bandwidth device-strided device-allreduce device-copy device-pack device-pack-by-hand
  kernel-latency kernel-latency-queue kernel-latency-host kernel-bandwidth kernel-bandwidth-queue)
set_tests_properties(cuda.benchmarks PROPERTIES LABELS unsanitized ENVIRONMENT LD_LIBRARY_PATH=${stand_in_folder})

if(VERBATIM_NVCC AND NOT VERBATIM_SANITIZE)
  set(example ${PROJECT_SOURCE_DIR}/docs/examples/halo.cu)
  add_custom_command(OUTPUT ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/halo_example DEPENDS ${example} mpi_abi DEPFILE halo.d VERBATIM
    COMMAND ${VERBATIM_NVCC} -Werror=all-warnings -I${PROJECT_BINARY_DIR}/include -MD -MF halo.d ${example} -L${PROJECT_BINARY_DIR}/lib
            -lmpi_abi -Xlinker=-rpath=${PROJECT_BINARY_DIR}/lib -o ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/halo_example)
  add_custom_target(halo ALL DEPENDS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/halo_example)
endif()

file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/lab_test ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/cuda_lab_test SYMBOLIC)
foreach(suite sample all)
  add_test(NAME verbs.cuda_${suite} WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
    COMMAND ${PROJECT_SOURCE_DIR}/tools/lab -n 2 -t 3000 -s ${PROJECT_SOURCE_DIR} "tests/cuda_lab_test . ${suite}")
endforeach()
set_tests_properties(verbs.cuda_sample PROPERTIES LABELS lab TIMEOUT 3600)
set_tests_properties(verbs.cuda_all PROPERTIES LABELS "lab;long" TIMEOUT 3600)
