add_library(verbatim_system STATIC
  cpu_quota.cpp crash.cpp descriptor.cpp descriptor_offer.cpp errors.cpp files.cpp host_map.cpp host_memory.cpp launcher.cpp launcher_signs.cpp
  mapping.cpp pmi_client.cpp pmi_port.cpp pmi_wire.cpp processes.cpp service_thread.cpp settings.cpp text.cpp udp.cpp)
target_link_libraries(verbatim_system PUBLIC Threads::Threads)

pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET GLOBAL hwloc>=2.1)
add_library(verbatim_topology STATIC topology.cpp)
target_link_libraries(verbatim_topology PUBLIC verbatim_system PRIVATE PkgConfig::HWLOC)

pkg_check_modules(PMIX IMPORTED_TARGET GLOBAL pmix>=3)
if(PMIX_FOUND)
  target_sources(verbatim_system PRIVATE pmix_client.cpp)
  set_source_files_properties(launcher.cpp PROPERTIES COMPILE_DEFINITIONS VERBATIM_HAS_PMIX)
  list(TRANSFORM PMIX_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE pmix_includes)
  set_source_files_properties(pmix_client.cpp PROPERTIES COMPILE_OPTIONS "${pmix_includes}")
  target_link_libraries(verbatim_system PRIVATE ${PMIX_LINK_LIBRARIES})
endif()
