// What the layers that move bytes need from a GPU, whose memory the processor cannot touch. lib/cuda implements it.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>

#include "datatype/buffer.hpp"

namespace verbatim::datatype {

/// A call of the device's driver has failed. The text names the call and the buffer.
class DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What one call of the program's allocated. Its id is never used again, though its addresses are.
struct Allocation {
  Range range;
  std::uint64_t id = 0;
};

/// What lets another process of the host map an allocation.
struct SharedAllocation {
  Allocation allocation;
  std::array<std::uint64_t, 8> handle{};

  explicit operator bool() const { return allocation.range.length > 0; }
};

/// Another process's allocation, as device memory of this one.
class DeviceMapping {
 public:
  virtual ~DeviceMapping() = default;
  /// These take the owner's addresses.
  std::uintptr_t translate(std::uintptr_t theirs) const { return theirs + shift_; }
  Buffer translate(const Buffer& theirs) const { return theirs.moved_to(translate(theirs.base()), MemoryKind::device); }

 protected:
  std::uintptr_t shift_ = 0;
};

/// Moves a buffer through pinned memory in large segments, for a caller that takes or brings small pieces in order. It
/// reads ahead, or writes behind, so the buffer must be left alone while it lives.
class DevicePipeline {
 public:
  virtual ~DevicePipeline() = default;
  virtual void pack(std::size_t at, std::span<std::byte> packed) = 0;
  virtual void unpack(std::size_t at, std::span<const std::byte> packed) = 0;
  /// Returns once all that was unpacked is in the buffer.
  virtual void finish() = 0;
};

/// Names an operator on a type of element, for `DeviceMemory::combine`.
enum class DeviceOperator : std::uint16_t { none };

/// Any thread may call it. Each function has finished when it returns, or throws `DeviceError`.
class DeviceMemory {
 public:
  /// Like `datatype::copy`.
  virtual void copy(const Buffer& from, const Buffer& to) = 0;
  /// Sets out[i] = left[i] op right[i] for the packed elements of buffers of any kind, of which one is on a device.
  /// Returns false if there is no kernel for that.
  virtual bool combine(DeviceOperator op, const Buffer& left, const Buffer& right, const Buffer& out) = 0;
  virtual std::unique_ptr<DevicePipeline> open_pipeline(const Buffer& buffer) = 0;

  /// Empty unless one allocation holds the range, and keeps its pages until it is freed.
  virtual std::optional<Allocation> allocation_of(Range range) = 0;
  /// Empty if the allocation is of a kind that cannot be shared.
  virtual SharedAllocation share(const Allocation& allocation) = 0;
  /// For the device that holds `beside`, or else the calling thread's. Null if that device cannot reach it.
  virtual std::unique_ptr<DeviceMapping> map(const SharedAllocation& shared, std::uintptr_t beside) = 0;
  /// A descriptor by which an adapter can register these whole pages, or -1.
  virtual int open_dma_buf(Range pages) = 0;

  /// The text of the last `DeviceError`.
  virtual std::string last_failure() = 0;

  bool is_alive(const Allocation& allocation) {
    const std::optional<Allocation> found = allocation_of(allocation.range);
    return found && found->id == allocation.id;
  }

 protected:
  ~DeviceMemory() = default;
};

/// Set before the first buffer of that kind is made.
inline std::atomic<DeviceMemory*> installed_device_memory = nullptr;
inline DeviceMemory& device_memory() { return *installed_device_memory.load(std::memory_order_acquire); }

}  // namespace verbatim::datatype
