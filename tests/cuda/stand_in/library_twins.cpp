#include "tests/cuda/stand_in/on_host.hpp"
// Then the source itself.
#include "lib/cuda/kernels.cu"

using namespace verbatim::cuda;
STAND_IN_TWIN(verbatim_copy, never)
STAND_IN_TWIN(verbatim_combine, never)
