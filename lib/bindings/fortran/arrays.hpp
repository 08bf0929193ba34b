// The buffers of mpi_f08, which come as the compiler's descriptors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "lib/api/bindings.hpp"

namespace verbatim::bindings {

/// What a procedure with BIND(C) gets: `CFI_cdesc_t` of gfortran's ISO_Fortran_binding.h. It has `rank` dimensions.
struct IsoDescriptor {
  /// Whether it is a scalar or a contiguous row.
  bool is_plain() const { return rank == 0 || (rank == 1 && dimensions[0].stride == element_size); }
  api::Section::Dimension dimension(int index) const { return {dimensions[index].extent, dimensions[index].stride}; }

  void* base;
  std::int64_t element_size;
  int version;
  std::int8_t rank, attribute;
  std::int16_t type;
  struct {
    std::int64_t lower_bound, extent, stride;
  } dimensions[api::Section::most_dimensions];
};

/// What any other gets: gfortran's own, whose strides are in units of `span`.
struct NativeDescriptor {
  bool is_plain() const {
    if (rank == 1) [[likely]]
      return dimensions[0].stride * span == element_size;
    // Read anew, so that the first test needs no register.
    return static_cast<const volatile decltype(rank)&>(rank) == 0;
  }
  api::Section::Dimension dimension(int index) const {
    const auto& [stride, lower_bound, upper_bound] = dimensions[index];
    return {upper_bound - lower_bound + 1, stride * span};
  }

  void* base;
  std::int64_t offset, element_size;
  int version;
  std::int8_t rank, type;
  std::int16_t attribute;
  std::int64_t span;
  struct {
    std::int64_t stride, lower_bound, upper_bound;
  } dimensions[api::Section::most_dimensions];
};

/// The kinds of buffer in functions.txt.
enum class Use { message, blocks, partitions, buffer, memory, location };

/// `later` is while a request is active.
enum class Written { never, now, later };

/// A section becomes a datatype where one can describe it. Otherwise the library works on a contiguous copy.
class ArrayArgument {
 public:
  [[gnu::noinline]] ArrayArgument(const auto& descriptor, Use use, Written written) noexcept
      : ArrayArgument(descriptor, written) {
    if (!is_contiguous()) serve(use);
  }
  /// If it makes a type, it points `datatype` at that.
  [[gnu::noinline]] ArrayArgument(const auto& descriptor, Use use, Written written, int*& datatype) noexcept
      : ArrayArgument(descriptor, written) {
    if (!is_contiguous()) describe(use, 1, datatype);
  }
  /// Likewise, and `count` at a 1.
  template <class Count>
  [[gnu::noinline]] ArrayArgument(const auto& descriptor, Use use, Written written, Count*& count,
                                  int*& datatype) noexcept
      : ArrayArgument(descriptor, written) {
    static Count one = 1;
    if (!is_contiguous() && describe(use, *count, datatype)) count = &one;
  }
  ArrayArgument(const ArrayArgument&) = delete;
  ArrayArgument& operator=(const ArrayArgument&) = delete;
  ~ArrayArgument();

  /// Why it cannot be used, or null.
  const char* fault() const { return fault_; }
  void* address() const { return address_; }
  /// Follows the call. `request` is null if that was a blocking one.
  void end(int code, const int* request) noexcept;

 private:
  class Copy;

  ArrayArgument(const auto& descriptor, Written written) : address_(descriptor.base), written_(written) {
    section_.run = descriptor.element_size;
    for (int index = 0; index < descriptor.rank; ++index) add(descriptor.dimension(index));
  }
  void add(api::Section::Dimension dimension);
  bool is_contiguous() const { return section_.rank == 0 || section_.run == 0; }
  void serve(Use use);
  /// Returns whether it has made a type.
  bool describe(Use use, MPI_Count count, int*& datatype);

  api::Section section_;
  void* address_;
  Written written_;
  const char* fault_ = nullptr;
  int type_ = 0;
  std::shared_ptr<Copy> copy_;
};

}  // namespace verbatim::bindings
