#include "lib/transport/verbs/address_space.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <fstream>

namespace verbatim::transport::verbs {

std::vector<Area> areas_around(Range range) {
  std::ifstream maps("/proc/self/maps");
  std::vector<Area> areas;
  std::uintptr_t covered = range.address;
  for (std::string line; std::getline(maps, line);) {
    char* rest = nullptr;
    const std::uintptr_t start = std::strtoull(line.c_str(), &rest, 16);
    const std::uintptr_t end = std::strtoull(rest + 1, &rest, 16);
    if (end <= covered) continue;
    char sharing = 0;
    std::uint64_t inode = 0;
    if (std::sscanf(rest, " %*3c%c %*x %*s %" SCNu64, &sharing, &inode) != 2) break;
    const Area::Kind kind = sharing == 'p' && inode == 0 ? Area::Kind::private_anonymous : Area::Kind::file;
    areas.push_back(start > covered ? Area{{covered, start - covered}, Area::Kind::unmapped}
                                    : Area{{start, end - start}, kind});
    covered = end;
    if (areas.back().kind != Area::Kind::private_anonymous || covered >= end_of(range)) return areas;
  }
  return {};
}

bool is_file_mapping(Range range) {
  std::array<char, 64> path{};
  std::snprintf(path.data(), path.size(), "/proc/self/map_files/%" PRIxPTR "-%" PRIxPTR, range.address, end_of(range));
  // Following the link needs privileges, and its name can outlive the file's mapping. Reading it has neither fault.
  char first = 0;
  return ::readlink(path.data(), &first, 1) == 1;
}

bool is_unmapped(std::uintptr_t page) {
  unsigned char is_resident = 0;
  return ::mincore(reinterpret_cast<void*>(page), 1, &is_resident) != 0 && errno == ENOMEM;
}

}  // namespace verbatim::transport::verbs
