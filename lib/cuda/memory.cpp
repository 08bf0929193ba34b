#include "lib/cuda/memory.hpp"

#include <algorithm>
#include <cstdio>

#include "lib/cuda/pipeline.hpp"
#include "lib/cuda/pointer.hpp"

namespace verbatim::cuda {

using datatype::MemoryKind;

Memory& memory() {
  // Never destroyed, since a program may call MPI from an exit handler.
  static Memory& only = *new Memory;
  return only;
}

Memory::Use::Use(Context context) : lock_(memory().mutex_) { driver::push_context(context); }

Memory::Use::~Use() {
  Context context = nullptr;
  driver::pop_context.attempt(&context);
}

// Finding a buffer's device

MemoryKind Memory::kind_of(std::uintptr_t address) {
  return Pointer(address).is_on_device() ? MemoryKind::device : MemoryKind::host;
}

void Memory::prepare(const Buffer& buffer) {
  use(buffer, [&](Device& device) { device.prepare(buffer); });
  // Otherwise a cudaMemcpy of the program's may return before its data has landed. Not all memory has the attribute.
  if (Pointer(buffer.some_address()).synchronises) return;
  const auto set = [&] {
    const unsigned yes = 1;
    driver::set_pointer_attribute.attempt(&yes, synchronises_copies, buffer.some_address());
  };
  // This waits for such copies, and they may stand behind a stream that waits for the proxy.
  kernels_may_wait_ ? beside_proxy(set) : set();
}

Device& Memory::device_of(std::uintptr_t address) {
  const std::scoped_lock lock(mutex_);
  if (const Imported* imported = find_import(address)) return *imported->device;
  const Pointer pointer(address);
  if (!pointer.is_on_device()) throw datatype::DeviceError("cuPointerGetAttributes finds that it has been freed");
  if (pointer.context) return device_of(pointer.context);
  // Memory from a pool or from the virtual-memory calls belongs to no context.
  Context& primary = primary_contexts_[pointer.ordinal];
  if (!primary) {
    int device = 0;
    driver::get_device(&device, pointer.ordinal);
    driver::retain_primary_context(&primary, device);
  }
  return device_of(primary);
}

Device& Memory::device_of(Context context) {
  const std::scoped_lock lock(mutex_);
  unsigned long long id = 0;
  driver::context_id(context, &id);
  std::unique_ptr<Device>& device = devices_[id];
  if (!device) {
    const Use in_use(context);
    device = std::make_unique<Device>(context);
  }
  return *device;
}

Device* Memory::device_beside(std::uintptr_t address) {
  if (kind_of(address) == MemoryKind::device) return &device_of(address);
  Context current = nullptr;
  driver::current_context.attempt(&current);
  return current ? &device_of(current) : nullptr;
}

void Memory::fail_on(const Buffer& buffer, const datatype::DeviceError& error) {
  const std::scoped_lock lock(mutex_);
  constexpr std::string_view opening = "for the buffer of ";
  std::array<char, 64> place{};
  std::snprintf(place.data(), place.size(), "%zu bytes at %#zx on a GPU, ", buffer.size(), buffer.some_address());
  last_failure_ = error.what();
  if (!last_failure_.starts_with(opening)) last_failure_.insert(0, std::string(opening) + place.data());
  throw datatype::DeviceError(last_failure_);
}

std::string Memory::last_failure() {
  const std::scoped_lock lock(mutex_);
  return last_failure_;
}

// Copying and reducing

void Memory::copy(const Buffer& from, const Buffer& whole_to) {
  if (from.size() == 0) return;
  const Buffer to = whole_to.slice(0, from.size());
  if (!from.is_on_device() || !to.is_on_device()) return copy_through_host(from, to);
  const bool is_source_imported = [&] {
    const std::scoped_lock lock(mutex_);
    return find_import(from.some_address()) != nullptr;
  }();
  // A failure is told of the program's own buffer.
  use(is_source_imported ? to : from, [&](Device& device) {
    const std::uintptr_t other = (is_source_imported ? from : to).some_address();
    // A kernel cannot reach another GPU's memory unless the program has allowed that.
    if (&device_of(other) != &device && !(from.is_contiguous() && to.is_contiguous()))
      return copy_through_host(from, to);
    device.start_copy(from, to);
    device.wait();
    if (find_import(other)) counters.ipc_bytes += from.size();
  });
}

void Memory::copy_through_host(const Buffer& from, const Buffer& to) {
  if (!to.is_on_device()) return use(from, [&](Device& device) { download(device, from, to); });
  if (!from.is_on_device()) return use(to, [&](Device& device) { upload(device, from, to); });
  std::vector<std::byte> stage(std::min(from.size(), 16 * Segment::size));
  for (std::size_t at = 0; at < from.size(); at += stage.size()) {
    const std::span packed = std::span(stage).first(std::min(stage.size(), from.size() - at));
    from.pack(at, packed);
    to.unpack(at, packed);
  }
}

std::unique_ptr<datatype::DevicePipeline> Memory::open_pipeline(const Buffer& buffer) { return make_pipeline(buffer); }

namespace {

/// One of a reduction's three buffers, and the array into which its steps are packed unless it is one itself.
struct Operand {
  Buffer buffer;
  Block packed = {};

