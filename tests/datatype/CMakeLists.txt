add_executable(datatype_test
  check_layout.cpp
  random_types.cpp
  type_map.cpp
  kernel_test.cpp
  normal_form_test.cpp
  property_test.cpp
  type_test.cpp)
# Its checks go byte by byte, which takes minutes under the sanitizers if nothing is inlined.
target_compile_options(datatype_test PRIVATE -O1)
target_link_libraries(datatype_test PRIVATE verbatim_datatype verbatim_unit_main)
add_test(NAME datatype COMMAND datatype_test)
add_test(NAME datatype_long COMMAND datatype_test [long])
set_tests_properties(datatype_long PROPERTIES LABELS long)
