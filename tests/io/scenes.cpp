// Programs for two ranks, whose hangs, counters, instructions and memory the scripts look at.
// Usage: file_scenes NAME [BLOCKS]
#include <mpi.h>
#include <sys/resource.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

namespace {

constexpr int block = 32;

long peak_kibibytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

[[gnu::noinline]] void counted(std::string_view name, MPI_File file, int rank, std::vector<char>& data) {
  const int size = static_cast<int>(data.size());
  std::vector<MPI_Aint> starts;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  if (name == "list") {
    // Irregular gaps, so that the list stays one.
    for (MPI_Aint at = 0; at < size / block; ++at) starts.push_back(3 * block * at + at * at % 1009 % block);
    MPI_Type_create_hindexed_block(size / block, block, starts.data(), MPI_BYTE, &type);
  } else {
    MPI_Type_vector(size / block, block, 2 * block, MPI_BYTE, &type);
  }
  MPI_Type_commit(&type);
  MPI_File_set_view(file, MPI_Offset{name == "list" ? 2 * block : block} * rank, MPI_BYTE, type, "native",
                    MPI_INFO_NULL);
  MPI_Type_free(&type);
  if (name == "skipped" && rank == 1) MPI_Barrier(MPI_COMM_WORLD);
  (name == "alone" ? MPI_File_write_at : MPI_File_write_at_all)(file, 0, data.data(), size, MPI_BYTE,
                                                                MPI_STATUS_IGNORE);
  MPI_File_sync(file);
  MPI_Request request = MPI_REQUEST_NULL;
  if (name == "nonblocking") MPI_File_iread_at_all(file, 0, data.data(), size, MPI_BYTE, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  (name == "alone" ? MPI_File_read_at : MPI_File_read_at_all)(file, 0, data.data(), size, MPI_BYTE, MPI_STATUS_IGNORE);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const std::string_view name = argv[1];
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  if (name == "bad-hint") MPI_Info_set(info, "cb_nodes", "many");
  MPI_File file = MPI_FILE_NULL;
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  MPI_File_open(MPI_COMM_WORLD, "state.bin", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, info, &file);
  MPI_Info_free(&info);
  std::vector<char> data(block * (argc > 2 ? std::strtoul(argv[2], nullptr, 10) : 4096), 'x');
  const long before = peak_kibibytes();
  counted(name, file, rank, data);
  if (name == "memory" && rank == 0) std::printf("%ld\n", peak_kibibytes() - before);
  MPI_File_close(&file);
  MPI_Finalize();
}
