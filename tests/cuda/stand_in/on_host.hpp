// Lets a host compiler build a kernel's source. It comes before that source, and `STAND_IN_TWIN` after it.
#pragma once

#include <sched.h>
#include <ucontext.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <functional>
#include <memory>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "tests/cuda/stand_in/twin.hpp"

struct Dimensions {
  unsigned x = 0;
  unsigned y = 0;
  unsigned z = 0;
};
inline thread_local Dimensions threadIdx, blockIdx, blockDim, gridDim;

struct alignas(16) uint4 {
  unsigned x, y, z, w;
};

namespace verbatim::stand_in {

/// The threads of a block take turns on one thread of the host's, each until it waits.
class Block {
 public:
  static inline thread_local Block* running = nullptr;

  explicit Block(std::function<void()> body) : body_(std::move(body)), threads_(blockDim.x), alive_(blockDim.x) {
    running = this;
    for (Thread& thread : threads_) prepare(thread);
    for (; alive_ > 0; sched_yield()) {
      // Backwards, so that code which counts on thread 0 going first fails.
      for (threadIdx.x = blockDim.x; threadIdx.x-- > 0;) {
        const Thread& thread = threads_[threadIdx.x];
        if (!thread.has_ended && thread.awaited_barrier <= barriers_) swapcontext(&scheduler_, &thread.context);
      }
      if (at_barrier_ == alive_) barriers_ += std::exchange(at_barrier_, 0) > 0;
    }
  }

  void yield() { swapcontext(&threads_[threadIdx.x].context, &scheduler_); }
  void meet() {
    threads_[threadIdx.x].awaited_barrier = barriers_ + 1;
    ++at_barrier_;
    yield();
  }

 private:
  static constexpr std::size_t stack_size = 64 << 10;
  struct Thread {
    ucontext_t context{};
    std::unique_ptr<char[]> stack = std::make_unique_for_overwrite<char[]>(stack_size);
    unsigned long awaited_barrier = 0;
    bool has_ended = false;
  };

  void prepare(Thread& thread) {
    getcontext(&thread.context);
    thread.context.uc_stack = {thread.stack.get(), 0, stack_size};
    thread.context.uc_link = &scheduler_;
    makecontext(&thread.context, run_thread, 0);
  }

  static void run_thread() {
    running->body_();
    running->threads_[threadIdx.x].has_ended = true;
    --running->alive_;
  }

  std::function<void()> body_;
  std::vector<Thread> threads_;
  ucontext_t scheduler_{};
  unsigned alive_;
  unsigned at_barrier_ = 0;
  unsigned long barriers_ = 0;
};

/// The blocks of a kernel that waits all run at once. Any other is a plain loop, which is far quicker.
enum class Waits { never, sometimes };

template <auto kernel, Waits waits, class = decltype(kernel)>
struct TwinOf;

template <auto kernel, Waits waits, class... Parameters>
struct TwinOf<kernel, waits, void (*)(Parameters...)> {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is passed as a pointer.
  static constexpr std::array<std::size_t, sizeof...(Parameters)> sizes{sizeof(Parameters)...};

  static void run(unsigned blocks, unsigned threads, void** parameters) {
    std::tuple<Parameters...> arguments;
    std::apply([&](auto&... each) { (std::memcpy(&each, *parameters++, sizeof(decltype(each))), ...); }, arguments);
    const auto run_block = [&](unsigned block) {
      gridDim = {blocks, 1, 1};
      blockDim = {threads, 1, 1};
      blockIdx = {block, 0, 0};
      if (waits == Waits::sometimes) return void(Block([&] { std::apply(kernel, arguments); }));
      for (threadIdx.x = 0; threadIdx.x < threads; ++threadIdx.x) std::apply(kernel, arguments);
    };
    std::vector<std::jthread> others;
    for (unsigned block = blocks; block-- > 0;)
      waits == Waits::never || block == 0 ? run_block(block) : void(others.emplace_back(run_block, block));
  }
};

}  // namespace verbatim::stand_in

#define STAND_IN_TWIN(name, waits)                                                                   \
  extern "C" [[gnu::visibility("default")]] constinit const verbatim::stand_in::Twin twin_of_##name{ \
      verbatim::stand_in::TwinOf<name, verbatim::stand_in::Waits::waits>::sizes,                     \
      verbatim::stand_in::TwinOf<name, verbatim::stand_in::Waits::waits>::run};

#define __CUDACC__
#define __global__
#define __device__
#define __forceinline__ inline

inline void __syncthreads() { verbatim::stand_in::Block::running->meet(); }
inline void __nanosleep(unsigned /*nanoseconds*/) { verbatim::stand_in::Block::running->yield(); }
inline void __threadfence() { std::atomic_thread_fence(std::memory_order_seq_cst); }
inline void __threadfence_system() { __threadfence(); }

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const unsigned long long bytes = low | static_cast<unsigned long long>(high) << 32;
  unsigned result = 0;
  for (int place = 0; place < 4; ++place) result |= (bytes >> 8 * (selector >> 4 * place & 7) & 0xff) << 8 * place;
  return result;
}

template <class T>
T atomicAdd(T* word, T value) {
  return std::atomic_ref(*word).fetch_add(value);
}
template <class T>
T atomicAdd_system(T* word, T value) {
  return atomicAdd(word, value);
}
template <class T>
T atomicExch(T* word, T value) {
  return std::atomic_ref(*word).exchange(value);
}
template <class T>
T atomicCAS(T* word, T expected, T value) {
  std::atomic_ref(*word).compare_exchange_strong(expected, value);
  return expected;
}
