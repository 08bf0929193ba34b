#include <sys/mman.h>

#include <algorithm>
#include <cstdio>
#include <vector>

#include "bench/model/reports.hpp"
#include "datatype/buffer.hpp"
#include "datatype/type.hpp"
#include "lib/system/clock.hpp"
#include "lib/system/errors.hpp"

namespace verbatim::model {
namespace {

double least_nanoseconds(auto action) {
  std::int64_t least = INT64_MAX;
  for (int trial = 0; trial < 15; ++trial) {
    const std::int64_t start = system::now_nanoseconds();
    action();
    least = std::min(least, system::now_nanoseconds() - start);
  }
  return static_cast<double>(least);
}

}  // namespace

void report_measurements() {
  // Too much for a core's own cache, like data that has come from the network.
  constexpr std::size_t size = 8 << 20, piece = 64 << 10, block = 64, stride = 16 << 10;
  std::vector<std::byte> from(size), to(size);
  const double copying = least_nanoseconds([&] {
    for (std::size_t at = 0; at < size; at += piece) datatype::copy_bytes(&to[at], &from[at], piece);
  });
  using datatype::Type;
  const auto column = datatype::Layout::commit(*Type::hvector(size / stride, block, stride, Type::basic({})));
  const double packing = least_nanoseconds([&] {
    for (std::size_t at = 0; at < stride; at += 4 * block)
      datatype::Buffer::of_elements(&from[at], 1, *column).pack(0, {to.data(), column->size()});
  });
  const double pinning = least_nanoseconds([&] {
    if (mlock(from.data(), size / 2) != 0 || munlock(from.data(), size / 2) != 0)
      system::throw_errno("cannot lock 4 MiB");
  });
  const double calling = least_nanoseconds([&] {
    for (int call = 0; call < 1000; ++call) msync(nullptr, 0, MS_ASYNC);
  });
  std::printf("copied_byte %.3f\ncopied_block %.1f\npinned_byte %.3f\ncached_registration %.0f\n", copying / size,
              packing * 4 * block / size - copying / size * block, pinning * 2 / size, calling * 2 / 1000);
}

}  // namespace verbatim::model
