// An aggregator's copy of a stretch of the file, in one round of a collective access.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "lib/io/hints.hpp"
#include "lib/io/places.hpp"

namespace verbatim::io {

/// Memory that grows and is kept, so that the next access finds its pages mapped and warm.
class Scratch {
 public:
  /// The old contents may be lost.
  std::byte* reserve(std::size_t size);

 private:
  std::unique_ptr<std::byte[]> bytes_;
  std::size_t size_ = 0;
};

class Chunk {
 public:
  /// One rank's bytes, which are in order and not empty.
  struct Share {
    int rank;
    Places places;
  };

  /// After this, `reset` needs no memory for shares that lie within so many bytes.
  void reserve(std::size_t size) { copy_memory_.reserve(size); }
  /// There may be no shares.
  void reset(std::vector<Share> shares);
  const std::vector<Share>& shares() const { return shares_; }
  /// Where a share lies in the copy. After a read, it stops at the end of the file.
  Buffer memory_of(const Share& share) const;

  // These need no lock.
  void read(Storage& storage, Choice sieving);
  /// Writes the bytes that belong to a share, and no others.
  void write(Storage& storage);
  /// Leaves nothing for any rank to read.
  void discard() { end_of_data_ = begin_; }

 private:
  using Visit = std::function<bool(Offset offset, std::size_t length)>;
  /// Visits the runs of the union of the shares in rising order, until that returns false.
  void for_each_run(const Visit& visit);
  void merge_runs(const Visit& visit) const;
  void scan_marks(const Visit& visit);
  std::size_t stretch() const { return end_ - begin_; }

  std::vector<Share> shares_;
  Offset begin_ = 0;
  Offset end_ = 0;
  Offset end_of_data_ = 0;
  std::size_t runs_ = 0;
  std::byte* copy_ = nullptr;
  Scratch copy_memory_;
  Scratch marks_memory_;
};

}  // namespace verbatim::io
