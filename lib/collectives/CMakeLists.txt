add_library(verbatim_collectives STATIC
  allgather.cpp allreduce.cpp alltoall.cpp alltoall_combining.cpp barrier.cpp between_groups.cpp broadcast.cpp
  gather_scatter.cpp neighbourhood.cpp reduce.cpp scan.cpp schedule.cpp)
target_link_libraries(verbatim_collectives PUBLIC verbatim_objects)
