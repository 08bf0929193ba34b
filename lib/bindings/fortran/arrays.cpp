#include "lib/bindings/fortran/arrays.hpp"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "lib/bindings/fortran/standard.hpp"

namespace verbatim::bindings {

class ArrayArgument::Copy {
 public:
  Copy(const api::Section& section, void* base, Written written)
      : section_(section), base_(static_cast<std::byte*>(base)), written_(written), bytes_(section.size()) {
    fill();
  }

  void* data() { return bytes_.data(); }

  void fill() {
    for_each_run([&](const std::byte* run, std::size_t at) { std::memcpy(&bytes_[at], run, section_.run); });
    if (written_ != Written::never) original_ = bytes_;
  }

  /// Meanwhile the program, or another operation, may have written the parts of the section that this one does not.
  void store_changes() {
    if (original_.empty()) return;
    for_each_run([&](std::byte* run, std::size_t at) {
      for (std::int64_t index = 0; index < section_.run; ++index) {
        if (bytes_[at + index] != original_[at + index]) run[index] = bytes_[at + index];
      }
    });
    original_.clear();
  }

 private:
  void for_each_run(auto visit) const {
    std::array<std::int64_t, api::Section::most_dimensions> indices{};
    std::int64_t place = 0;
    for (std::size_t at = 0; at < bytes_.size(); at += section_.run) {
      visit(base_ + place, at);
      for (int index = 0; index < section_.rank; ++index) {
        const auto [count, stride] = section_.dimensions[index];
        place += stride;
        if (++indices[index] < count) break;
        place -= std::exchange(indices[index], 0) * stride;
      }
    }
  }

  api::Section section_;
  std::byte* base_;
  Written written_;
  std::vector<std::byte> bytes_, original_;
};

ArrayArgument::~ArrayArgument() {
  if (type_ == 0) return;
  auto type = handle_of<MPI_Datatype>(type_);
  verbatim_Type_free(&type);
}

void ArrayArgument::add(api::Section::Dimension dimension) {
  api::Section::Dimension* last = section_.rank > 0 ? &section_.dimensions[section_.rank - 1] : nullptr;
  if (dimension.count == 1) return;
  if (dimension.count <= 0) {
    // It is empty, or of assumed size and so contiguous.
    section_.run = 0;
  } else if (!last && dimension.stride == section_.run) {
    section_.run *= dimension.count;
  } else if (last && dimension.stride == last->count * last->stride) {
    last->count *= dimension.count;
  } else {
    section_.dimensions[section_.rank++] = dimension;
  }
}

void ArrayArgument::serve(Use use) {
  switch (use) {
    case Use::location: return;
    case Use::memory: fault_ = "the array is not contiguous; pass a whole array, or a section without gaps"; return;
    case Use::message:
      fault_ = "the count and the datatype describe more than the array section holds; lower the count";
      return;
    case Use::partitions:
      fault_ =
          "a partition must be whole steps along the array section's last dimension; change the count, or pass a "
          "contiguous array";
      return;
    case Use::blocks:
    case Use::buffer: try { copy_ = std::make_shared<Copy>(section_, address_, written_);
      } catch (const std::bad_alloc&) {
        fault_ = "there is no memory for a copy of the array section; pass a contiguous array";
        return;
      }
      address_ = copy_->data();
  }
}

bool ArrayArgument::describe(Use use, MPI_Count count, int*& datatype) {
  const auto given = handle_of<MPI_Datatype>(*datatype);
  MPI_Datatype made = api::verbatim_type_of_section(section_, count, given, use != Use::message);
  if (made == given) return false;
  if (made == MPI_DATATYPE_NULL) {
    serve(use);
    return false;
  }
  type_ = number_of(made);
  datatype = &type_;
  return true;
}

void ArrayArgument::end(int code, const int* request) noexcept {
  if (!copy_) return;
  if (written_ == Written::now) copy_->store_changes();
  if (!request || code != MPI_SUCCESS) return;
  api::verbatim_surround(
      handle_of<MPI_Request>(*request), [copy = copy_] { copy->fill(); }, [copy = copy_] { copy->store_changes(); });
}

}  // namespace verbatim::bindings
