// What the kernel tells about this process's memory. None of it needs a device.
#include <dlfcn.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <thread>

#include "lib/system/files.hpp"
#include "lib/transport/verbs/device.hpp"
#include "lib/transport/verbs/page_watch.hpp"
#include "tests/support/catch.hpp"
#include "tests/transport/verbs/held_thread.hpp"
#include "tests/transport/verbs/own_watch.hpp"

namespace verbatim::transport::verbs {
namespace {

using system::Mapping;

constexpr std::size_t size = 256U << 10U;
constexpr int guard_install = 102;
constexpr int guard_remove = 103;

struct Watched {
  /// As the cache does before it registers the buffer.
  void start() {
    REQUIRE(!watch->watch(pages).empty());
    catch_up();
  }

  /// Everything counts as changed until another thread has redirected the calls of the newest library.
  void catch_up() {
    while (!watch->take_changes().empty()) ::usleep(1000);
  }

  /// As the cache decides before it uses a registration again.
  bool is_unchanged() {
    return watch->is_watched(pages) &&
           std::ranges::none_of(watch->take_changes(), [&](Range changed) { return overlaps(changed, pages); });
  }

  std::unique_ptr<PageWatch> watch = PageWatch::open();
  Mapping buffer = Mapping::anonymous(size);
  Range pages{address_of(buffer.data()), size};
};

/// False, with a warning, where this kernel or container does not offer what the test is about.
bool is_offered(bool is_there, const char* what) {
  if (!is_there) WARN("not tested, for want of " << what);
  return is_there;
}

long reads_so_far() {
  const std::string counts = system::read_file("/proc/thread-self/io");
  return std::stol(counts.substr(counts.find("syscr:") + 6));
}

TEST_CASE_METHOD(Watched, "a mapping that another userfaultfd watches is not taken for ours") {
  if (!is_offered(watch != nullptr, "userfaultfd")) return;
  system::Descriptor faults = tests::watch_as_program(buffer);
  CHECK(!watch->is_watched(pages));
  CHECK(watch->watch(pages).empty());
  faults = {};
  start();
}

TEST_CASE_METHOD(Watched, "guard pages count as a change, however the C library is asked for them") {
  if (!is_offered(watch != nullptr, "userfaultfd")) return;
  using Advise = int (*)(void*, std::size_t, int);
  const auto load = [](const char* path) {
    return reinterpret_cast<Advise>(::dlsym(::dlopen(path, RTLD_LAZY), "advise"));
  };
  start();
  Advise advise = nullptr;
  SECTION("madvise") {
    advise = [](void* at, std::size_t length, int advice) { return ::madvise(at, length, advice); };
  }
  SECTION("posix_madvise") {
    advise = [](void* at, std::size_t length, int advice) { return ::posix_madvise(at, length, advice); };
  }
  SECTION("syscall") {
    advise = [](void* at, std::size_t length, int advice) {
      return static_cast<int>(::syscall(SYS_madvise, at, length, advice));
    };
  }
  SECTION("a library that is loaded later") {
    advise = load(GENERATE(ADVISER_now, ADVISER_lazy));
    advise(buffer.data(), size, guard_install);
    advise(buffer.data(), size, guard_remove);
    CHECK(!is_unchanged());
    catch_up();
  }
  REQUIRE(advise(buffer.data(), size, MADV_NORMAL) == 0);
  REQUIRE(is_unchanged());
  buffer.data()[0] = std::byte{1};
  // Before Linux 6.13 the calls fail, but are noticed all the same.
  const bool has_guards = advise(buffer.data(), size, guard_install) == 0;
  advise(buffer.data(), size, guard_remove);
  CHECK((buffer.data()[0] == std::byte{0}) == has_guards);
  CHECK(!is_unchanged());
  CHECK(is_unchanged());
}

TEST_CASE_METHOD(Watched, "the watch answers while a library's constructor waits for the thread that asks") {
  if (!is_offered(watch != nullptr, "userfaultfd")) return;
  start();
  std::array<int, 2> ends{};
  REQUIRE(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
  const system::Descriptor ours(ends[0]), theirs(ends[1]);
  ::setenv("ADVISER_WAITS_ON", std::to_string(theirs.get()).c_str(), 1);
  const std::jthread loader([] { ::dlopen(ADVISER_waiting, RTLD_NOW); });
  char byte = 0;
  REQUIRE(::read(ours.get(), &byte, 1) == 1);
  ::unsetenv("ADVISER_WAITS_ON");
  CHECK(!is_unchanged());
  REQUIRE(::write(ours.get(), &byte, 1) == 1);
  catch_up();
  CHECK(is_unchanged());
}

TEST_CASE_METHOD(Watched, "discarded pages are unsettled until every thread has been seen out of the kernel") {
  if (!is_offered(watch != nullptr, "userfaultfd")) return;
  start();
  tests::HeldThread thread;
  const auto settles_within = [&](int looks) {
    while (looks-- > 0 && !watch->is_settled(pages)) ::usleep(2000);
    return looks >= 0;
  };

  CHECK(settles_within(1));
  ::madvise(buffer.data(), size / 2, MADV_DONTNEED);
  CHECK(!is_unchanged());
  CHECK(!settles_within(20));
  CHECK(watch->is_settled({pages.address + size / 2, size / 2}));
  thread.release();
  CHECK(settles_within(10'000));
}

TEST_CASE_METHOD(Watched, "memory that cannot be watched is looked up once, until it changes") {
  if (!is_offered(watch != nullptr && ::access("/proc/thread-self/io", R_OK) == 0, "userfaultfd or counts of reads"))
    return;
  const auto map = [&](int flags) {
    REQUIRE(::mmap(buffer.data(), size, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
            buffer.data());
  };
  system::Descriptor faults;
  SECTION("shared") { map(MAP_SHARED); }
  SECTION("with a hole") { REQUIRE(::munmap(buffer.data() + size / 2, system::page_size()) == 0); }
  SECTION("watched by the program") { faults = tests::watch_as_program(buffer); }
  CHECK(watch->watch(pages).empty());
  const long before = reads_so_far();
  for (int i = 0; i < 100; ++i) REQUIRE(watch->watch(pages).empty());
  CHECK(reads_so_far() - before < 10);
  map(MAP_PRIVATE);
  start();
}

TEST_CASE("the right to lock memory does not count in a user namespace") {
  constexpr int no_namespace = 2;
  constexpr rlim_t bytes = 64U << 10U;
  const pid_t child = ::fork();
  if (child == 0) {
    const rlimit limit{bytes, bytes};
    if (::setrlimit(RLIMIT_MEMLOCK, &limit) != 0 || ::unshare(CLONE_NEWUSER) != 0) ::_exit(no_namespace);
    ::_exit(lockable_memory() == bytes ? 0 : 1);
  }
  int status = 0;
  REQUIRE(::waitpid(child, &status, 0) == child);
  if (is_offered(WEXITSTATUS(status) != no_namespace, "user namespaces")) CHECK(status == 0);
}

}  // namespace
}  // namespace verbatim::transport::verbs
