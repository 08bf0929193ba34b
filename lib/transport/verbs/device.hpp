#pragma once

#include <cerrno>
#include <optional>

#include "datatype/range.hpp"
#include "lib/system/mapping.hpp"
#include "lib/transport/verbs/addressing.hpp"
#include "lib/transport/verbs/limits.hpp"

namespace verbatim::transport::verbs {

using datatype::Range;

inline std::uintptr_t address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

inline bool contains(Range outer, Range inner) {
  return inner.address >= outer.address && inner.address + inner.length <= outer.address + outer.length;
}

/// Pages of our own that the adapter can reach.
struct PinnedMemory {
  system::Mapping pages;
  Owned<ibv_mr> region;

  std::byte* data() const { return pages.data(); }
  Range range() const { return {address_of(pages.data()), pages.size()}; }
};

/// An open adapter, and the port of it that this rank uses. Any thread may use it.
class Device {
 public:
  Device(Endpoint endpoint, system::VerbsSettings settings, int ranks);

  ibv_context* context() const { return context_.get(); }
  ibv_pd* domain() const { return domain_.get(); }
  const Endpoint& endpoint() const { return endpoint_; }
  const system::VerbsSettings& settings() const { return settings_; }
  const Limits& limits() const { return limits_; }
  /// For explaining a failure, which can be seen before the port's state changes. Takes half a second to say no.
  bool is_port_going_down() const;

  /// Null, with `errno` set, if the adapter or the kernel refuses.
  Owned<ibv_mr> try_register(Range range, unsigned access) const;
  std::optional<PinnedMemory> try_allocate(std::size_t size, unsigned access) const;
  PinnedMemory allocate(std::size_t size, unsigned access) const;

  /// Takes a new queue pair to the INIT state, on our port and partition.
  void initialize(ibv_qp* queue_pair, ibv_qp_attr attributes, int mask) const;

  /// These throw `std::runtime_error` naming the call, the adapter and the likely remedy.
  [[noreturn]] void fail(const char* call, int error) const;
  void check(const char* call, int error) const {
    if (error != 0) [[unlikely]]
      fail(call, error);
  }
  template <class Object>
  Owned<Object> own(const char* call, Object* object) const {
    if (object == nullptr) fail(call, errno);
    return Owned<Object>(object);
  }

 private:
  Owned<ibv_context> open() const;
  ibv_device_attr query() const;
  std::uint16_t find_partition() const;

  Endpoint endpoint_;
  system::VerbsSettings settings_;
  Owned<ibv_context> context_;
  Owned<ibv_pd> domain_;
  Limits limits_;
  std::uint16_t partition_index_;
};

/// So that reading events from the descriptor never blocks.
void make_nonblocking(int descriptor);

}  // namespace verbatim::transport::verbs
