add_library(verbatim_runtime STATIC
  collective.cpp counters.cpp creation.cpp fabric.cpp messages.cpp partitioned.cpp send_buffer.cpp shutdown.cpp
  start_up.cpp waiting.cpp)
target_link_libraries(verbatim_runtime PUBLIC verbatim_collectives verbatim_system Threads::Threads)
target_link_libraries(verbatim_runtime PRIVATE verbatim_shm verbatim_tcp verbatim_verbs)
