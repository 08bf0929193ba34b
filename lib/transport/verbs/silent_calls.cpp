#include "lib/transport/verbs/silent_calls.hpp"

#include <sys/shm.h>
#include <sys/syscall.h>

#include <array>
#include <atomic>
#include <cstdarg>
#include <tuple>
#include <utility>
#include <vector>

#include "lib/system/service_thread.hpp"
#include "lib/transport/verbs/imports.hpp"

namespace verbatim::transport::verbs {
namespace {

/// All the intercepted functions take and return integers and pointers, each of which travels as one word.
using Word = long;
using Words = std::array<Word, 7>;

/// MADV_GUARD_INSTALL, which came with Linux 6.13.
constexpr int guard_install = 102;

bool advises_guard(const Words& arguments) { return static_cast<int>(arguments[2]) == guard_install; }
bool advises_guards(const Words& arguments) { return static_cast<int>(arguments[3]) == guard_install; }
bool attaches_over(const Words& arguments) { return (arguments[2] & SHM_REMAP) != 0; }

bool is_silent_system_call(const Words& arguments) {
  const Words rest{arguments[1], arguments[2], arguments[3], arguments[4]};
  switch (arguments[0]) {
    case SYS_madvise: return advises_guard(rest);
    case SYS_process_madvise: return advises_guards(rest);
    case SYS_shmat: return attaches_over(rest);
    default: return false;
  }
}

std::atomic<std::uint64_t> silent_calls = 0;

/// `instance` gives two functions that share a test an `original` each.
template <bool (*is_silent)(const Words&), int instance = 0>
struct Interceptor {
  static inline Word (*original)(Word, ...) = nullptr;

  // The last words may not have been passed. As named parameters they could be written to, and not only read.
  [[gnu::no_sanitize_address]] static Word call(Word first, ...) {
    Words words{first};
    std::va_list rest;
    va_start(rest, first);
    for (std::size_t i = 1; i < words.size(); ++i) words[i] = va_arg(rest, Word);
    va_end(rest);
    const Word result = std::apply(original, words);
    // Afterwards, so that it counts against a registration made meanwhile. A call that fails may have done a part.
    if (is_silent(words)) ++silent_calls;
    return result;
  }

  static Redirection of(const char* name) {
    void* definition = definition_of(name);
    original = reinterpret_cast<decltype(original)>(definition);
    return {name, definition, reinterpret_cast<void*>(&call)};
  }
};

std::vector<Redirection> make_redirections() {
  std::vector<Redirection> all{
      Interceptor<advises_guard>::of("madvise"), Interceptor<advises_guard, 1>::of("posix_madvise"),
      Interceptor<advises_guards>::of("process_madvise"), Interceptor<attaches_over>::of("shmat"),
      Interceptor<is_silent_system_call>::of("syscall")};
  std::erase_if(all, [](const Redirection& redirection) { return redirection.original == nullptr; });
  return all;
}

/// The `load_count` up to which all objects are redirected.
std::atomic<std::uint64_t> loads_covered = 0;
std::atomic<bool> is_catching_up = false;

void catch_up() {
  // Never destroyed, since a thread may be here while the program exits.
  static const auto& redirections = *new std::vector(make_redirections());
  const std::uint64_t loads = load_count();
  if (redirect_imports(redirections, loads)) loads_covered = loads;
  is_catching_up = false;
}

}  // namespace

SilentCalls::SilentCalls() {
  if (!is_catching_up.exchange(true)) catch_up();
}

bool SilentCalls::may_have_happened() {
  const std::uint64_t covered = loads_covered;
  const bool is_behind = load_count() != covered;
  if (is_behind && !is_catching_up.exchange(true)) system::run_detached(catch_up);
  const bool was_behind = std::exchange(covered_seen_, covered) != covered;
  const std::uint64_t calls = silent_calls;
  return std::exchange(calls_seen_, calls) != calls || is_behind || was_behind;
}

}  // namespace verbatim::transport::verbs
