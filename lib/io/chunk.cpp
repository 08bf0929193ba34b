#include "lib/io/chunk.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "lib/io/independent.hpp"

namespace verbatim::io {

std::byte* Scratch::reserve(std::size_t size) {
  if (size > size_) {
    bytes_.reset();
    size_ = 0;
    bytes_ = std::make_unique_for_overwrite<std::byte[]>(size);
    size_ = size;
  }
  return bytes_.get();
}

void Chunk::reset(std::vector<Share> shares) {
  shares_ = std::move(shares);
  if (shares_.empty()) return;
  begin_ = INT64_MAX;
  end_ = 0;
  runs_ = 0;
  for (const Share& share : shares_) {
    begin_ = std::min(begin_, share.places.begin());
    end_ = std::max(end_, share.places.end());
    runs_ += share.places.runs();
  }
  end_of_data_ = end_;
  copy_ = copy_memory_.reserve(stretch());
}

Buffer Chunk::memory_of(const Share& share) const {
  return share.places.in_copy(copy_, begin_).slice(0, share.places.bytes_before(end_of_data_));
}

void Chunk::read(Storage& storage, Choice sieving) {
  const auto read_run = [&](Offset offset, std::size_t length) {
    const std::size_t moved = storage.move(Direction::read, offset, copy_ + (offset - begin_), length);
    end_of_data_ = offset + static_cast<Offset>(moved);
    return moved == length;
  };
  if (is_worth_sieving(storage, sieving, stretch(), runs_)) {
    read_run(begin_, stretch());
  } else {
    for_each_run(read_run);
  }
}

void Chunk::write(Storage& storage) {
  for_each_run([&](Offset offset, std::size_t length) {
    storage.move(Direction::write, offset, copy_ + (offset - begin_), length);
    return true;
  });
}

/// Adding up the shares' sizes would not tell whether there is a hole, since shares may overlap.
void Chunk::for_each_run(const Visit& visit) {
  // Sorting a run costs about as much as marking and scanning this many bytes.
  constexpr std::size_t bytes_for_a_run = 256;
  runs_* bytes_for_a_run <= stretch() ? merge_runs(visit) : scan_marks(visit);
}

void Chunk::merge_runs(const Visit& visit) const {
  std::vector<std::pair<Offset, Offset>> runs;
  runs.reserve(runs_);
  for (const Share& share : shares_) {
    share.places.for_each_run([&](Offset offset, std::size_t length) {
      runs.emplace_back(offset, offset + static_cast<Offset>(length));
      return true;
    });
  }
  std::ranges::sort(runs);
  for (auto run = runs.begin(); run != runs.end();) {
    auto [start, end] = *run;
    for (; run != runs.end() && run->first <= end; ++run) end = std::max(end, run->second);
    if (!visit(start, end - start)) return;
  }
}

/// The unpack kernels mark each share's bytes, far faster than its runs could be listed.
void Chunk::scan_marks(const Visit& visit) {
  constexpr int mark = 1;
  static constexpr auto some_marks = [] {
    std::array<std::byte, 16384> marks{};
    marks.fill(std::byte{mark});
    return marks;
  }();
  std::byte* const marks = marks_memory_.reserve(stretch());
  std::memset(marks, 0, stretch());
  for (const Share& share : shares_) {
    const Buffer marked = share.places.in_copy(marks, begin_);
    for (std::size_t at = 0; at < marked.size(); at += some_marks.size()) {
      marked.unpack(at, std::span(some_marks).first(std::min(some_marks.size(), marked.size() - at)));
    }
  }
  const auto find = [&](int value, std::size_t from) -> std::size_t {
    const void* found = std::memchr(marks + from, value, stretch() - from);
    return found ? static_cast<const std::byte*>(found) - marks : stretch();
  };
  for (std::size_t start = 0; start < stretch();) {
    const std::size_t end = find(0, start);
    if (!visit(begin_ + static_cast<Offset>(start), end - start)) return;
    start = find(mark, end);
  }
}

}  // namespace verbatim::io
