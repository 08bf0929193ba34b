// Random views and accesses, against a model of the file as a string. All ranks draw the same numbers, so each knows
// what all do. A byte's value depends only on its offset and the step, so ranks that overlap write the same.
#include <algorithm>
#include <cerrno>
#include <cstring>
#include <numeric>

#include "tests/io/faults.hpp"
#include "tests/io/random_views.hpp"
#include "tests/io/test_file.hpp"

namespace verbatim::tests {
namespace {

enum class Pointer { none, individual, ordered, shared };
enum class Timing { blocking, nonblocking, split };

struct Step {
  bool writes;
  bool is_collective;
  Pointer pointer;
  Timing timing;
  std::vector<int> counts{};
  std::vector<MPI_Offset> positions{};
};

/// Makes the call that the step describes, and returns its error code.
template <bool writes>
int make_call(const Step& step, MPI_File fh, MPI_Offset at, int* data, int count, MPI_Datatype type,
              MPI_Status* status) {
// The two directions differ only in their names.
#define FILE_CALL(prefix, suffix, ...) \
  (writes ? MPI_File_##prefix##write##suffix(fh, __VA_ARGS__) : MPI_File_##prefix##read##suffix(fh, __VA_ARGS__))
  MPI_Request request = MPI_REQUEST_NULL;
  const auto wait = [&](int code) { return code != MPI_SUCCESS ? code : MPI_Wait(&request, status); };
  const bool blocks = step.timing == Timing::blocking;
  if (step.pointer == Pointer::shared)
    return blocks ? FILE_CALL(, _shared, data, count, type, status)
                  : wait(FILE_CALL(i, _shared, data, count, type, &request));
  if (step.pointer == Pointer::ordered) {
    if (blocks) return FILE_CALL(, _ordered, data, count, type, status);
    FILE_CALL(, _ordered_begin, data, count, type);
    return FILE_CALL(, _ordered_end, data, status);
  }
  if (step.is_collective && step.timing == Timing::split) {
    if (step.pointer == Pointer::none) {
      FILE_CALL(, _at_all_begin, at, data, count, type);
      return FILE_CALL(, _at_all_end, data, status);
    }
    FILE_CALL(, _all_begin, data, count, type);
    return FILE_CALL(, _all_end, data, status);
  }
  if (step.pointer == Pointer::none && step.is_collective)
    return blocks ? FILE_CALL(, _at_all, at, data, count, type, status)
                  : wait(FILE_CALL(i, _at_all, at, data, count, type, &request));
  if (step.pointer == Pointer::none)
    return blocks ? FILE_CALL(, _at, at, data, count, type, status)
                  : wait(FILE_CALL(i, _at, at, data, count, type, &request));
  if (step.is_collective)
    return blocks ? FILE_CALL(, _all, data, count, type, status)
                  : wait(FILE_CALL(i, _all, data, count, type, &request));
  return blocks ? FILE_CALL(, , data, count, type, status) : wait(FILE_CALL(i, , data, count, type, &request));
#undef FILE_CALL
}

class ModelledFile {
 public:
  explicit ModelledFile(unsigned seed)
      : random_(seed), own_random_(seed * 31 + rank_in()), model_(draw(random_, 0, 30000), 'h'), file_({}, model_) {
    file_.return_errors();
  }

  void change_view() {
    const RandomViews views(random_);
    views_ = views.of_rank;
    is_external_ = draw(random_, 0, 4) == 0;
    const auto one_of = [&](std::vector<std::string> values) { return values[random_() % values.size()]; };
    const OwnedInfo hints({{"cb_buffer_size", one_of({"100", "1000", "4096", "30000", "0"})},
                           {"cb_block_size", one_of({"1", "24", "512", "0"})},
                           {"cb_nodes", one_of({"1", "2", "3", "7"})},
                           {"romio_cb_read", one_of({"automatic", "enable", "enable", "disable"})},
                           {"romio_cb_write", one_of({"automatic", "enable", "enable", "disable"})},
                           {"romio_ds_read", one_of({"automatic", "enable", "disable"})},
                           {"ind_rd_buffer_size", one_of({"61", "4000", "0"})},
                           {"ind_wr_buffer_size", one_of({"61", "4000", "0"})}});
    const auto displacement = static_cast<MPI_Offset>(views_[rank_in()].displacement);
    REQUIRE(MPI_File_set_view(file_, displacement, MPI_INT, views.own_type, is_external_ ? "external32" : "native",
                              hints) == MPI_SUCCESS);
    REQUIRE(MPI_File_set_atomicity(file_, draw(random_, 0, 5) == 0) == MPI_SUCCESS);
    individual_.assign(size_of(), 0);
    shared_ = 0;
  }

  void resize() {
    model_.resize(draw(random_, 0, static_cast<int>(model_.size()) + 100));
    REQUIRE(MPI_File_set_size(file_, std::ssize(model_)) == MPI_SUCCESS);
  }

  /// The end of the file is the first etype that starts at or after it.
  void seek_from_end() {
    for (int rank = 0; rank < size_of(); ++rank) {
      individual_[rank] = 0;
      while (views_[rank].offset_of(individual_[rank] * sizeof(int)) < model_.size()) ++individual_[rank];
    }
    REQUIRE(MPI_File_seek(file_, 0, MPI_SEEK_END) == MPI_SUCCESS);
    require_pointers();
  }

  void access() {
    const Step step = draw_step();
    ++steps_;
    const int own = rank_in(), count = step.counts[own];
    const Ints memory = count % 24 == 0 && count > 0 ? Ints::random(count, own_random_) : Ints::contiguous(count);
    std::vector<int> array = memory.empty(), expected = array;
    std::size_t expected_bytes = 0;
    for (; expected_bytes < count * sizeof(int); ++expected_bytes) {
      const std::size_t offset = offset_of(step, own, expected_bytes);
      if (!step.writes && offset >= model_.size()) break;
      byte_of(expected, memory, expected_bytes) = step.writes ? value_at(offset) : model_[offset];
    }
    if (step.writes) array = expected;
    // A number cannot be converted in part.
    while (is_external_ && expected_bytes % sizeof(int) != 0) {
      --expected_bytes;
      byte_of(expected, memory, expected_bytes) = byte_of(array, memory, expected_bytes);
    }

    MPI_Status status{};
    const auto [code, errors_given] = call_with_faults(step, Ints::start_of(array), memory, status);
    const bool has_any_failed = sum_over_ranks(errors_given) > 0;
    CAPTURE(own, steps_, step.writes, step.is_collective, step.pointer, step.timing, count, string_of(code));
    if (errors_given > 0 || code != MPI_SUCCESS) {
      REQUIRE(has_any_failed);
      require_error(code, MPI_ERR_QUOTA, {file_.name, std::strerror(EDQUOT)});
    } else {
      REQUIRE(std::cmp_equal(count_in(status, MPI_BYTE), expected_bytes));
      REQUIRE((array == expected));
    }
    check_file(step, code == MPI_SUCCESS);
    require_pointers();
  }

  int next_choice() { return draw(random_, 0, 15); }

 private:
  Step draw_step() {
    Step step{draw(random_, 0, 1) == 0, draw(random_, 0, 3) > 0, static_cast<Pointer>(draw(random_, 0, 3)),
              static_cast<Timing>(draw(random_, 0, 2))};
    // The order of shared accesses is open, so only one rank has data.
    const int sharer = draw(random_, 0, size_of() - 1);
    for (int rank = 0; rank < size_of(); ++rank) {
      const int kind = step.pointer == Pointer::shared && rank != sharer ? 0 : draw(random_, 0, 4);
      const int count = kind == 0 ? 0 : kind == 1 ? draw(random_, 1, 300) : 24 << draw(random_, 0, 6);
      step.counts.push_back(count);
      MPI_Offset explicit_offset = draw(random_, 0, 2000);
      MPI_Offset& pointer = step.pointer == Pointer::none         ? explicit_offset
                            : step.pointer == Pointer::individual ? individual_[rank]
                                                                  : shared_;
      step.positions.push_back(std::exchange(pointer, pointer + count));
    }
    return step;
  }

  std::pair<int, long> call_with_faults(const Step& step, int* data, const Ints& memory, MPI_Status& status) {
    Faults faults;
    faults.cuts_short = draw(random_, 0, 2) == 0;
    const bool is_victim = draw(random_, 0, 6 * size_of()) == rank_in();
    faults.calls_before_error = draw(random_, 0, 3);
    faults.error = is_victim ? EDQUOT : 0;
    const int code = (step.writes ? make_call<true> : make_call<false>)(step, file_, step.positions[rank_in()], data,
                                                                        memory.count, memory.type, &status);
    return {code, faults.errors_given};
  }

  /// A write that has failed may have changed any of its own bytes, and no others.
  void check_file(const Step& step, bool has_succeeded) {
    std::vector<int> successes(size_of());
    const int own = has_succeeded;
    MPI_Allgather(&own, 1, MPI_INT, successes.data(), 1, MPI_INT, MPI_COMM_WORLD);
    const std::string actual = file_.contents();
    for (int rank = 0; rank < size_of() && step.writes; ++rank) {
      for (std::size_t at = 0; at < step.counts[rank] * sizeof(int); ++at) {
        const std::size_t offset = offset_of(step, rank, at);
        if (!successes[rank] && (offset >= actual.size() || actual[offset] != value_at(offset))) continue;
        model_.resize(std::max(model_.size(), offset + 1));
        model_[offset] = value_at(offset);
      }
    }
    const auto first_difference = std::ranges::mismatch(actual, model_).in1 - actual.begin();
    CAPTURE(first_difference, actual.size(), model_.size());
    REQUIRE((actual == model_));
  }

  void require_pointers() const {
    MPI_Offset individual = -1, shared = -1, offset = -1;
    MPI_File_get_position(file_, &individual);
    MPI_File_get_position_shared(file_, &shared);
    MPI_File_get_byte_offset(file_, individual, &offset);
    REQUIRE(individual == individual_[rank_in()]);
    REQUIRE(shared == shared_);
    REQUIRE(std::cmp_equal(offset, views_[rank_in()].offset_of(individual * sizeof(int))));
    MPI_Barrier(MPI_COMM_WORLD);
  }

  std::size_t offset_of(const Step& step, int rank, std::size_t at) const {
    return views_[rank].offset_of(step.positions[rank] * sizeof(int) + at);
  }
  char value_at(std::size_t offset) const {
    return static_cast<char>(1 + (offset * 7 + offset / 251 + steps_ * 37) % 255);
  }
  /// The byte of memory that goes to or comes from the given byte of the data in the file.
  char& byte_of(std::vector<int>& array, const Ints& memory, std::size_t at) const {
    char* bytes = reinterpret_cast<char*>(Ints::start_of(array) + memory.positions[at / sizeof(int)]);
    return bytes[is_external_ ? sizeof(int) - 1 - at % sizeof(int) : at % sizeof(int)];
  }

  std::mt19937 random_;
  std::mt19937 own_random_;
  std::string model_;
  TestFile file_;
  std::vector<PlainView> views_;
  bool is_external_ = false;
  std::vector<MPI_Offset> individual_;
  MPI_Offset shared_ = 0;
  std::size_t steps_ = 0;
};

TEST_CASE("random views and accesses agree with a model of the file", "[file-random]") {
  const int seeds = setting("SEEDS") == "auto" ? 20 : std::stoi(setting("SEEDS"));
  for (int seed = 0; seed < seeds; ++seed) {
    CAPTURE(seed);
    ModelledFile file(seed * 8 + size_of());
    file.change_view();
    for (int step = 0; step < 30; ++step) {
      const int choice = file.next_choice();
      choice < 3    ? file.change_view()
      : choice == 3 ? file.resize()
      : choice == 4 ? file.seek_from_end()
                    : file.access();
    }
  }
  if (size_of() > 1) REQUIRE(std::min(file_counter("two_phase_read"), file_counter("two_phase_write")) > 0);
}

}  // namespace
}  // namespace verbatim::tests
