// The named datatypes. Those of Fortran have the sizes that gfortran gives them by default.
#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "lib/objects/bound_markers.hpp"
#include "lib/objects/datatype.hpp"

namespace verbatim::objects {
namespace {

using Format = datatype::Scalar::Format;

struct Basic {
  MPI_Datatype handle;
  const char* name;
  Scalar scalar;
  datatype::Scalar form;
};

struct Pair {
  MPI_Datatype handle;
  const char* name;
  Scalar scalar;
  MPI_Datatype value;
  MPI_Datatype index;
};

constexpr datatype::Scalar sized(Format format, int size) {
  return {format, size, format == Format::complex ? size / 2 : size, size};
}
constexpr datatype::Scalar integer(int size) { return sized(Format::signed_integer, size); }
constexpr datatype::Scalar natural(int size) { return sized(Format::unsigned_integer, size); }
constexpr datatype::Scalar real(int size) { return sized(Format::real, size); }
constexpr datatype::Scalar complex(int size) { return sized(Format::complex, size); }

static_assert(sizeof(long) == 8 && sizeof(long double) == 16 && sizeof(wchar_t) == 4, "The table is for 64-bit Linux");
constexpr datatype::Scalar long_double{Format::extended, 16, 16, 16};
constexpr datatype::Scalar long_double_complex{Format::extended_complex, 32, 16, 32};

#define NAMED(handle) handle, #handle

const Basic basics[] = {
    {NAMED(MPI_BYTE), Scalar::byte, natural(1)},
    {NAMED(MPI_PACKED), Scalar::none, natural(1)},
    {NAMED(MPI_AINT), Scalar::int64, integer(8)},
    {NAMED(MPI_COUNT), Scalar::int64, integer(8)},
    {NAMED(MPI_OFFSET), Scalar::int64, integer(8)},

    {NAMED(MPI_CHAR), std::is_signed_v<char> ? Scalar::int8 : Scalar::uint8, natural(1)},
    {NAMED(MPI_WCHAR), Scalar::none, {Format::unsigned_integer, 4, 4, 2}},
    {NAMED(MPI_SIGNED_CHAR), Scalar::int8, integer(1)},
    {NAMED(MPI_SHORT), Scalar::int16, integer(2)},
    {NAMED(MPI_INT), Scalar::int32, integer(4)},
    {NAMED(MPI_LONG), Scalar::int64, {Format::signed_integer, 8, 8, 4}},
    {MPI_LONG_LONG, "MPI_LONG_LONG_INT", Scalar::int64, integer(8)},
    {NAMED(MPI_UNSIGNED_CHAR), Scalar::uint8, natural(1)},
    {NAMED(MPI_UNSIGNED_SHORT), Scalar::uint16, natural(2)},
    {NAMED(MPI_UNSIGNED), Scalar::uint32, natural(4)},
    {NAMED(MPI_UNSIGNED_LONG), Scalar::uint64, {Format::unsigned_integer, 8, 8, 4}},
    {NAMED(MPI_UNSIGNED_LONG_LONG), Scalar::uint64, natural(8)},
    {NAMED(MPI_INT8_T), Scalar::int8, integer(1)},
    {NAMED(MPI_INT16_T), Scalar::int16, integer(2)},
    {NAMED(MPI_INT32_T), Scalar::int32, integer(4)},
    {NAMED(MPI_INT64_T), Scalar::int64, integer(8)},
    {NAMED(MPI_UINT8_T), Scalar::uint8, natural(1)},
    {NAMED(MPI_UINT16_T), Scalar::uint16, natural(2)},
    {NAMED(MPI_UINT32_T), Scalar::uint32, natural(4)},
    {NAMED(MPI_UINT64_T), Scalar::uint64, natural(8)},
    {NAMED(MPI_FLOAT), Scalar::float32, real(4)},
    {NAMED(MPI_DOUBLE), Scalar::float64, real(8)},
    {NAMED(MPI_LONG_DOUBLE), Scalar::long_double, long_double},
    {NAMED(MPI_C_BOOL), Scalar::logical8, natural(1)},
    {MPI_C_FLOAT_COMPLEX, "MPI_C_COMPLEX", Scalar::complex32, complex(8)},
    {NAMED(MPI_C_DOUBLE_COMPLEX), Scalar::complex64, complex(16)},
    {NAMED(MPI_C_LONG_DOUBLE_COMPLEX), Scalar::complex_long_double, long_double_complex},

    {NAMED(MPI_CXX_BOOL), Scalar::logical8, natural(1)},
    {NAMED(MPI_CXX_FLOAT_COMPLEX), Scalar::complex32, complex(8)},
    {NAMED(MPI_CXX_DOUBLE_COMPLEX), Scalar::complex64, complex(16)},
    {NAMED(MPI_CXX_LONG_DOUBLE_COMPLEX), Scalar::complex_long_double, long_double_complex},

    {NAMED(MPI_CHARACTER), Scalar::none, natural(1)},
    {NAMED(MPI_LOGICAL), Scalar::logical32, natural(4)},
    {NAMED(MPI_LOGICAL1), Scalar::logical8, natural(1)},
    {NAMED(MPI_LOGICAL2), Scalar::logical16, natural(2)},
    {NAMED(MPI_LOGICAL4), Scalar::logical32, natural(4)},
    {NAMED(MPI_LOGICAL8), Scalar::logical64, natural(8)},
    {NAMED(MPI_LOGICAL16), Scalar::logical128, natural(16)},
    {NAMED(MPI_INTEGER), Scalar::int32, integer(4)},
    {NAMED(MPI_INTEGER1), Scalar::int8, integer(1)},
    {NAMED(MPI_INTEGER2), Scalar::int16, integer(2)},
    {NAMED(MPI_INTEGER4), Scalar::int32, integer(4)},
    {NAMED(MPI_INTEGER8), Scalar::int64, integer(8)},
    {NAMED(MPI_INTEGER16), Scalar::int128, integer(16)},
    {NAMED(MPI_REAL), Scalar::float32, real(4)},
    {NAMED(MPI_DOUBLE_PRECISION), Scalar::float64, real(8)},
    {NAMED(MPI_REAL2), Scalar::float16, real(2)},
    {NAMED(MPI_REAL4), Scalar::float32, real(4)},
    {NAMED(MPI_REAL8), Scalar::float64, real(8)},
    {NAMED(MPI_REAL16), Scalar::float128, real(16)},
    {NAMED(MPI_COMPLEX), Scalar::complex32, complex(8)},
    {NAMED(MPI_DOUBLE_COMPLEX), Scalar::complex64, complex(16)},
    {NAMED(MPI_COMPLEX4), Scalar::complex16, complex(4)},
    {NAMED(MPI_COMPLEX8), Scalar::complex32, complex(8)},
    {NAMED(MPI_COMPLEX16), Scalar::complex64, complex(16)},
    {NAMED(MPI_COMPLEX32), Scalar::complex128, complex(32)},

    {NAMED(MPIX_C_FLOAT16), Scalar::float16, real(2)},
    {NAMED(MPIX_BFLOAT16), Scalar::bfloat16, real(2)},
};

const Pair pairs[] = {
    {NAMED(MPI_FLOAT_INT), Scalar::float_int, MPI_FLOAT, MPI_INT},
    {NAMED(MPI_DOUBLE_INT), Scalar::double_int, MPI_DOUBLE, MPI_INT},
    {NAMED(MPI_LONG_INT), Scalar::long_int, MPI_LONG, MPI_INT},
    {NAMED(MPI_2INT), Scalar::int_int, MPI_INT, MPI_INT},
    {NAMED(MPI_SHORT_INT), Scalar::short_int, MPI_SHORT, MPI_INT},
    {NAMED(MPI_LONG_DOUBLE_INT), Scalar::long_double_int, MPI_LONG_DOUBLE, MPI_INT},
    {NAMED(MPI_2REAL), Scalar::float_float, MPI_REAL, MPI_REAL},
    {NAMED(MPI_2DOUBLE_PRECISION), Scalar::double_double, MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION},
    {NAMED(MPI_2INTEGER), Scalar::int_int, MPI_INTEGER, MPI_INTEGER},
};

#undef NAMED

}  // namespace

void predefine_datatypes(Handles& handles) {
  const auto add = [&](const auto& row, datatype::TypePtr tree) {
    Datatype& type = handles.predefine(row.handle, make<Datatype>(std::move(tree)));
    type.element = &type;
    type.scalar = row.scalar;
    type.name = row.name;
    type.commit();
  };
  for (const Basic& basic : basics) add(basic, datatype::Type::basic(basic.form));
  const datatype::TypePtr nothing = datatype::Type::contiguous(0, datatype::Type::basic({}));
  add(Basic{handle_of<MPI_Datatype>(lower_bound_marker), "MPI_LB", Scalar::none, {}}, nothing);
  add(Basic{handle_of<MPI_Datatype>(upper_bound_marker), "MPI_UB", Scalar::none, {}}, nothing);
  for (const Pair& pair : pairs) {
    const datatype::TypePtr& value = handles.find<Datatype>(pair.value)->tree;
    const datatype::TypePtr& index = handles.find<Datatype>(pair.index)->tree;
    add(pair, datatype::Type::structure({{value}, {index, 1, std::max(value->size(), index->size())}}));
  }
}

MPI_Datatype pair_datatype(MPI_Datatype value, MPI_Datatype index) {
  for (const Pair& pair : pairs) {
    if (pair.value == value && pair.index == index) return pair.handle;
  }
  return MPI_DATATYPE_NULL;
}

}  // namespace verbatim::objects
