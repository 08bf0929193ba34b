add_library(verbatim_aggregation STATIC allocator.cpp controller.cpp data_plane.cpp scheduler.cpp stream.cpp)
