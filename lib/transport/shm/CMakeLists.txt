add_library(verbatim_shm STATIC doorbell.cpp inbox.cpp kernel_copy.cpp shm.cpp streaming.cpp tuning.cpp)
target_link_libraries(verbatim_shm PUBLIC verbatim_datatype verbatim_system)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # Prefetching for a write. The x86-64 processors that lack the instruction ignore it.
  target_compile_options(verbatim_shm PRIVATE -mprfchw)
endif()
