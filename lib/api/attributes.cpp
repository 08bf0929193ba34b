// Attributes of communicators, datatypes and windows.

#include "lib/api/windows.hpp"

namespace verbatim::api {
namespace {

using objects::Keyval;

template <class Owner>
Keyval& keyval_for(int number) {
  auto& keyval = lookup<Keyval>(number, "keyval");
  if (keyval.owner != Owner::kind) fail(MPI_ERR_KEYVAL, "keyval was made for another kind of object");
  return keyval;
}

template <class Owner>
void create_keyval(auto* copy, auto* destroy, int* keyval, void* state) {
  int& number = at(keyval, "keyval");
  number = process().handles.give(*objects::make<Keyval>(Owner::kind, copy, destroy, state));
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
void set_attribute(typename Owner::Handle handle, int keyval, void* value) {
  auto& owner = owner_of<Owner>(handle);
  owner.attributes.set(owner, keyval_for<Owner>(keyval), value);
}

template <class Owner>
void delete_attribute(typename Owner::Handle handle, int keyval) {
  auto& owner = owner_of<Owner>(handle);
  owner.attributes.erase(owner, keyval_for<Owner>(keyval));
}

/// Every communicator answers for the predefined keys, since libraries ask their own duplicates of the world.
std::optional<void*> predefined_attribute(int keyval) {
  if (keyval == MPI_LASTUSEDCODE) return process().error_codes.last_used();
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
  // The program is given the address.
  return &process().predefined_attributes.try_emplace(keyval, *value).first->second;
}

template <class Owner>
void get_attribute(typename Owner::Handle handle, int keyval, void* value, int* flag) {
  const auto& owner = owner_of<Owner>(handle);
  void*& result = at(static_cast<void**>(value), "attribute_val");
  const bool is_predefined = Owner::kind == Communicator::kind && keyval >= MPI_TAG_UB && keyval <= MPI_UNIVERSE_SIZE;
  const std::optional<void*> found =
      is_predefined ? predefined_attribute(keyval) : owner.attributes.get(keyval_for<Owner>(keyval));
  at(flag, "flag") = found.has_value();
  if (found) result = *found;
}

void get_window_attribute(MPI_Win win, int keyval, void* value, int* flag) {
  if (keyval < MPI_WIN_BASE || keyval > MPI_WIN_MODEL) return get_attribute<Window>(win, keyval, value, flag);
  at(static_cast<void**>(value), "attribute_val") = window_of(win).predefined_attribute(keyval);
  at(flag, "flag") = 1;
}

}  // namespace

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
VERBATIM_EXPORT_ON_WINDOW(Win_get_attr, 4, get_window_attribute)
VERBATIM_EXPORT_ON_WINDOW(Win_delete_attr, 2, delete_attribute<Window>)

}  // namespace verbatim::api
