// Values that a program caches on a communicator, a datatype or a window, with its callbacks for copying and deleting
// them.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "lib/objects/callbacks.hpp"
#include "lib/objects/object.hpp"

namespace verbatim::objects {

struct Keyval : Object {
  using Handle = int;
  static constexpr Kind kind = Kind::keyval;

  Keyval(Kind owner_kind, CopyFunction copy_function, DeleteFunction delete_function)
      : Object(kind), owner(owner_kind), copy(std::move(copy_function)), destroy(std::move(delete_function)) {}

  Kind owner;
  CopyFunction copy;
  DeleteFunction destroy;
};

/// `owner` is the object that has these attributes. A callback that fails is thrown as its error code.
class Attributes {
 public:
  std::optional<AttributeValue> get(const Keyval& keyval) const;
  void set(const Object& owner, Keyval& keyval, AttributeValue value);
  void erase(const Object& owner, Keyval& keyval);
  /// Deletes the newest first.
  void clear(const Object& owner);
  /// Copies those that their callbacks keep. If one fails, `copy` is left with none.
  void copy_to(const Object& owner, const Object& copy_owner, Attributes& copy) const;

 private:
  struct Entry {
    Ref<Keyval> keyval;
    AttributeValue value;
  };
  std::vector<Entry> entries_;
};

}  // namespace verbatim::objects
