// The program's data as the file holds it. In the native representation that is the program's buffer itself, and in
// any other a converted copy.
#pragma once

#include <cstddef>
#include <memory>

#include "datatype/buffer.hpp"
#include "lib/io/representation.hpp"
#include "lib/io/storage.hpp"

namespace verbatim::io {

/// The arguments of a read or a write.
struct UserData {
  void* address = nullptr;
  MPI_Count count = 0;
  objects::Ref<objects::Datatype> type{};
  datatype::Buffer buffer{};
};

class Conversion {
 public:
  Conversion() = default;
  /// For a write, this converts the data.
  Conversion(const Representation& representation, Direction direction, UserData data);

  const datatype::Buffer& file_data() const { return file_data_; }
  /// Takes the number of bytes that moved, and returns how many that is in memory. For a read, this converts them.
  std::size_t finish(std::size_t moved) const;
  bool finish_calls_the_program() const { return file_type_ && direction_ == Direction::read; }

 private:
  void prepare_external32();
  void prepare_callback();
  void call_back(MPI_Count items) const;

  const Representation* representation_ = nullptr;
  Direction direction_ = Direction::read;
  UserData data_;
  datatype::TypePtr file_type_;  ///< Set if a callback converts.
  std::unique_ptr<std::byte[]> copy_;
  datatype::Buffer file_data_;
};

}  // namespace verbatim::io
