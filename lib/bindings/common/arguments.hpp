// Arguments that are passed by address. Each of these is a temporary that lasts for the call, and then stores what the
// library has written. A null pointer stays null, so that the library reports it.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <span>

#include "lib/bindings/common/codec.hpp"

namespace verbatim::bindings {

enum class Direction { in, out, inout };

template <class Codec, Direction direction>
class Single {
 public:
  explicit Single(typename Codec::Outer* outer)
      : outer_(outer),
        core_(outer && direction == Direction::inout ? Codec::in(*outer) : Codec::blank()),
        given_(core_) {}
  Single(const Single&) = delete;
  Single& operator=(const Single&) = delete;
  ~Single() {
    if (outer_ && (direction == Direction::out || core_ != given_)) Codec::store(core_, *outer_);
  }

  operator typename Codec::Core *() { return outer_ ? &core_ : nullptr; }

 private:
  typename Codec::Outer* outer_;
  typename Codec::Core core_, given_;
};

template <class Codec, Direction direction>
class Array {
 public:
  using Core = typename Codec::Core;

  [[gnu::noinline]] Array(typename Codec::Outer* outer, MPI_Count length) noexcept
      : outer_(outer, outer ? std::max<MPI_Count>(length, 0) : 0) {
    if (outer_.size() > few_.size()) core_ = (many_ = std::make_unique_for_overwrite<Core[]>(outer_.size())).get();
    for (std::size_t index = 0; index < outer_.size(); ++index)
      core_[index] = direction == Direction::out ? Codec::blank() : Codec::in(outer_[index]);
  }
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  [[gnu::noinline]] ~Array() {
    if constexpr (direction != Direction::in) {
      for (std::size_t index = 0; index < outer_.size(); ++index) {
        if (direction == Direction::out || core_[index] != Codec::in(outer_[index]))
          Codec::store(core_[index], outer_[index]);
      }
    }
  }

  Core* data() { return outer_.data() ? core_ : nullptr; }
  operator Core*() { return data(); }

 private:
  std::span<typename Codec::Outer> outer_;
  std::array<Core, 32> few_;
  std::unique_ptr<Core[]> many_;
  Core* core_ = few_.data();
};

/// The program's own memory serves where there is nothing to translate.
template <class Codec, class Translated>
[[gnu::always_inline]] inline auto unless_same(typename Codec::Outer* outer, [[maybe_unused]] auto... length) {
  if constexpr (Codec::is_same) {
    return outer;
  } else {
    return Translated(outer, length...);
  }
}

template <class Codec>
auto out(typename Codec::Outer* outer) {
  return unless_same<Codec, Single<Codec, Direction::out>>(outer);
}
template <class Codec>
auto inout(typename Codec::Outer* outer) {
  return unless_same<Codec, Single<Codec, Direction::inout>>(outer);
}
template <class Codec>
auto in_array(typename Codec::Outer* outer, MPI_Count length) {
  return unless_same<Codec, Array<Codec, Direction::in>>(outer, length);
}
template <class Codec>
auto out_array(typename Codec::Outer* outer, MPI_Count length) {
  return unless_same<Codec, Array<Codec, Direction::out>>(outer, length);
}
template <class Codec>
auto inout_array(typename Codec::Outer* outer, MPI_Count length) {
  return unless_same<Codec, Array<Codec, Direction::inout>>(outer, length);
}

}  // namespace verbatim::bindings
