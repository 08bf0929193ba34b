// A stand-in for CUDA's driver, with two GPUs. The processor cannot touch their addresses, work on a stream happens
// late, and it refuses whatever the driver's documentation does not allow. Where that says "may wait", it waits.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <utility>

#include "lib/cuda/driver.hpp"
#include "tests/cuda/stand_in/twin.hpp"

namespace verbatim::stand_in {

using cuda::Address;

/// Thrown, and returned by the driver's function.
enum Error : unsigned {
  invalid_value = 1,
  out_of_memory = 2,
  not_initialised = 3,
  invalid_device = 101,
  invalid_context = 201,
  already_mapped = 208,
  file_not_found = 301,
  invalid_handle = 400,
  not_found = 500,
  not_ready = 600,
  illegal_address = 700,
  already_registered = 712,
  not_registered = 713,
  not_supported = 801,
};

inline void require(bool condition, Error otherwise) {
  if (!condition) throw Error{otherwise};
}

/// Its work runs when someone waits for it, or else after a millisecond.
class Stream {
 public:
  explicit Stream(struct Context& owner, bool is_blocking);

  /// Returns how much work there has been.
  std::uint64_t add(std::function<void()> work);
  /// Returns once so much has ended.
  void finish(std::uint64_t count = UINT64_MAX);
  bool is_idle();

  Context& context;
  const bool blocks_on_default;

 private:
  void run_late();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> work_;
  std::uint64_t added_ = 0;
  std::uint64_t ended_ = 0;
  bool is_running_ = false;
  bool has_thread_ = false;
};

struct Event {
  Context* context;
  Stream* stream = nullptr;
  std::uint64_t count = 0;
};

struct Function {
  Context* context;
  const Twin* twin;
};

struct Context {
  explicit Context(int device) : ordinal(device) {}
  /// Waits for all its streams.
  void synchronise();

  int ordinal;
  Stream default_stream{*this, true};
  std::list<Stream> streams;
  int running_kernels = 0;
};

struct Allocation {
  enum Kind { plain, pooled, managed, imported } kind;
  Context* context;
  std::size_t size;
  std::byte* bytes;  ///< Where the copy engine finds them.
  int file;
  unsigned long long id;
  bool synchronises = false;
  // Of one that is imported
  int opens = 0;
  std::array<std::uint64_t, 8> handle{};
};

/// The mutex guards all of it, and is never held while anything waits.
struct Driver {
  std::recursive_mutex mutex;
  bool is_initialised = false;
  std::array<Context, 2> contexts{Context(0), Context(1)};
  std::map<Address, Allocation> allocations;
  std::map<Address, std::size_t> pinned;
  std::set<const void*> handles;
  std::map<std::string, long, std::less<>> calls;
  std::map<std::string, long, std::less<>> calls_until_failure;
};
Driver& driver();
using Locked = std::scoped_lock<std::recursive_mutex>;

Context& current_context();
/// Null stands for the default stream.
Stream& stream_of(cuda::Stream handle);
/// The end of the map if there is none.
std::map<Address, Allocation>::iterator find_allocation(Address address);
bool is_pinned(Address address, std::size_t size);
/// Only while a kernel runs do its context's addresses work, and where the processor allows, only for its threads.
void with_memory_open(Context& context, const std::function<void()>& kernel);

/// Counts the call, and makes it fail if a test has asked for that.
void begin_call(std::string_view name);

cuda::Result call(std::string_view name, auto body) {
  try {
    begin_call(name);
    body();
    return cuda::success;
  } catch (const Error& error) {
    return static_cast<cuda::Result>(error);
  }
}

}  // namespace verbatim::stand_in

#define STAND_IN_CALL(name, parameters, ...)                                         \
  extern "C" [[gnu::visibility("default")]] verbatim::cuda::Result name parameters { \
    return call(#name, [&] __VA_ARGS__);                                             \
  }
