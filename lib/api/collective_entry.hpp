// How the blocking, non-blocking and persistent entry points of a collective are made from one function, which checks
// the arguments and writes a schedule.
#pragma once

#include <optional>
#include <vector>

#include "lib/api/arguments.hpp"
#include "lib/collectives/between_groups.hpp"
#include "lib/runtime/check.hpp"
#include "lib/runtime/collective.hpp"
#include "lib/runtime/teams.hpp"

namespace verbatim::api {

using collectives::Blocks;
using datatype::Buffer;
using runtime::Form;

/// A collective whose schedule is being written. Its functions check arguments, and hold the types that they name.
class Collective {
 public:
  Collective(collectives::Schedule& steps, MPI_Comm comm, Form form)
      : schedule(steps), communicator(communicator_of(comm)), form_(form) {
    schedule.hold(communicator);
    schedule.set_tag(communicator.coming_collective_tag(form_ == Form::blocking));
  }

  /// Only a call whose arguments were good uses up its tag, so a rank that repeats a refused call is still in step.
  void accept(const char* function) const {
    communicator.next_collective_tag(form_ == Form::blocking);
    if (runtime::Check* check = process().job->check.get()) [[unlikely]] {
      signature.set_function(function);
      check->compare(process().engine(), communicator, signature);
    }
  }

  /// Calls `algorithm` with the team, or with the two sides of an intercommunicator.
  void dispatch(auto algorithm) const {
    if (communicator.is_inter()) return algorithm(runtime::sides_of(communicator));
    algorithm(team());
  }
  collectives::Team team() const { return team_for(process(), communicator, form_, schedule); }

  /// How many ranks there are blocks for.
  int targets() const { return communicator.targets(objects::Space::collective).size(); }

  struct Role {
    bool is_root;
    bool has_own_block;  ///< It is one of the ranks that the root gathers from or scatters to.
  };
  Role role_for(int root) const {
    if (communicator.is_inter() && (root == MPI_ROOT || root == MPI_PROC_NULL)) return {root == MPI_ROOT, false};
    check_rank(root, targets(), "root", MPI_ERR_ROOT);
    signature.root = root;
    return {!communicator.is_inter() && root == communicator.rank(), true};
  }

  /// Whether `address` is `MPI_IN_PLACE`, which is an error unless `is_allowed` and there is one group.
  bool is_in_place(const void* address, bool is_allowed = true) const {
    if (address != MPI_IN_PLACE) return false;
    if (!is_allowed || communicator.is_inter())
      fail(MPI_ERR_BUFFER, "a buffer is MPI_IN_PLACE where that is not allowed");
    return true;
  }

  Datatype& type(MPI_Datatype handle) const {
    Datatype& found = committed_type(handle);
    schedule.hold(found);
    return found;
  }

  Buffer buffer(const void* address, MPI_Count count, MPI_Datatype handle) const {
    return buffer_of(address, count, type(handle));
  }

  // A block for each of `size` ranks: regular, as in the v forms, or as in the w forms.
  Blocks blocks(int /*size*/, const void* address, MPI_Count count, MPI_Datatype handle) const {
    const Datatype& element = type(handle);
    return {buffer_of(address, count, element), count * element.extent};
  }

  Blocks blocks(int size, const void* address, const auto* counts, const auto* displacements,
                MPI_Datatype handle) const {
    const Datatype& element = type(handle);
    array_at(displacements, size, "the displacements");
    return listed(size, address, counts,
                  [&](int rank) { return std::pair(&element, displacements[rank] * element.extent); });
  }

  Blocks blocks(int size, const void* address, const auto* counts, const auto* displacements,
                const MPI_Datatype* handles) const {
    array_at(displacements, size, "the displacements");
    array_at(handles, size, "the datatypes");
    return listed(size, address, counts,
                  [&](int rank) { return std::pair(&type(handles[rank]), displacements[rank]); });
  }

  collectives::Schedule& schedule;
  Communicator& communicator;
  mutable runtime::CollectiveSignature signature;

