add_library(verbatim_simulator STATIC simulated_fabric.cpp world.cpp)
target_compile_options(verbatim_simulator PRIVATE -O2)
target_link_libraries(verbatim_simulator PUBLIC verbatim_protocols)

add_executable(protocols_test credit_test.cpp exhaustive_test.cpp matcher_test.cpp races_test.cpp random_test.cpp selection_test.cpp
  split_test.cpp worker_test.cpp)
target_link_libraries(protocols_test PRIVATE verbatim_simulator verbatim_unit_main)
foreach(part credit matcher races worker selection split random exhaustive long long-split)
  add_test(NAME protocols.${part} COMMAND protocols_test [${part}])
endforeach()
set_tests_properties(protocols.long protocols.long-split PROPERTIES LABELS long TIMEOUT 3600)
# It would take minutes under the sanitizers, which see the same code in the random programs.
set_tests_properties(protocols.exhaustive PROPERTIES LABELS unsanitized)
