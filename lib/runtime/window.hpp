// What an `MPI_Win` names. It makes and frees the window with the other ranks, and waits for what the protocol begins.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "lib/objects/communicator.hpp"
#include "lib/runtime/process.hpp"
#include "lib/system/mapping.hpp"
#include "protocols/rma/passive.hpp"

namespace verbatim::runtime {

namespace rma = protocols::rma;

/// One rank's arguments.
struct WindowShape {
  int flavor = MPI_WIN_FLAVOR_CREATE;
  void* base = nullptr;
  MPI_Aint size = 0;
  MPI_Aint unit = 1;
  std::size_t alignment = 1;  ///< Of allocated memory. 1 puts it straight after that of the rank before.
  datatype::MemoryKind kind = datatype::MemoryKind::host;
};

class Window final : public objects::Object {
 public:
  using Handle = MPI_Win;
  static constexpr objects::Kind kind = objects::Kind::window;

  /// All ranks of the communicator call this together, and `close` too.
  Window(Process& process, objects::Communicator& parent, const WindowShape& shape);
  void close();
  /// As the job ends. The handles that the program has not freed become invalid, and their memory stays.
  static void abandon_all(const objects::Handles& handles);

  rma::Window& protocol() const { return *protocol_; }
  objects::Communicator& communicator() const { return *communicator_; }
  int flavor() const { return shape_.flavor; }
  void* base() const { return shape_.base; }
  /// What `MPI_Win_get_attr` gives.
  objects::AttributeValue predefined_attribute(int keyval);
  const std::string& name() const { return name_; }
  void set_name(std::string_view name);
  /// Its name, or else its handle, for reports.
  const std::string& title() const { return communicator_->name; }

  /// The operation's target counts from the displacement.
  void start(int rank, MPI_Aint displacement, const rma::Operation& operation, rma::Tracker* tracker);

  // Each of these takes a rank or `rma::all_ranks`.
  void lock(int rank, bool is_exclusive, bool no_check);
  void unlock(int rank);
  void flush(int rank, rma::Flush::Depth depth);

  void fence(bool opens_an_epoch);
  void post(std::vector<int> origins, bool no_check);
  void start_epoch(std::vector<int> targets, bool no_check);
  void complete();
  void wait();
  bool test();
  void sync();

  /// A program may spin on calls that need no progress, while its peers need this rank's. So every so often such a
  /// call makes some. Returns whether this one may do without.
  [[gnu::always_inline]] bool may_skip_progress() {
    if (calls_until_progress_ == 0) return false;
    --calls_until_progress_;
    return true;
  }
  /// For the shortest way. Null for a bad rank, for one not yet used, and if the timeline must see every call.
  [[gnu::always_inline]] rma::Target* find_target(unsigned rank) const {
    return rank < untraced_targets_.size() ? untraced_targets_[rank].get() : nullptr;
  }

  std::shared_ptr<class KernelWindow> kernel_window;
  objects::Ref<objects::Errhandler> errhandler;
  objects::Attributes attributes;
  objects::Hints hints;
  bool is_in_fence = false;

 private:
  class Call;
  void barrier();
  void make_progress_if_due();
  void wait_for_backlogs(const std::vector<int>& ranks);

  rma::Window* protocol_ = nullptr;
  std::span<const std::unique_ptr<rma::Target>> untraced_targets_;
  unsigned calls_until_progress_ = 0;
  bool is_traced_;
  Process& process_;
  WindowShape shape_;
  int narrow_unit_;
  int model_ = MPI_WIN_UNIFIED;
  objects::Ref<objects::Communicator> communicator_;  ///< The window's own, which the program never sees.
  system::Mapping mapping_;
  std::string name_;
};

}  // namespace verbatim::runtime
