// What Verbatim keeps in one CUDA context: a stream of its own, its kernels, and pools of memory. All of it is made
// before the first copy, since loading or allocating may wait for a kernel of the program's that waits for that copy.
// It lasts as long as the process, because the program may destroy the context at any time.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "datatype/buffer.hpp"
#include "lib/cuda/driver.hpp"
#include "lib/cuda/kernel_arguments.hpp"

namespace verbatim::cuda {

using datatype::Buffer;
using datatype::Range;

/// Lets go of something when its last owner does.
using Owner = std::shared_ptr<const void>;

/// Memory of Verbatim's, on a device or pinned.
struct Block {
  Buffer buffer;
  Owner owner;

  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(buffer.base());
  }
};

/// Pinned memory through which a copy passes.
struct Segment {
  static constexpr std::size_t size = 512 << 10;
  std::byte* data = nullptr;
  Event copied = nullptr;
};

/// Its functions need the mutex of `Memory`, and its context current. `Memory::Use` sees to both.
class Device {
 public:
  explicit Device(Context own_context);

  // Each starts on the stream. The buffers are this device's, or pinned.
  void start_copy(const Buffer& from, const Buffer& to);
  void start_combine(const CombineArguments& arguments);
  void start_marking(Segment& segment) { driver::record_event(segment.copied, stream_); }
  void wait() { driver::wait_for_stream(stream_); }

  /// Does beforehand what a copy of the buffer may fail at, or wait for.
  void prepare(const Buffer& buffer);
  bool has_kernels() const { return copy_kernel_ != nullptr; }

  /// From a pool. The caller lets go of it only once the stream has done with it.
  Block allocate(std::size_t size);
  /// Whether that would need no call of the driver's.
  bool has_spare(std::size_t size) const;
  /// Zeroed, and at the same address for every device.
  Block allocate_pinned(std::size_t size);

  /// Two for each pipeline that is open. The last two are for copies that finish at once.
  std::vector<Segment*> free_segments;
  const Context context;

 private:
  /// A layout's nodes, where kernels can read them.
  struct Table {
    std::weak_ptr<const datatype::Layout> layout;
    Block block;
    std::size_t pieces_at = 0;
    std::uint64_t bits = 0;  ///< Of all its offsets, sizes and strides.
  };

  void load_kernels();
  void launch(Kernel kernel, const void* arguments, std::size_t items);
  /// Adds to `bits` all that the unit of a copy must divide.
  Side side_of(const Buffer& buffer, std::uint64_t& bits);
  const Table& table_of(const datatype::Layout& layout);

  Stream stream_ = nullptr;
  int multiprocessors_ = 0;
  Kernel copy_kernel_ = nullptr;
  Kernel combine_kernel_ = nullptr;
  std::string why_no_kernels_;
  std::array<Segment, 16> segments_;
  std::map<std::size_t, std::vector<Address>> free_blocks_;
  std::size_t free_bytes_ = 0;
  Range reserve_;  ///< What is left of the memory from which the first blocks are cut.
  std::map<std::uint64_t, Table> tables_;
  std::size_t tables_at_next_sweep_ = 0;
};

}  // namespace verbatim::cuda
