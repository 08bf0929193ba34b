// File I/O on device buffers.
#include <unistd.h>

#include <filesystem>

#include "tests/cuda/support.hpp"

namespace verbatim::tests {
namespace {

/// A temporary file, in which the ranks' ints take turns.
class Interleaved {
 public:
  explicit Interleaved(const char* representation) {
    int id = getpid();
    MPI_Bcast(&id, 1, MPI_INT, 0, MPI_COMM_WORLD);
    const auto name = std::filesystem::temp_directory_path() / ("verbatim-gpu-" + std::to_string(id));
    REQUIRE(MPI_File_open(MPI_COMM_WORLD, name.c_str(), MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                          MPI_INFO_NULL, &file_) == MPI_SUCCESS);
    const Derived own(MPI_Type_create_resized, MPI_INT, 0, 4 * size_of());
    REQUIRE(MPI_File_set_view(file_, MPI_Offset{4} * rank_in(), MPI_INT, own, representation, MPI_INFO_NULL) ==
            MPI_SUCCESS);
  }
  Interleaved(const Interleaved&) = delete;
  Interleaved& operator=(const Interleaved&) = delete;
  ~Interleaved() { MPI_File_close(&file_); }
  operator MPI_File() const { return file_; }

 private:
  MPI_File file_ = MPI_FILE_NULL;
};

template <bool reads>
int negate(void* memory, MPI_Datatype /*type*/, int count, void* file, MPI_Offset first, void* /*state*/) {
  int* in_memory = static_cast<int*>(memory) + first;
  int* in_file = static_cast<int*>(file);
  std::transform(reads ? in_file : in_memory, (reads ? in_file : in_memory) + count, reads ? in_memory : in_file,
                 std::negate());
  return MPI_SUCCESS;
}

int extent_in_file(MPI_Datatype /*type*/, MPI_Aint* extent, void* /*state*/) {
  *extent = sizeof(int);
  return MPI_SUCCESS;
}

}  // namespace

TEST_CASE("files are written from device buffers and read into them", "[device-files]") {
  const gpu::Current current;
  MPI_Register_datarep("negated", negate<true>, negate<false>, extent_in_file, nullptr);
  for (const char* representation : {"native", "external32", "negated"}) {
    for (const bool is_collective : {false, true}) {
      CAPTURE(representation, is_collective);
      const int count = is_collective ? 100000 : 500;
      const Interleaved file(representation);
      const std::vector<int> numbers = numbers_from(rank_in() * count, count);
      const gpu::Array<int> written(numbers), read(std::vector(2 * numbers.size(), -1));
      MPI_Request request = MPI_REQUEST_NULL;
      (is_collective ? MPI_File_iwrite_at_all : MPI_File_iwrite_at)(file, 0, written.data(), count, MPI_INT, &request);
      REQUIRE(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS);
      MPI_File_sync(file);
      std::vector<int> on_host(count);
      MPI_File_read_at(file, 0, on_host.data(), count, MPI_INT, MPI_STATUS_IGNORE);
      CHECK((on_host == numbers));

      // The callbacks know only arrays.
      const int stride = representation == std::string_view("negated") ? 1 : 2;
      const Derived spaced(MPI_Type_vector, count, 1, stride, MPI_INT);
      REQUIRE((is_collective ? MPI_File_read_at_all : MPI_File_read_at)(file, 0, read.data(), 1, spaced,
                                                                        MPI_STATUS_IGNORE) == MPI_SUCCESS);
      std::vector<int> expected(read.size(), -1);
      for (std::size_t at = 0; at < numbers.size(); ++at) expected[at * stride] = numbers[at];
      CHECK((read.read() == expected));
    }
  }
}

TEST_CASE("a GPU that fails during an access to a file gives an error", "[stand-in]") {
  const gpu::Current current;
  for (const char* representation : {"native", "external32"}) {
    const Interleaved file(representation);
    const gpu::Array<int> array(100);
    REQUIRE(MPI_File_write_at(file, 0, array.data(), 100, MPI_INT, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    const Failing failing("cuMemcpyAsync");
    CHECK(class_of(MPI_File_write_at(file, 0, array.data(), 100, MPI_INT, MPI_STATUS_IGNORE)) == MPI_ERR_OTHER);
    MPI_Request request = MPI_REQUEST_NULL;
    REQUIRE(MPI_File_iread_at(file, 0, array.data(), 100, MPI_INT, &request) == MPI_SUCCESS);
    CHECK(string_of(MPI_Wait(&request, MPI_STATUS_IGNORE)).find("cuMemcpyAsync failed") != std::string::npos);
  }
}

}  // namespace verbatim::tests
