#pragma once

#include <cstddef>
#include <span>

namespace verbatim::stand_in {

/// A kernel that has been compiled for the host. Its library exports it as "twin_of_NAME".
struct Twin {
  std::span<const std::size_t> parameter_sizes;
  void (*run)(unsigned blocks, unsigned threads, void** parameters);
};

}  // namespace verbatim::stand_in
