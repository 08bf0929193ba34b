// Memory that is used again and again, so that a steady stream of messages allocates nothing.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace verbatim::protocols {

/// Names an object of a pool in packets. Once the object is gone, its id finds nothing.
enum class Id : std::uint64_t { none };

/// Objects with stable addresses and ids. `T` has a member `id`.
template <class T>
class Pool {
 public:
  template <class... Arguments>
  T& make(Arguments&&... arguments) {
    if (free_.empty()) {
      free_.push_back(static_cast<std::uint32_t>(slots_.size()));
      slots_.push_back(std::make_unique<Slot>());
    }
    const std::uint32_t index = free_.back();
    free_.pop_back();
    Slot& slot = *slots_[index];
    if (++slot.generation == 0) slot.generation = 1;
    T& object = slot.object.emplace(std::forward<Arguments>(arguments)...);
    object.id = Id{std::uint64_t{slot.generation} << 32 | index};
    return object;
  }

  T* find(Id id) {
    if (index_in(id) >= slots_.size()) return nullptr;
    auto& object = slots_[index_in(id)]->object;
    return object && object->id == id ? &*object : nullptr;
  }

  void destroy(T& object) {
    const std::uint32_t index = index_in(object.id);
    slots_[index]->object.reset();
    free_.push_back(index);
  }

  std::size_t size() const { return slots_.size() - free_.size(); }

  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto& slot : slots_) {
      if (slot->object) visit(*slot->object);
    }
  }

 private:
  struct Slot {
    std::optional<T> object;
    std::uint32_t generation = 0;
  };
  static std::uint32_t index_in(Id id) { return static_cast<std::uint32_t>(id); }

  std::vector<std::unique_ptr<Slot>> slots_;
  std::vector<std::uint32_t> free_;
};

using Bytes = std::unique_ptr<std::byte[]>;

/// Keeps some freed blocks of bytes, by the power of two that holds them.
class BlockCache {
 public:
  Bytes take(std::size_t size) {
    const std::size_t order = order_of(size);
    if (order >= free_.size()) return std::make_unique_for_overwrite<std::byte[]>(size);
    if (free_[order].empty()) return std::make_unique_for_overwrite<std::byte[]>(std::size_t{1} << order);
    Bytes block = std::move(free_[order].back());
    free_[order].pop_back();
    kept_ -= std::size_t{1} << order;
    return block;
  }

  void give_back(Bytes block, std::size_t size) {
    const std::size_t order = order_of(size);
    if (order >= free_.size() || kept_ >= most_kept) return;
    kept_ += std::size_t{1} << order;
    free_[order].push_back(std::move(block));
  }

 private:
  static constexpr std::size_t most_kept = 4 << 20;
  static std::size_t order_of(std::size_t size) { return std::bit_width(size <= 64 ? 63 : size - 1); }

  std::array<std::vector<Bytes>, 21> free_;
  std::size_t kept_ = 0;
};

}  // namespace verbatim::protocols
