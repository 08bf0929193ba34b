function(add_install_test name labels)
  add_test(NAME install.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test ${PROJECT_BINARY_DIR})
  set_tests_properties(install.${name} PROPERTIES LABELS "${labels}" TIMEOUT 3600)
endfunction()

# A program that is built without the sanitizers cannot load a library that has them.
add_install_test(prefix unsanitized)
add_install_test(package "long;root")
# Each of these compiles the library again.
foreach(name fetch_content source_archive wheel arm fresh_debian)
  add_install_test(${name} "long;rebuilds")
endforeach()
