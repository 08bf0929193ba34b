#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "include/mpi.h"
#include "lib/objects/object.hpp"

namespace verbatim::objects {

/// Keys and values, in the order in which the keys were first set.
class Hints {
 public:
  using Entry = std::pair<std::string, std::string>;

  const std::vector<Entry>& entries() const { return entries_; }

  const std::string* get(std::string_view key) const {
    const auto found = std::ranges::find(entries_, key, &Entry::first);
    return found == entries_.end() ? nullptr : &found->second;
  }

  void set(std::string_view key, std::string_view value) {
    const auto found = std::ranges::find(entries_, key, &Entry::first);
    if (found == entries_.end()) {
      entries_.emplace_back(key, value);
    } else {
      found->second = value;
    }
  }

  bool erase(std::string_view key) {
    return std::erase_if(entries_, [&](const Entry& entry) { return entry.first == key; }) > 0;
  }

 private:
  std::vector<Entry> entries_;
};

struct Info : Object {
  using Handle = MPI_Info;
  static constexpr Kind kind = Kind::info;
  explicit Info(Hints initial = {}) : Object(kind), hints(std::move(initial)) {}

  Hints hints;
};

}  // namespace verbatim::objects
