#include "tests/cuda/stand_in/on_host.hpp"
// Then the source itself.
#include "bench/device/bench_kernels.cu"

STAND_IN_TWIN(ping_pong, sometimes)
STAND_IN_TWIN(put_slices, sometimes)
STAND_IN_TWIN(pack_columns, never)
