// The one call of the driver that the Python package makes and the library does not.
#include "tests/cuda/stand_in/model.hpp"

namespace verbatim::stand_in {

STAND_IN_CALL(cuCtxSynchronize, (), { current_context().synchronise(); })

}  // namespace verbatim::stand_in
