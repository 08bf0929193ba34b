// A copy on the GPU of some of a test's memory, which stands in for it in MPI calls.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <random>
#include <string_view>

#include "bench/device/gpu.hpp"

namespace verbatim::tests {

class Shadow {
 public:
  Shadow(const void* host, std::size_t size)
      : host_(static_cast<char*>(const_cast<void*>(host))),
        last_seen_(host_, host_ + size),
        padding_(reinterpret_cast<std::uintptr_t>(host) % 16),
        device_(padding_ + size) {
    device_.write(last_seen_, padding_);
  }

  bool holds(const void* host, std::size_t size) const {
    return host >= host_ && static_cast<const char*>(host) + size <= host_ + last_seen_.size();
  }
  /// The address may lie outside, as that of a buffer whose type has a lower bound does.
  void* translate(const void* host) const {
    return reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(device_.data()) + padding_ +
                                   (reinterpret_cast<std::uintptr_t>(host) - reinterpret_cast<std::uintptr_t>(host_)));
  }

  void* start() const { return host_; }

  /// Each side gets the bytes that the other has changed, and no others. So a stray write shows, and nothing is undone.
  void merge() {
    const std::vector<char> device = device_.read();
    const char* on_device = device.data() + padding_;
    const std::size_t size = last_seen_.size();
    const bool has_host_changed = std::memcmp(host_, last_seen_.data(), size) != 0;
    for (std::size_t at = 0, end = 0; has_host_changed && at < size; at = end + 1) {
      for (end = at; end < size && host_[end] != last_seen_[end];) ++end;
      if (end > at) device_.write({host_ + at, end - at}, padding_ + at);
    }
    const bool has_device_changed = std::memcmp(on_device, last_seen_.data(), size) != 0;
    for (std::size_t at = 0; has_device_changed && at < size; ++at) {
      if (on_device[at] != last_seen_[at]) host_[at] = on_device[at];
    }
    if (has_host_changed || has_device_changed) std::copy_n(host_, size, last_seen_.begin());
  }

 private:
  char* host_;
  std::vector<char> last_seen_;
  std::size_t padding_;
  gpu::Array<char> device_;
};

/// The shadows of one call's buffers.
class Shadows {
 public:
  /// Some bytes, counted from a buffer's address.
  struct Reach {
    MPI_Aint lower = 0;
    MPI_Aint upper = 0;

    void add(MPI_Aint offset, MPI_Count count, MPI_Datatype type) {
      if (count <= 0 || type == MPI_DATATYPE_NULL) return;
      MPI_Aint bound = 0, extent = 0, first = 0, length = 0;
      PMPI_Type_get_extent(type, &bound, &extent);
      PMPI_Type_get_true_extent(type, &first, &length);
      const MPI_Aint last = first + (count - 1) * extent, start = offset + std::min(first, last);
      const bool was_empty = lower == upper;
      lower = was_empty ? start : std::min(lower, start);
      upper = std::max(was_empty ? start : upper, offset + std::max(first, last) + length);
    }
  };

  /// Returns the address to pass in place of `host`. With MIXED set, that is `host` itself where the coin says so.
  void* add(const void* host, Reach reach, bool coin = toss()) {
    static const bool is_mixed = std::getenv("MIXED") != nullptr;
    if (host == MPI_IN_PLACE || !host || reach.lower == reach.upper || (is_mixed && coin))
      return const_cast<void*>(host);
    const char* start = static_cast<const char*>(host) + reach.lower;
    return all_.emplace_back(std::make_shared<Shadow>(start, reach.upper - reach.lower))->translate(host);
  }
  void* add(const void* host, MPI_Count count, MPI_Datatype type) {
    Reach reach;
    reach.add(0, count, type);
    return add(host, reach);
  }

  const Shadow* find(const void* host, std::size_t size) const {
    const auto found = std::ranges::find_if(all_, [&](const auto& shadow) { return shadow->holds(host, size); });
    return found == all_.end() ? nullptr : found->get();
  }
  /// The host's address, if this is where a shadow starts.
  void* original_of(void* address) const {
    for (const auto& shadow : all_) {
      if (shadow->translate(shadow->start()) == address) return shadow->start();
    }
    return address;
  }
  void merge() const {
    for (const auto& shadow : all_) shadow->merge();
  }

  static int own_rank(MPI_Comm comm = MPI_COMM_WORLD) {
    int rank = 0;
    PMPI_Comm_rank(comm, &rank);
    return rank;
  }

 private:
  static bool toss() {
    static std::minstd_rand generator(own_rank() + 1);
    return generator() / 8 % 2 == 0;
  }

  std::vector<std::shared_ptr<Shadow>> all_;
};

}  // namespace verbatim::tests
