#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "datatype/normal_form.hpp"
#include "datatype/range.hpp"

namespace verbatim::datatype {

class Plan;

/// The instructions that pack kernels may use. Each includes those before it.
enum class InstructionSet { portable, avx2, avx512 };

/// The best that this processor offers.
InstructionSet best_instruction_set();

/// The normal form of a committed type. Elements repeat without end, one extent apart, so a layout needs no count:
/// `offset` is a position in the stream of their packed bytes. Immutable, and safe to share between threads.
class Layout : public std::enable_shared_from_this<Layout> {
 public:
  /// Normalises the type and chooses its kernels. The layout does not refer to the type afterwards.
  static std::shared_ptr<const Layout> commit(const Type& type, InstructionSet instructions = best_instruction_set());

  Layout(NormalForm form, InstructionSet instructions);
  Layout(const Layout&) = delete;
  Layout& operator=(const Layout&) = delete;
  ~Layout();

  /// Never given to another layout of this process, even after this one is gone. Not 0.
  std::uint64_t id() const { return id_; }
  /// Data bytes in one element.
  std::size_t size() const { return form_.root.size; }
  /// The mean length of a run of consecutive bytes.
  std::size_t mean_block() const { return mean_block_; }
  /// Whether one element is one run of consecutive bytes.
  bool is_one_block() const { return form_.root.is_block(); }
  /// Whether any number of elements is.
  bool is_contiguous() const { return is_contiguous_; }
  /// The displacement of the byte that is packed first.
  std::int64_t first_byte() const { return form_.root.offset; }
  const NormalForm& form() const { return form_; }

  void pack(std::uintptr_t base, std::size_t offset, std::span<std::byte> packed) const;
  void unpack(std::uintptr_t base, std::size_t offset, std::span<const std::byte> packed) const;
  /// Lists where up to `bytes` bytes lie, in stream order, until `ranges` is full. No range is empty.
  RangeCount list_ranges(std::uintptr_t base, std::size_t offset, std::size_t bytes, std::span<Range> ranges) const;
  /// One range that covers every element of which the given bytes are part.
  Range footprint(std::uintptr_t base, std::size_t offset, std::size_t bytes) const;

  /// The compact form in which a layout travels to another rank.
  std::vector<std::byte> serialize() const { return serialized(); }
  std::size_t serialized_size() const { return serialized().size(); }
  /// Null if the bytes are not a well-formed layout.
  static std::shared_ptr<const Layout> parse(std::span<const std::byte> bytes);

 private:
  /// Made on first use, since most layouts never travel.
  const std::vector<std::byte>& serialized() const;

  NormalForm form_;
  bool is_contiguous_;
  std::uint64_t id_;
  std::size_t mean_block_;
  std::unique_ptr<const Plan> plan_;
  mutable std::once_flag serialized_once_;
  mutable std::vector<std::byte> serialized_;
};

}  // namespace verbatim::datatype
