add_library(verbatim_tcp STATIC address.cpp dialer.cpp interface.cpp link.cpp listener.cpp poller.cpp stream.cpp tcp.cpp)
target_link_libraries(verbatim_tcp PUBLIC verbatim_system)
