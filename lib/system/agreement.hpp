// Lets the ranks settle something before they have a transport.
#pragma once

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "lib/system/launcher.hpp"

namespace verbatim::system {

template <class Value>
  requires std::is_trivially_copyable_v<Value>
void publish_value(Launcher& launcher, std::string_view key, const Value& value) {
  launcher.publish(key, {reinterpret_cast<const char*>(&value), sizeof value});
}

template <class Value>
  requires std::is_trivially_copyable_v<Value>
Value fetch_value(Launcher& launcher, int rank, std::string_view key) {
  const std::string bytes = launcher.fetch(rank, key);
  if (bytes.size() != sizeof(Value)) {
    throw std::runtime_error("rank " + std::to_string(rank) + " runs another version of Verbatim");
  }
  Value value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

/// Combines all ranks' values in rank order, and gives each rank the result. They go up a tree, so that no rank
/// fetches more than a few however large the job is. All ranks call it together, and it acts as a barrier.
template <class Value, class Combine>
Value agree(Launcher& launcher, const std::string& key, Value value, Combine combine) {
  constexpr std::int64_t fan_in = 32;
  const int rank = launcher.rank();
  for (std::int64_t stride = 1; stride < launcher.size(); stride *= fan_in) {
    const bool is_parent = rank % (stride * fan_in) == 0;
    if (!is_parent && rank % stride == 0) publish_value(launcher, key, value);
    launcher.barrier({});
    for (std::int64_t i = 1; is_parent && i < fan_in && rank + i * stride < launcher.size(); ++i) {
      value = combine(value, fetch_value<Value>(launcher, static_cast<int>(rank + i * stride), key));
    }
  }
  if (rank == 0) publish_value(launcher, key, value);
  launcher.barrier({});
  return rank == 0 ? value : fetch_value<Value>(launcher, 0, key);
}

}  // namespace verbatim::system
