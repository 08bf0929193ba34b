// Types that nest to the limit can be made, used and freed on a stack of 64 KiB.
#include <mpi.h>
#include <pthread.h>

#include <array>
#include <cstdio>
#include <vector>

namespace {

/// Each level adds a few bytes after a gap, to one side or the other, so that no rule can simplify it.
bool works(bool adds_in_front) {
  MPI_Datatype type = MPI_CHAR;
  std::vector<char> is_data{1};
  for (int level = 0; level < 990; ++level) {
    const int added = 1 + level * level % 7;
    const auto width = static_cast<MPI_Aint>(is_data.size());
    const std::array<int, 2> lengths{adds_in_front ? added : 1, adds_in_front ? 1 : added};
    const std::array<MPI_Aint, 2> places{0, (adds_in_front ? added : width) + 1};
    const std::array<MPI_Datatype, 2> types{adds_in_front ? MPI_CHAR : type, adds_in_front ? type : MPI_CHAR};
    MPI_Datatype inner = type;
    MPI_Type_create_struct(2, lengths.data(), places.data(), types.data(), &type);
    if (level > 0) MPI_Type_free(&inner);
    is_data.insert(adds_in_front ? is_data.begin() : is_data.end(), 0);
    is_data.insert(adds_in_front ? is_data.begin() : is_data.end(), added, 1);
  }
  MPI_Type_commit(&type);

  std::vector<char> memory(is_data.size()), expected, only_data(is_data.size());
  for (std::size_t at = 0; at < memory.size(); ++at) {
    memory[at] = static_cast<char>(1 + at % 101);
    if (is_data[at] != 0) expected.push_back(only_data[at] = memory[at]);
  }
  std::vector<char> packed(expected.size()), external(expected.size()), received(memory.size());
  int position = 0;
  MPI_Aint external_position = 0;
  const auto size = static_cast<int>(packed.size());
  MPI_Pack(memory.data(), 1, type, packed.data(), size, &position, MPI_COMM_SELF);
  MPI_Pack_external("external32", memory.data(), 1, type, external.data(), size, &external_position);
  MPI_Sendrecv(memory.data(), 1, type, 0, 0, received.data(), 1, type, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  MPI_Type_free(&type);
  return packed == expected && external == expected && received == only_data;
}

}  // namespace

int main() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  static bool passed = false;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 64 << 10);
  const auto body = [](void* nothing) {
    passed = works(false) && works(true);
    return nothing;
  };
  pthread_t thread{};
  if (pthread_create(&thread, &attributes, body, nullptr) == 0) pthread_join(thread, nullptr);
  MPI_Finalize();
  if (!passed) std::puts("a deep type moved the wrong bytes");
  return passed ? 0 : 1;
}
