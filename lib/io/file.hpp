// What an `MPI_File` names: its view, pointers and hints, and the collective calls that change them. Each of those
// fails on all ranks if it fails on any.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>

#include "lib/io/activity.hpp"
#include "lib/io/aggregators.hpp"
#include "lib/io/chunk.hpp"
#include "lib/io/hints.hpp"
#include "lib/io/shared_state.hpp"
#include "lib/io/storage.hpp"
#include "lib/io/view.hpp"

namespace verbatim::io {

/// A file, or `MPI_FILE_NULL`, which takes the errors that have no file.
struct ErrorTarget : objects::Object {
  ErrorTarget(objects::Kind as, objects::Ref<objects::Errhandler> handler)
      : Object(as), errhandler(std::move(handler)) {}
  objects::Ref<objects::Errhandler> errhandler;
};

class File final : public ErrorTarget {
 public:
  using Handle = MPI_File;
  static constexpr objects::Kind kind = objects::Kind::file;

  /// It throws if the rank's arguments are bad, and is called where the ranks then fail together.
  using MakeHints = std::function<objects::Hints()>;

  /// `mode` is the standard's access mode. It too is checked here.
  static objects::Ref<File> open(runtime::Process& process, objects::Communicator& parent, std::string_view name,
                                 int mode, const MakeHints& make_hints, objects::Errhandler& errhandler);
  /// The file is closed even if this throws.
  void close();
  void sync();
  void resize(Offset size);
  void preallocate(Offset size);
  void set_atomic(bool is_atomic);
  void set_hints(const MakeHints& make_hints);
  /// With `MPI_DISPLACEMENT_CURRENT`, the view starts at the shared pointer.
  void set_view(const std::function<View()>& make_view, const MakeHints& make_hints);
  void seek_shared(Offset offset, int whence);
  /// Moves the shared pointer past the etypes of all ranks, and returns where this one's begin.
  Offset claim_in_rank_order(Offset etypes);

  // The rest involves no other rank.
  /// In atomic mode it is never that in the midst of a write.
  Offset size();
  /// Where a seek from `current` leads.
  Offset position_after_seek(Offset current, Offset offset, int whence);
  objects::Hints report_hints() const;
  void keep_for_sync(const objects::Error& error);
  /// For two collective steps, whose order all ranks keep.
  std::array<int, 2> next_tags();

  int mode() const { return mode_; }
  bool is_atomic() const { return is_atomic_; }
  /// Whether rank 0's is a pipe or a terminal.
  bool is_stream() const { return is_stream_; }
  const View& view() const { return view_; }
  /// With the defaults filled in.
  const FileHints& hints() const { return hints_; }
  Choice two_phases_for(Direction direction) const;
  const Aggregators& aggregators() const { return aggregators_; }
  SharedState& shared() { return shared_; }
  objects::Communicator& communicator() const { return shared_.communicator(); }

  runtime::Process& process;
  Storage storage;
  Offset position = 0;  ///< The individual pointer.
  std::size_t pending_accesses = 0;
  Turns collective_turns;
  std::array<Chunk, 2> chunks;
  /// All ranks know that so many of the aggregators have chunks of this size.
  struct ChunkRoom {
    std::size_t size = 0;
    std::size_t aggregators = 0;
  } chunk_room;
  /// The split collective that has begun, and the call that ends it.
  objects::Ref<runtime::Request> split_access;
  int split_kind = 0;

 private:
  File(runtime::Process& rank, objects::Communicator& parent, std::string_view name, int mode,
       objects::Errhandler& handler);
  void open_storage(const objects::Hints& given);
  void take_hints(const objects::Hints& given);
  void choose_aggregators();
  void fill_in_defaults();
  void finish_accesses();
  void sync_storage();
  void require_same(std::int64_t value, const char* name);
  void change_size(Offset size, void (Storage::*change)(Offset));
  bool is_first_rank() const { return communicator().rank() == 0; }

  /// Runs an action on each rank, and ends when all have. One on the disk runs without the rank's lock.
  enum class Where { here, on_disk };
  void together(Where where, const std::function<void()>& action);
  Steps act_and_agree(Activity& activity, Where where, const std::function<void()>& action);
  template <class T>
  T from_first_rank(T value);

  int mode_;
  bool is_atomic_ = false;
  bool is_stream_ = false;
  SharedState shared_;
  View view_;
  FileHints wishes_;
  FileHints hints_;
  Aggregators aggregators_;
  std::optional<objects::Error> kept_error_;
};

}  // namespace verbatim::io
