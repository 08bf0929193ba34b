// How the library reports an MPI error. The entry point that the user called catches it and runs the error handler.
#pragma once

#include <exception>
#include <new>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "include/mpi.h"
#include "lib/objects/object.hpp"

namespace verbatim::objects {

class Error : public std::exception {
 public:
  Error(int code, std::string message) : code_(code), message_(std::move(message)) {}

  int code() const { return code_; }
  const char* what() const noexcept override { return message_.c_str(); }

  /// Whose error handler it goes to, if that is not the communicator among the call's arguments.
  Ref<Object> owner;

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
// NOLINTNEXTLINE(performance-unnecessary-value-param): a reference would put the caller's variables in memory.
[[noreturn, gnu::cold, gnu::noinline]] void fail(int code, Parts... parts) {
  throw Error(code, text_of(parts...));
}

/// Gives an owner to any error that `action` throws.
[[gnu::always_inline]] inline decltype(auto) on_behalf_of(const Ref<Object>& owner, auto action) {
  try {
    return action();
  } catch (Error& error) {
    error.owner = owner;
    throw;
  }
}

/// For an action whose memory follows the program's arguments, and that has started nothing if that runs out.
[[gnu::always_inline]] inline decltype(auto) with_memory_for(const char* purpose, auto action) {
  try {
    return action();
  } catch (const std::bad_alloc&) {
    fail(MPI_ERR_NO_MEM, "there is no memory for ", purpose, "; free some, or use smaller counts");
  }
}

}  // namespace verbatim::objects
