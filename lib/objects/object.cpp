#include "lib/objects/object.hpp"

namespace verbatim::objects {

Object::~Object() {
  if (!table_) return;
  table_->slots_[number_] = nullptr;
  table_->free_numbers_.push_back(number_);
}

void Handles::enter(Object& object) {
  if (free_numbers_.empty()) {
    free_numbers_.push_back(static_cast<int>(slot_count_++));
    slots_.push_back(nullptr);
  }
  object.number_ = free_numbers_.back();
  free_numbers_.pop_back();
  object.table_ = this;
  slots_[object.number_] = &object;
}

}  // namespace verbatim::objects
