add_library(verbatim_tcp STATIC interface.cpp stream.cpp switchboard.cpp tcp.cpp)
target_link_libraries(verbatim_tcp PUBLIC verbatim_system)
