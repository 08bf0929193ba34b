#include "lib/objects/op.hpp"

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "lib/objects/error.hpp"

namespace verbatim::objects {

void predefine_ops(Handles& handles) {
  for (MPI_Op op : {MPI_SUM, MPI_MIN, MPI_MAX, MPI_PROD, MPI_BAND, MPI_BOR, MPI_BXOR, MPI_LAND, MPI_LOR, MPI_LXOR,
                    MPI_MINLOC, MPI_MAXLOC, MPI_REPLACE, MPI_NO_OP}) {
    handles.predefine(op, make<Op>()).is_commutative = op != MPI_REPLACE && op != MPI_NO_OP;
  }
}

Reduction::Reduction(const Op& op, const Datatype& type) : op_(&op), type_(&type) {
  if (!op.is_predefined()) return;
  if (type.element) kernel_ = find_reduction_kernel(handle_of<MPI_Op>(op.number()), type.element->scalar);
  if (!kernel_) {
    fail(MPI_ERR_OP, "op is not defined on ",
         type.element ? type.element->name.c_str() : "a datatype of mixed elements",
         "; choose another operator, or make one with MPI_Op_create");
  }
}

void Reduction::combine_on_host(const void* left, const void* right, void* out, std::size_t count) const {
  if (kernel_ && type_ == type_->element) {
    return kernel_(static_cast<const std::byte*>(left), static_cast<const std::byte*>(right),
                   static_cast<std::byte*>(out), count);
  }
  if (kernel_) return combine_through_arrays(left, right, out, count);

  if (out != right) datatype::copy(type_->buffer(right, count), type_->buffer(out, count));
  for (std::size_t done = 0; done < count;) {
    const auto offset = static_cast<std::uintptr_t>(type_->extent) * done;
    void* in = reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(left) + offset);
    void* inout = reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(out) + offset);
    const MPI_Count length = std::min(static_cast<MPI_Count>(count - done), op_->function.largest_count);
    done += length;
    op_->function.combine(in, inout, length, handle_of<MPI_Datatype>(type_->number()));
  }
}

void Reduction::combine_packed(const std::byte* left, const std::byte* right, std::byte* out, std::size_t size,
                               protocols::BlockCache& spare) const {
  if (size == 0) return;
  const Datatype* element = type_->element;
  if (kernel_ && std::cmp_equal(element->size, element->extent)) return kernel_(left, right, out, size / element->size);

  const std::size_t count = size / type_->size;
  const Room room = room_for(count);
  const auto unpacked = [&](const std::byte* packed, const protocols::Bytes& memory) {
    void* array = reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(memory.get()) - room.start);
    type_->buffer(array, count).unpack(0, {packed, size});
    return array;
  };
  protocols::Bytes first = spare.take(room.size), second = spare.take(room.size);
  void* result = unpacked(right, second);
  combine_on_host(unpacked(left, first), result, result, count);
  type_->buffer(result, count).pack(0, {out, size});
  spare.give_back(std::move(first), room.size);
  spare.give_back(std::move(second), room.size);
}

Reduction::Room Reduction::room_for(std::size_t count) const {
  const Datatype& type = *type_;
  const MPI_Count span = static_cast<MPI_Count>(std::max<std::size_t>(count, 1) - 1) * type.extent;
  // A user's operator may assign whole structs, padding included, and expects them to be aligned.
  constexpr MPI_Count alignment = alignof(std::max_align_t);
  const MPI_Count padding = std::max<MPI_Count>(std::abs(type.extent) - type.true_extent, 0);
  const MPI_Count lowest = (type.true_lb - padding + std::min<MPI_Count>(span, 0)) & ~(alignment - 1);
  const MPI_Count highest = type.true_lb + type.true_extent + padding + std::max<MPI_Count>(span, 0);
  return {lowest, static_cast<std::size_t>(highest - lowest)};
}

/// A derived type that is made of one predefined type is reduced as an array of that, a cacheful at a time.
void Reduction::combine_through_arrays(const void* left, const void* right, void* out, std::size_t count) const {
  const Datatype& element = *type_->element;
  const std::size_t elements = count * type_->size / element.size;
  const std::size_t batch = std::min<std::size_t>(elements, 1024);
  std::vector<std::byte> first(batch * element.extent), second(first.size());
  for (std::size_t done = 0; done < elements; done += batch) {
    const std::size_t length = std::min(batch, elements - done);
    const auto part_of = [&](const void* address) {
      return type_->buffer(address, count).slice(done * element.size, length * element.size);
    };
    datatype::copy(part_of(left), element.buffer(first.data(), length));
    datatype::copy(part_of(right), element.buffer(second.data(), length));
    kernel_(first.data(), second.data(), second.data(), length);
    datatype::copy(element.buffer(second.data(), length), part_of(out));
  }
}

}  // namespace verbatim::objects
