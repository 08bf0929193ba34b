#pragma once

#include <list>
#include <map>
#include <mutex>

#include "lib/transport/verbs/device.hpp"
#include "lib/transport/verbs/page_watch.hpp"

namespace verbatim::transport::verbs {

/// What the adapter may do with registered memory.
enum class Use { local_read, local_write, remote_read, remote_write };

/// Registers the program's memory, and keeps it registered for as long as its pages stay in place. Any thread may
/// use it.
class RegistrationCache {
 public:
  struct Entry {
    Owned<ibv_mr> region;
    Range range;
    Use use{};
    std::size_t users = 0;
    bool is_cached = false;
    /// Its pages in each mapping.
    std::vector<Range> pieces;
    std::list<Entry>::iterator place;
  };

  struct Counters {
    std::size_t hits = 0;
    std::size_t registrations = 0;
    std::size_t evictions = 0;
  };

  /// Registrations that nothing uses are kept while all together take no more than `budget` bytes, and until the
  /// device runs short of locked memory.
  RegistrationCache(Device& device, std::size_t budget);

  bool is_caching() const { return watch_ != nullptr; }
  Counters counters() const;

  /// `payload` is how many of the range's bytes will move. Null if the range cannot be registered, or if copying
  /// that much is cheaper than a registration that serves only once.
  Entry* acquire(Range range, Use use, std::size_t payload);
  void release(Entry* entry);

 private:
  /// Entries by address. None contains another, so their ends are in order too.
  using Index = std::map<std::uintptr_t, Entry*>;

  Index& index(Use use) { return indexes_.at(static_cast<std::size_t>(use)); }
  Entry* find(Range range, Use use);
  /// Like `find`, but only an entry whose pages are in place, and with a user added.
  Entry* find_fresh(Range range, Use use);
  void drop(std::span<const Range> changes);
  void drop_freed(int stop);
  Owned<ibv_mr> register_within_limits(Range range, Use use);
  void insert(Entry& entry);
  void forget(Entry& entry);
  void destroy_if_unwanted(Entry& entry);
  bool evict_oldest();
  bool evict_down_to(std::size_t bytes);

  const Device& device_;
  std::size_t budget_;
  mutable std::mutex mutex_;
  std::unique_ptr<PageWatch> watch_;
  /// The least recently used comes first.
  std::list<Entry> entries_;
  std::array<Index, 4> indexes_;
  std::size_t pinned_ = 0;
  Counters counters_;
  /// Unpins freed memory while the program computes. The watch's own thread cannot, since deregistering frees memory.
  std::optional<system::ServiceThread> thread_;
};

}  // namespace verbatim::transport::verbs
