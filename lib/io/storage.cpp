#include "lib/io/storage.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <optional>
#include <system_error>
#include <utility>

#include "datatype/range_lists.hpp"
#include "lib/objects/error.hpp"
#include "lib/runtime/counters.hpp"
#include "lib/system/descriptor.hpp"
#include "lib/system/text.hpp"

namespace verbatim::io {
namespace {

using datatype::Range;
using runtime::FileEvent;

/// Those of ROMIO's drivers for file systems that are mounted like any other.
constexpr std::array<std::string_view, 8> prefixes{
    "gpfs:", "lustre:", "nfs:", "panfs:", "pvfs2:", "testfs:", "ufs:", "xfs:"};

struct Diagnosis {
  int error_class;
  const char* remedy;
};

Diagnosis diagnose(int reason) {
  switch (reason) {
    case ENOENT: return {MPI_ERR_NO_SUCH_FILE, "; check the name, and that every rank's host has its folder"};
    case EEXIST: return {MPI_ERR_FILE_EXISTS, "; delete it, or leave out MPI_MODE_EXCL"};
    case EACCES:
    case EPERM: return {MPI_ERR_ACCESS, "; check the permissions of the file and its folder"};
    case EROFS: return {MPI_ERR_READ_ONLY, "; choose another file system"};
    case ENOSPC: return {MPI_ERR_NO_SPACE, "; free some space, or choose another file system"};
    case EDQUOT: return {MPI_ERR_QUOTA, "; delete some files, or ask for a larger quota"};
    case EISDIR:
    case ELOOP:
    case ENAMETOOLONG:
    case ENOTDIR: return {MPI_ERR_BAD_FILE, "; check the name"};
    case EBUSY:
    case ETXTBSY: return {MPI_ERR_FILE_IN_USE, "; wait until its user has finished"};
    case ENOMEM: return {MPI_ERR_NO_MEM, "; free some memory"};
    case EFAULT: return {MPI_ERR_BUFFER, "; check the buffer, the count and the datatype"};
    case EFBIG: return {MPI_ERR_IO, "; check the offset, and see ulimit -f"};
    case EMFILE: return {MPI_ERR_IO, "; close some files, or see ulimit -n"};
    default: return {MPI_ERR_IO, ""};
  }
}

}  // namespace

/// An NFS client may write back a whole page of its cache, holes included, and may read from a stale one. Taking a lock
/// on a range refreshes the cache and confines the write, and releasing it sends the data to the server.
class Storage::RangeLock {
 public:
  /// The threads of a rank take turns, since they share the descriptor's locks.
  RangeLock(Storage& storage, Direction direction, Offset offset, std::size_t size)
      : turn_(storage.range_lock_mutex_), descriptor_(storage.descriptor_) {
    range_.l_type = direction == Direction::read ? F_RDLCK : F_WRLCK;
    range_.l_start = offset;
    range_.l_len = static_cast<off_t>(size);
    if (TEMP_FAILURE_RETRY(::fcntl(descriptor_, F_OFD_SETLKW, &range_)) != 0) storage.fail("lock", errno);
  }
  ~RangeLock() {
    range_.l_type = F_UNLCK;
    ::fcntl(descriptor_, F_OFD_SETLK, &range_);
  }

