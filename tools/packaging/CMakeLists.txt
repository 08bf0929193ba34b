# What lets other tools find an installed prefix. Each file locates the prefix from its own path, so that can be moved.
file(CREATE_LINK libmpi_abi.so.1 ${CMAKE_CURRENT_BINARY_DIR}/libmpi.so SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/libmpi.so DESTINATION lib)

function(install_pkg_config libraries)
  configure_file(verbatim.pc.in ${ARGV1}.pc @ONLY)
  foreach(name ${ARGN})
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${ARGV1}.pc DESTINATION lib/pkgconfig RENAME ${name}.pc)
  endforeach()
endfunction()
# Meson's dependency('mpi') asks for Open MPI's names before anything else, and would find the system's.
install_pkg_config(-lmpi_abi verbatim mpi mpi-c mpi-cxx ompi-c ompi-cxx)
install_pkg_config("-lmpifort_abi -lmpi_abi" verbatim-fort mpi-fort ompi-fort)

install(FILES modulefile DESTINATION share/modulefiles/verbatim RENAME ${PROJECT_VERSION})
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/verbatim)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/verbatim)

# The Debian package has a prefix of its own, so it shares no path with another MPI and leaves the system's default.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGING_INSTALL_PREFIX /opt/verbatim)
set(CPACK_PACKAGE_CONTACT "The Verbatim project" CACHE STRING "The Maintainer field of the Debian package")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "It runs over InfiniBand verbs, shared memory and TCP, and has the MPI 5.0
standard ABI. Put /opt/verbatim/bin first in PATH to use it.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS ibverbs-providers)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++, gfortran")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "mpich, python3-numpy")
include(CPack)
