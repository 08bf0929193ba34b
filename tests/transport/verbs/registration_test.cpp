// However a buffer's pages change between two transfers, the second must use the new ones.
#include <malloc.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/wait.h>

#include <cstdlib>
#include <thread>

#include "lib/transport/verbs/transport.hpp"
#include "tests/support/catch.hpp"
#include "tests/transport/job.hpp"
#include "tests/transport/verbs/own_watch.hpp"

namespace verbatim::tests {
namespace {

using system::Mapping;

/// Large enough to be registered even where that cannot be cached.
constexpr std::size_t size = 256U << 10U;
/// Addresses that an earlier test has discarded are cached only after a grace period.
constexpr std::size_t most_tries = 20;
constexpr int writable = PROT_READ | PROT_WRITE;

const transport::verbs::RegistrationCache& cache() {
  return dynamic_cast<transport::verbs::VerbsTransport&>(job().transport()).cache();
}

/// Moves fresh data out of the buffer and into it, by our own requests and by a peer's.
void use_in_every_way(std::byte* address) {
  static std::uint64_t seed = 0;
  const std::span buffer(address, size);
  const auto staging = job().transport().acquire_staging(job().left(), size);
  REQUIRE(staging);
  const std::span staged(staging->data, size);
  for (const bool is_exposed : {false, true}) {
    for (const bool is_source : {true, false}) {
      CAPTURE(is_exposed, is_source);
      const Bytes data = pattern(size, ++seed);
      std::ranges::copy(data, (is_source ? buffer : staged).begin());
      if (is_exposed) {
        const auto access = is_source ? protocols::Access::read : protocols::Access::write;
        const auto exposure = job().transport().expose(job().left(), range_of(buffer), access);
        REQUIRE(exposure);
        job().use_target(is_source ? Direction::read : Direction::write, {range_of(staged)},
                         {range_of(buffer), exposure->key});
        job().transport().withdraw(*exposure);
      } else {
        job().use_target(is_source ? Direction::write : Direction::read, {range_of(buffer)},
                         {range_of(staged), staging->key});
      }
      REQUIRE(same(is_source ? staged : buffer, data));
    }
  }
  job().transport().release_staging(*staging);
}

bool is_discarded(std::byte* page) {
  unsigned char is_resident = 0;
  return ::mincore(page, 1, &is_resident) == 0 && is_resident == 0;
}

void map_afresh(std::byte* address, std::size_t length) {
  REQUIRE(::mmap(address, length, writable, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == address);
}

void move_pages(const Mapping& from, const Mapping& to, int flags = 0) {
  REQUIRE(::mremap(from.data(), size, size, MREMAP_MAYMOVE | MREMAP_FIXED | flags, to.data()) == to.data());
}

TEST_CASE("a buffer that stays in place is registered once, if pages can be watched") {
  REQUIRE(cache().is_caching() == (std::getenv("EXPECT_NO_CACHE") == nullptr));
  const Mapping buffer = Mapping::anonymous(size);
  use_in_every_way(buffer.data());
  const std::size_t before = cache().counters().registrations;
  use_in_every_way(buffer.data());
  REQUIRE(cache().counters().registrations - before == (cache().is_caching() ? 0 : 4));
}

TEST_CASE("private pages change") {
  const std::size_t page = system::page_size();
  const Mapping buffer = Mapping::anonymous(size);
  const Mapping other = Mapping::anonymous(size);
  use_in_every_way(buffer.data());
  SECTION("unmapped and mapped again") {
    REQUIRE(::munmap(buffer.data(), size) == 0);
    map_afresh(buffer.data(), size);
  }
  SECTION("one page mapped over") { map_afresh(buffer.data() + 5 * page, page); }
  SECTION("the last page discarded") { REQUIRE(::madvise(buffer.data() + size - page, page, MADV_DONTNEED) == 0); }
  SECTION("freed lazily, and then reclaimed") {
    REQUIRE(::madvise(buffer.data(), size, MADV_FREE) == 0);
    REQUIRE(::madvise(buffer.data(), size, MADV_PAGEOUT) == 0);
  }
  SECTION("moved away, leaving the address mapped") { move_pages(buffer, other, MREMAP_DONTUNMAP); }
  SECTION("replaced by pages moved here") {
    move_pages(other, buffer);
    map_afresh(other.data(), size);
  }
  SECTION("by another thread, after more changes than are remembered one by one") {
    use_in_every_way(other.data());
    std::thread([&] {
      for (int i = 0; i < 200; ++i) ::madvise(other.data(), page, MADV_DONTNEED);
      ::madvise(buffer.data(), size, MADV_DONTNEED);
    }).join();
  }
  use_in_every_way(buffer.data());
}

TEST_CASE("a fork leaves each process its own bytes") {
  const Mapping buffer = Mapping::anonymous(size);
  use_in_every_way(buffer.data());
  const Bytes before(buffer.data(), buffer.data() + size);
  const pid_t child = ::fork();
  if (child == 0) {
    ::raise(SIGSTOP);
    ::_exit(same({buffer.data(), size}, before) ? 0 : 1);
  }
  int status = 0;
  REQUIRE(::waitpid(child, &status, WUNTRACED) == child);
  use_in_every_way(buffer.data());
  ::kill(child, SIGCONT);
  REQUIRE(::waitpid(child, &status, 0) == child);
  REQUIRE(status == 0);
}

TEST_CASE("the C library gives freed memory back to the kernel") {
  // Below the threshold a block is on the heap, and above it in a mapping of its own.
  ::mallopt(M_MMAP_THRESHOLD, static_cast<int>(GENERATE(size / 2, size * 4)));
  for (int round = 0; round < 3; ++round) {
    use_in_every_way(Bytes(size).data());
    ::malloc_trim(0);
  }
}

TEST_CASE("the pages of a file change without any call on the mapping") {
  const system::Descriptor file(::memfd_create("buffer", MFD_CLOEXEC));
  REQUIRE(::ftruncate(file.get(), size) == 0);
  const Mapping buffer = Mapping::anonymous(size);
  const int sharing = GENERATE(MAP_SHARED, MAP_PRIVATE);
  REQUIRE(::mmap(buffer.data(), size, writable, sharing | MAP_FIXED, file.get(), 0) == buffer.data());
  use_in_every_way(buffer.data());
  REQUIRE(::ftruncate(file.get(), 0) == 0);
  REQUIRE(::ftruncate(file.get(), size) == 0);
  use_in_every_way(buffer.data());
}

TEST_CASE("System V memory is attached over a buffer") {
  const Mapping buffer = Mapping::anonymous(size);
  for (int round = 0; round < 2; ++round) {
    use_in_every_way(buffer.data());
    const int segment = ::shmget(IPC_PRIVATE, size, 0600);
    REQUIRE(::shmat(segment, buffer.data(), SHM_REMAP) == buffer.data());
    ::shmctl(segment, IPC_RMID, nullptr);
  }
  use_in_every_way(buffer.data());
}

TEST_CASE("System V memory comes and goes, and the watched mapping grows back over its place") {
  const Mapping buffer = Mapping::anonymous(2 * size);
  use_in_every_way(buffer.data() + size);
  const int segment = ::shmget(IPC_PRIVATE, size, 0600);
  REQUIRE(::shmat(segment, buffer.data() + size, SHM_REMAP) == buffer.data() + size);
  ::shmctl(segment, IPC_RMID, nullptr);
  REQUIRE(::shmdt(buffer.data() + size) == 0);
  REQUIRE(::mremap(buffer.data(), size, 2 * size, 0) == buffer.data());
  use_in_every_way(buffer.data() + size);
}

TEST_CASE("pages that the program's own userfaultfd watches are discarded") {
  const Mapping buffer = Mapping::anonymous(size);
  const system::Descriptor faults = cache().is_caching() ? watch_as_program(buffer) : system::Descriptor();
  use_in_every_way(buffer.data());
  REQUIRE(::madvise(buffer.data(), size, MADV_DONTNEED) == 0);
  use_in_every_way(buffer.data());
}

TEST_CASE("a gap is registered while another thread discards it") {
  const Mapping arena = Mapping::anonymous(128 * size);
  std::byte* const last = arena.data() + arena.size() - size;
  ::madvise(arena.data(), arena.size(), MADV_NOHUGEPAGE);
  use_in_every_way(arena.data());
  std::memset(arena.data(), 1, arena.size());
  // The kernel works upwards, and this thread takes the processor from it as soon as it has begun.
  std::thread discarder([&] {
    const sched_param none{};
    ::sched_setscheduler(0, SCHED_IDLE, &none);
    ::madvise(arena.data(), arena.size(), MADV_DONTNEED);
  });
  while (!is_discarded(arena.data())) ::usleep(100);
  const auto exposure = job().transport().expose(job().left(), range_of({last, size}), protocols::Access::write);
  discarder.join();
  REQUIRE(exposure);
  job().transport().withdraw(*exposure);
  use_in_every_way(last);
}

TEST_CASE("a buffer across two mappings is cached, and sees a change in either") {
  const Mapping buffer = Mapping::anonymous(size);
  REQUIRE(::madvise(buffer.data(), size / 2, MADV_DONTDUMP) == 0);
  use_in_every_way(buffer.data());
  bool has_hit = false;
  for (std::size_t tries = 0; tries < (cache().is_caching() ? most_tries : 1) && !has_hit; ++tries) {
    const std::size_t hits = cache().counters().hits;
    use_in_every_way(buffer.data());
    has_hit = cache().counters().hits >= hits + 4;
  }
  REQUIRE(has_hit == cache().is_caching());
  map_afresh(buffer.data() + GENERATE(0, 1) * size / 2, size / 2);
  use_in_every_way(buffer.data());
}

TEST_CASE("a mapping can still be moved as a whole after part of it was sent") {
  const Mapping buffer = Mapping::anonymous(3 * size);
  const Mapping target = Mapping::anonymous(3 * size);
  use_in_every_way(buffer.data() + size);
  REQUIRE(::mremap(buffer.data(), 3 * size, 3 * size, MREMAP_MAYMOVE | MREMAP_FIXED, target.data()) == target.data());
  map_afresh(buffer.data(), 3 * size);
  use_in_every_way(buffer.data() + size);
}

TEST_CASE("thousands of distinct buffers evict each other, and a refusal ends when memory is withdrawn") {
  const std::size_t lockable = transport::verbs::lockable_memory();
  const std::size_t step = 2 * system::page_size();
  constexpr std::size_t count = 4200;
  const Mapping arena = Mapping::anonymous(count * step + size);
  const std::size_t evictions = cache().counters().evictions;
  for (std::size_t i = 0; i < most_tries * count && cache().is_caching(); ++i) {
    if (i >= count && cache().counters().evictions > evictions) break;
    const Range range = range_of({arena.data() + i % count * step, step});
    const auto exposure = job().transport().expose(job().left(), range, protocols::Access::read);
    REQUIRE(exposure);
    job().transport().withdraw(*exposure);
  }
  REQUIRE((cache().counters().evictions > evictions) == cache().is_caching());

  std::vector<protocols::Exposure> held;
  for (std::size_t i = 0; lockable != transport::verbs::unlimited; ++i) {
    REQUIRE(i * size <= lockable);
    const Range range = range_of({arena.data() + i * step, size});
    const auto exposure = job().transport().expose(job().left(), range, protocols::Access::write);
    if (!exposure) break;
    held.push_back(*exposure);
  }
  for (const protocols::Exposure& exposure : held) job().transport().withdraw(exposure);
  use_in_every_way(arena.data() + count * step);
}

}  // namespace
}  // namespace verbatim::tests
