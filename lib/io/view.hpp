// The bytes of a file that a rank sees: copies of the file type, one extent apart from the displacement on. A position
// counts etypes among those bytes, and an offset counts all the bytes of the file.
#pragma once

#include <cstddef>
#include <memory>

#include "lib/io/places.hpp"
#include "lib/io/representation.hpp"

namespace verbatim::io {

class View {
 public:
  /// Both types are committed.
  View(Offset start, objects::Datatype& element_type, objects::Datatype& file_type, const Representation& form,
       bool is_read_only);

  /// Throws unless the bytes are a whole number of etypes.
  Offset etypes_in(std::size_t size) const;
  /// Throws unless they all have an offset, or if a file that may be written has fewer bytes there than they are.
  Places places(Offset position, std::size_t size) const;
  /// Whether each of those lies after the one before. They do not where blocks, or copies of the file type, overlap.
  bool is_in_order(Offset position, std::size_t size) const;
  Offset offset_of(Offset position) const;
  /// That of the first etype that starts at or after the offset.
  Offset position_from(Offset offset) const;

  Offset displacement;
  objects::Ref<objects::Datatype> etype;
  objects::Ref<objects::Datatype> filetype;
  const Representation* representation;

 private:
  std::shared_ptr<const datatype::Layout> layout_;
  std::int64_t etype_size_ = 0;
  datatype::Bounds bounds_;  ///< Of the data of one copy.
  bool has_order_within_ = true;
  bool is_read_only_;
};

}  // namespace verbatim::io
