// The thread that acts for kernels and streams. A GPU cannot wake it, so it polls for as long as it has a client.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "lib/runtime/process.hpp"
#include "lib/system/service_thread.hpp"

namespace verbatim::runtime {

class Proxy {
 public:
  class Client {
   public:
    virtual ~Client() = default;
    /// Whether the GPU has asked for something that is not yet done. It is called without the rank's lock.
    virtual bool wants_service() const = 0;
    /// It is called with the lock, and may remove the client.
    virtual void serve() = 0;
  };

  // All of these need the rank's lock.
  /// Starts the job's, if need be.
  static Proxy& of(Process& process);
  explicit Proxy(Process& process);
  ~Proxy();

  /// The key is the program's handle for it, or any other address of its own.
  void add(const void* key, std::shared_ptr<Client> client);
  void remove(const void* key);
  Client* find(const void* key) const;

 private:
  void run(int stop);
  /// Returns whether anything happened.
  bool take_turn();

  Process& process_;
  /// Changing it takes both the rank's lock and the mutex, so either is enough to read it.
  std::map<const void*, std::shared_ptr<Client>> clients_;
  std::mutex mutex_;
  std::atomic<bool> is_stopping_ = false;
  std::atomic<bool> is_parked_ = false;
  std::uint64_t rounds_seen_ = 0;
  system::Alert alert_;
  std::optional<system::ServiceThread> thread_;
};

}  // namespace verbatim::runtime
