// Collective writes and reads of one file, in which the ranks' data interleave. The file stays in the page cache, so
// these time the library and not the disk.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <string>

#include "benchmark.hpp"

namespace verbatim::bench {
namespace {

enum class FileShape { blocks, subarray };

/// In both shapes the ranks take turns with blocks of one length. A subarray's are the rows of each rank's cube.
class FileTrial final : public Trial {
 public:
  FileTrial(const Job& job, std::size_t size, FileShape shape, bool writes)
      : job_(job),
        writes_(writes),
        block_(shape == FileShape::blocks ? size : size * sizeof(double)),
        own_(shape == FileShape::blocks ? std::max<std::size_t>((4 << 20) / size, 1) * size : size * size * block_) {
    int owner = getpid();
    MPI_Bcast(&owner, 1, MPI_INT, 0, MPI_COMM_WORLD);
    name_ = "verbatim-bench-" + std::to_string(owner) + ".tmp";
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    const int mode = MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    MPI_File_open(MPI_COMM_WORLD, name_.c_str(), mode, MPI_INFO_NULL, &file_);
    if (shape == FileShape::blocks) {
      const Type type(vector_of(own_.size() / block_, block_, block_ * job.ranks, MPI_BYTE));
      MPI_File_set_view(file_, static_cast<MPI_Offset>(block_) * job.rank, MPI_BYTE, type, "native", MPI_INFO_NULL);
    } else {
      const int side = static_cast<int>(size);
      const std::array whole{side, side, side * job.ranks}, part{side, side, side}, start{0, 0, side * job.rank};
      MPI_Datatype cube{};
      MPI_Type_create_subarray(3, whole.data(), part.data(), start.data(), MPI_ORDER_C, MPI_DOUBLE, &cube);
      MPI_File_set_view(file_, 0, element_ = MPI_DOUBLE, Type(cube), "native", MPI_INFO_NULL);
    }
  }
  ~FileTrial() override { MPI_File_close(&file_); }

  double run(int iterations) override {
    return seconds_for_each(iterations, [&] { move(writes_); });
  }

  void fill(int seed) override {
    for (std::size_t index = 0; index < own_.size(); ++index) own_[index] = byte_at(seed, offset_of(index));
    if (writes_) return;
    move(true);
    std::ranges::fill(own_, 0);
    MPI_Barrier(MPI_COMM_WORLD);
  }

  bool is_right(int seed) override {
    if (writes_) {
      MPI_File_sync(file_);
      MPI_Barrier(MPI_COMM_WORLD);
      std::string whole(own_.size() * job_.ranks, 0);
      std::ifstream(name_).read(whole.data(), std::ssize(whole));
      for (std::size_t index = 0; index < own_.size(); ++index) own_[index] = whole[offset_of(index)];
    }
    MPI_Barrier(MPI_COMM_WORLD);
    for (std::size_t index = 0; index < own_.size(); ++index) {
      if (own_[index] != byte_at(seed, offset_of(index))) return false;
    }
    return true;
  }

  std::size_t bytes() const override { return own_.size(); }

 private:
  std::size_t offset_of(std::size_t index) const {
    return (index / block_ * job_.ranks + job_.rank) * block_ + index % block_;
  }

  void move(bool writes) {
    const int count = static_cast<int>(own_.size() / (element_ == MPI_BYTE ? 1 : sizeof(double)));
    if (writes) MPI_File_write_at_all(file_, 0, own_.data(), count, element_, MPI_STATUS_IGNORE);
    if (!writes) MPI_File_read_at_all(file_, 0, own_.data(), count, element_, MPI_STATUS_IGNORE);
  }

  Job job_;
  bool writes_;
  std::size_t block_;
  Array<unsigned char> own_;
  MPI_Datatype element_ = MPI_BYTE;
  std::string name_;
  MPI_File file_ = MPI_FILE_NULL;
};

constexpr std::array<Benchmark, 4> benchmarks_of_files{{
    {"file-write", "MPI_File_write_at_all of 4 MiB a rank, in blocks that interleave", "bytes in a block", 32, 64 << 10,
     false, make<FileTrial, FileShape::blocks, true>},
    {"file-read", "MPI_File_read_at_all of the same", "bytes in a block", 32, 64 << 10, false,
     make<FileTrial, FileShape::blocks, false>},
    {"file-write-3d", "MPI_File_write_at_all of each rank's cube of a 3-D array", "doubles along a cube", 64, 128,
     false, make<FileTrial, FileShape::subarray, true>},
    {"file-read-3d", "MPI_File_read_at_all of the same", "doubles along a cube", 64, 128, false,
     make<FileTrial, FileShape::subarray, false>},
}};

}  // namespace

std::span<const Benchmark> file_benchmarks() { return benchmarks_of_files; }

}  // namespace verbatim::bench
