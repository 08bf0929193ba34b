set(kernels kernels/blocks.cpp kernels/dispatch.cpp kernels/bytes.cpp kernels/program.cpp kernels/sieve.cpp
  kernels/squeeze.cpp kernels/tiles.cpp)
add_library(verbatim_datatype STATIC
  array_types.cpp
  buffer.cpp
  encoding.cpp
  excerpt.cpp
  external32.cpp
  form_builder.cpp
  layout.cpp
  list_ranges.cpp
  normal_form.cpp
  normalise.cpp
  plan.cpp
  run_plan.cpp
  type.cpp
  kernels/triples.cpp ${kernels})
# The kernels are unrolled and vectorised by hand, and their short loops are sensitive to where they start.
set_source_files_properties(run_plan.cpp ${kernels} PROPERTIES COMPILE_OPTIONS "-O2;-fno-tree-vectorize;-falign-loops=32")
if(VERBATIM_SANITIZE)
  # Hundreds of small loops take minutes to compile when fully instrumented. Their addresses stay checked.
  set(lighter -g0 -fno-sanitize=undefined,thread -fno-sanitize-address-use-after-scope)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    list(APPEND lighter --param=asan-instrumentation-with-call-threshold=0)
  else()
    list(APPEND lighter -fsanitize-address-outline-instrumentation -Wno-unused-command-line-argument)
  endif()
  set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS "${lighter}")
endif()
