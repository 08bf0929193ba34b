add_library(verbatim_system STATIC
  errors.cpp host_map.cpp launcher.cpp mapping.cpp pmi_client.cpp pmi_wire.cpp settings.cpp text.cpp)