 private:
  static Blocks listed(int size, const void* address, const auto* counts, auto type_and_offset_for) {
    array_at(counts, size, "the counts");
    std::vector<Buffer> buffers(size);
    for (int rank = 0; rank < size; ++rank) {
      if (counts[rank] == 0) continue;
      if (address == MPI_IN_PLACE) fail(MPI_ERR_BUFFER, "a buffer is MPI_IN_PLACE where that is not allowed");
      const auto [element, offset] = type_and_offset_for(rank);
      buffers[rank] = buffer_of(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(address) + offset),
                                counts[rank], *element);
    }
    return Blocks(std::move(buffers));
  }

  Form form_;
};

/// Throws if a send and a receive buffer that hold data start at the same byte.
inline void check_apart(const Buffer& sent, const Buffer& received) {
  if (sent.base() == received.base() && sent.layout() == received.layout() && sent.size() > 0 && received.size() > 0) {
    fail(MPI_ERR_BUFFER, "sendbuf and recvbuf are the same memory; pass MPI_IN_PLACE instead");
  }
}

void run_blocking(auto write_schedule) {
  const runtime::BorrowedSchedule schedule(process());
  schedule->send_ahead_through(process().engine());
  write_schedule(*schedule, Form::blocking);
  run_to_the_end(process(), *schedule);
}

/// Makes a persistent request if given an info argument, and otherwise starts the collective.
void make_request(MPI_Comm comm, std::optional<MPI_Info> info, MPI_Request* request, auto write_schedule) {
  if (info) hints_of(*info);
  MPI_Request& handle = at(request, "request");
  const auto task = objects::make<runtime::CollectiveTask>(process());
  write_schedule(*task->schedule, info ? Form::persistent : Form::nonblocking);
  task->communicator = communicator_of(comm);
  task->is_persistent = info.has_value();
  task->is_active = !task->is_persistent;
  if (task->is_active) task->start(process());
  handle = process().handles.give(*task);
}

}  // namespace verbatim::api

/// `arity` counts the arguments before the communicator, which `body` takes after a `Collective`.
#define VERBATIM_COLLECTIVE_FORM(name, arity, body, run, ...)                                                       \
  VERBATIM_DEFINE(                                                                                                  \
      int, name)(VERBATIM_COMMA_AFTER(VERBATIM_PARAMETERS(name, arity)) MPI_Comm comm __VA_OPT__(, ) __VA_ARGS__) { \
    const auto write_schedule = [&](collectives::Schedule& schedule, Form form) {                                   \
      const Collective call(schedule, comm, form);                                                                  \
      with_memory_for("its work", [&] { body(call VERBATIM_COMMA_BEFORE(VERBATIM_ARGUMENTS(arity))); });            \
      call.accept("MPI_" #name);                                                                                    \
    };                                                                                                              \
    return enter<When::running>("MPI_" #name, comm, [&] { run; });                                                  \
  }
#define VERBATIM_COMMA_AFTER(...) __VA_ARGS__ __VA_OPT__(, )
#define VERBATIM_COMMA_BEFORE(...) __VA_OPT__(, ) __VA_ARGS__

#define VERBATIM_COLLECTIVE_FORMS(blocking, nonblocking, persistent, arity, body)                                     \
  VERBATIM_COLLECTIVE_FORM(blocking, arity, body, run_blocking(write_schedule), )                                     \
  VERBATIM_COLLECTIVE_FORM(nonblocking, arity, body, make_request(comm, std::nullopt, request, write_schedule),       \
                           MPI_Request* request)                                                                      \
  VERBATIM_COLLECTIVE_FORM(persistent, arity, body, make_request(comm, info, request, write_schedule), MPI_Info info, \
                           MPI_Request* request)

/// Exports all six entry points of a collective.
#define VERBATIM_EXPORT_COLLECTIVE(name, nonblocking, arity, body)       \
  VERBATIM_COLLECTIVE_FORMS(name, nonblocking, name##_init, arity, body) \
  VERBATIM_COLLECTIVE_FORMS(name##_c, nonblocking##_c, name##_init_c, arity, body)
