// What goes on while the program, or the disk, is busy.
#include <algorithm>
#include <array>
#include <chrono>
#include <fstream>
#include <thread>

#include "tests/io/faults.hpp"
#include "tests/io/test_file.hpp"

namespace verbatim::tests {
namespace {

/// Waits without calling MPI.
bool comes_true(auto condition) {
  for (int naps = 0; naps < 60000 && !condition(); ++naps) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return condition();
}

/// Counts the bytes of the messages that this rank has finished sending since it was made.
class SentBytes {
 public:
  SentBytes() {
    int provided = 0, counters = 0;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
    MPI_T_pvar_session_create(&session_);
    MPI_T_pvar_get_num(&counters);
    for (int index = 0; index < counters; ++index) {
      std::array<char, 100> name{};
      int length = name.size(), count = 0;
      MPI_T_pvar_get_info(index, name.data(), &length, {}, {}, {}, {}, {}, {}, {}, {}, {}, {});
      if (std::string_view(name.data()).starts_with("verbatim_bytes_"))
        MPI_T_pvar_handle_alloc(session_, index, nullptr, &handles_.emplace_back(), &count);
    }
    MPI_T_pvar_start(session_, MPI_T_PVAR_ALL_HANDLES);
  }
  ~SentBytes() {
    MPI_T_pvar_session_free(&session_);
    MPI_T_finalize();
  }

  std::size_t read() const {
    std::size_t sum = 0;
    for (MPI_T_pvar_handle handle : handles_) {
      unsigned long long bytes = 0;
      MPI_T_pvar_read(session_, handle, &bytes);
      sum += bytes;
    }
    return sum;
  }

 private:
  MPI_T_pvar_session session_{};
  std::vector<MPI_T_pvar_handle> handles_;
};

TEST_CASE("any number of nonblocking writes return at once, and land without another call", "[files]") {
  const TestFile file;
  file.deal(1);
  constexpr int count = 20000;
  const std::vector<int> values = dealt_ints(1, count);
  std::vector<MPI_Request> requests(count);
  Faults faults;
  faults.holds_writes = true;
  for (int at = 0; at < count; ++at) MPI_File_iwrite(file, &values[at], 1, MPI_INT, &requests[at]);
  REQUIRE(faults.writes == 0);
  faults.holds_writes = false;
  REQUIRE(comes_true([&] { return faults.writes == count; }));
  MPI_Waitall(count, requests.data(), MPI_STATUSES_IGNORE);
  REQUIRE((file.ints() == ints_up_to(count * size_of())));
}

TEST_CASE("nonblocking collective writes go through their rounds outside MPI", "[file-background]") {
  const TestFile file(HintList{{"cb_buffer_size", "16K"}});
  MPI_File_set_atomicity(file, GENERATE(0, 1));
  file.deal(16);
  constexpr int calls = 4, count = 16 * 1000;
  const std::vector<int> values = dealt_ints(16, calls * 1000), all = ints_up_to(calls * count * size_of());
  std::vector<MPI_Request> requests(calls);
  for (int call = 0; call < calls; ++call)
    MPI_File_iwrite_all(file, &values[call * count], count, MPI_INT, &requests[call]);
  const std::string expected(reinterpret_cast<const char*>(all.data()), all.size() * sizeof(int));
  REQUIRE(comes_true([&] { return read_whole(file.name) == expected; }));
  MPI_Waitall(calls, requests.data(), MPI_STATUSES_IGNORE);
}

TEST_CASE("the next round's data reaches an aggregator while it writes", "[file-overlap]") {
  // The chunks hold the first and the second half of the other ranks' data, and each half is too large to be eager.
  constexpr int half = 1 << 18;
  const TestFile file({{"cb_buffer_size", std::to_string(4 * half * size_of())}, {"cb_nodes", "1"}});
  file.deal(64);
  const std::vector<int> values = dealt_ints(64, 2 * half / 64);
  Faults faults;
  faults.holds_writes = rank_in() == 0;
  const std::string signal = file.name + ".sent";
  bool was_sent_meanwhile = false;
  if (rank_in() == 0) {
    std::thread disk([&] {
      was_sent_meanwhile = comes_true([&] { return faults.held_writes == 1 && std::ifstream(signal); });
      faults.holds_writes = false;
    });
    MPI_File_write_all(file, values.data(), 2 * half, MPI_INT, MPI_STATUS_IGNORE);
    disk.join();
    REQUIRE(was_sent_meanwhile);
  } else {
    const SentBytes sent;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_File_iwrite_all(file, values.data(), 2 * half, MPI_INT, &request);
    if (rank_in() == 1 && comes_true([&] { return sent.read() >= values.size() * sizeof(int); })) std::ofstream{signal};
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  REQUIRE((file.ints() == ints_up_to(2 * half * size_of())));
}

TEST_CASE("threads use one file and their own at once", "[file-threads]") {
  constexpr int threads = 3, steps = 100;
  const TestFile shared;
  MPI_File_set_view(shared, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
  MPI_File_set_atomicity(shared, GENERATE(0, 1));
  const std::array<TestFile, threads> own;
  std::vector<std::thread> running;
  const std::vector<int> values = dealt_ints(2, 2 * steps);
  for (int thread = 0; thread < threads; ++thread) {
    own[thread].deal(2);
    running.emplace_back([&, thread] {
      for (int step = 0; step < steps; ++step) {
        const int number = (rank_in() * threads + thread) * steps + step;
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_File_iwrite_shared(shared, &number, 1, MPI_INT, &request);
        MPI_File_write_all(own[thread], &values[4 * step], 4, MPI_INT, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
      }
    });
  }
  for (std::thread& thread : running) thread.join();
  std::vector<int> numbers = shared.ints();
  std::ranges::sort(numbers);
  REQUIRE(numbers == ints_up_to(size_of() * threads * steps));
  for (const TestFile& file : own) REQUIRE(file.ints() == ints_up_to(4 * steps * size_of()));
}

}  // namespace
}  // namespace verbatim::tests
