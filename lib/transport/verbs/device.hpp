#pragma once

#include <cerrno>
#include <functional>
#include <optional>

#include "lib/system/mapping.hpp"
#include "lib/transport/verbs/addressing.hpp"
#include "lib/transport/verbs/limits.hpp"
#include "lib/transport/verbs/ranges.hpp"

namespace verbatim::transport::verbs {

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
  Device(Endpoint endpoint, system::VerbsSettings settings, JobSize job);

  ibv_context* context() const { return context_.get(); }
  ibv_pd* domain() const { return domain_.get(); }
  const Endpoint& endpoint() const { return endpoint_; }
  const system::VerbsSettings& settings() const { return settings_; }
  const Limits& limits() const { return limits_; }
  /// The access flag for memory that holds messages' data. Memory whose bytes are polled must not have it.
  unsigned data_ordering() const { return data_ordering_; }
  bool is_port_down() const;
  /// For explaining a failure, which can be seen before the port's state changes. Takes half a second to say no.
  bool is_port_going_down() const;

  /// `make_room` frees some locked memory, or returns false. Set it before a second thread uses the device.
  void when_short_of_memory(std::function<bool()> make_room) { make_room_ = std::move(make_room); }
  /// Calls `create` again for as long as it returns null for want of locked memory, and some can be freed.
  template <class Create>
  auto with_room(Create create) const {
    while (true) {
      auto object = create();
      const int error = errno;
      if (object || !may_mean_lock_limit(error)) return object;
      if (make_room_ && make_room_()) continue;
      errno = error;
      return object;
    }
  }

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

  Endpoint endpoint_;
  system::VerbsSettings settings_;
  Owned<ibv_context> context_;
  Owned<ibv_pd> domain_;
  Limits limits_;
  unsigned data_ordering_;
  std::function<bool()> make_room_;
};

/// So that reading events from the descriptor never blocks.
void make_nonblocking(int descriptor);

}  // namespace verbatim::transport::verbs
