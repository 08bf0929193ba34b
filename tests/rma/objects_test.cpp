// Making and freeing windows, and what they carry.
#include "tests/rma/test_window.hpp"

namespace verbatim::tests {
namespace {

template <class T>
T* attribute_of(MPI_Win win, int keyval) {
  T* value = nullptr;
  int is_set = 0;
  MPI_Win_get_attr(win, keyval, &value, &is_set);
  return is_set ? value : nullptr;
}

std::string hint_of(MPI_Win win, const char* key) {
  MPI_Info info{};
  MPI_Win_get_info(win, &info);
  std::array<char, 64> value{};
  int length = value.size(), is_set = 0;
  MPI_Info_get_string(info, key, &length, value.data(), &is_set);
  MPI_Info_free(&info);
  return value.data();
}

std::pair<MPI_Win, int> reported;
void note_error(MPI_Win* win, int* code, ...) { reported = {*win, class_of(*code)}; }

}  // namespace

TEST_CASE("a shared window is contiguous, and MPI_PROC_NULL names its first segment that is not empty", "[windows]") {
  MPI_Comm host{};
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  const int first = size_of(host) > 1 ? 1 : 0;
  int *own = nullptr, *all = nullptr, unit = 0;
  MPI_Win win{};
  MPI_Win_allocate_shared(rank_in(host) < first ? 0 : sizeof(int), sizeof(int), MPI_INFO_NULL, host, &own, &win);
  if (rank_in(host) >= first) *own = rank_in(host);
  MPI_Win_fence(0, win);
  MPI_Aint size = 0;
  MPI_Win_shared_query(win, MPI_PROC_NULL, &size, &unit, &all);
  CHECK((size == sizeof(int) && unit == sizeof(int)));
  for (int rank = first; rank < size_of(host); ++rank) CHECK(all[rank - first] == rank);
  MPI_Win_free(&win);

  if (size_of(host) < size_of()) {
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    CHECK(class_of(MPI_Win_allocate_shared(4, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &own, &win)) == MPI_ERR_RMA_SHARED);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
  }
  MPI_Comm_free(&host);
}

TEST_CASE("a window has attributes, a name, hints and an error handler", "[windows]") {
  MPI_Info info{};
  MPI_Info_create(&info);
  MPI_Info_set(info, "accumulate_ordering", "none");
  MPI_Info_set(info, "no_locks", "perhaps");
  MPI_Info_set(info, "mpi_minimum_memory_alignment", "1048576");
  char* base = nullptr;
  MPI_Win win{};
  MPI_Win_allocate_c(24, 8, info, MPI_COMM_WORLD, &base, &win);
  MPI_Info_free(&info);
  CHECK(reinterpret_cast<std::uintptr_t>(base) % (1 << 20) == 0);
  CHECK(attribute_of<char>(win, MPI_WIN_BASE) == base);
  CHECK(*attribute_of<MPI_Aint>(win, MPI_WIN_SIZE) == 24);
  CHECK(*attribute_of<int>(win, MPI_WIN_DISP_UNIT) == 8);
  CHECK(*attribute_of<int>(win, MPI_WIN_CREATE_FLAVOR) == MPI_WIN_FLAVOR_ALLOCATE);
  CHECK(*attribute_of<int>(win, MPI_WIN_MODEL) == MPI_WIN_UNIFIED);
  CHECK(hint_of(win, "accumulate_ordering") == "none");
  CHECK(hint_of(win, "no_locks") == "false");

  std::array<char, MPI_MAX_OBJECT_NAME> name{};
  int length = 0, keyval = 0, deletions = 0;
  MPI_Win_set_name(win, "halo ");
  MPI_Win_get_name(win, name.data(), &length);
  CHECK(std::string(name.data(), length) == "halo");
  MPI_Win_create_keyval(
      MPI_WIN_NULL_COPY_FN, [](MPI_Win, int, void* value, void*) { return ++*static_cast<int*>(value), MPI_SUCCESS; },
      &keyval, nullptr);
  MPI_Win_set_attr(win, keyval, &deletions);
  CHECK(attribute_of<int>(win, keyval) == &deletions);

  MPI_Errhandler handler{};
  MPI_Win_create_errhandler(note_error, &handler);
  MPI_Win_set_errhandler(win, handler);
  MPI_Errhandler_free(&handler);
  MPI_Win_attach(win, base, 1);
  CHECK(reported == std::pair(win, MPI_ERR_RMA_FLAVOR));

  MPI_Win freed = win;
  MPI_Win_free(&win);
  MPI_Win_free_keyval(&keyval);
  CHECK((win == MPI_WIN_NULL && deletions == 1));
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  CHECK(class_of(MPI_Put(&length, 1, MPI_INT, 0, 0, 1, MPI_INT, freed)) == MPI_ERR_WIN);
  CHECK(class_of(MPI_Win_allocate(-1, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win)) == MPI_ERR_SIZE);
  CHECK(class_of(MPI_Win_create(&length, 4, 0, MPI_INFO_NULL, MPI_COMM_WORLD, &win)) == MPI_ERR_DISP);
  const MPI_Aint too_much = rank_in() == 0 ? MPI_Aint{1} << 60 : 8;
  CHECK(class_of(MPI_Win_allocate(too_much, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win)) == MPI_ERR_NO_MEM);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
}

}  // namespace verbatim::tests
