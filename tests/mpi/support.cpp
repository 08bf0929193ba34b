#include "tests/mpi/support.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace verbatim::tests {

int rank_in(MPI_Comm comm) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

int size_of(MPI_Comm comm) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  return size;
}

int class_of(int code) {
  MPI_Error_class(code, &code);
  return code;
}

std::string string_of(int code) {
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  MPI_Error_string(code, text, &length);
  return text;
}

std::string setting(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "auto";
}

Counters read_counters() {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  MPI_Info_set(info, "verbatim_counters", "true");
  MPI_Comm_set_info(MPI_COMM_SELF, info);
  MPI_Info_free(&info);
  MPI_Comm_get_info(MPI_COMM_SELF, &info);

  Counters counters;
  int keys = 0;
  MPI_Info_get_nkeys(info, &keys);
  for (int index = 0; index < keys; ++index) {
    char key[MPI_MAX_INFO_KEY], value[32];
    int found = 0;
    MPI_Info_get_nthkey(info, index, key);
    MPI_Info_get(info, key, sizeof value - 1, value, &found);
    char kind[16], transport[16], rest[64];
    if (std::sscanf(key, "verbatim_%15[a-z]_%15[a-z]_%63s", kind, transport, rest) != 3) continue;
    const std::string named = setting("VERBATIM_TRANSPORT");
    if (named != "auto" && transport != std::string("self")) REQUIRE(transport == named);
    counters[std::string(kind) + "_" + rest] += std::atol(value);
  }
  MPI_Info_free(&info);
  return counters;
}

Counters risen_since(const Counters& before, std::string_view prefix) {
  Counters risen;
  for (const auto& [name, value] : read_counters()) {
    const long rise = value - (before.contains(name) ? before.at(name) : 0);
    if (rise > 0 && name.starts_with(prefix)) risen[name] = rise;
  }
  return risen;
}

Ints::Ints(MPI_Datatype element, int elements, std::vector<int> all_positions)
    : type(element), count(elements), positions(std::move(all_positions)) {
  if (type != MPI_INT) MPI_Type_commit(&type);
}

Ints::Ints(Ints&& other) noexcept
    : type(std::exchange(other.type, MPI_INT)), count(other.count), positions(std::move(other.positions)) {}

Ints::~Ints() {
  if (type != MPI_INT) MPI_Type_free(&type);
}

Ints Ints::contiguous(int count) {
  std::vector<int> positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  return {MPI_INT, count, std::move(positions)};
}

Ints Ints::strided(int blocks, int block_length, int stride) {
  std::vector<int> positions(static_cast<std::size_t>(blocks) * block_length);
  for (int at = 0; at < std::ssize(positions); ++at) positions[at] = at / block_length * stride + at % block_length;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_vector(blocks, block_length, stride, MPI_INT, &type);
  return {type, 1, std::move(positions)};
}

Ints Ints::random(int count, std::mt19937& generator) {
  const auto below = [&](int limit) { return static_cast<int>(generator() % limit); };
  const auto divisor_of = [&](int number) { return std::gcd(number, (1 << below(15)) * (1 + 2 * below(3))); };
  const int kind = below(4);
  if (kind == 0) return contiguous(count);
  const int block = divisor_of(count);
  if (kind == 1) return strided(count / block, block, block + 1 + below(40));

  // One element holds `block` ints. Elements repeat, either side by side or interleaved as in a transpose.
  const int elements = count / block;
  std::vector<int> within;
  MPI_Datatype inner = MPI_DATATYPE_NULL;
  int extent = 1;
  if (kind == 2) {
    for (int at = 0; at < block; ++at) within.push_back(at * elements);
    MPI_Type_vector(block, 1, elements, MPI_INT, &inner);
  } else {
    std::vector<std::pair<int, int>> runs;
    for (int left = block, longest = 1 << below(13); left > 0; left -= runs.back().second) {
      runs.emplace_back(extent, std::min(left, 1 + below(longest)));
      extent += runs.back().second + below(5);
    }
    std::ranges::shuffle(runs, generator);
    std::vector<int> starts, lengths;
    for (const auto& [start, length] : runs) {
      starts.push_back(start);
      lengths.push_back(length);
      for (int at = 0; at < length; ++at) within.push_back(start + at);
    }
    MPI_Type_indexed(static_cast<int>(runs.size()), lengths.data(), starts.data(), MPI_INT, &inner);
  }
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(inner, 0, extent * MPI_Aint{sizeof(int)}, &type);
  MPI_Type_free(&inner);
  std::vector<int> positions(count);
  for (int at = 0; at < count; ++at) positions[at] = at / block * extent + within[at % block];
  return {type, elements, std::move(positions)};
}

std::vector<int> Ints::holding(int seed, std::size_t length) const {
  std::vector<int> array((positions.empty() ? 0 : std::ranges::max(positions)) + 1 + 2 * margin, gap);
  for (std::size_t at = 0; at < std::min(length, positions.size()); ++at)
    array[margin + positions[at]] = pattern(seed, at);
  return array;
}

Counters transfer(const Ints& sent, const Ints& received, First first, bool synchronous) {
  static int seed = 0;
  ++seed;
  const int rank = rank_in();
  if (rank > 1) return {};
  const bool is_first = (rank == 0) == (first == First::sender);
  const Ints& own = rank == 0 ? sent : received;
  std::vector<int> array = rank == 0 ? sent.holding(seed) : received.empty();

  // The first side's envelope or advert is ahead of this note in the same stream.
  constexpr int note_tag = 99;
  if (!is_first) MPI_Recv(nullptr, 0, MPI_INT, 1 - rank, note_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  const Counters before = read_counters();
  MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  if (rank == 0) {
    (synchronous ? MPI_Issend : MPI_Isend)(Ints::start_of(array), own.count, own.type, 1, 0, MPI_COMM_WORLD, requests);
  } else {
    MPI_Irecv(Ints::start_of(array), own.count, own.type, 0, 0, MPI_COMM_WORLD, requests);
  }
  if (is_first) MPI_Isend(nullptr, 0, MPI_INT, 1 - rank, note_tag, MPI_COMM_WORLD, requests + 1);
  MPI_Status statuses[2];
  MPI_Waitall(2, requests, statuses);
  REQUIRE((array == own.holding(seed, sent.positions.size())));

  // A hybrid message is counted once its receiver has said "done", which is ahead of this second note.
  if (rank == 1) {
    int elements = 0;
    MPI_Get_elements(statuses, received.type, &elements);
    REQUIRE(elements == std::ssize(sent.positions));
  } else {
    MPI_Recv(nullptr, 0, MPI_INT, 1, note_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  Counters risen = risen_since(before, "");
  if (rank == 1) MPI_Send(nullptr, 0, MPI_INT, 0, note_tag, MPI_COMM_WORLD);
  if (is_first && --risen["sent_eager_contiguous"] <= 0) risen.erase("sent_eager_contiguous");
  return risen;
}

}  // namespace verbatim::tests
