// `MPI_LB` and `MPI_UB`, which MPI 3 removed. The bindings still have them, and turn them into a resizing.
#pragma once

namespace verbatim::objects {

/// The handles of two predefined types that hold no data.
inline constexpr int lower_bound_marker = 0x2fc, upper_bound_marker = 0x2fd;

}  // namespace verbatim::objects
