// How numbers are stored in a file: as in memory, in external32, or as the program's callbacks say.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "lib/objects/datatype.hpp"

namespace verbatim::io {

struct Representation {
  enum class Form : std::uint8_t { native, external32, user };
  /// Each returns an error code.
  using Extent = std::function<int(objects::Datatype& type, MPI_Aint& extent)>;
  using Convert =
      std::function<int(void* user, objects::Datatype& type, MPI_Count items, void* file, MPI_Offset first)>;

  std::string name;
  Form form = Form::user;
  Extent extent{};
  /// Without one, the bytes move as they are.
  Convert read{};
  Convert write{};
  /// The most that one call converts.
  MPI_Count most_items = INT64_MAX;
};

/// A representation lasts as long as the process.
const Representation& find_representation(std::string_view name);
void register_representation(Representation representation);

/// The type as it lies in a file. Each predefined type is one scalar of its size there. Displacements that the program
/// gave in extents scale with those sizes, and those in bytes stay. Nothing is padded.
datatype::TypePtr type_in_file(objects::Datatype& type, const Representation& representation);
/// Likewise with the sizes in memory, so that the two count the same items.
datatype::TypePtr type_by_items(objects::Datatype& type);

}  // namespace verbatim::io
