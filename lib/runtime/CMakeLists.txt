add_library(verbatim_runtime STATIC
  aggregation.cpp background.cpp job.cpp lock.cpp progress.cpp requests.cpp tasks.cpp
  check.cpp signatures.cpp collective.cpp counters.cpp creation.cpp fabric.cpp hang_report.cpp hang_watch.cpp messages.cpp naming.cpp
  partitioned.cpp send_buffer.cpp shutdown.cpp start_report.cpp start_up.cpp teams.cpp timeline.cpp trace_file.cpp)
target_sources(verbatim_runtime PRIVATE operators.cpp window.cpp window_memory.cpp window_report.cpp)
target_sources(verbatim_runtime PRIVATE
  gpu/adapter_queues.cpp gpu/kernel_partitions.cpp gpu/kernel_window.cpp gpu/proxy.cpp gpu/rdma_writes.cpp
  gpu/served_queue.cpp gpu/stream.cpp)
set_source_files_properties(start_report.cpp PROPERTIES COMPILE_DEFINITIONS VERBATIM_VERSION="${PROJECT_VERSION}")
target_link_libraries(verbatim_runtime PUBLIC verbatim_collectives verbatim_rma verbatim_system Threads::Threads)
target_link_libraries(verbatim_runtime PRIVATE verbatim_shm verbatim_tcp verbatim_topology verbatim_verbs ${CMAKE_DL_LIBS})
