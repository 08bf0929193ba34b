#pragma once

#include <cstddef>
#include <optional>

#include "protocols/choices.hpp"

namespace verbatim::system {

enum class TransportKind { shm, verbs, tcp };

/// The `VERBATIM_` environment variables. An empty optional stands for `auto`.
struct Settings {
  std::optional<TransportKind> transport;
  std::optional<protocols::Protocol> protocol;
  std::optional<protocols::Scheme> scheme;
  bool stats = false;
  bool adverts = true;
  bool kernel_copy = true;
  std::optional<std::size_t> eager_limit;
  std::optional<std::size_t> hybrid_limit;
  std::size_t unexpected_budget = 0;
  std::size_t staging_budget = 0;
  std::size_t advert_budget = 0;

  /// Throws `std::runtime_error`, naming the variable and its good values, if one is bad.
  static Settings from_environment();
};

}  // namespace verbatim::system
