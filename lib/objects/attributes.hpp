// Values that a program caches on a communicator, a datatype or a window, with its callbacks for copying and deleting
// them.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "include/mpi.h"
#include "lib/objects/object.hpp"

namespace verbatim::objects {

struct Keyval : Object {
  using Handle = int;
  static constexpr Kind kind = Kind::keyval;

  /// Takes the callbacks for any of those kinds, the predefined ones included.
  template <class OwnerHandle>
  Keyval(Kind owner_kind, int (*copy_function)(OwnerHandle, int, void*, void*, void*, int*),
         int (*delete_function)(OwnerHandle, int, void*, void*), void* state)
      : Object(kind), owner(owner_kind) {
    copy = [=, this](int from, void* value, void** copied, int* keep) {
      // The ABI's "null copy" and "dup" callbacks are the addresses 0 and 1.
      const auto address = reinterpret_cast<std::uintptr_t>(copy_function);
      if (address > 1) return copy_function(handle_of<OwnerHandle>(from), number(), state, value, copied, keep);
      *copied = value;
      *keep = static_cast<int>(address);
      return MPI_SUCCESS;
    };
    destroy = [=, this](int from, void* value) {
      return delete_function ? delete_function(handle_of<OwnerHandle>(from), number(), value, state) : MPI_SUCCESS;
    };
  }

  Kind owner;
  std::function<int(int from, void* value, void** copied, int* keep)> copy;
  std::function<int(int from, void* value)> destroy;
};

/// `owner` is the object that has these attributes. A callback that fails is thrown as its error code.
class Attributes {
 public:
  std::optional<void*> get(const Keyval& keyval) const;
  void set(const Object& owner, Keyval& keyval, void* value);
  void erase(const Object& owner, Keyval& keyval);
  /// Deletes the newest first.
  void clear(const Object& owner);
  /// Copies those that their callbacks keep. If one fails, `copy` is left with none.
  void copy_to(const Object& owner, const Object& copy_owner, Attributes& copy) const;

 private:
  struct Entry {
    Ref<Keyval> keyval;
    void* value;
  };
  std::vector<Entry> entries_;
};

}  // namespace verbatim::objects