 private:
  std::scoped_lock<std::mutex> turn_;
  int descriptor_;
  struct flock range_{};
};

Storage::OwnerAccess::OwnerAccess(const Storage& storage) {
  struct stat facts{};
  if (!storage.has_new_name_ || ::fstat(storage.descriptor_, &facts) != 0) return;
  permissions_ = facts.st_mode & ALLPERMS;
  const mode_t wider = permissions_ | S_IRUSR | S_IWUSR;
  if (wider != permissions_ && ::fchmod(storage.descriptor_, wider) == 0) descriptor_ = storage.descriptor_;
}

Storage::OwnerAccess::~OwnerAccess() {
  if (descriptor_ >= 0) ::fchmod(descriptor_, permissions_);
}

Storage::Storage(std::string_view name) : name_(name) {
  const std::string prefix = system::lower_case(name.substr(0, name.find(':') + 1));
  if (std::ranges::count(prefixes, prefix) > 0) name.remove_prefix(prefix.size());
  is_on_nfs_ = prefix == "nfs:";
  path_ = name;
}

Storage::~Storage() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void Storage::fail(const char* action, int reason) const {
  // An error's string is short, and the reason must fit.
  constexpr std::size_t longest = 250;
  const std::string shown = name_.size() > longest ? "..." + name_.substr(name_.size() - longest) : name_;
  const auto [error_class, remedy] = diagnose(reason);
  objects::fail(error_class, "cannot ", action, " ", system::quoted_text(shown), ": ",
                std::generic_category().message(reason), remedy);
}

void Storage::open(int flags, mode_t permissions) {
  if (path_.empty()) objects::fail(MPI_ERR_BAD_FILE, "filename is empty");
  int reason = 0;
  {
    const system::StandardStreamGuard guard;
    descriptor_ = TEMP_FAILURE_RETRY(::open(path_.c_str(), flags | O_CLOEXEC | O_NOCTTY, permissions));
    reason = errno;
  }
  if (descriptor_ < 0) fail("open", reason);
  struct stat facts{};
  if (::fstat(descriptor_, &facts) != 0) fail("open", errno);
  if (S_ISDIR(facts.st_mode)) fail("open", EISDIR);
  block_size_ = std::max<std::size_t>(facts.st_blksize, 4096);
  is_stream_ = ::lseek(descriptor_, 0, SEEK_CUR) < 0;
  struct statfs file_system{};
  is_on_nfs_ |= ::fstatfs(descriptor_, &file_system) == 0 && file_system.f_type == NFS_SUPER_MAGIC;
  has_new_name_ = (flags & O_CREAT) != 0 && S_ISREG(facts.st_mode) && facts.st_size == 0;
  // The program may change its folder before the file is deleted.
  std::error_code unknown;
  if (const auto whole = std::filesystem::absolute(path_, unknown); !unknown) path_ = whole;
}

void Storage::close() {
  // The descriptor is gone even if this fails.
  if (::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) fail("close", errno);
}

void Storage::remove() const {
  if (::unlink(path_.c_str()) != 0) fail("delete", errno);
}

ssize_t Storage::move_some(Direction direction, Offset offset, std::span<const Range> memory) const {
  const auto* vectors = reinterpret_cast<const iovec*>(memory.data());
  const int count = static_cast<int>(memory.size());
  auto* first = reinterpret_cast<void*>(memory[0].address);
  if (direction == Direction::read) {
    if (is_stream_) return ::readv(descriptor_, vectors, count);
    return count == 1 ? ::pread(descriptor_, first, memory[0].length, offset)
                      : ::preadv(descriptor_, vectors, count, offset);
  }
  if (is_stream_) return ::writev(descriptor_, vectors, count);
  return count == 1 ? ::pwrite(descriptor_, first, memory[0].length, offset)
                    : ::pwritev(descriptor_, vectors, count, offset);
}

std::size_t Storage::move(Direction direction, Offset offset, std::span<Range> memory) {
  const bool writes = direction == Direction::write;
  std::optional<RangeLock> lock;
  if (is_on_nfs_) lock.emplace(*this, direction, offset, datatype::total_length(memory));
  if (writes) has_changes_ = true;
  std::size_t total = 0;
  while (!memory.empty()) {
    const ssize_t result = TEMP_FAILURE_RETRY(move_some(direction, offset + static_cast<Offset>(total), memory));
    if (result < 0) fail(writes ? "write" : "read", errno);
    if (result == 0 && writes) fail("write", ENOSPC);
    auto moved = static_cast<std::size_t>(result);
    runtime::file_traffic().add(writes ? FileEvent::disk_write : FileEvent::disk_read, moved);
    if (moved == 0) break;
    total += moved;
    for (; !memory.empty() && memory[0].length <= moved; memory = memory.subspan(1)) moved -= memory[0].length;
    if (moved > 0) memory[0] = {memory[0].address + moved, memory[0].length - moved};
  }
  return total;
}

std::size_t Storage::move(Direction direction, Offset offset, std::byte* memory, std::size_t size) {
  Range range{reinterpret_cast<std::uintptr_t>(memory), size};
  return move(direction, offset, {&range, 1});
}

Offset Storage::size() const {
  // Unlike `fstat`, this asks an NFS server, and knows the size of a device.
  const off_t end = is_stream_ ? 0 : ::lseek(descriptor_, 0, SEEK_END);
  if (end < 0) fail("find the size of", errno);
  return end;
}

void Storage::resize(Offset size) {
  has_changes_ = true;
  if (TEMP_FAILURE_RETRY(::ftruncate(descriptor_, size)) != 0) fail("resize", errno);
}

void Storage::preallocate(Offset size) {
  has_changes_ = true;
  int reason = size > 0 ? EINTR : 0;
  while (reason == EINTR) reason = ::posix_fallocate(descriptor_, 0, size);
  if (reason != 0) fail("preallocate", reason);
}

void Storage::sync() {
  const bool is_new = has_new_name_.exchange(false);
  if (!has_changes_.exchange(false) && !is_new) return;
  runtime::file_traffic().add(FileEvent::disk_sync, 0);
  // A device or a pipe has nothing to sync.
  if (TEMP_FAILURE_RETRY(::fsync(descriptor_)) != 0 && errno != EINVAL) {
    has_changes_ = true;
    fail("sync", errno);
  }
  if (is_new) sync_folder();
}

/// A new file survives a crash only if its name does. Some folders cannot be read or synced, which is no error.
void Storage::sync_folder() const {
  const std::filesystem::path name = std::filesystem::path(path_).parent_path();
  const system::Descriptor folder(::open(name.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder) TEMP_FAILURE_RETRY(::fsync(folder.get()));
}

}  // namespace verbatim::io
