add_executable(verbatim-switch main.cpp options.cpp server.cpp status.cpp)
set_source_files_properties(options.cpp PROPERTIES COMPILE_DEFINITIONS VERBATIM_VERSION="${PROJECT_VERSION}")
target_link_libraries(verbatim-switch PRIVATE verbatim_aggregation verbatim_system)
if(NOT VERBATIM_SANITIZE)
  target_link_options(verbatim-switch PRIVATE -static-libstdc++)
endif()
install(TARGETS verbatim-switch DESTINATION bin)
install(FILES verbatim-switch.1 DESTINATION share/man/man1)

pkg_check_modules(LIBBPF IMPORTED_TARGET libbpf>=1.0)
find_program(BPF_COMPILER NAMES clang-19 clang)
if(NOT LIBBPF_FOUND OR NOT BPF_COMPILER OR CMAKE_CROSSCOMPILING)
  return()
endif()
set(program ${CMAKE_CURRENT_BINARY_DIR}/xdp.bpf.o)
list(TRANSFORM LIBBPF_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE bpf_includes)
add_custom_command(OUTPUT ${program} VERBATIM
  COMMAND ${BPF_COMPILER} -target bpf -mcpu=v3 -O2 -g -ffreestanding -Wall -Wextra -I${PROJECT_SOURCE_DIR} ${bpf_includes}
          -ffile-prefix-map=${PROJECT_SOURCE_DIR}=. -idirafter /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}
          -c ${CMAKE_CURRENT_SOURCE_DIR}/xdp.bpf.c -o ${program}
  DEPENDS xdp.bpf.c xdp_maps.h ${PROJECT_SOURCE_DIR}/protocols/aggregation/slot.h)
target_sources(verbatim-switch PRIVATE xdp.cpp)
set_source_files_properties(xdp.cpp PROPERTIES OBJECT_DEPENDS ${program} COMPILE_DEFINITIONS XDP_PROGRAM="${program}")
set_source_files_properties(server.cpp PROPERTIES COMPILE_DEFINITIONS VERBATIM_HAS_XDP)
target_link_libraries(verbatim-switch PRIVATE PkgConfig::LIBBPF)
