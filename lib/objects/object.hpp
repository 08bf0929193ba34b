// Everything that a program names by a handle, and the table that finds it.
#pragma once

#include <climits>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

namespace verbatim::objects {

enum class Kind : std::uint8_t {
  none,
  communicator,
  datatype,
  errhandler,
  file,
  group,
  info,
  keyval,
  message,
  op,
  request,
  session,
  window,
  control_variable,
  performance_session,
  performance_variable,
  stream,
  device_handle
};

/// Keyvals are integers, and the other handles pointers.
template <class Handle>
Handle handle_of(int number) {
  return (Handle) static_cast<std::uintptr_t>(number);
}

template <class Handle>
int number_of(Handle handle) {
  return static_cast<int>((std::uintptr_t)handle);
}

class Handles;

/// Counts its references, without atomics: the rank's lock guards it. An object and its handle live as long as the
/// program or the library refers to it, so freeing something that an operation still uses is safe.
class Object {
 public:
  explicit Object(Kind kind) : kind_(kind) {}
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object();

  void retain() { ++references_; }
  void release() {
    if (--references_ == 0) delete this;
  }

  /// Its handle as an integer, or 0 if it has none yet.
  int number() const { return static_cast<int>(number_); }
  bool is_predefined() const;
  /// Whether anything but the caller's one reference keeps it alive.
  bool is_shared() const { return references_ > 1; }
  /// How many times the program has been given the handle, and not yet freed it.
  int user_references() const { return user_references_; }

 protected:
  /// An object that waits to be used again hides from lookups under `Kind::none`.
  void set_kind(Kind kind) { kind_ = kind; }

 private:
  friend class Handles;
  Kind kind_;
  int user_references_ = 0;
  std::uintptr_t number_ = 0;
  std::int64_t references_ = 0;
  Handles* table_ = nullptr;
};

template <class T>
class Ref {
 public:
  Ref() = default;
  Ref(T* object) : object_(object) {
    if (object_) object_->retain();
  }
  Ref(T& object) : object_(&object) { object.retain(); }
  Ref(const Ref& other) : Ref(other.object_) {}
  Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_) object_->release();
  }

  T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }
  explicit operator bool() const { return object_ != nullptr; }

 private:
  T* object_ = nullptr;
};

template <class T, class... Arguments>
Ref<T> make(Arguments&&... arguments) {
  return new T(std::forward<Arguments>(arguments)...);
}

/// The low bits of a handle are a slot of this table, and the rest count that slot's uses. So a wrong or a freed
/// handle is an error, and never a crash or another object. All of it fits an `int`, as Fortran needs.
/// Each kind of object declares `static constexpr Kind kind` and its handle's type, `Handle`.
class Handles {
 public:
  /// The ABI keeps the numbers below this for predefined handles.
  static constexpr int first_user_number = 4096;

  Handles();

  template <class T>
  T* find(typename T::Handle handle) const {
    const auto number = (std::uintptr_t)handle;
    Object* object = slots_[number & mask_];
    return object->number_ == number && object->kind_ == T::kind ? static_cast<T*>(object) : nullptr;
  }

  /// The first object of its kind that `is_wanted`. It looks at every handle.
  template <class T>
  T* find_if(auto is_wanted) const {
    for (Object* object : slots_) {
      if (object->kind_ == T::kind && is_wanted(static_cast<T&>(*object))) return static_cast<T*>(object);
    }
    return nullptr;
  }

  /// The object's handle, for a callback to see. The program does not have to free it.
  template <class T>
  typename T::Handle lend(T& object) {
    if (object.number_ == 0) enter(object);
    return handle_of<typename T::Handle>(object.number());
  }

  /// The object's handle, which holds it until `take_back`.
  template <class T>
  typename T::Handle give(T& object) {
    if (!object.is_predefined()) {
      object.retain();
      ++object.user_references_;
    }
    return lend(object);
  }

  static void take_back(Object& object) {
    if (object.is_predefined()) return;
    --object.user_references_;
    object.release();
  }

  /// Gives an object that will be used again a new handle, so that the old one finds nothing.
  void renumber(Object& object) const { object.number_ = successor(object.number_); }

  template <class T>
  T& predefine(typename T::Handle handle, const Ref<T>& object) {
    object->retain();
    object->number_ = (std::uintptr_t)handle;
    slots_[object->number_] = object.get();
    return *object;
  }
  /// Makes a predefined handle invalid. Its object lives on.
  void withdraw(const Object& object) { slots_[object.number_] = &vacancy_; }

 private:
  friend class Object;
  /// The slots of the predefined handles, which no other object takes. MPICH's ABI relies on that.
  static constexpr std::size_t predefined_slots = 1024;

  /// The next handle with the same slot.
  std::uintptr_t successor(std::uintptr_t number) const {
    number += mask_ + 1;
    return number <= INT_MAX ? number : (number & mask_) + mask_ + 1;
  }
  void enter(Object& object);
  void leave(const Object& object);
  void grow();

  Object vacancy_{Kind::none};  ///< Fills the empty slots, which saves a test in every call.
  std::vector<Object*> slots_;
  std::uintptr_t mask_ = first_user_number - 1;
  std::deque<std::uintptr_t> free_numbers_;  ///< The last handle of each empty slot, longest unused first.
};

inline bool Object::is_predefined() const { return number_ > 0 && number_ < Handles::first_user_number; }

}  // namespace verbatim::objects
