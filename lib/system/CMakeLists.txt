add_library(verbatim_system STATIC
  errors.cpp host_map.cpp host_memory.cpp launcher.cpp mapping.cpp pmi_client.cpp pmi_wire.cpp service_thread.cpp settings.cpp
  text.cpp)
target_link_libraries(verbatim_system PUBLIC Threads::Threads)

pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET GLOBAL hwloc>=2.1)
add_library(verbatim_topology STATIC topology.cpp)
target_link_libraries(verbatim_topology PUBLIC verbatim_system PRIVATE PkgConfig::HWLOC)
