// Redirects the calls that the loaded objects make to functions of other objects, by rewriting their global offset
// tables. Unlike a symbol that interposes, this works when the library was loaded with dlopen. No code is changed.
#pragma once

#include <cstdint>
#include <span>

namespace verbatim::transport::verbs {

struct Redirection {
  const char* name;
  void* original;
  void* replacement;
};

/// The function that calls of this name reach now, or null.
void* definition_of(const char* name);

/// Grows whenever an object is loaded.
std::uint64_t load_count();

/// Covers the objects that were loaded when `load_count` gave `loads`, and returns false if it could not, as when that
/// has grown since. From then on the object that holds this code is never unloaded.
bool redirect_imports(std::span<const Redirection> redirections, std::uint64_t loads);

}  // namespace verbatim::transport::verbs
