// What the ranks of a file share: the shared pointer, and the lock of atomic mode. Both are in a window, unless the
// file has only one rank.
#pragma once

#include "lib/io/activity.hpp"
#include "lib/io/storage.hpp"
#include "lib/runtime/window.hpp"

namespace verbatim::io {

class SharedState {
 public:
  /// All ranks call this together, and `close` too.
  SharedState(runtime::Process& process, objects::Communicator& parent);
  void close();
  /// Whether the job in which it was made has ended.
  bool is_abandoned() const;

  /// The file's own, which the program never sees.
  objects::Communicator& communicator() const { return *communicator_; }

  /// Changes the shared pointer by `MPI_SUM`, `MPI_REPLACE` or `MPI_NO_OP`, and returns what it was.
  Offset update_pointer(MPI_Op op, Offset operand = 0);

  /// Runs work on the disk while no other such work writes, nor reads if this writes.
  Steps atomically(Activity& activity, Direction direction, const std::function<void()>& work);

 private:
  runtime::Process& process_;
  objects::Ref<runtime::Window> window_;
  objects::Ref<objects::Communicator> communicator_;
  Turns turns_;

  Offset pointer_ = 0;  ///< Of a lone rank.
};

}  // namespace verbatim::io
