// A library that imports an unsupported function, for info_test.
#include <mpi.h>

[[gnu::visibility("default")]] int close_port() { return PMPI_Close_port(""); }
