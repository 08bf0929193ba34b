#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace verbatim::datatype {

/// A description that no type can be made from.
class Error : public std::runtime_error {
 public:
  enum class Cause { negative_count, bad_argument, overflow, too_deep };

  Error(Cause cause, const std::string& message) : std::runtime_error(message), cause_(cause) {}
  Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

[[noreturn]] inline void throw_overflow() {
  throw Error(Error::Cause::overflow, "a size, displacement or extent does not fit in 64 bits");
}

inline std::int64_t checked_add(std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  if (__builtin_add_overflow(a, b, &result)) throw_overflow();
  return result;
}

inline std::int64_t checked_subtract(std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  if (__builtin_sub_overflow(a, b, &result)) throw_overflow();
  return result;
}

inline std::int64_t checked_multiply(std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  if (__builtin_mul_overflow(a, b, &result)) throw_overflow();
  return result;
}

}  // namespace verbatim::datatype
