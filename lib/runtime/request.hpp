// What an `MPI_Request` names.
#pragma once

#include <string>

#include "include/mpi.h"
#include "lib/objects/communicator.hpp"
#include "lib/objects/error.hpp"
#include "lib/objects/object.hpp"
#include "lib/runtime/status.hpp"
#include "protocols/worker/completion.hpp"
#include "protocols/worker/list.hpp"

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
  virtual void cancel(Process& /*process*/) {
    objects::fail(MPI_ERR_REQUEST, "request is of a kind that cannot be cancelled; wait for it instead");
  }
  /// Throws unless the program may free it now.
  virtual void check_free() const {}
  /// Fills in the status of a request that is done, and throws its error if it had one.
  virtual void report(MPI_Status* status) { fill(status, no_message); }
  /// For the hang report, if the engine's operations do not tell it: what it is and waits for.
  virtual std::string describe_wait() const { return {}; }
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

class Tasks;

/// A request of several steps. It is the waiter of its operations, and is advanced only after one has woken it.
class Task : public Request, public protocols::Link<Task>, public protocols::Waiter {
 public:
  Task() : Request(done) {}

  /// Takes the steps that it can. Returns whether it has finished.
  virtual bool advance(Process& process) = 0;
  /// Whether a step may run a callback of the program's.
  virtual bool calls_the_program() const { return false; }
  void wake() final {
    if (!done && !protocols::List<Task>::is_member(*this)) woken_->push_back(*this);
  }

  bool done = true;

 private:
  friend class Tasks;
  protocols::List<Task>* woken_ = nullptr;
};

}  // namespace verbatim::runtime
