// Reductions of which an operand is on a GPU.
#include <array>
#include <optional>

#include "lib/cuda/memory.hpp"
#include "lib/objects/device_buffers.hpp"
#include "lib/objects/op.hpp"

namespace verbatim::objects {
namespace {

using cuda::Element;
using cuda::Operator;

/// GPUs have no long double and no quadruple precision.
std::optional<Element> element_for(Scalar scalar) {
  switch (scalar) {
    case Scalar::int8: return Element::int8;
    case Scalar::int16: return Element::int16;
    case Scalar::int32: return Element::int32;
    case Scalar::int64: return Element::int64;
    case Scalar::logical128:
    case Scalar::int128: return Element::int128;
    case Scalar::byte:
    case Scalar::logical8:
    case Scalar::uint8: return Element::uint8;
    case Scalar::logical16:
    case Scalar::uint16: return Element::uint16;
    case Scalar::logical32:
    case Scalar::uint32: return Element::uint32;
    case Scalar::logical64:
    case Scalar::uint64: return Element::uint64;
    case Scalar::float16: return Element::float16;
    case Scalar::bfloat16: return Element::bfloat16;
    case Scalar::float32: return Element::float32;
    case Scalar::float64: return Element::float64;
    case Scalar::complex16: return Element::complex16;
    case Scalar::complex32: return Element::complex32;
    case Scalar::complex64: return Element::complex64;
    case Scalar::float_int: return Element::float_int;
    case Scalar::double_int: return Element::double_int;
    case Scalar::long_int: return Element::long_int;
    case Scalar::int_int: return Element::int_int;
    case Scalar::short_int: return Element::short_int;
    case Scalar::float_float: return Element::float_float;
    case Scalar::double_double: return Element::double_double;
    default: return std::nullopt;
  }
}

}  // namespace

datatype::DeviceOperator find_device_operator(MPI_Op predefined, Scalar scalar) {
  const std::array<std::pair<MPI_Op, Operator>, 12> operators{{{MPI_SUM, Operator::sum},
                                                               {MPI_PROD, Operator::product},
                                                               {MPI_MIN, Operator::least},
                                                               {MPI_MINLOC, Operator::least},
                                                               {MPI_MAX, Operator::greatest},
                                                               {MPI_MAXLOC, Operator::greatest},
                                                               {MPI_LAND, Operator::logical_and},
                                                               {MPI_LOR, Operator::logical_or},
                                                               {MPI_LXOR, Operator::logical_xor},
                                                               {MPI_BAND, Operator::bitwise_and},
                                                               {MPI_BOR, Operator::bitwise_or},
                                                               {MPI_BXOR, Operator::bitwise_xor}}};
  const std::optional<Element> element = element_for(scalar);
  for (const auto& [handle, op] : operators) {
    if (handle == predefined && element) return cuda::device_operator(*element, op);
  }
  return datatype::DeviceOperator::none;
}

bool Reduction::try_combine_on_device(const void* left, const void* right, void* out, std::size_t count) const {
  const auto elements = [&](const void* address) { return located(type_->buffer(address, count)); };
  const datatype::Buffer first = elements(left), second = elements(right), result = elements(out);
  if (!first.is_on_device() && !second.is_on_device() && !result.is_on_device()) return false;
  if (kernel_ && cuda::memory().combine(find_device_operator(op(), type_->element->scalar), first, second, result))
    return true;

  // The program's operators, and those that a GPU lacks, get copies on the host.
  const Room room = room_for(count);
  const auto copied = [&](const datatype::Buffer& operand, std::vector<std::byte>& memory) {
    memory.resize(room.size);
    void* array = reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(memory.data()) - room.start);
    datatype::copy(operand, type_->buffer(array, count));
    return array;
  };
  std::vector<std::byte> left_memory, right_memory;
  void* sum = copied(second, right_memory);
  combine_on_host(first.is_on_device() ? copied(first, left_memory) : left, sum, sum, count);
  datatype::copy(type_->buffer(sum, count), result);
  return true;
}

}  // namespace verbatim::objects
