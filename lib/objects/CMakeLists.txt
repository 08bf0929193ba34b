add_library(verbatim_objects STATIC
  attributes.cpp communicator.cpp datatype.cpp device_buffers.cpp device_reductions.cpp error_codes.cpp group.cpp object.cpp op.cpp
  predefined_datatypes.cpp reduction_kernels.cpp topology.cpp)
target_link_libraries(verbatim_objects PUBLIC verbatim_cuda verbatim_protocols)
# Clang warns of each loop that it was allowed to vectorise and could not, such as those over long double.
set_source_files_properties(reduction_kernels.cpp PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
