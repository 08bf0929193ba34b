// One rank's own reads and writes. A write touches only the bytes of its view. Sieving it, which reads a stretch of the
// file and writes it back, would undo whatever anyone wrote to a hole meanwhile.
#pragma once

#include <cstddef>

#include "lib/io/hints.hpp"
#include "lib/io/places.hpp"
#include "lib/io/storage.hpp"

namespace verbatim::io {

/// What one rank reads or writes.
struct Transfer {
  Direction direction = Direction::read;
  Places places{};
  bool is_in_order = true;
  Buffer memory{};
};

/// Returns the bytes moved, which are fewer only where a read meets the end of the file. Needs no lock.
std::size_t move_independently(Storage& storage, const Transfer& transfer, const IndependentHints& hints);

/// Whether reading a stretch of the file with its holes beats a system call for each of its runs.
bool is_worth_sieving(const Storage& storage, Choice sieving, std::size_t stretch, std::size_t runs);

}  // namespace verbatim::io
