#include "lib/io/view.hpp"

#include <algorithm>
#include <ranges>

#include "lib/objects/error.hpp"

namespace verbatim::io {
namespace {

__extension__ using Wide = __int128;

/// Whether each piece starts at or after that bound of the piece before it.
bool is_ascending(const datatype::NormalForm& form, std::int64_t datatype::Bounds::* bound) {
  return std::ranges::all_of(form.nodes, [&](const datatype::Node& node) {
    const auto goes_back = [&](const datatype::Piece& one, const datatype::Piece& next) {
      return form.bounds(next).lower < form.bounds(one).*bound;
    };
    if (node.is_loop()) return !goes_back(node.pieces[0], node.pieces[0].at(node.stride));
    return std::ranges::adjacent_find(node.pieces, goes_back) == node.pieces.end();
  });
}

/// The standard's rules for both types of a view, with the error class that ROMIO gives them.
void check_displacements(const objects::Datatype& type, const char* name, bool may_overlap) {
  if (type.true_lb < 0)
    objects::fail(MPI_ERR_IO, name, " has the displacement ", type.true_lb, ", and must have no negative one");
  if (!is_ascending(type.layout->form(), &datatype::Bounds::lower))
    objects::fail(MPI_ERR_IO, name, " has displacements that decrease; sort them, and the data in memory with them");
  if (!may_overlap && !is_ascending(type.layout->form(), &datatype::Bounds::upper))
    objects::fail(MPI_ERR_IO, name, " has blocks that overlap, which only a file opened with MPI_MODE_RDONLY allows");
}

}  // namespace

View::View(Offset start, objects::Datatype& element_type, objects::Datatype& file_type, const Representation& form,
           bool is_read_only)
    : displacement(start),
      etype(element_type),
      filetype(file_type),
      representation(&form),
      is_read_only_(is_read_only) {
  check_displacements(element_type, "etype", is_read_only);
  check_displacements(file_type, "filetype", is_read_only);
  if (file_type.size > 0 && (element_type.size == 0 || file_type.size % element_type.size != 0)) {
    objects::fail(MPI_ERR_TYPE, "filetype has ", file_type.size, " bytes and etype ", element_type.size,
                  ", but a filetype must be made of whole etypes");
  }
  etype_size_ = std::max<std::int64_t>(type_in_file(element_type, form)->size(), 1);
  const datatype::TypePtr in_file = type_in_file(file_type, form);
  layout_ = in_file == file_type.tree ? file_type.layout : datatype::Layout::commit(*in_file);
  bounds_ = {in_file->true_lower_bound(), in_file->true_lower_bound() + in_file->true_extent()};
  has_order_within_ = is_ascending(layout_->form(), &datatype::Bounds::upper);
}

Offset View::etypes_in(std::size_t size) const {
  if (size % etype_size_ == 0) return static_cast<Offset>(size / etype_size_);
  objects::fail(MPI_ERR_TYPE, "the data take ", size, " bytes in the file, which is no whole number of etypes of ",
                etype_size_, "; match count and datatype to the view");
}

Places View::places(Offset position, std::size_t size) const {
  if (size == 0 || layout_->size() == 0) return {};
  const Wide from = Wide{position} * etype_size_;
  if (from + size <= INT64_MAX) {
    const Wide first = from / layout_->size() * layout_->form().extent;
    const Wide last = (from + size - 1) / layout_->size() * layout_->form().extent;
    if (!is_read_only_ && size > std::max(first, last) - std::min(first, last) + bounds_.extent())
      objects::fail(MPI_ERR_IO, "the copies of filetype overlap, since its extent is only ", layout_->form().extent,
                    "; resize it");
    if (displacement + std::min(first, last) + bounds_.lower >= 0 &&
        displacement + std::max(first, last) + bounds_.upper <= INT64_MAX)
      return {displacement, layout_, static_cast<std::size_t>(from), size};
  }
  objects::fail(MPI_ERR_ARG, size, " bytes at position ", position,
                " of the view lie outside the offsets 0 to 2^63 - 1; check the offset and the filetype's extent");
}

bool View::is_in_order(Offset position, std::size_t size) const {
  if (size == 0 || layout_->size() == 0) return true;
  const bool is_in_one_copy =
      static_cast<std::size_t>(position * etype_size_) % layout_->size() + size <= layout_->size();
  return has_order_within_ && (is_in_one_copy || layout_->form().extent >= bounds_.extent());
}

Offset View::offset_of(Offset position) const {
  return layout_->size() == 0 ? displacement : places(position, 1).offset_of(0);
}

Offset View::position_from(Offset offset) const {
  if (layout_->size() == 0) return 0;
  // The copy after those that start before the offset is the last that can matter.
  const std::int64_t extent = layout_->form().extent;
  const Wide copies = extent > 0 ? std::max<Wide>(Wide{offset} - displacement - bounds_.lower, 0) / extent + 1 : 1;
  const auto limit = static_cast<Offset>(std::min<Wide>(copies * layout_->size(), INT64_MAX) / etype_size_);
  const auto positions = std::views::iota(std::size_t{0}, static_cast<std::size_t>(limit));
  const auto is_before = [&](std::size_t position) { return offset_of(static_cast<Offset>(position)) < offset; };
  return static_cast<Offset>(std::ranges::partition_point(positions, is_before) - positions.begin());
}

}  // namespace verbatim::io
