// CUDA's memory: which buffers are in it, and how the rest of Verbatim copies, reduces and shares them.
#pragma once

#include <map>
#include <mutex>

#include "datatype/device_memory.hpp"
#include "lib/cuda/device.hpp"

namespace verbatim::cuda {

class Memory final : public datatype::DeviceMemory {
 public:
  /// Holds the mutex, and makes the device's context the calling thread's, which may have none or another.
  class Use {
   public:
    explicit Use(Context context);
    explicit Use(const Device& device) : Use(device.context) {}
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use();

   private:
    std::scoped_lock<std::recursive_mutex> lock_;
  };

  /// Managed memory counts as a device's, since neither the kernel copy nor an adapter can take it.
  static datatype::MemoryKind kind_of(std::uintptr_t address);
  /// For a buffer on a device that the program has just named. Throws if it cannot be used.
  void prepare(const Buffer& buffer);

  Device& device_of(std::uintptr_t address);
  Device& device_of(Context context);
  /// The one that holds the address, or else the calling thread's, or else null.
  Device* device_beside(std::uintptr_t address);
  /// Calls `action(device)` in a `Use`, and adds the buffer to the text of a failure.
  decltype(auto) use(const Buffer& buffer, auto action) {
    try {
      Device& device = device_of(buffer.some_address());
      const Use in_use(device);
      return action(device);
    } catch (const datatype::DeviceError& error) {
      fail_on(buffer, error);
    }
  }

  void copy(const Buffer& from, const Buffer& to) override;
  bool combine(datatype::DeviceOperator op, const Buffer& left, const Buffer& right, const Buffer& out) override;
  std::unique_ptr<datatype::DevicePipeline> open_pipeline(const Buffer& buffer) override;
  std::optional<datatype::Allocation> allocation_of(Range range) override;
  datatype::SharedAllocation share(const datatype::Allocation& allocation) override;
  std::unique_ptr<datatype::DeviceMapping> map(const datatype::SharedAllocation& shared,
                                               std::uintptr_t beside) override;
  int open_dma_buf(Range pages) override;
  std::string last_failure() override;

  /// The owner runs `release` under the mutex.
  Owner at_last(std::function<void()> release);
  /// The driver frees nothing until the GPU is idle. So while kernels may be waiting for Verbatim, this waits for them.
  void free_when_safe(Device& device, std::function<void()> free);
  void set_kernels_may_wait(bool may_wait);
  bool kernels_may_wait() const { return kernels_may_wait_; }

  /// Runs an action without the rank's lock. It is set while there is a proxy, which needs that lock.
  std::function<void(const std::function<void()>&)> beside_proxy;
  bool allows_ipc = true;
  struct Counters {
    std::uint64_t ipc_bytes = 0;
    std::uint64_t staged_bytes = 0;
    std::uint64_t kernels = 0;
  } counters;

 private:
  class Import;
  /// A peer's allocation that is mapped here.
  struct Imported {
    Range range;
    Device* device;
    int users = 0;
  };

  [[noreturn]] void fail_on(const Buffer& buffer, const datatype::DeviceError& error);
  const Imported* find_import(std::uintptr_t address) const;
  void copy_through_host(const Buffer& from, const Buffer& to);

  std::recursive_mutex mutex_;
  std::map<unsigned long long, std::unique_ptr<Device>> devices_;  ///< By the id of the context, which is never reused.
  std::map<int, Context> primary_contexts_;
  std::map<std::uintptr_t, Imported> imports_;
  bool kernels_may_wait_ = false;
  std::vector<std::pair<Device*, std::function<void()>>> postponed_frees_;
  std::string last_failure_;
};

Memory& memory();

/// `combine` takes this for an operator on a type.
constexpr datatype::DeviceOperator device_operator(Element element, Operator op) {
  return static_cast<datatype::DeviceOperator>((static_cast<unsigned>(element) + 1) << 8 | static_cast<unsigned>(op));
}

}  // namespace verbatim::cuda
