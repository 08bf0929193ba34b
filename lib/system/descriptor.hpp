#pragma once

#include <unistd.h>

#include <array>
#include <cstddef>
#include <utility>

namespace verbatim::system {

/// Owns a file descriptor. A negative number stands for none.
class Descriptor {
 public:
  Descriptor() = default;
  /// Moves a descriptor below 3 higher up, where a program that has closed a standard stream will not write to it. So
  /// use only `get` from here on. If no higher number is free, it holds none and `errno` says so.
  explicit Descriptor(int number);
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    Descriptor taken(std::move(other));
    std::swap(number_, taken.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

/// Both ends close at `exec`.
struct Pipe {
  Pipe();

  Descriptor reader, writer;
};

/// While it lives, no new descriptor takes the number of a closed standard stream, not even one that another library
/// opens. Reading or writing such a stream fails as it did before.
class StandardStreamGuard {
 public:
  StandardStreamGuard();
  StandardStreamGuard(const StandardStreamGuard&) = delete;
  StandardStreamGuard& operator=(const StandardStreamGuard&) = delete;
  ~StandardStreamGuard();

 private:
  std::array<bool, STDERR_FILENO + 1> is_held_{};
};

/// Raises the soft limit on open files by so many, or as far as the hard limit allows.
void allow_more_descriptors(std::size_t count);

}  // namespace verbatim::system
