// What a CUDA program does with its runtime, done through the driver, so that it builds without CUDA. The benchmarks
// and the tests share it.
#pragma once

#include <dlfcn.h>

#include <array>
#include <filesystem>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include "lib/cuda/driver.hpp"

namespace verbatim::gpu {

using cuda::Address;
using cuda::Call;
namespace driver = cuda::driver;

VERBATIM_DRIVER_CALL(initialise, cuInit, unsigned);
VERBATIM_DRIVER_CALL(count_devices, cuDeviceGetCount, int*);
VERBATIM_DRIVER_CALL(allocate_from_pool, cuMemAllocAsync, Address*, std::size_t, cuda::Stream);
VERBATIM_DRIVER_CALL(allocate_managed, cuMemAllocManaged, Address*, std::size_t, unsigned);
VERBATIM_DRIVER_CALL(destroy_stream, cuStreamDestroy_v2, cuda::Stream);

/// Loads the driver, and gives the primary context of a GPU. The numbers go round the GPUs that there are.
inline cuda::Context context(int number = 0) {
  if (!dlopen(cuda::driver_name, RTLD_LAZY)) throw std::runtime_error("this host has no CUDA driver");
  initialise(0);
  int count = 0, device = 0;
  count_devices(&count);
  driver::get_device(&device, number % count);
  cuda::Context primary = nullptr;
  driver::retain_primary_context(&primary, device);
  return primary;
}

/// While it lives, the thread has the context, as after `cudaSetDevice`.
class Current {
 public:
  explicit Current(cuda::Context wanted = context()) { driver::push_context(wanted); }
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current() {
    cuda::Context popped = nullptr;
    driver::pop_context.attempt(&popped);
  }
};

class Stream {
 public:
  Stream() { driver::create_stream(&stream_, cuda::stream_non_blocking, 0); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { destroy_stream.attempt(stream_); }

  operator cuda::Stream() const { return stream_; }
  void wait() const { driver::wait_for_stream(stream_); }

 private:
  cuda::Stream stream_ = nullptr;
};

/// Between any two kinds of memory. The thread has a context.
inline void copy(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  driver::copy(reinterpret_cast<Address>(to), reinterpret_cast<Address>(from), bytes, nullptr);
  driver::wait_for_stream(nullptr);
}

enum class Kind { plain, pooled, managed };

/// An array on a GPU. It leaves the thread's context as it was.
template <class T>
class Array {
 public:
  explicit Array(std::size_t size, Kind kind = Kind::plain, cuda::Context owner = context())
      : size_(size), context_(owner) {
    const Current current(context_);
    const std::size_t bytes = std::max<std::size_t>(size * sizeof(T), 1);
    if (kind == Kind::plain) driver::allocate(&address_, bytes);
    if (kind == Kind::managed) allocate_managed(&address_, bytes, 1);
    if (kind == Kind::pooled) allocate_from_pool(&address_, bytes, nullptr);
    driver::wait_for_stream(nullptr);
  }
  explicit Array(const std::vector<T>& values, Kind kind = Kind::plain, cuda::Context owner = context())
      : Array(values.size(), kind, owner) {
    write(values);
  }
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  ~Array() {
    const Current current(context_);
    driver::free.attempt(address_);
  }

  T* data() const { return reinterpret_cast<T*>(address_); }
  std::size_t size() const { return size_; }
  void write(std::span<const T> values, std::size_t first = 0) const {
    const Current current(context_);
    copy(data() + first, values.data(), values.size_bytes());
  }
  std::vector<T> read() const {
    const Current current(context_);
    std::vector<T> values(size_);
    copy(values.data(), data(), size_ * sizeof(T));
    return values;
  }

 private:
  std::size_t size_;
  cuda::Context context_;
  Address address_ = 0;
};

/// A kernel of a file whose path counts from the program's folder. The thread has a context.
class Kernel {
 public:
  Kernel(const char* file, const char* name) {
    cuda::Module module = nullptr;
    driver::load_module(&module, (std::filesystem::read_symlink("/proc/self/exe").parent_path() / file).c_str());
    driver::find_kernel(&kernel_, module, name);
  }

  /// The arguments must have the very types of the kernel's parameters.
  void start(unsigned blocks, unsigned threads, cuda::Stream stream, auto... arguments) const {
    std::array<void*, sizeof...(arguments)> pointers{&arguments...};
    driver::launch(kernel_, blocks, 1, 1, threads, 1, 1, 0, stream, pointers.data(), nullptr);
  }

 private:
  cuda::Kernel kernel_ = nullptr;
};

}  // namespace verbatim::gpu
