#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "protocols/tagged/observer.hpp"
#include "protocols/worker/worker.hpp"

namespace verbatim::protocols {

/// Where packed bytes lie: in a packet, or in memory of this rank's.
enum class Via { packet, memory };

/// Tells each observer what becomes of a message. Its copies go through here, so that they can be timed.
class Observers {
 public:
  using Pipeline = datatype::DevicePipeline;

  Observers(std::vector<Observer*> observers, const Worker& worker)
      : are_present_(!observers.empty()), observers_(std::move(observers)), worker_(worker) {}

  explicit operator bool() const { return are_present_; }

  template <class... Parameters>
  void tell(void (Observer::*event)(Parameters...), std::type_identity_t<Parameters>... arguments) const {
    if (!are_present_) [[likely]]
      return;
    for (Observer* observer : observers_) (observer->*event)(arguments...);
  }

  // With a pipeline, these go through that.

  void pack(const Send& send, std::size_t at, std::span<std::byte> packed, Via via,
            Pipeline* pipeline = nullptr) const {
    if (are_present_ || pipeline) [[unlikely]]
      return pack_slowly(send, at, packed, via, pipeline);
    send.buffer.pack(at, packed);
  }

  /// Gives the bytes to the receive's sink, or else puts them in its buffer. It drops what lies past the end, and the
  /// receive reports the truncation.
  void store(Receive& receive, std::size_t at, std::span<const std::byte> data, Via via,
             Pipeline* pipeline = nullptr) const;
  void unpack(Receive& receive, std::size_t at, std::span<const std::byte> packed, Via via, Pipeline* pipeline) const;

 private:
  void pack_slowly(const Send& send, std::size_t at, std::span<std::byte> packed, Via via, Pipeline* pipeline) const;

  bool are_present_;
  std::vector<Observer*> observers_;
  const Worker& worker_;
};

}  // namespace verbatim::protocols
