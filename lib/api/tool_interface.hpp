// What the entry points of MPI_T share. As the standard says, their errors are returned and reach no error handler.
#pragma once

#include <algorithm>
#include <new>
#include <string_view>

#include "lib/api/entry.hpp"

namespace verbatim::api::tool {

struct Refusal {
  int code;
};

inline void require(bool condition, int code) {
  if (!condition) throw Refusal{code};
}

int enter(auto body) noexcept {
  const runtime::Lock::Guard guard(process().lock);
  try {
    require(process().tool_interface_users > 0, MPI_T_ERR_NOT_INITIALIZED);
    body();
    return MPI_SUCCESS;
  } catch (const Refusal& refusal) {
    return refusal.code;
  } catch (const std::bad_alloc&) {
    return MPI_T_ERR_MEMORY;
  }
}

template <class T>
T& needed(T* pointer) {
  require(pointer != nullptr, MPI_T_ERR_INVALID);
  return *pointer;
}

template <class T>
T& object_of(typename T::Handle handle, int code = MPI_T_ERR_INVALID_HANDLE) {
  T* object = process().handles.find<T>(handle);
  require(object != nullptr, code);
  return *object;
}

const auto& item_at(const auto& items, int index) {
  require(index >= 0 && index < std::ssize(items), MPI_T_ERR_INVALID_INDEX);
  return items[index];
}

int index_where(const auto& items, auto is_wanted) {
  const auto found = std::ranges::find_if(items, is_wanted);
  require(found != items.end(), MPI_T_ERR_INVALID_NAME);
  return static_cast<int>(found - items.begin());
}

/// A tool passes null for what it does not want to know.
template <class T>
void offer(T* out, std::type_identity_t<T> value) {
  if (out) *out = value;
}

/// Copies as much as fits, and sets the length to what all of it needs.
void offer_text(char* out, int* length, std::string_view text);

}  // namespace verbatim::api::tool

#define VERBATIM_EXPORT_TOOL(name, arity, body)                   \
  VERBATIM_DEFINE(int, name)(VERBATIM_PARAMETERS(name, arity)) {  \
    return tool::enter([&] { body(VERBATIM_ARGUMENTS(arity)); }); \
  }
