// The page watch in a library of its own, for an interpreter to load.
#include "lib/transport/verbs/page_watch.hpp"

/// Returns whether anything has changed since the last call, or -1 if the pages cannot be watched.
extern "C" [[gnu::visibility("default")]] int watch_pages(std::uintptr_t address, std::size_t length) {
  static const auto watch = verbatim::transport::verbs::PageWatch::open();
  if (!watch || watch->watch({address, length}).empty()) return -1;
  return watch->take_changes().empty() ? 0 : 1;
}
