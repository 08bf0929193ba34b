// Attributes of communicators, datatypes and windows.

#include "lib/api/bindings.hpp"
#include "lib/api/windows.hpp"

namespace verbatim::api {
namespace {

using objects::AttributeValue;
using objects::Keyval;
using objects::Kind;

template <class Owner>
Keyval& keyval_for(int number) {
  auto& keyval = lookup<Keyval>(number, "keyval");
  if (keyval.owner != Owner::kind) fail(MPI_ERR_KEYVAL, "keyval was made for another kind of object");
  return keyval;
}

void give_keyval(Kind owner, objects::CopyFunction copy, objects::DeleteFunction destroy, int* keyval) {
  int& number = at(keyval, "keyval");
  number = process().handles.give(*objects::make<Keyval>(owner, std::move(copy), std::move(destroy)));
}

template <class Owner>
void create_keyval(auto* copy, auto* destroy, int* keyval, void* state) {
  using Handle = typename Owner::Handle;
  objects::CopyFunction copy_value;
  objects::DeleteFunction delete_value;
  // The ABI's "null copy" and "dup" callbacks are the addresses 0 and 1.
  if (reinterpret_cast<std::uintptr_t>(copy) == 1) {
    copy_value = objects::duplicate_attribute;
  } else if (copy) {
    copy_value = [=](int owner, int key, const AttributeValue& value, std::optional<AttributeValue>& kept) {
      void* copied = nullptr;
      int keeps = 0;
      const int code = copy(objects::handle_of<Handle>(owner), key, state, value.in_c(), &copied, &keeps);
      if (keeps) kept = AttributeValue::of_address(copied);
      return code;
    };
  }
  if (destroy) {
    delete_value = [=](int owner, int key, const AttributeValue& value) {
      return destroy(objects::handle_of<Handle>(owner), key, value.in_c(), state);
    };
  }
  give_keyval(Owner::kind, std::move(copy_value), std::move(delete_value), keyval);
}

template <class Owner>
void free_keyval(int* keyval) {
  Keyval& freed = keyval_for<Owner>(at(keyval, "keyval"));
  // Libraries free a keyval from its delete callback, which runs once for each attribute that still holds it.
  if (freed.user_references() > 0) objects::Handles::take_back(freed);
  *keyval = MPI_KEYVAL_INVALID;
}

template <class Owner>
Owner& owner_of(typename Owner::Handle handle) {
  return lookup<Owner>(handle, Owner::kind == Communicator::kind ? "comm"
                               : Owner::kind == Window::kind     ? "win"
                                                                 : "datatype");
}

template <class Owner>
void store_attribute(typename Owner::Handle handle, int keyval, AttributeValue value) {
  auto& owner = owner_of<Owner>(handle);
  owner.attributes.set(owner, keyval_for<Owner>(keyval), std::move(value));
}

template <class Owner>
void set_attribute(typename Owner::Handle handle, int keyval, void* value) {
  store_attribute<Owner>(handle, keyval, AttributeValue::of_address(value));
}

template <class Owner>
void delete_attribute(typename Owner::Handle handle, int keyval) {
  auto& owner = owner_of<Owner>(handle);
  owner.attributes.erase(owner, keyval_for<Owner>(keyval));
}

/// Every communicator answers for the predefined keys, since libraries ask their own duplicates of the world.
std::optional<AttributeValue> predefined_attribute(int keyval) {
  if (keyval == MPI_LASTUSEDCODE) return AttributeValue::of_integer_at(process().error_codes.last_used());
  const auto value = [&]() -> std::optional<int> {
    switch (keyval) {
      case MPI_TAG_UB: return INT_MAX;
      case MPI_IO: return MPI_ANY_SOURCE;
      case MPI_HOST: return MPI_PROC_NULL;
      case MPI_WTIME_IS_GLOBAL: return process().job->fabric.spans_hosts() ? 0 : 1;
      case MPI_APPNUM: return process().launcher->app_number();
      default: return process().world->size();
    }
  }();
  if (!value) return std::nullopt;
  return AttributeValue::of_integer_at(&process().predefined_attributes.try_emplace(keyval, *value).first->second);
}

template <class Owner>
std::optional<AttributeValue> find_attribute(typename Owner::Handle handle, int keyval) {
  auto& owner = owner_of<Owner>(handle);
  if constexpr (Owner::kind == Kind::communicator) {
    if (keyval >= MPI_TAG_UB && keyval <= MPI_UNIVERSE_SIZE) return predefined_attribute(keyval);
  } else if constexpr (Owner::kind == Kind::window) {
    if (keyval >= MPI_WIN_BASE && keyval <= MPI_WIN_MODEL) return owner.predefined_attribute(keyval);
  }
  return owner.attributes.get(keyval_for<Owner>(keyval));
}

template <class Owner>
void get_attribute(typename Owner::Handle handle, int keyval, void* value, int* flag) {
  void*& result = at(static_cast<void**>(value), "attribute_val");
  const std::optional<AttributeValue> found = find_attribute<Owner>(handle, keyval);
  at(flag, "flag") = found.has_value();
  if (found) result = found->in_c();
}

/// Enters the library, and calls `action` with the kind's class and the handle.
int with_attributes_of(const char* function, Kind kind, int owner, auto action) {
  const auto comm = kind == Kind::communicator ? objects::handle_of<MPI_Comm>(owner) : MPI_COMM_NULL;
  return enter<When::running>(function, comm, [&] {
    if (kind == Kind::communicator) return action(std::type_identity<Communicator>(), comm);
    if (kind == Kind::datatype) return action(std::type_identity<Datatype>(), objects::handle_of<MPI_Datatype>(owner));
    const auto win = objects::handle_of<MPI_Win>(owner);
    on_behalf_of(process().handles.find<Window>(win), [&] { action(std::type_identity<Window>(), win); });
  });
}

}  // namespace

int verbatim_create_keyval(const char* function, Kind owner, objects::CopyFunction copy,
                           objects::DeleteFunction destroy, int* keyval) {
  return enter<When::running>(function, MPI_COMM_NULL,
                              [&] { give_keyval(owner, std::move(copy), std::move(destroy), keyval); });
}

int verbatim_set_attribute(const char* function, Kind kind, int owner, int keyval, AttributeValue value) {
  return with_attributes_of(function, kind, owner, [&]<class Owner>(std::type_identity<Owner>, auto handle) {
    store_attribute<Owner>(handle, keyval, std::move(value));
  });
}

int verbatim_get_attribute(const char* function, Kind kind, int owner, int keyval, AttributeValue* value, int* flag) {
  return with_attributes_of(function, kind, owner, [&]<class Owner>(std::type_identity<Owner>, auto handle) {
    AttributeValue& result = at(value, "attribute_val");
    const std::optional<AttributeValue> found = find_attribute<Owner>(handle, keyval);
    at(flag, "flag") = found.has_value();
    if (found) result = *found;
  });
}

VERBATIM_EXPORT(Comm_create_keyval, 4, create_keyval<Communicator>)
VERBATIM_EXPORT(Comm_free_keyval, 1, free_keyval<Communicator>)
VERBATIM_EXPORT(Comm_set_attr, 3, set_attribute<Communicator>)
VERBATIM_EXPORT(Comm_get_attr, 4, get_attribute<Communicator>)
VERBATIM_EXPORT(Comm_delete_attr, 2, delete_attribute<Communicator>)
VERBATIM_EXPORT(Keyval_create, 4, create_keyval<Communicator>)
VERBATIM_EXPORT(Keyval_free, 1, free_keyval<Communicator>)
VERBATIM_EXPORT(Attr_put, 3, set_attribute<Communicator>)
VERBATIM_EXPORT(Attr_get, 4, get_attribute<Communicator>)
VERBATIM_EXPORT(Attr_delete, 2, delete_attribute<Communicator>)
VERBATIM_EXPORT(Type_create_keyval, 4, create_keyval<Datatype>)
VERBATIM_EXPORT(Type_free_keyval, 1, free_keyval<Datatype>)
VERBATIM_EXPORT(Type_set_attr, 3, set_attribute<Datatype>)
VERBATIM_EXPORT(Type_get_attr, 4, get_attribute<Datatype>)
VERBATIM_EXPORT(Type_delete_attr, 2, delete_attribute<Datatype>)
VERBATIM_EXPORT(Win_create_keyval, 4, create_keyval<Window>)
VERBATIM_EXPORT(Win_free_keyval, 1, free_keyval<Window>)
VERBATIM_EXPORT_ON_WINDOW(Win_set_attr, 3, set_attribute<Window>)
VERBATIM_EXPORT_ON_WINDOW(Win_get_attr, 4, get_attribute<Window>)
VERBATIM_EXPORT_ON_WINDOW(Win_delete_attr, 2, delete_attribute<Window>)

}  // namespace verbatim::api
