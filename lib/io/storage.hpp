// One rank's descriptor of a file. Every system call on a file is made here, and a failure throws an `objects::Error`
// with the file's name and the system's reason. Any thread may call, without the rank's lock.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <string_view>

#include "datatype/range.hpp"

namespace verbatim::io {

using Offset = std::int64_t;
enum class Direction : std::uint8_t { read, write };

class Storage {
 public:
  /// `name` may begin with one of ROMIO's prefixes.
  explicit Storage(std::string_view name);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  /// While it lives the owner may read and write the file, so that other ranks can open one that was made read-only.
  class OwnerAccess {
   public:
    explicit OwnerAccess(const Storage& storage);
    OwnerAccess(const OwnerAccess&) = delete;
    OwnerAccess& operator=(const OwnerAccess&) = delete;
    ~OwnerAccess();

   private:
    int descriptor_ = -1;  ///< Unless it has changed the permissions.
    mode_t permissions_ = 0;
  };

  /// Takes the flags and permissions of `open`.
  void open(int flags, mode_t permissions);
  void close();
  void remove() const;

  /// Moves the bytes of `memory`, whose ranges it uses up, to or from consecutive bytes of the file. Returns how many,
  /// which is fewer only where a read meets the end of the file.
  std::size_t move(Direction direction, Offset offset, std::span<datatype::Range> memory);
  std::size_t move(Direction direction, Offset offset, std::byte* memory, std::size_t size);

  Offset size() const;
  void resize(Offset size);
  void preallocate(Offset size);
  /// Brings this rank's changes to the disk.
  void sync();

  /// As the program gave it.
  const std::string& name() const { return name_; }
  /// The file system's block or stripe.
  std::size_t block_size() const { return block_size_; }
  bool is_on_nfs() const { return is_on_nfs_; }
  /// A pipe or a terminal, which has no offsets.
  bool is_stream() const { return is_stream_; }

 private:
  class RangeLock;
  [[noreturn]] void fail(const char* action, int reason) const;
  ssize_t move_some(Direction direction, Offset offset, std::span<const datatype::Range> memory) const;
  void sync_folder() const;

  std::string name_;
  std::string path_;
  int descriptor_ = -1;
  std::size_t block_size_ = 0;
  bool is_on_nfs_ = false;
  bool is_stream_ = false;
  std::atomic<bool> has_changes_ = false;
  std::atomic<bool> has_new_name_ = false;
  std::mutex range_lock_mutex_;
};

}  // namespace verbatim::io
