// The library's kernels, against its own code for the host.
#include <bit>
#include <cstring>

#include "tests/cuda/support.hpp"

namespace verbatim::tests {
namespace {

/// Blocks of any length at any byte, in loops and lists that nest deeper than a kernel's parameters hold.
MPI_Datatype random_byte_type(std::mt19937& generator, int depth, int unit) {
  const auto below = [&](int limit) { return static_cast<int>(generator() % limit); };
  MPI_Datatype type = MPI_DATATYPE_NULL;
  if (depth == 0) return MPI_Type_contiguous(unit * (1 + below(5)), MPI_BYTE, &type), type;
  const int parts = below(3) == 0 ? 2 + below(3) : 1;
  std::vector<MPI_Datatype> inner(parts);
  std::vector<MPI_Aint> starts;
  MPI_Aint end = 0, first = 0, length = 0;
  for (MPI_Datatype& part : inner) {
    part = random_byte_type(generator, &part == inner.data() ? depth - 1 : below(depth), unit);
    MPI_Type_get_true_extent(part, &first, &length);
    starts.insert(starts.end(), end - first);
    end += length + unit * below(4);
  }
  if (parts > 1) {
    MPI_Type_create_struct(parts, std::vector(parts, 1).data(), starts.data(), inner.data(), &type);
  } else {
    MPI_Type_create_hvector(2 + below(3), 1, below(4) == 0 ? -end : end, inner[0], &type);
  }
  for (MPI_Datatype& part : inner) MPI_Type_free(&part);
  return type;
}

std::vector<unsigned char> random_bytes(std::size_t size, std::mt19937& generator, unsigned char mask = 0xff) {
  std::vector<unsigned char> bytes(size);
  for (unsigned char& byte : bytes) byte = generator() & mask;
  return bytes;
}

}  // namespace

TEST_CASE("the GPU packs and unpacks random types as the host does", "[kernels]") {
  std::mt19937 generator(23);
  for (int round = 0; round < 300; ++round) {
    const int unit = 1 << round % 5, count = 1 + round % 3;
    MPI_Datatype inner = random_byte_type(generator, 1 + round % 7, unit);
    const auto [size, bound, extent, lowest, length] = measures_of(inner);
    const auto first = lowest;
    const Derived type(MPI_Type_create_resized, inner, first, length + unit);
    MPI_Type_free(&inner);
    CAPTURE(round, size);
    const int bytes = static_cast<int>(count * size);
    std::vector<unsigned char> spread = random_bytes(count * (length + unit), generator), packed(bytes);
    const gpu::Array<unsigned char> spread_there(spread), packed_there(bytes);
    const auto at_start = [](auto call) {
      int position = 0;
      call(&position);
    };
    at_start([&](int* at) { MPI_Pack(spread.data() - first, count, type, packed.data(), bytes, at, MPI_COMM_SELF); });
    at_start([&](int* at) {
      MPI_Pack(spread_there.data() - first, count, type, packed_there.data(), bytes, at, MPI_COMM_SELF);
    });
    REQUIRE((packed_there.read() == packed));

    packed = random_bytes(bytes, generator);
    at_start([&](int* at) { MPI_Unpack(packed.data(), bytes, at, spread.data() - first, count, type, MPI_COMM_SELF); });
    at_start([&](int* at) {
      MPI_Unpack(packed.data(), bytes, at, spread_there.data() - first, count, type, MPI_COMM_SELF);
    });
    REQUIRE((spread_there.read() == spread));
  }
}

TEST_CASE("every predefined operator gives the host's bits on the GPU", "[kernels]") {
  const ReturningErrors class_of;
  const bool counts_calls = cuda::find_in_driver("stand_in_count") != nullptr;
  std::mt19937 generator(24);
  int pairs_on_the_gpu = 0;
  for (MPI_Datatype type : {MPI_INT8_T,
                            MPI_INT16_T,
                            MPI_INT32_T,
                            MPI_INT64_T,
                            MPI_INTEGER16,
                            MPI_UINT8_T,
                            MPI_UINT16_T,
                            MPI_UINT32_T,
                            MPI_UINT64_T,
                            MPIX_C_FLOAT16,
                            MPIX_BFLOAT16,
                            MPI_FLOAT,
                            MPI_DOUBLE,
                            MPI_COMPLEX4,
                            MPI_C_FLOAT_COMPLEX,
                            MPI_C_DOUBLE_COMPLEX,
                            MPI_C_BOOL,
                            MPI_BYTE,
                            MPI_FLOAT_INT,
                            MPI_DOUBLE_INT,
                            MPI_LONG_INT,
                            MPI_2INT,
                            MPI_SHORT_INT,
                            MPI_2REAL,
                            MPI_2DOUBLE_PRECISION,
                            MPI_REAL16}) {
    for (MPI_Op op : {MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX, MPI_LAND, MPI_LOR, MPI_LXOR, MPI_BAND, MPI_BOR, MPI_BXOR,
                      MPI_MINLOC, MPI_MAXLOC}) {
      // The mask clears a bit of every exponent, so that no complex product is infinite. A shift by an element leaves
      // no vector aligned.
      constexpr int count = 1003;
      const bool is_complex = type == MPI_COMPLEX4 || type == MPI_C_FLOAT_COMPLEX || type == MPI_C_DOUBLE_COMPLEX;
      const unsigned char mask = is_complex && op == MPI_PROD ? 0xbf : 0xff;
      const std::size_t extent = measures_of(type)[2], shift = generator() % 2 * extent;
      std::vector<unsigned char> left = random_bytes(count * extent + shift, generator, mask),
                                 right = random_bytes(left.size(), generator, mask);
      for (std::size_t at = 0; at < left.size(); at += 7 * extent) std::memset(&left[at], 0, extent);
      const gpu::Array<unsigned char> left_there(left), right_there(right);
      if (MPI_Reduce_local(&left[shift], &right[shift], count, type, op) != MPI_SUCCESS) continue;
      CAPTURE(type, op, shift);
      const long events = counts_calls ? calls_of("cuEventRecord") : 0;
      REQUIRE(MPI_Reduce_local(left_there.data() + shift, right_there.data() + shift, count, type, op) == MPI_SUCCESS);
      REQUIRE((right_there.read() == right));
      pairs_on_the_gpu += counts_calls ? calls_of("cuEventRecord") == events : type != MPI_REAL16;
    }
  }
  // 9 types of integer, 4 of real, 3 of complex, a logical, a byte and 7 pairs.
  CHECK(pairs_on_the_gpu == 9 * 10 + 4 * 4 + 3 * 2 + 3 + 3 + 7 * 2);
}

}  // namespace verbatim::tests
