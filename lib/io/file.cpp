#include "lib/io/file.hpp"

#include <fcntl.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "lib/collectives/algorithms.hpp"
#include "lib/io/agreement.hpp"
#include "lib/runtime/window_memory.hpp"
#include "lib/system/text.hpp"

namespace verbatim::io {
namespace {

using objects::fail;

void check_mode(int mode) {
  constexpr int access = MPI_MODE_RDONLY | MPI_MODE_RDWR | MPI_MODE_WRONLY;
  constexpr int known = access | MPI_MODE_APPEND | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE | MPI_MODE_EXCL |
                        MPI_MODE_SEQUENTIAL | MPI_MODE_UNIQUE_OPEN;
  if (mode & ~known) fail(MPI_ERR_AMODE, "amode is ", mode, ", which has bits that are no MPI_MODE_ of a file");
  if (!std::has_single_bit(static_cast<unsigned>(mode & access)))
    fail(MPI_ERR_AMODE, "amode must have exactly one of MPI_MODE_RDONLY, MPI_MODE_RDWR and MPI_MODE_WRONLY");
  if ((mode & MPI_MODE_RDONLY) && (mode & (MPI_MODE_CREATE | MPI_MODE_EXCL)))
    fail(MPI_ERR_AMODE, "amode has MPI_MODE_RDONLY, which goes with neither MPI_MODE_CREATE nor MPI_MODE_EXCL");
  if ((mode & MPI_MODE_RDWR) && (mode & MPI_MODE_SEQUENTIAL))
    fail(MPI_ERR_AMODE, "amode has MPI_MODE_SEQUENTIAL, which needs MPI_MODE_RDONLY or MPI_MODE_WRONLY");
}

View view_of_bytes(const objects::Handles& handles) {
  objects::Datatype& byte = *handles.find<objects::Datatype>(MPI_BYTE);
  return {0, byte, byte, find_representation("native"), false};
}

}  // namespace

// Steps that the ranks take together

Steps File::act_and_agree(Activity& activity, Where where, const std::function<void()>& action) {
  if (where == Where::on_disk) {
    co_await activity.on_disk(std::ref(action));
  } else {
    activity.attempt(action);
  }
  co_await activity.call(agree_on_failure(activity, communicator(), next_tags()));
}

void File::together(Where where, const std::function<void()>& action) {
  Activity activity(process, storage.name(), -1);
  activity.run(act_and_agree(activity, where, action));
  if (activity.failure) throw objects::Error(*activity.failure);
}

std::array<int, 2> File::next_tags() {
  return {communicator().next_collective_tag(), communicator().next_collective_tag()};
}

template <class T>
T File::from_first_rank(T value) {
  const runtime::BorrowedSchedule schedule(process);
  schedule->set_tag(communicator().next_collective_tag());
  collectives::broadcast(*schedule, runtime::team_without_board(process, communicator()), {&value, sizeof value}, 0);
  runtime::run_to_the_end(process, *schedule);
  return value;
}

void File::require_same(std::int64_t value, const char* name) {
  const std::int64_t first = from_first_rank(value);
  if (value != first)
    fail(MPI_ERR_NOT_SAME, name, " is ", value, ", but ", first, " on rank 0; all ranks must give the same");
}

void File::finish_accesses() {
  process.progress.wait_until([&] { return pending_accesses == 0; });
}

// Opening and closing

File::File(runtime::Process& rank, objects::Communicator& parent, std::string_view name, int mode,
           objects::Errhandler& handler)
    : ErrorTarget(kind, handler),
      process(rank),
      storage(name),
      mode_(mode),
      shared_(rank, parent),
      view_(view_of_bytes(rank.handles)) {
  communicator().name = objects::text_of("file ", name);
}

objects::Ref<File> File::open(runtime::Process& process, objects::Communicator& parent, std::string_view name, int mode,
                              const MakeHints& make_hints, objects::Errhandler& errhandler) {
  objects::Ref<File> file = new File(process, parent, name, mode, errhandler);
  objects::Hints hints;
  try {
    file->together(Where::here, [&] {
      file->require_same(mode, "amode");
      check_mode(mode);
      hints = make_hints();
    });
    file->open_storage(hints);
  } catch (const objects::Error&) {
    file->shared_.close();
    throw;
  }
  file->choose_aggregators();
  file->take_hints(hints);
  return file;
}

void File::open_storage(const objects::Hints& given) {
  wishes_.update_for_opening(given, is_first_rank());
  // Only one rank may create it, or the others would find that it exists.
  const int access = mode_ & MPI_MODE_RDONLY ? O_RDONLY : mode_ & MPI_MODE_WRONLY ? O_WRONLY : O_RDWR;
  const int creation = mode_ & MPI_MODE_CREATE ? O_CREAT | (mode_ & MPI_MODE_EXCL ? O_EXCL : 0) : 0;
  std::optional<Storage::OwnerAccess> access_for_others;
  together(Where::on_disk, [&] {
    if (!is_first_rank()) return;
    storage.open(access | creation, wishes_.permissions.value_or(0666));
    if (creation && wishes_.permissions) access_for_others.emplace(storage);
    if (mode_ & MPI_MODE_APPEND) position = storage.size();
  });
  if (mode_ & MPI_MODE_APPEND) {
    if (is_first_rank()) shared_.update_pointer(MPI_REPLACE, position);
    position = from_first_rank(position);
  }
  together(Where::on_disk, [&] {
    if (!is_first_rank()) storage.open(access, 0);
    if (storage.is_stream() && !(mode_ & MPI_MODE_SEQUENTIAL))
      fail(MPI_ERR_AMODE, system::quoted_text(storage.name()),
           " is a pipe or a terminal; open it with MPI_MODE_SEQUENTIAL");
  });
  if (mode_ & MPI_MODE_SEQUENTIAL) is_stream_ = from_first_rank(storage.is_stream());
}

void File::close() {
  finish_accesses();
  if (const auto unended = std::exchange(split_access, nullptr)) unended->check_free();
  const bool deletes = mode_ & MPI_MODE_DELETE_ON_CLOSE;
  std::optional<objects::Error> first_error;
  const auto in_any_case = [&](const std::function<void()>& action) {
    try {
      together(Where::on_disk, action);
    } catch (const objects::Error& error) {
      if (!first_error) first_error = error;
    }
  };
  if (!deletes) in_any_case([&] { sync_storage(); });
  in_any_case([&] { storage.close(); });
  if (deletes) in_any_case([&] { is_first_rank() ? storage.remove() : void(); });
  shared_.close();
  set_kind(objects::Kind::none);
  if (first_error) throw objects::Error(*first_error);
}

// The disk

void File::keep_for_sync(const objects::Error& error) {
  if (!kept_error_)
    kept_error_.emplace(error.code(), objects::text_of("in an access that nobody waited for, ", error.what()));
}

void File::sync_storage() {
  storage.sync();
  if (const std::optional<objects::Error> error = std::exchange(kept_error_, std::nullopt))
    throw objects::Error(*error);
}

void File::sync() {
  finish_accesses();
  together(Where::on_disk, [&] { sync_storage(); });
}

void File::change_size(Offset size, void (Storage::*change)(Offset)) {
  finish_accesses();
  together(Where::here, [&] {
    require_same(size, "size");
    if (size < 0) fail(MPI_ERR_ARG, "size is ", size, ", and must not be negative");
  });
  together(Where::on_disk, [&] {
    if (is_first_rank()) (storage.*change)(size);
  });
}

void File::resize(Offset size) { change_size(size, &Storage::resize); }
void File::preallocate(Offset size) { change_size(size, &Storage::preallocate); }

void File::set_atomic(bool is_atomic) {
  finish_accesses();
  together(Where::here, [&] { require_same(is_atomic, "flag"); });
  is_atomic_ = is_atomic;
}

// Hints

void File::choose_aggregators() {
  const protocols::Directory& directory = process.job->directory;
  const Aggregators::Candidate own{directory.locality(directory.self()).host,
                                   wishes_.aggregators_allowed_on(system::host_name()).value_or(-1)};
  aggregators_ = Aggregators(runtime::gather_from_all(process, communicator(), own, [] {}));
}

void File::set_hints(const MakeHints& make_hints) {
  finish_accesses();
  objects::Hints given;
  together(Where::here, [&] { given = make_hints(); });
  take_hints(given);
}

void File::take_hints(const objects::Hints& given) {
  wishes_.update(given, is_first_rank());
  hints_ = wishes_;
  fill_in_defaults();
  hints_.collective = from_first_rank(hints_.collective);
}

void File::fill_in_defaults() {
  constexpr std::size_t kibibyte = 1024, mebibyte = 1024 * kibibyte;
  const auto fill_in = [](std::size_t& size, std::size_t usual) { size = size > 0 ? size : usual; };
  CollectiveHints& collective = hints_.collective;
  fill_in(collective.block_size, storage.block_size());
  // A small chunk stays in the cache, but each rank's share of it should be worth a message.
  const std::size_t chunk_size = std::min(communicator().size() * 128 * kibibyte, 16 * mebibyte);
  fill_in(collective.buffer_size, std::max(chunk_size, collective.block_size));
  if (collective.buffer_size > collective.block_size)
    collective.buffer_size -= collective.buffer_size % collective.block_size;
  collective.aggregators = aggregators_.count_for(collective.aggregators);
  fill_in(hints_.independent.read_buffer_size, std::max(512 * kibibyte, storage.block_size()));
  fill_in(hints_.independent.write_buffer_size, std::max(512 * kibibyte, storage.block_size()));
}

objects::Hints File::report_hints() const {
  objects::Hints hints = hints_.report();
  if (storage.name().size() < MPI_MAX_INFO_VAL) hints.set("filename", storage.name());
  // HDF5 asks this, and syncs after each write unless it is true.
  hints.set("romio_visibility_immediate", storage.is_on_nfs() ? "false" : "true");
  return hints;
}

Choice File::two_phases_for(Direction direction) const {
  // In atomic mode each rank's data must land whole, and aggregators would cut it up.
  if (is_atomic_ || communicator().size() == 1 || (mode_ & MPI_MODE_SEQUENTIAL)) return Choice::disable;
  return direction == Direction::read ? hints_.collective.for_reads : hints_.collective.for_writes;
}

// The view and the pointers

void File::set_view(const std::function<View()>& make_view, const MakeHints& make_hints) {
  finish_accesses();
  std::optional<View> view;
  objects::Hints given;
  together(Where::here, [&] {
    view = make_view();
    given = make_hints();
  });
  const Offset old_pointer = from_first_rank(is_first_rank() ? shared_.update_pointer(MPI_REPLACE, 0) : 0);
  if (view->displacement == MPI_DISPLACEMENT_CURRENT) view->displacement = view_.offset_of(old_pointer);
  view_ = std::move(*view);
  position = 0;
  take_hints(given);
}

Offset File::size() {
  if (!is_atomic_ || is_stream_) return storage.size();
  Offset size = 0;
  const std::function<void()> ask = [&] { size = storage.size(); };
  Activity activity(process, storage.name(), -1);
  activity.run(shared_.atomically(activity, Direction::read, ask));
  if (activity.failure) throw objects::Error(*activity.failure);
  return size;
}

Offset File::position_after_seek(Offset current, Offset offset, int whence) {
  if (whence != MPI_SEEK_SET && whence != MPI_SEEK_CUR && whence != MPI_SEEK_END)
    fail(MPI_ERR_ARG, "whence is ", whence, ", not MPI_SEEK_SET, MPI_SEEK_CUR or MPI_SEEK_END");
  const Offset from = whence == MPI_SEEK_SET ? 0 : whence == MPI_SEEK_CUR ? current : view_.position_from(size());
  Offset to = 0;
  if (__builtin_add_overflow(from, offset, &to) || to < 0)
    fail(MPI_ERR_ARG, "offset is ", offset, " from position ", from, ", which leads outside the view");
  return to;
}

void File::seek_shared(Offset offset, int whence) {
  together(Where::here, [&] {
    const std::array own{offset, Offset{whence}};
    if (from_first_rank(own) != own)
      fail(MPI_ERR_NOT_SAME, "offset or whence differs from rank 0's; all ranks must give the same");
  });
  together(Where::here, [&] {
    if (is_first_rank())
      shared_.update_pointer(MPI_REPLACE, position_after_seek(shared_.update_pointer(MPI_NO_OP), offset, whence));
  });
}

Offset File::claim_in_rank_order(Offset etypes) {
  const std::vector<Offset> all = runtime::gather_from_all(process, communicator(), etypes, [] {});
  const auto sum_before = [&](std::ptrdiff_t rank) {
    return std::accumulate(all.begin(), all.begin() + rank, Offset{0});
  };
  const Offset start =
      from_first_rank(is_first_rank() ? shared_.update_pointer(MPI_SUM, sum_before(std::ssize(all))) : 0);
  return start + sum_before(communicator().rank());
}

}  // namespace verbatim::io
