#include "lib/objects/attributes.hpp"

#include "lib/objects/error.hpp"

namespace verbatim::objects {

// Callbacks may set and delete attributes of the same object, so nothing here holds a position across one.

std::optional<AttributeValue> Attributes::get(const Keyval& keyval) const {
  for (const Entry& entry : entries_) {
    if (entry.keyval.get() == &keyval) return entry.value;
  }
  return std::nullopt;
}

void Attributes::set(const Object& owner, Keyval& keyval, AttributeValue value) {
  const Ref<Keyval> held = keyval;
  erase(owner, keyval);
  entries_.push_back({held, std::move(value)});
}

void Attributes::erase(const Object& owner, Keyval& keyval) {
  const std::optional<AttributeValue> value = get(keyval);
  if (!value) return;
  const Ref<Keyval> held = keyval;
  const int code = keyval.destroy ? keyval.destroy(owner.number(), keyval.number(), *value) : MPI_SUCCESS;
  if (code != MPI_SUCCESS) fail(code, "the delete callback of keyval ", keyval.number(), " returned ", code);
  std::erase_if(entries_, [&](const Entry& entry) { return entry.keyval.get() == &keyval; });
}

void Attributes::clear(const Object& owner) {
  while (!entries_.empty()) erase(owner, *entries_.back().keyval);
}

void Attributes::copy_to(const Object& owner, const Object& copy_owner, Attributes& copy) const {
  for (const Entry& entry : std::vector(entries_)) {
    if (!entry.keyval->copy) continue;
    std::optional<AttributeValue> copied;
    const int code = entry.keyval->copy(owner.number(), entry.keyval->number(), entry.value, copied);
    if (code != MPI_SUCCESS) {
      copy.clear(copy_owner);
      fail(code, "the copy callback of keyval ", entry.keyval->number(), " returned ", code);
    }
    if (copied) copy.entries_.push_back({entry.keyval, *copied});
  }
}

}  // namespace verbatim::objects
