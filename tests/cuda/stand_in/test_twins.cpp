#include "tests/cuda/stand_in/on_host.hpp"
// Then the source itself.
#include "tests/cuda/test_kernels.cu"

STAND_IN_TWIN(add_to_all, never)
STAND_IN_TWIN(produce, sometimes)
STAND_IN_TWIN(consume, sometimes)
STAND_IN_TWIN(exchange, sometimes)
STAND_IN_TWIN(put_half, sometimes)
STAND_IN_TWIN(misuse, sometimes)
STAND_IN_TWIN(post_samples, sometimes)
STAND_IN_TWIN(diffuse, sometimes)
