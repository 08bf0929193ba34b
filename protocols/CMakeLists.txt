add_library(verbatim_protocols STATIC
  worker/connection.cpp worker/credit.cpp worker/job_barrier.cpp worker/regions.cpp worker/relay.cpp worker/worker.cpp
  transfer/allocations.cpp transfer/buffers.cpp transfer/mover.cpp transfer/plan.cpp transfer/transfers.cpp
  tagged/advert_book.cpp tagged/adverts.cpp tagged/eager.cpp tagged/engine.cpp tagged/hybrid.cpp tagged/inbound.cpp
  tagged/observers.cpp tagged/outbound.cpp tagged/peer.cpp tagged/receiver_initiated.cpp tagged/rendezvous.cpp
  tagged/selection.cpp tagged/self.cpp tagged/send_queue.cpp tagged/sender_initiated.cpp tagged/whole.cpp)
# A message passes through many small functions, which inline only if they are compiled together.
set_target_properties(verbatim_protocols PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(verbatim_protocols PUBLIC verbatim_datatype)

add_library(verbatim_rma STATIC
  rma/accumulate_server.cpp rma/attachments.cpp rma/cards.cpp rma/epochs.cpp rma/locked_accumulator.cpp rma/locker.cpp
  rma/lock_request.cpp rma/operation.cpp rma/passive.cpp rma/placement.cpp rma/served_accumulator.cpp
  rma/served_locks.cpp rma/target.cpp rma/window.cpp rma/windows.cpp)
set_target_properties(verbatim_rma PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(verbatim_rma PUBLIC verbatim_protocols)
