// What an `MPI_Request` names.
#pragma once

#include "include/mpi.h"
#include "lib/objects/communicator.hpp"
#include "lib/objects/object.hpp"
#include "lib/runtime/status.hpp"
#include "protocols/list.hpp"

namespace verbatim::runtime {

class Process;

class Request : public objects::Object {
 public:
  using Handle = MPI_Request;
  static constexpr objects::Kind kind = objects::Kind::request;

  /// `done` is a flag of the derived class's. Waiting reads it without a call.
  explicit Request(const bool& done) : Object(kind), done_(&done) {}

  bool is_done() const { return *done_; }
  /// Whether the engine has let go of everything that the request owns.
  virtual bool is_idle() const { return is_done(); }

  /// Starts a persistent request's next round.
  virtual void start(Process& /*process*/) {}
  /// Throws unless the request is of a kind that can be cancelled.
  virtual void cancel(Process& process);
  /// Throws unless the program may free it now.
  virtual void check_free() const {}
  /// Fills in the status of a request that is done, and throws its error if it had one.
  virtual void report(MPI_Status* status) { fill(status, no_message); }
  /// Ends the life of a request that is idle.
  virtual void dispose(Process& /*process*/) { objects::Handles::take_back(*this); }

  bool is_persistent = false;
  /// Started, and not yet reported by a wait or a test.
  bool is_active = true;
  /// Whose error handler its errors go to.
  objects::Ref<objects::Communicator> communicator;

 private:
  const bool* done_;
};

/// A request of several steps, which the rank advances whenever it makes progress.
class Task : public Request, public protocols::Link<Task> {
 public:
  Task() : Request(done) {}

  enum class Outcome { stuck, moved, finished };
  virtual Outcome advance(Process& process) = 0;

  bool done = true;
};

}  // namespace verbatim::runtime
