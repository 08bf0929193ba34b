#include "lib/objects/object.hpp"

namespace verbatim::objects {

Object::~Object() {
  if (table_) table_->leave(*this);
}

Handles::Handles() : slots_(first_user_number, &vacancy_) {
  for (std::size_t slot = predefined_slots; slot < slots_.size(); ++slot) free_numbers_.push_back(slot);
}

void Handles::enter(Object& object) {
  if (free_numbers_.empty()) grow();
  object.number_ = successor(free_numbers_.front());
  free_numbers_.pop_front();
  object.table_ = this;
  slots_[object.number_ & mask_] = &object;
}

void Handles::leave(const Object& object) {
  slots_[object.number_ & mask_] = &vacancy_;
  free_numbers_.push_back(object.number_);
}

/// Each slot becomes two. Its object takes one, and the other goes on from the handle that the slot had before.
void Handles::grow() {
  const std::size_t old_size = slots_.size();
  std::vector<Object*> doubled(2 * old_size, &vacancy_);
  for (std::size_t slot = 0; slot < old_size; ++slot) {
    const std::uintptr_t number = slot < predefined_slots ? slot : slots_[slot]->number_;
    doubled[number & (doubled.size() - 1)] = slots_[slot];
    free_numbers_.push_back(number >= old_size ? number - old_size : number + old_size);
  }
  slots_ = std::move(doubled);
  mask_ = slots_.size() - 1;
}

}  // namespace verbatim::objects
