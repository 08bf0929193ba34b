// MPI_T while the job runs. tests/jobs/sessions.cpp has its use before and after.
#include <array>
#include <set>

#include "tests/mpi/support.hpp"

namespace verbatim::tests {
namespace {

TEST_CASE("Each variable has a name that finds it, a description and one category", "[tools]") {
  MPI_T_init_thread(MPI_THREAD_SINGLE, nullptr);
  int settings = 0, counters = 0, categories = 0;
  MPI_T_cvar_get_num(&settings);
  MPI_T_pvar_get_num(&counters);
  MPI_T_category_get_num(&categories);
  REQUIRE((settings > 0 && counters > 0));

  std::array<char, 100> name{};
  std::multiset<int> listed_settings, listed_counters;
  for (int category = 0; category < categories; ++category) {
    int length = name.size(), cvars = 0, pvars = 0, found = -1;
    MPI_T_category_get_info(category, name.data(), &length, nullptr, nullptr, &cvars, &pvars, nullptr);
    MPI_T_category_get_index(name.data(), &found);
    REQUIRE(found == category);
    std::vector<int> indices(cvars + pvars);
    MPI_T_category_get_cvars(category, cvars, indices.data());
    MPI_T_category_get_pvars(category, pvars, indices.data() + cvars);
    listed_settings.insert(indices.begin(), indices.begin() + cvars);
    listed_counters.insert(indices.begin() + cvars, indices.end());
  }
  for (int index = 0; index < settings; ++index) {
    int length = name.size(), described = 0, found = -1;
    MPI_T_cvar_get_info(index, name.data(), &length, nullptr, nullptr, nullptr, nullptr, &described, nullptr, nullptr);
    MPI_T_cvar_get_index(name.data(), &found);
    REQUIRE((found == index && described > 1 && listed_settings.count(index) == 1));
  }
  for (int index = 0; index < counters; ++index) {
    int length = name.size(), described = 0, kind = 0, found = -1;
    MPI_T_pvar_get_info(index, name.data(), &length, nullptr, &kind, nullptr, nullptr, nullptr, &described, nullptr,
                        nullptr, nullptr, nullptr);
    MPI_T_pvar_get_index(name.data(), kind, &found);
    REQUIRE((found == index && described > 1 && listed_counters.count(index) == 1));
  }
  MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
  REQUIRE(MPI_T_cvar_handle_alloc(settings, nullptr, &handle, &counters) == MPI_T_ERR_INVALID_INDEX);
  REQUIRE(MPI_T_cvar_read(handle, name.data()) == MPI_T_ERR_INVALID_HANDLE);
  MPI_T_finalize();
}

TEST_CASE("A performance variable counts while it is started", "[tools]") {
  MPI_T_init_thread(MPI_THREAD_SINGLE, nullptr);
  MPI_T_pvar_session session = MPI_T_PVAR_SESSION_NULL, other = MPI_T_PVAR_SESSION_NULL;
  MPI_T_pvar_session_create(&session);
  MPI_T_pvar_session_create(&other);
  const auto open = [&](const char* name, int kind) {
    int index = -1, count = 0;
    MPI_T_pvar_handle handle = MPI_T_PVAR_HANDLE_NULL;
    MPI_T_pvar_get_index(name, kind, &index);
    REQUIRE(MPI_T_pvar_handle_alloc(session, index, nullptr, &handle, &count) == MPI_SUCCESS);
    return handle;
  };
  const std::string way = setting("VERBATIM_TRANSPORT") + "_eager_contiguous";
  MPI_T_pvar_handle messages = open(("verbatim_sent_" + way).c_str(), MPI_T_PVAR_CLASS_COUNTER);
  MPI_T_pvar_handle bytes = open(("verbatim_bytes_" + way).c_str(), MPI_T_PVAR_CLASS_AGGREGATE);
  unsigned long long value = 0;
  const auto read_after_swap = [&](MPI_T_pvar_handle handle) {
    double data = 0;
    MPI_Sendrecv_replace(&data, 1, MPI_DOUBLE, 1 - rank_in(), 0, 1 - rank_in(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_T_pvar_read(session, handle, &value);
    return value;
  };

  REQUIRE(read_after_swap(messages) == 0);
  MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES);
  REQUIRE(read_after_swap(messages) == 1);
  MPI_T_pvar_stop(session, messages);
  REQUIRE(read_after_swap(messages) == 1);
  REQUIRE(read_after_swap(bytes) == 24);
  MPI_T_pvar_start(session, messages);
  REQUIRE(read_after_swap(messages) == 2);
  MPI_T_pvar_readreset(session, bytes, &value);
  REQUIRE(value == 32);
  MPI_T_pvar_write(session, messages, &value);
  REQUIRE(read_after_swap(bytes) == 8);
  REQUIRE(read_after_swap(messages) == 34);

  REQUIRE(MPI_T_pvar_read(other, bytes, &value) == MPI_T_ERR_INVALID_HANDLE);
  MPI_T_pvar_handle stale = bytes;
  MPI_T_pvar_handle_free(session, &bytes);
  REQUIRE(MPI_T_pvar_read(session, stale, &value) == MPI_T_ERR_INVALID_HANDLE);
  MPI_T_pvar_session_free(&other);
  MPI_T_pvar_session_free(&session);
  REQUIRE(MPI_T_pvar_read(session, messages, &value) == MPI_T_ERR_INVALID_SESSION);
  MPI_T_finalize();
}

}  // namespace
}  // namespace verbatim::tests
