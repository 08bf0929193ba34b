#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "lib/system/settings.hpp"

namespace verbatim::system {

/// The name of this host, for messages.
std::string host_name();

/// This rank's line to whatever started the job. Failures are thrown as `std::runtime_error`.
class Launcher {
 public:
  /// Finds the launcher from the environment. Without one, this is a job of one rank.
  static std::unique_ptr<Launcher> connect(const Settings& settings);
  /// Makes the next `connect` return this one, whatever the environment says.
  static void provide(std::unique_ptr<Launcher> launcher);

  Launcher() = default;
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;
  virtual ~Launcher() = default;

  virtual std::string_view name() const = 0;
  /// The process on this host from which the ranks descend, even if scripts lie between. 0 if there is none in sight.
  virtual pid_t process() const = 0;
  virtual int rank() const = 0;
  virtual int size() const = 0;
  /// Which of the programs on the launcher's command line this is, if the launcher knows.
  virtual std::optional<int> app_number() = 0;
  /// The same number on every rank for ranks that share a host. Valid once `connect` has returned.
  virtual int host_of(int rank) const = 0;

  /// Makes a value, of any bytes up to 400, available to all ranks after the next barrier.
  virtual void publish(std::string_view key, std::string_view value) = 0;
  virtual std::string fetch(int rank, std::string_view key) = 0;
  /// Returns once every rank has called it. `meanwhile`, if given, is called again and again and may `fetch`. It
  /// returns whether it found work; if not, the barrier may block for up to a millisecond before calling it again.
  virtual void barrier(const std::function<bool()>& meanwhile) = 0;

  /// Tells the launcher that this rank may now exit.
  virtual void finalize() = 0;
  /// Takes back `finalize`, after which each key may be published anew. Returns false if the launcher has hung up.
  virtual bool resume() { return false; }
  /// Ends every rank of the job.
  [[noreturn]] virtual void abort(int exit_status) = 0;

  /// Set by a program that outlives its peers. A fault that would end the job is then reported to it instead.
  std::function<void(const char* fault)> on_fault;
};

}  // namespace verbatim::system
