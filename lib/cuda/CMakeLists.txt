# The benchmarks and the tests call the driver through this too.
add_library(verbatim_cuda_driver STATIC driver.cpp)
target_link_libraries(verbatim_cuda_driver PUBLIC ${CMAKE_DL_LIBS})

add_library(verbatim_cuda STATIC
  detection.cpp device.cpp host_mapping.cpp memory.cpp pipeline.cpp sharing.cpp work_queue.cpp)
target_include_directories(verbatim_cuda PRIVATE ${IBVERBS_INCLUDE_DIRS})
target_link_libraries(verbatim_cuda PUBLIC verbatim_cuda_driver verbatim_datatype verbatim_system)

set(private_folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/verbatim)
add_library(verbatim_bookmark MODULE bookmark.c)
set_target_properties(verbatim_bookmark PROPERTIES
  PREFIX "" OUTPUT_NAME bookmark LIBRARY_OUTPUT_DIRECTORY ${private_folder} COMPILE_OPTIONS "" LINK_OPTIONS -nostdlib)
add_dependencies(verbatim_cuda verbatim_bookmark)
install(TARGETS verbatim_bookmark DESTINATION lib/verbatim)

find_program(VERBATIM_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES bin DOC "Builds the GPU kernels")
set(VERBATIM_CUDA_ARCHITECTURES "80;90" CACHE STRING "The GPUs to build kernels for. The driver compiles them for any other.")

# Makes a target that compiles one source for the driver to load. Without nvcc, or in a build for a sanitizer, it
# does nothing.
function(verbatim_add_kernels target source output)
  if(NOT VERBATIM_NVCC OR VERBATIM_SANITIZE)
    add_custom_target(${target})
    return()
  endif()
  set(flags -std=c++20 -O3 --expt-relaxed-constexpr -fmad=false -gencode=arch=compute_75,code=compute_75)
  foreach(architecture IN LISTS VERBATIM_CUDA_ARCHITECTURES)
    list(APPEND flags -gencode=arch=compute_${architecture},code=sm_${architecture})
  endforeach()
  if(CMAKE_COMPILE_WARNING_AS_ERROR)
    list(APPEND flags -Werror=all-warnings)
  endif()
  add_custom_command(OUTPUT ${output} DEPENDS ${source} DEPFILE ${target}.d VERBATIM
    COMMAND ${VERBATIM_NVCC} -fatbin ${flags} -I${PROJECT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/include -MD -MF ${target}.d
            ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${output})
  add_custom_target(${target} ALL DEPENDS ${output})
endfunction()

file(MAKE_DIRECTORY ${private_folder})
verbatim_add_kernels(verbatim_kernels kernels.cu ${private_folder}/kernels.fatbin)
install(FILES ${private_folder}/kernels.fatbin DESTINATION lib/verbatim OPTIONAL)

foreach(header mpi-ext.h mpix.h mpix_device.cuh)
  configure_file(${PROJECT_SOURCE_DIR}/include/${header} ${PROJECT_BINARY_DIR}/include/${header} COPYONLY)
  install(FILES ${PROJECT_SOURCE_DIR}/include/${header} DESTINATION include)
endforeach()
