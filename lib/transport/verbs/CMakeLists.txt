pkg_check_modules(IBVERBS REQUIRED IMPORTED_TARGET GLOBAL libibverbs>=1.14)
add_library(verbatim_verbs STATIC
  address_space.cpp addressing.cpp connections.cpp connector.cpp credit_pool.cpp datagrams.cpp device.cpp faults.cpp
  grace_period.cpp handshakes.cpp imports.cpp limits.cpp page_watch.cpp ports.cpp probes.cpp queue_pairs.cpp
  quick_start.cpp receive.cpp receive_queue.cpp registration_cache.cpp request_chain.cpp send.cpp silent_calls.cpp
  direct_queues.cpp gpu_registrations.cpp sleep.cpp staging_pool.cpp transfer.cpp transport.cpp verbs.cpp)
target_link_libraries(verbatim_verbs
  PUBLIC verbatim_system PkgConfig::IBVERBS PRIVATE verbatim_topology ${CMAKE_DL_LIBS})
