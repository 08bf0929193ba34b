add_library(verbatim_io STATIC
  chunk.cpp conversion.cpp hints.cpp independent.cpp places.cpp representation.cpp storage.cpp view.cpp
  access.cpp activity.cpp agreement.cpp aggregators.cpp disk_thread.cpp file.cpp shared_state.cpp two_phase.cpp)
target_link_libraries(verbatim_io PUBLIC verbatim_runtime)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # In a unity batch, GCC takes a coroutine's frame for a class in a header, and objects to its local types.
  # clang-tidy reads the same flags.
  target_compile_options(verbatim_io PRIVATE -Wno-unknown-warning-option -Wno-subobject-linkage)
endif()
