pkg_check_modules(IBVERBS REQUIRED IMPORTED_TARGET GLOBAL libibverbs>=1.14)
add_library(verbatim_verbs STATIC
  addressing.cpp connector.cpp datagrams.cpp device.cpp faults.cpp limits.cpp page_watch.cpp ports.cpp queue_pairs.cpp
  receive.cpp receive_queue.cpp registration_cache.cpp request_chain.cpp send.cpp sleep.cpp staging_pool.cpp
  transfer.cpp transport.cpp verbs.cpp)
target_link_libraries(verbatim_verbs PUBLIC verbatim_system PkgConfig::IBVERBS PRIVATE verbatim_topology)
