add_library(verbatim_protocols STATIC
  advert_book.cpp adverts.cpp cancel.cpp control.cpp eager.cpp engine.cpp hybrid.cpp observation.cpp one_sided.cpp
  pipeline.cpp receiver_initiated.cpp rendezvous.cpp selection.cpp self.cpp sender_initiated.cpp staging_ring.cpp
  whole.cpp windows.cpp)
target_link_libraries(verbatim_protocols PUBLIC verbatim_datatype)
