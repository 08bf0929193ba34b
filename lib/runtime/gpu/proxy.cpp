#include "lib/runtime/gpu/proxy.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>

#include "lib/cuda/memory.hpp"
#include "lib/system/clock.hpp"

namespace verbatim::runtime {

Proxy& Proxy::of(Process& process) {
  if (!process.job->proxy) process.job->proxy = std::make_unique<Proxy>(process);
  return *process.job->proxy;
}

Proxy::Proxy(Process& process) : process_(process) {
  cuda::memory().beside_proxy = [&process](const std::function<void()>& action) {
    const char* call = process.current_call;
    process.lock.without(action);
    process.current_call = call;
  };
  thread_.emplace([this](int stop) { run(stop); });
}

Proxy::~Proxy() {
  is_stopping_ = true;
  process_.lock.without([&] { thread_.reset(); });
  clients_.clear();
  cuda::memory().beside_proxy = nullptr;
  cuda::memory().set_kernels_may_wait(false);
}

void Proxy::add(const void* key, std::shared_ptr<Client> client) {
  cuda::memory().set_kernels_may_wait(true);
  const std::scoped_lock lock(mutex_);
  clients_[key] = std::move(client);
  if (is_parked_.exchange(false)) alert_.raise();
}

void Proxy::remove(const void* key) {
  std::unique_lock lock(mutex_);
  const auto removed = clients_.extract(key);
  lock.unlock();
  if (clients_.empty()) cuda::memory().set_kernels_may_wait(false);
}

Proxy::Client* Proxy::find(const void* key) const {
  const auto found = clients_.find(key);
  return found == clients_.end() ? nullptr : found->second.get();
}

void Proxy::run(int stop) {
  pthread_setname_np(pthread_self(), "verbatim-gpu");
  // After so long with nothing to do, a nap adds little to the next wait.
  constexpr std::int64_t before_napping = 20 * millisecond;
  constexpr timespec nap{0, 50 * microsecond};
  std::int64_t idle_since = system::now_nanoseconds();
  try {
    while (!is_stopping_) {
      if (take_turn()) {
        idle_since = system::now_nanoseconds();
        if (!process_.lock.is_wanted()) continue;
      }
      if (system::now_nanoseconds() - idle_since < before_napping) {
        sched_yield();
        continue;
      }
      std::unique_lock lock(mutex_);
      const bool parks = is_parked_ = clients_.empty();
      lock.unlock();
      std::array<pollfd, 2> awaited{{{stop, POLLIN, 0}, {alert_.descriptor(), POLLIN, 0}}};
      ppoll(awaited.data(), awaited.size(), parks ? nullptr : &nap, nullptr);
      if (awaited[1].revents == 0) continue;
      alert_.clear();
      idle_since = system::now_nanoseconds();
    }
  } catch (const std::exception& error) {
    process_.abort(1, error.what());
  }
}

bool Proxy::take_turn() {
  std::unique_lock lock(mutex_);
  if (clients_.empty()) return false;
  const bool is_wanted = std::ranges::any_of(clients_, [](const auto& entry) { return entry.second->wants_service(); });
  lock.unlock();
  // A kernel may wait for what a peer sends, so someone must poll. The program does while it is in MPI.
  const std::uint64_t rounds = process_.progress.rounds();
  if (std::exchange(rounds_seen_, rounds) != rounds && !is_wanted) return false;
  if (process_.lock.is_wanted()) return false;

  const Lock::Guard guard(process_.lock);
  if (is_stopping_) return false;
  for (auto next = clients_.begin(); next != clients_.end();) {
    const std::shared_ptr<Client> client = (next++)->second;
    client->serve();
  }
  const bool has_happened = process_.progress.step(/*may_call_the_program=*/false);
  if (!has_happened) process_.job->worker.interrupt_slow_peers();
  rounds_seen_ = process_.progress.rounds();
  if (clients_.empty()) process_.leave_call();
  // A request that was served at once counts too, and one that is still waiting does not.
  return has_happened ||
         (is_wanted && std::ranges::none_of(clients_, [](const auto& entry) { return entry.second->wants_service(); }));
}

}  // namespace verbatim::runtime
