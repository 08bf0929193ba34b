add_library(verbatim_collectives STATIC
  algorithms.cpp between_groups.cpp devices.cpp schedule.cpp selection.cpp
  aggregated/allreduce.cpp aggregated/client.cpp aggregated/encoding.cpp
  flat/allgather.cpp flat/allreduce.cpp flat/alltoall.cpp flat/alltoall_bruck.cpp flat/barrier.cpp flat/broadcast.cpp
  flat/gather_scatter.cpp flat/neighbourhood.cpp flat/reduce.cpp flat/scan.cpp
  hierarchy/alltoall.cpp hierarchy/hosts.cpp hierarchy/moves.cpp hierarchy/reductions.cpp
  host/arena.cpp host/board.cpp host/call.cpp host/forest.cpp host/moves.cpp host/reductions.cpp)
# A small collective passes through many small functions, which inline only if they are compiled together.
set_target_properties(verbatim_collectives PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(verbatim_collectives PUBLIC verbatim_aggregation verbatim_objects verbatim_system)
