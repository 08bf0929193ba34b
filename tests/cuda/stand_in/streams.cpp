// Streams, and the work that goes on them: copies, events, waits for a word, and kernels.
#include <dlfcn.h>
#include <sched.h>

#include <atomic>
#include <cstring>
#include <filesystem>
#include <vector>

#include "tests/cuda/stand_in/model.hpp"

namespace verbatim::stand_in {

Stream::Stream(Context& owner, bool is_blocking) : context(owner), blocks_on_default(is_blocking) {}

std::uint64_t Stream::add(std::function<void()> work) {
  const std::scoped_lock lock(mutex_);
  work_.push_back(std::move(work));
  if (!std::exchange(has_thread_, true)) std::thread([this] { run_late(); }).detach();
  return ++added_;
}

void Stream::run_late() {
  std::unique_lock lock(mutex_);
  for (int idle_naps = 0; idle_naps < 50; ++idle_naps) {
    const std::uint64_t due = added_;
    if (due > ended_) idle_naps = 0;
    lock.unlock();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    finish(due);
    lock.lock();
    if (added_ > ended_) idle_naps = 0;
  }
  has_thread_ = false;
}

void Stream::finish(std::uint64_t count) {
  std::unique_lock lock(mutex_);
  for (count = std::min(count, added_); ended_ < count;) {
    if (is_running_) {
      changed_.wait(lock);
      continue;
    }
    const std::function<void()> work = std::move(work_.front());
    work_.pop_front();
    is_running_ = true;
    lock.unlock();
    work();
    lock.lock();
    is_running_ = false;
    ++ended_;
    changed_.notify_all();
  }
}

bool Stream::is_idle() {
  const std::scoped_lock lock(mutex_);
  return ended_ == added_;
}

namespace {

std::vector<Stream*> streams_of(Context& context) {
  const Locked lock(driver().mutex);
  std::vector<Stream*> all;
  for (Stream& stream : context.streams) {
    if (driver().handles.contains(&stream)) all.push_back(&stream);
  }
  return all;
}

template <class Object>
Object& object_of(const void* handle) {
  const Locked lock(driver().mutex);
  require(driver().handles.contains(handle), invalid_handle);
  return *static_cast<Object*>(const_cast<void*>(handle));
}

template <class Handle>
void give(Handle* handle, void* object) {
  const Locked lock(driver().mutex);
  driver().handles.insert(object);
  *handle = static_cast<Handle>(object);
}

/// The default stream and the blocking ones wait for each other.
Stream& stream_for_work(cuda::Stream handle) {
  Stream& stream = stream_of(handle);
  require(&stream.context == &current_context(), invalid_handle);
  if (stream.blocks_on_default) stream.context.default_stream.finish();
  for (Stream* other : handle ? std::vector<Stream*>() : streams_of(stream.context)) {
    if (other->blocks_on_default) other->finish();
  }
  return stream;
}

struct Reached {
  std::byte* bytes;
  bool is_pageable;
};

Reached reach(Address address, std::size_t size) {
  const Locked lock(driver().mutex);
  const auto found = find_allocation(address);
  if (found == driver().allocations.end()) return {reinterpret_cast<std::byte*>(address), !is_pinned(address, size)};
  require(address + size <= found->first + found->second.size, invalid_value);
  return {found->second.bytes + (address - found->first), false};
}

std::atomic_ref<std::uint32_t> word_at(Address address) {
  const Reached word = reach(address, sizeof(std::uint32_t));
  require(!word.is_pageable && address % sizeof(std::uint32_t) == 0, invalid_value);
  return std::atomic_ref(*reinterpret_cast<std::uint32_t*>(word.bytes));
}

struct Module {
  Context* context;
  void* library;
};

}  // namespace

void Context::synchronise() {
  default_stream.finish();
  for (Stream* stream : streams_of(*this)) stream->finish();
}

Stream& stream_of(cuda::Stream handle) { return handle ? object_of<Stream>(handle) : current_context().default_stream; }

STAND_IN_CALL(cuStreamCreateWithPriority, (cuda::Stream * stream, unsigned flags, int /*priority*/), {
  const Locked lock(driver().mutex);
  give(stream, &current_context().streams.emplace_back(current_context(), flags != cuda::stream_non_blocking));
})
STAND_IN_CALL(cuStreamDestroy_v2, (cuda::Stream stream), {
  stream_of(stream).finish();
  const Locked lock(driver().mutex);
  driver().handles.erase(stream);
})
STAND_IN_CALL(cuStreamSynchronize, (cuda::Stream stream), { stream_of(stream).finish(); })
STAND_IN_CALL(cuStreamQuery, (cuda::Stream stream), { require(stream_of(stream).is_idle(), not_ready); })

STAND_IN_CALL(cuEventCreate, (cuda::Event * event, unsigned /*flags*/), { give(event, new Event{&current_context()}); })
STAND_IN_CALL(cuEventRecord, (cuda::Event handle, cuda::Stream stream), {
  auto& event = object_of<Event>(handle);
  require(event.context == &stream_for_work(stream).context, invalid_handle);
  event.stream = &stream_of(stream);
  event.count = event.stream->add([] {});
})
STAND_IN_CALL(cuEventSynchronize, (cuda::Event handle), {
  if (const auto& event = object_of<Event>(handle); event.stream) event.stream->finish(event.count);
})

STAND_IN_CALL(cuMemcpyAsync, (Address to, Address from, std::size_t size, cuda::Stream handle), {
  Stream& stream = stream_for_work(handle);
  const Reached target = reach(to, size), source = reach(from, size);
  const std::uint64_t count = stream.add([=] { std::memcpy(target.bytes, source.bytes, size); });
  if (target.is_pageable || source.is_pageable) stream.finish(count);
})

STAND_IN_CALL(cuStreamWriteValue32_v2, (cuda::Stream stream, Address address, std::uint32_t value, unsigned /*flags*/),
              { stream_for_work(stream).add([word = word_at(address), value] { word = value; }); })
STAND_IN_CALL(cuStreamWaitValue32_v2, (cuda::Stream stream, Address address, std::uint32_t value, unsigned /*flags*/), {
  stream_for_work(stream).add([word = word_at(address), value] {
    while (static_cast<std::int32_t>(word - value) < 0) sched_yield();
  });
})

// The kernels of NAME.fatbin are those of NAME.so, which lies beside the stand-in.
STAND_IN_CALL(cuModuleLoad, (cuda::Module * module, const char* file), {
  current_context().synchronise();
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(&driver), &own);
  const auto twin = std::filesystem::path(own.dli_fname).replace_filename(std::filesystem::path(file).stem() += ".so");
  void* library = dlopen(twin.c_str(), RTLD_NOW);
  require(library, file_not_found);
  give(module, new Module{&current_context(), library});
})
STAND_IN_CALL(cuModuleGetFunction, (cuda::Kernel * kernel, cuda::Module handle, const char* name), {
  const auto& module = object_of<Module>(handle);
  const auto* twin = static_cast<const Twin*>(dlsym(module.library, (std::string("twin_of_") + name).c_str()));
  require(twin, not_found);
  give(kernel, new Function{module.context, twin});
})
STAND_IN_CALL(cuLaunchKernel,
              (cuda::Kernel kernel, unsigned blocks, unsigned blocks_y, unsigned blocks_z, unsigned threads,
               unsigned threads_y, unsigned threads_z, unsigned /*shared*/, cuda::Stream handle, void** parameters,
               void** /*extra*/),
              {
                const auto function = object_of<Function>(kernel);
                require(function.context == &current_context(), invalid_handle);
                require(blocks > 0 && threads > 0 && threads <= 1024, invalid_value);
                require(blocks_y * blocks_z * threads_y * threads_z == 1, not_supported);
                std::vector<std::vector<char>> copies;
                for (const std::size_t size : function.twin->parameter_sizes) {
                  const auto* parameter = static_cast<const char*>(parameters[copies.size()]);
                  copies.emplace_back(parameter, parameter + size);
                }
                stream_for_work(handle).add([=]() mutable {
                  std::vector<void*> pointers(copies.size());
                  std::ranges::transform(copies, pointers.begin(), [](std::vector<char>& copy) { return copy.data(); });
                  with_memory_open(*function.context, [&] { function.twin->run(blocks, threads, pointers.data()); });
                });
              })

}  // namespace verbatim::stand_in
