// How C passes arguments and is called back, in the ABI whose header comes before this one.
#pragma once

#include <cstring>

#include "lib/bindings/common/arguments.hpp"

namespace verbatim::bindings {

struct C {
  template <class Kind>
  using Handle = CHandle<Kind>;
  using Index = Same<int>;
  using Capacity = Same<int>;
  using Narrow = Same<MPI_Aint>;
  using Keyval = bindings::Keyval;

  struct Address : Coded<Address, void*> {
    [[gnu::always_inline]] static void* in(void* address) {
      const auto bits = reinterpret_cast<std::intptr_t>(address);
      if (c_in_place > 0 || bits >= 0) [[likely]]
        return address;
      return bits == c_in_place ? MPI_IN_PLACE : bits == c_buffer_automatic ? MPI_BUFFER_AUTOMATIC : address;
    }
    static void* out(void* address) {
      return address == MPI_BUFFER_AUTOMATIC ? reinterpret_cast<void*>(c_buffer_automatic) : address;
    }
  };

  static Status::Outer* unless_ignored(Status::Outer* status) {
    return reinterpret_cast<std::intptr_t>(status) == c_status_ignore ? nullptr : status;
  }
  static int* weights(int* given) {
    const auto bits = reinterpret_cast<std::intptr_t>(given);
    return bits == c_unweighted ? MPI_UNWEIGHTED : bits == c_weights_empty ? MPI_WEIGHTS_EMPTY : given;
  }

  /// An attribute, or a keyval's extra state.
  template <class Integer>
  struct Word {
    using Type = void*;
    static void* passed_as(void* argument) { return argument; }
    static void* of(const AttributeValue& value) { return value.in_c(); }
    static AttributeValue value_of(void* word) { return AttributeValue::of_address(word); }
  };

  /// Calls a callback that gives an error code.
  template <class... Arguments>
  static int call_back(Callback function, Arguments... arguments) {
    return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
  }
  static bool is_no_conversion(Callback function) { return function == nullptr; }
};

/// A string that the library writes, where the ABI's limit may be less than the library's.
template <int most>
class LimitedText {
 public:
  LimitedText(char* text, int limit, int* length) : text_(text), limit_(limit), length_(length) { written_.fill('?'); }
  LimitedText(const LimitedText&) = delete;
  LimitedText& operator=(const LimitedText&) = delete;
  ~LimitedText() {
    const auto whole = static_cast<int>(strnlen(written_.data(), most));
    if (whole == most) return;
    const int kept = std::min(whole, limit_ - 1);
    *std::copy_n(written_.data(), kept, text_) = '\0';
    if (length_) *length_ = kept;
  }

  operator char*() { return text_ ? written_.data() : nullptr; }

 private:
  char* text_;
  int limit_;
  int* length_;
  std::array<char, most> written_;
};

}  // namespace verbatim::bindings
