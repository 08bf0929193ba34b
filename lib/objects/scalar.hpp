#pragma once

namespace verbatim::objects {

/// What a predefined datatype is to the predefined reduction operators.
enum class Scalar {
  none,  ///< No operator applies.
  // clang-format off
  int8, int16, int32, int64, int128,
  uint8, uint16, uint32, uint64,
  float16, bfloat16, float32, float64, float128, long_double,
  complex16, complex32, complex64, complex128, complex_long_double,
  logical8, logical16, logical32, logical64, logical128,
  byte,
  float_int, double_int, long_int, int_int, short_int, long_double_int, float_float, double_double,
  // clang-format on
};

}  // namespace verbatim::objects