  char* array(std::size_t at) const {
    return packed.owner ? packed.as<char>() : reinterpret_cast<char*>(buffer.data()) + at;
  }
};

}  // namespace

bool Memory::combine(datatype::DeviceOperator op, const Buffer& left, const Buffer& right, const Buffer& out) {
  if (op == datatype::DeviceOperator::none) return false;
  const auto code = static_cast<unsigned>(op);
  const auto element = static_cast<Element>((code >> 8) - 1);
  const std::size_t element_size = packed_size_of(element);
  const Buffer& on_device = out.is_on_device() ? out : right.is_on_device() ? right : left;
  return use(on_device, [&](Device& device) {
    if (!device.has_kernels()) return false;
    const auto is_array = [&](const Buffer& buffer) {
      return buffer.is_on_device() && buffer.is_contiguous() && buffer.base() % std::bit_floor(element_size) == 0 &&
             &device_of(buffer.base()) == &device;
    };
    // Any other operand is packed into an array, a step at a time.
    constexpr std::size_t largest_step = 16 << 20;
    const bool are_arrays = is_array(left) && is_array(right) && is_array(out);
    const std::size_t step = are_arrays ? out.size() : std::min(out.size(), largest_step / element_size * element_size);
    Operand first{left}, second{right}, result{out};
    for (Operand* operand : {&first, &second, &result}) {
      if (is_array(operand->buffer)) continue;
      // Making room could wait for a kernel that waits for this rank.
      if (kernels_may_wait_ && !device.has_spare(step)) return false;
      operand->packed = device.allocate(step);
    }
    for (std::size_t at = 0; at < out.size(); at += step) {
      const std::size_t size = std::min(step, out.size() - at);
      for (const Operand* input : {&first, &second}) {
        if (input->packed.owner) copy(input->buffer.slice(at, size), input->packed.buffer);
      }
      device.start_combine(
          {first.array(at), second.array(at), result.array(at), size, element, static_cast<Operator>(code & 0xff)});
      result.packed.owner ? copy(result.packed.buffer.slice(0, size), out.slice(at, size)) : device.wait();
    }
    return true;
  });
}

// Freeing

Owner Memory::at_last(std::function<void()> release) {
  return {this, [this, release = std::move(release)](const void* /*this*/) {
            const std::scoped_lock lock(mutex_);
            release();
          }};
}

void Memory::free_when_safe(Device& device, std::function<void()> free) {
  const std::scoped_lock lock(mutex_);
  if (kernels_may_wait_) return void(postponed_frees_.emplace_back(&device, std::move(free)));
  // If the program has destroyed the context, all that was in it has gone, and its addresses may be in use again.
  unsigned long long id = 0;
  if (driver::context_id.attempt(device.context, &id) != success || !devices_.contains(id) ||
      devices_[id].get() != &device)
    return;
  if (driver::push_context.attempt(device.context) != success) return;
  free();
  Context context = nullptr;
  driver::pop_context.attempt(&context);
}

void Memory::set_kernels_may_wait(bool may_wait) {
  const std::scoped_lock lock(mutex_);
  kernels_may_wait_ = may_wait;
  if (may_wait) return;
  for (auto& [device, free] : std::exchange(postponed_frees_, {})) free_when_safe(*device, std::move(free));
}

}  // namespace verbatim::cuda
