#include "lib/io/conversion.hpp"

#include <algorithm>
#include <utility>

#include "datatype/external32.hpp"
#include "lib/objects/error.hpp"
#include "lib/objects/host_twin.hpp"
#include "lib/system/text.hpp"

namespace verbatim::io {
namespace {

std::unique_ptr<std::byte[]> room_to_convert(std::size_t size) {
  return objects::with_memory_for("the converted data",
                                  [&] { return std::make_unique_for_overwrite<std::byte[]>(size); });
}

}  // namespace

Conversion::Conversion(const Representation& representation, Direction direction, UserData data)
    : representation_(&representation), direction_(direction), data_(std::move(data)), file_data_(data_.buffer) {
  if (file_data_.size() == 0) return;
  if (representation.form == Representation::Form::external32) prepare_external32();
  if (direction == Direction::read ? representation.read : representation.write) prepare_callback();
}

void Conversion::prepare_external32() {
  const std::size_t size = data_.buffer.size();
  const std::size_t external_size = data_.count * data_.type->tree->external_size();
  copy_ = room_to_convert(size);
  file_data_ = {copy_.get() + (direction_ == Direction::read ? size - external_size : 0), external_size};
  if (direction_ == Direction::read) return;
  objects::with_device([&] { data_.buffer.pack(0, {copy_.get(), size}); });
  datatype::to_external_in_place(*data_.type->tree, data_.count, copy_.get());
}

void Conversion::prepare_callback() {
  file_type_ = type_in_file(*data_.type, *representation_);
  std::int64_t size = 0;
  if (__builtin_mul_overflow(data_.count, file_type_->size(), &size))
    objects::fail(MPI_ERR_COUNT, "count is ", data_.count, ", which makes more than 2^63 bytes in the file");
  copy_ = room_to_convert(size);
  file_data_ = {copy_.get(), static_cast<std::size_t>(size)};
  if (direction_ == Direction::write) call_back(data_.count * file_type_->scalars());
}

void Conversion::call_back(MPI_Count items) const {
  const bool reads = direction_ == Direction::read;
  const Representation::Convert& convert = reads ? representation_->read : representation_->write;
  const objects::HostTwin twin(data_.buffer);
  twin.fetch();
  void* address = reinterpret_cast<void*>(twin.address_for(data_.address));
  for (MPI_Count first = 0; first < items;) {
    const MPI_Count some = std::min(items - first, representation_->most_items);
    const int code = convert(address, *data_.type, some, copy_.get() + file_type_->bytes_of(first), first);
    if (code != MPI_SUCCESS) {
      objects::fail(MPI_ERR_CONVERSION, "the ", reads ? "read" : "write", " callback of ",
                    system::quoted_text(representation_->name), " returned ", code);
    }
    first += some;
  }
  if (reads) twin.store();
}

std::size_t Conversion::finish(std::size_t moved) const {
  if (!copy_ || moved == 0) return moved;
  if (direction_ == Direction::write) return data_.buffer.size();
  auto available = static_cast<std::int64_t>(moved);
  if (!file_type_) {
    const std::size_t size = datatype::from_external_in_place(*data_.type->tree, data_.count, copy_.get(), available);
    data_.buffer.unpack(0, {copy_.get(), size});
    return size;
  }
  // The file may end inside an item.
  while (!file_type_->scalars_in(available)) --available;
  const MPI_Count items = *file_type_->scalars_in(available);
  call_back(items);
  return moved == file_data_.size() ? data_.buffer.size() : type_by_items(*data_.type)->bytes_of(items);
}

}  // namespace verbatim::io
