set(kernels kernels/blocks.cpp kernels/dispatch.cpp kernels/program.cpp kernels/squeeze.cpp kernels/tiles.cpp)
add_library(verbatim_datatype STATIC
  array_types.cpp
  buffer.cpp
  encoding.cpp
  external32.cpp
  form_builder.cpp
  layout.cpp
  list_ranges.cpp
  normal_form.cpp
  normalise.cpp
  plan.cpp
  run_plan.cpp
  type.cpp
  ${kernels})
# The kernels are unrolled and vectorised by hand, and their short loops are sensitive to where they start.
set_source_files_properties(run_plan.cpp ${kernels} PROPERTIES COMPILE_OPTIONS "-O2;-fno-tree-vectorize;-falign-loops=32")
