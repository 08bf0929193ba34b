// How Fortran passes arguments and is called back, in the ABI whose header comes before this one.
#pragma once

#include <cstring>
#include <string>
#include <string_view>

#include "lib/bindings/common/arguments.hpp"

namespace verbatim::bindings {

extern "C" [[gnu::visibility("default")]] void mpi_conversion_fn_null_();
extern "C" [[gnu::visibility("default")]] void mpi_conversion_fn_null_c_();

struct Fortran {
  template <class Kind>
  using Handle = IntegerHandle<Kind>;
  using Keyval = FortranKeyval;

  struct Index : Coded<Index, int> {
    static int in(int index) { return index == MPI_UNDEFINED ? index : index - 1; }
    static int out(int index) { return index == MPI_UNDEFINED ? index : index + 1; }
  };
  /// 0 asks only for the length.
  struct Capacity : Coded<Capacity, int> {
    static int in(int length) { return length > 0 && length < INT_MAX ? length + 1 : length; }
    static int out(int length) { return length - 1; }
  };
  struct Narrow : Coded<Narrow, int, MPI_Aint> {
    static MPI_Aint in(int value) { return value; }
    static int out(MPI_Aint value) { return static_cast<int>(value); }
  };

  struct Address : Coded<Address, void*> {
    [[gnu::always_inline]] static void* in(void* address) {
      if (!Sentinels::may_be_buffer(address)) [[likely]]
        return address;
      return address == Sentinels::bottom()     ? MPI_BOTTOM
             : address == Sentinels::in_place() ? MPI_IN_PLACE
                                                : MPI_BUFFER_AUTOMATIC;
    }
    static void* out(void* address) {
      return address == MPI_BUFFER_AUTOMATIC ? Sentinels::buffer_automatic() : address;
    }
  };

  static Status::Outer* unless_ignored(Status::Outer* status) {
    return status == Sentinels::status_ignore() || status == Sentinels::statuses_ignore() ? nullptr : status;
  }
  static int* weights(int* given) {
    return given == Sentinels::unweighted()      ? MPI_UNWEIGHTED
           : given == Sentinels::weights_empty() ? MPI_WEIGHTS_EMPTY
                                                 : given;
  }

  /// An attribute, or a keyval's extra state.
  template <class Integer>
  struct Word {
    using Type = Integer;
    static Integer passed_as(void* argument) { return *static_cast<Integer*>(argument); }
    static Integer of(const AttributeValue& value) { return static_cast<Integer>(value.in_fortran); }
    static AttributeValue value_of(Integer word) { return AttributeValue::of_integer(word); }
  };

  /// Calls a callback that gives an error code. What is not an address already goes by reference.
  template <class... Arguments>
  static int call_back(Callback function, Arguments... arguments) {
    int code = MPI_SUCCESS;
    reinterpret_cast<void (*)(decltype(by_reference(arguments))..., int*)>(function)(by_reference(arguments)..., &code);
    return code;
  }
  static bool is_no_conversion(Callback function) {
    return function == mpi_conversion_fn_null_ || function == mpi_conversion_fn_null_c_;
  }

 private:
  template <class T>
  static void* by_reference(T& argument) {
    if constexpr (std::is_pointer_v<T>) {
      return argument;
    } else {
      return &argument;
    }
  }
};

/// In mpi_f08, `ierror` is optional.
[[gnu::always_inline]] inline void finish(int* ierror, int code) {
  if (ierror) *ierror = code;
}

inline std::string string_of(const char* text, std::size_t length) {
  const std::string_view padded(text, length);
  return std::string(padded.substr(0, padded.find_last_not_of(' ') + 1));
}

inline std::string word_of(const char* text, std::size_t length) {
  const std::size_t blanks = std::min(std::string_view(text, length).find_first_not_of(' '), length);
  return string_of(text + blanks, length - blanks);
}

/// A string that the library may write. It is cut or padded to the program's length.
class PaddedText {
 public:
  PaddedText(char* text, std::size_t room, int* length) : text_(text), room_(room), length_(length) {
    written_.fill('?');
  }
  PaddedText(const PaddedText&) = delete;
  PaddedText& operator=(const PaddedText&) = delete;
  ~PaddedText() {
    const std::size_t whole = strnlen(written_.data(), written_.size()), kept = std::min(whole, room_);
    if (whole == written_.size()) return;
    std::fill_n(std::copy_n(written_.data(), kept, text_), room_ - kept, ' ');
    if (length_) *length_ = static_cast<int>(kept);
  }

  operator char*() { return written_.data(); }

 private:
  char* text_;
  std::size_t room_;
  int* length_;
  /// No other limit is as high.
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> written_;
};

/// For a result that has no place outside mpi_f08.
struct Unused {
  operator void*() { return static_cast<void*>(&result); }
  void* result = nullptr;
};

extern "C" {
// MPI_SIZEOF has a routine for each type and rank. These serve them all.
#define VERBATIM_SIZEOF(bytes)                                                            \
  [[gnu::used]] inline void fortran_sizeof_##bytes(void* /*x*/, int* size, int* ierror) { \
    *size = bytes;                                                                        \
    finish(ierror, MPI_SUCCESS);                                                          \
  }
VERBATIM_SIZEOF(1)
VERBATIM_SIZEOF(2)
VERBATIM_SIZEOF(4)
VERBATIM_SIZEOF(8)
VERBATIM_SIZEOF(16)
VERBATIM_SIZEOF(32)
#undef VERBATIM_SIZEOF
}

}  // namespace verbatim::bindings
