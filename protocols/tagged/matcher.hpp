// Pairs messages with receives in the standard's order. Each takes constant time, with wildcards or without.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "protocols/tagged/operations.hpp"
#include "protocols/worker/list.hpp"

namespace verbatim::protocols {

/// A hash table in which the entries with one key stay in the order they were added.
template <class T, class Pattern = BySelector>
class SelectorTable {
  using Bucket = List<T, Pattern>;

 public:
  bool empty() const { return size_ == 0; }
  static bool holds(const T& entry) { return Bucket::is_member(entry); }

  void add(T& entry) {
    if (++size_ > buckets_.size()) [[unlikely]]
      grow();
    buckets_[bucket_of(Pattern::key(entry.selector))].push_back(entry);
  }

  void remove(T& entry) {
    --size_;
    Bucket::remove(entry);
  }

  void remove_if_held(T& entry) {
    if (holds(entry)) remove(entry);
  }

  T* oldest(const Selector& selector, auto is_wanted) const {
    for (T& entry : buckets_[bucket_of(selector)]) {
      if (Pattern::key(entry.selector) == selector && is_wanted(entry)) return &entry;
    }
    return nullptr;
  }
  T* oldest(const Selector& selector) const {
    return oldest(selector, [](const T& /*entry*/) { return true; });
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
      for (T& entry : bucket) buckets_[bucket_of(Pattern::key(entry.selector))].push_back(entry);
    }
  }

  int bits_ = 6;
  std::size_t size_ = 0;
  std::vector<Bucket> buckets_ = std::vector<Bucket>(std::size_t{1} << bits_);
};

using PostedList = List<Receive, ByAge>;

/// Most messages match the oldest receive that names their source. So those receives go into the table only once a
/// message has passed the oldest by.
class Matcher {
 public:
  /// `by_source` lists the receives with this one's source, in the order of posting. The advert rule reads it too.
  void post(Receive& receive, PostedList& by_source) {
    receive.posting_number = ++postings_;
    by_source.push_back(receive);
    if (receive.selector.peer == any_peer) index(receive);
  }

  void unpost(Receive& receive) {
    PostedList::remove(receive);
    if (!posted_.holds(receive)) return;
    posted_.remove(receive);
    wildcards_ -= receive.selector.has_wildcard();
  }

  static bool is_posted(const Receive& receive) { return PostedList::is_member(receive); }

  /// Removes and returns the earliest receive that the message matches. `by_source` is that of the message's source.
  Receive* take_receive(const Selector& message, const PostedList& by_source) {
    if (wildcards_ == 0 && by_source.empty()) return nullptr;
    const bool is_next = wildcards_ == 0 && by_source.front().selector.overlaps(message);
    Receive* earliest = is_next ? &by_source.front() : search(message.context, message.peer, message.tag, by_source);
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
    by_tag_.remove_if_held(arrival);
    by_source_.remove_if_held(arrival);
    by_context_.remove_if_held(arrival);
  }

  /// The earliest unexpected message that the receive would match.
  Arrival* find_arrival(const Selector& receive) {
    if (unexpected_.empty()) return nullptr;
    return receive.has_wildcard() ? find_by_wildcard(receive) : unexpected_.oldest(receive);
  }

  /// One of the unexpected messages with exactly this selector.
  Arrival* find_arrival(const Selector& message, auto is_wanted) const {
    return unexpected_.oldest(message, is_wanted);
  }

  const List<Arrival, ByAge>& arrivals() const { return arrivals_; }

 private:
  void index(Receive& receive) {
    posted_.add(receive);
    wildcards_ += receive.selector.has_wildcard();
  }

  [[gnu::noinline]] Receive* search(Context context, PeerId source, int tag, const PostedList& by_source) {
    const auto is_new = [](const Receive& receive) { return !SelectorTable<Receive>::holds(receive); };
    for (auto receive = by_source.trailing(is_new); receive != by_source.end(); ++receive) index(*receive);

    Receive* earliest = posted_.oldest({context, source, tag});
    if (wildcards_ == 0) return earliest;
    for (const auto& [some_peer, some_tag] : {std::pair{any_peer, tag}, {source, any_tag}, {any_peer, any_tag}}) {
      Receive* candidate = posted_.oldest({context, some_peer, some_tag});
      if (candidate && (!earliest || candidate->posting_number < earliest->posting_number)) earliest = candidate;
    }
    return earliest;
  }

  /// A program pays for the table of a kind of wildcard only once such a receive has passed the oldest message by.
  [[gnu::noinline]] Arrival* find_by_wildcard(const Selector& receive) {
    if (arrivals_.front().selector.overlaps(receive)) return &arrivals_.front();
    const auto search_in = [&](auto& table) {
      const auto is_new = [&](const Arrival& arrival) { return !table.holds(arrival); };
      for (auto arrival = arrivals_.trailing(is_new); arrival != arrivals_.end(); ++arrival) table.add(*arrival);
      return table.oldest(receive);
    };
    if (receive.tag != any_tag) return search_in(by_tag_);
    return receive.peer != any_peer ? search_in(by_source_) : search_in(by_context_);
  }

  SelectorTable<Receive> posted_;
  std::uint64_t postings_ = 0;
  std::size_t wildcards_ = 0;  ///< In the table.
  SelectorTable<Arrival> unexpected_;
  List<Arrival, ByAge> arrivals_;
  SelectorTable<Arrival, ByTag> by_tag_;
  SelectorTable<Arrival, BySource> by_source_;
  SelectorTable<Arrival, ByContext> by_context_;
};

}  // namespace verbatim::protocols
