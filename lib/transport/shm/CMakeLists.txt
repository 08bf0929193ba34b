add_library(verbatim_shm STATIC doorbell.cpp kernel_copy.cpp shm.cpp)
target_link_libraries(verbatim_shm PUBLIC verbatim_system)
