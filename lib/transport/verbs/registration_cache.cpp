#include "lib/transport/verbs/registration_cache.hpp"

#include <poll.h>

#include <algorithm>

namespace verbatim::transport::verbs {
namespace {

/// Below this, copying costs less than registering and deregistering.
constexpr std::size_t least_single_use = 256U << 10U;

constexpr std::array<unsigned, 4> access_flags{0, IBV_ACCESS_LOCAL_WRITE, IBV_ACCESS_REMOTE_READ,
                                               IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE};

unsigned flags_of(Use use) { return access_flags.at(static_cast<std::size_t>(use)); }

Range whole_pages(Range range) { return rounded_out(range, system::page_size()); }

}  // namespace

RegistrationCache::RegistrationCache(Device& device, std::size_t budget)
    : device_(device), budget_(budget), watch_(device.settings().cache ? PageWatch::open() : nullptr) {
  device.when_short_of_memory([this] {
    const std::scoped_lock lock(mutex_);
    return evict_down_to(pinned_ / 2);
  });
  if (watch_) thread_.emplace([this](int stop) { drop_freed(stop); });
}

RegistrationCache::Counters RegistrationCache::counters() const {
  const std::scoped_lock lock(mutex_);
  return counters_;
}

RegistrationCache::Entry* RegistrationCache::acquire(Range range, Use use, std::size_t payload) {
  const std::scoped_lock lock(mutex_);
  if (Entry* entry = find_fresh(range, use)) {
    ++counters_.hits;
    entries_.splice(entries_.end(), entries_, entry->place);
    return entry;
  }

  // Peers get exactly the bytes that were asked for. The adapter alone may as well have the rest of the pages.
  if (use == Use::local_read || use == Use::local_write) range = whole_pages(range);
  if (whole_pages(range).length > device_.limits().cache_bytes) return nullptr;
  // The watch comes first, so that no change falls between it and the registration.
  std::vector<Range> pieces;
  if (watch_) {
    pieces = watch_->watch(whole_pages(range));
    if (!pieces.empty()) drop(watch_->take_changes());
  }
  const bool is_watched = !pieces.empty();
  if (!is_watched && payload < least_single_use) return nullptr;
  // Pages that the message itself uses cannot be on their way out, so an unsettled registration can serve once.
  const bool is_lasting = is_watched && watch_->is_settled(whole_pages(range));
  Owned<ibv_mr> region = register_within_limits(range, use);
  if (!region) return nullptr;

  ++counters_.registrations;
  pinned_ += whole_pages(range).length;
  Entry& entry = entries_.emplace_back(Entry{std::move(region), range, use, 1, false, std::move(pieces), {}});
  entry.place = std::prev(entries_.end());
  if (is_lasting) insert(entry);
  return &entry;
}

void RegistrationCache::release(Entry* entry) {
  const std::scoped_lock lock(mutex_);
  --entry->users;
  destroy_if_unwanted(*entry);
  evict_down_to(budget_);
}

RegistrationCache::Entry* RegistrationCache::find(Range range, Use use) {
  for (const Use held : {Use::local_read, Use::local_write, Use::remote_read, Use::remote_write}) {
    if ((flags_of(held) & flags_of(use)) != flags_of(use)) continue;
    const auto after = index(held).upper_bound(range.address);
    if (after == index(held).begin()) continue;
    Entry* entry = std::prev(after)->second;
    if (contains(entry->range, range)) return entry;
  }
  return nullptr;
}

RegistrationCache::Entry* RegistrationCache::find_fresh(Range range, Use use) {
  while (Entry* entry = find(range, use)) {
    if (std::ranges::all_of(entry->pieces, [&](Range piece) { return watch_->is_watched(piece); })) {
      // Holding the entry keeps it alive in case it is among the changes.
      ++entry->users;
      drop(watch_->take_changes());
      if (entry->is_cached) return entry;
      --entry->users;
      destroy_if_unwanted(*entry);
    } else {
      forget(*entry);
    }
  }
  return nullptr;
}

Owned<ibv_mr> RegistrationCache::register_within_limits(Range range, Use use) {
  const Limits& limits = device_.limits();
  while (pinned_ + whole_pages(range).length > limits.cache_bytes || entries_.size() >= limits.cache_entries) {
    if (!evict_oldest()) return nullptr;
  }
  while (true) {
    Owned<ibv_mr> region = device_.try_register(range, flags_of(use) | device_.data_ordering());
    // Something else is using up the limit, by an amount that only trying can tell.
    if (region || (errno != ENOMEM && errno != EAGAIN) || !evict_down_to(pinned_ / 2)) return region;
  }
}

void RegistrationCache::insert(Entry& entry) {
  Index& entries = index(entry.use);
  auto next = entries.lower_bound(entry.range.address);
  while (next != entries.end() && contains(entry.range, next->second->range)) forget(*(next++)->second);
  entry.is_cached = entries.emplace(entry.range.address, &entry).second;
}

void RegistrationCache::drop_freed(int stop) {
  std::array<pollfd, 2> awaited{{{stop, POLLIN, 0}, {watch_->descriptor(), POLLIN, 0}}};
  for (; awaited[0].revents == 0; ::poll(awaited.data(), awaited.size(), -1)) {
    const std::scoped_lock lock(mutex_);
    drop(watch_->take_reports());
  }
}

void RegistrationCache::drop(std::span<const Range> changes) {
  for (const Range changed : changes) {
    for (Index& entries : indexes_) {
      const auto after = entries.lower_bound(end_of(changed));
      while (after != entries.begin() && end_of(std::prev(after)->second->range) > changed.address) {
        forget(*std::prev(after)->second);
      }
    }
  }
}

void RegistrationCache::forget(Entry& entry) {
  index(entry.use).erase(entry.range.address);
  entry.is_cached = false;
  destroy_if_unwanted(entry);
}

void RegistrationCache::destroy_if_unwanted(Entry& entry) {
  if (entry.users > 0 || entry.is_cached) return;
  pinned_ -= whole_pages(entry.range).length;
  entries_.erase(entry.place);
}

bool RegistrationCache::evict_oldest() {
  const auto idle = std::ranges::find(entries_, 0U, &Entry::users);
  if (idle == entries_.end()) return false;
  ++counters_.evictions;
  forget(*idle);
  return true;
}

bool RegistrationCache::evict_down_to(std::size_t bytes) {
  const std::size_t before = pinned_;
  while (pinned_ > bytes && evict_oldest()) {
  }
  return pinned_ < before;
}

}  // namespace verbatim::transport::verbs
