# A Python that is built without the sanitizers cannot load a library that has them.
if(VERBATIM_SANITIZE)
  return()
endif()

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(pytest -B -m pytest -x -q -p no:cacheprovider --tb=short -W ignore)
set(with ${PROJECT_SOURCE_DIR}/tools/with-framework)
set(job $<TARGET_FILE:mpiexec> --timeout 600 -n)
set(variables PYTHONPATH=${PROJECT_BINARY_DIR}/lib/python PYTHONDONTWRITEBYTECODE=1 OMP_NUM_THREADS=1 GLOO_SOCKET_IFNAME=lo)

function(add_python_test name labels)
  add_test(NAME python.${name} COMMAND env ${ARGN})
  set_tests_properties(python.${name} PROPERTIES LABELS "${labels}" TIMEOUT 1800 ENVIRONMENT "${variables}"
    ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin)
endfunction()

# Debian's NumPy is for Debian's Python, which need not be the first in PATH.
set(python /usr/bin/python3)
add_python_test(named "" ${job} 2 ${python} ${pytest} ${here}/named_test.py)
add_python_test(named_on_tcp "" VERBATIM_TRANSPORT=tcp ${job} 3 ${python} ${pytest} ${here}/named_test.py)
foreach(transport auto tcp)
  add_python_test(device_on_${transport} "" VERBATIM_TRANSPORT=${transport} LD_LIBRARY_PATH=$<TARGET_FILE_DIR:cuda_stand_in>
    ${job} 2 ${python} ${pytest} ${here}/device_test.py)
endforeach()
add_python_test(failures "" ${python} ${pytest} ${here}/failures_test.py)

add_python_test(vanished_host long IN_OWN_NETWORK=1 unshare --map-root-user --net ${python} ${pytest} ${here}/failures_test.py -k vanishes)

foreach(ranks 2 3)
  add_python_test(torch_on_${ranks} long ${with} torch ${job} ${ranks} python ${pytest} ${here}/torch_test.py)
  add_python_test(tensorflow_on_${ranks} long ${with} tensorflow ${job} ${ranks} python ${pytest} ${here}/tensorflow_test.py)
endforeach()
# CI runs those with the label "torch".
set_tests_properties(python.torch_on_3 PROPERTIES LABELS "long;torch")
add_python_test(torch_sample "long;torch" FRAMEWORK=torch ${with} torch python ${pytest}
  ${here}/torch_launchers_test.py ${here}/failures_test.py -k "two_hosts or aggregator or dies-tcp")
add_python_test(torch_on_tcp long VERBATIM_TRANSPORT=tcp ${with} torch ${job} 3 python ${pytest} ${here}/torch_test.py)
add_python_test(torch_launchers long ${with} torch python ${pytest} ${here}/torch_launchers_test.py)
add_python_test(torch_failures long FRAMEWORK=torch ${with} torch python ${pytest} ${here}/failures_test.py)
add_python_test(older_torch long ${with} torch-2.10 ${job} 2 python ${pytest} ${here}/torch_test.py)
add_python_test(tensorflow_examples long ${with} tensorflow python ${pytest} ${here}/tensorflow_examples_test.py)

add_test(NAME verbs.tensors WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
  COMMAND ${PROJECT_SOURCE_DIR}/tools/lab -n 2 -m 1024 -t 900 -s ${PROJECT_SOURCE_DIR}
          "PYTHONPATH=$PWD/lib/python mpiexec.hydra -launcher rsh -launcher-exec /lab/lab-rsh -hosts n0,n1 -n 2 \
           ${python} -B ${here}/on_verbs.py")
set_tests_properties(verbs.tensors PROPERTIES LABELS lab TIMEOUT 1800)
list(JOIN pytest " " words)
add_test(NAME verbs.tensor_failures WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
  COMMAND ${PROJECT_SOURCE_DIR}/tools/lab -m 2048 -t 900 -s ${PROJECT_SOURCE_DIR}
          "PYTHONPATH=$PWD/lib/python VERBATIM_TRANSPORT=verbs ${python} ${words} ${here}/failures_test.py -k 'dies-shm or dies_in_finalize'")
set_tests_properties(verbs.tensor_failures PROPERTIES LABELS "long;lab" TIMEOUT 1800)
