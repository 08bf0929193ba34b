// Pairs messages with receives in the standard's order. A named source and tag take constant time in both queues.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "protocols/list.hpp"
#include "protocols/operations.hpp"

namespace verbatim::protocols {

/// A hash table in which the entries with one selector stay in the order they were added.
template <class T>
class SelectorTable {
  using Bucket = List<T, BySelector>;

 public:
  bool empty() const { return size_ == 0; }

  void add(T& entry) {
    if (++size_ > buckets_.size()) [[unlikely]]
      grow();
    buckets_[bucket_of(entry.selector)].push_back(entry);
  }

  void remove(T& entry) {
    --size_;
    Bucket::remove(entry);
  }

  T* oldest(const Selector& selector) const {
    for (T& entry : buckets_[bucket_of(selector)]) {
      if (entry.selector == selector) return &entry;
    }
    return nullptr;
  }

 private:
  std::size_t bucket_of(const Selector& selector) const {
    const std::uint64_t mixed = static_cast<std::uint32_t>(selector.tag) +
                                static_cast<std::uint64_t>(selector.peer) * 0x51ed270bU +
                                (static_cast<std::uint64_t>(selector.context) << 32);
    return mixed * 0x9e3779b97f4a7c15U >> (64 - bits_);
  }

  [[gnu::noinline]] void grow() {
    bits_ += 2;
    for (Bucket& bucket : std::exchange(buckets_, std::vector<Bucket>(std::size_t{1} << bits_))) {
      for (T& entry : bucket) buckets_[bucket_of(entry.selector)].push_back(entry);
    }
  }

  int bits_ = 6;
  std::size_t size_ = 0;
  std::vector<Bucket> buckets_ = std::vector<Bucket>(std::size_t{1} << bits_);
};

using PostedList = List<Receive, ByAge>;

class Matcher {
 public:
  /// `by_source` lists the receives with this one's source, in the order of posting. The advert rule reads it.
  void post(Receive& receive, PostedList& by_source) {
    receive.posting_number = ++postings_;
    posted_.add(receive);
    by_source.push_back(receive);
    wildcards_ += receive.selector.has_wildcard();
  }

  void unpost(Receive& receive) {
    posted_.remove(receive);
    PostedList::remove(receive);
    wildcards_ -= receive.selector.has_wildcard();
  }

  static bool is_posted(const Receive& receive) { return PostedList::is_member(receive); }

  /// Removes and returns the earliest receive that the message matches.
  Receive* take_receive(const Selector& message) {
    Receive* earliest = posted_.oldest(message);
    if (wildcards_ > 0) {
      for (const auto& [peer, tag] : {std::pair{any_peer, message.tag}, {message.peer, any_tag}, {any_peer, any_tag}}) {
        Receive* candidate = posted_.oldest({message.context, peer, tag});
        if (candidate && (!earliest || candidate->posting_number < earliest->posting_number)) earliest = candidate;
      }
    }
    if (earliest) unpost(*earliest);
    return earliest;
  }

  void keep(Arrival& arrival) {
    unexpected_.add(arrival);
    arrivals_.push_back(arrival);
  }

  void forget(Arrival& arrival) {
    unexpected_.remove(arrival);
    arrivals_.remove(arrival);
  }

  /// The earliest unexpected message that the receive would match.
  Arrival* find_arrival(const Selector& receive) const {
    if (unexpected_.empty()) return nullptr;
    if (!receive.has_wildcard()) return unexpected_.oldest(receive);
    for (Arrival& arrival : arrivals_) {
      if (arrival.selector.overlaps(receive)) return &arrival;
    }
    return nullptr;
  }

  const List<Arrival, ByAge>& arrivals() const { return arrivals_; }

 private:
  SelectorTable<Receive> posted_;
  std::uint64_t postings_ = 0;
  std::size_t wildcards_ = 0;
  SelectorTable<Arrival> unexpected_;
  List<Arrival, ByAge> arrivals_;
};

}  // namespace verbatim::protocols
