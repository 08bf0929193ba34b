// How the library reports an MPI error. The entry point that the user called catches it and runs the error handler.
#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "include/mpi.h"

namespace verbatim::objects {

class Error : public std::exception {
 public:
  Error(int code, std::string message) : code_(code), message_(std::move(message)) {}

  int code() const { return code_; }
  const char* what() const noexcept override { return message_.c_str(); }

 private:
  int code_;
  std::string message_;
};

/// Joins texts and numbers.
template <class... Parts>
std::string text_of(const Parts&... parts) {
  std::string text;
  const auto append = [&]<class Part>(const Part& part) {
    if constexpr (std::is_arithmetic_v<Part>) {
      text += std::to_string(part);
    } else {
      text += part;
    }
  };
  (append(parts), ...);
  return text;
}

/// The parts name the argument at fault, and what it should have been.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(int code, Parts... parts) {
  throw Error(code, text_of(parts...));
}

}  // namespace verbatim::objects
