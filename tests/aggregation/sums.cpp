// Checks Allreduce in every form, in place and not, for so many rounds or until a file appears.
// Usage: aggregated_sums ROUNDS|FILE [scaled|overlapping]. It prints "round" after each, and exits with 1 on a wrong
// sum.
#include <mpi.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

namespace {

int rank = 0;
int ranks = 0;
int calls = 0;

/// `term(rank, index)` gives the inputs, which lie `spread` apart.
template <class T>
std::vector<T> reduce(MPI_Datatype element, MPI_Op op, int count, auto term, int spread = 1) {
  std::vector<T> input(static_cast<std::size_t>(count) * spread), output(input.size());
  for (int at = 0; at < count; ++at) input[at * spread] = term(rank, at);
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(element, 0, spread * MPI_Aint{sizeof(T)}, &type);
  MPI_Type_commit(&type);
  const int variant = calls++ % 7;
  if (variant % 2 == 1) output = input;
  const void* sent = variant % 2 == 1 ? MPI_IN_PLACE : input.data();
  MPI_Request request = MPI_REQUEST_NULL;
  if (variant % 3 == 0) MPI_Allreduce(sent, output.data(), count, type, op, MPI_COMM_WORLD);
  if (variant % 3 == 1) MPI_Iallreduce(sent, output.data(), count, type, op, MPI_COMM_WORLD, &request);
  if (variant % 3 == 2) {
    MPI_Allreduce_init(sent, output.data(), count, type, op, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (variant % 3 == 2) MPI_Request_free(&request);
  MPI_Type_free(&type);
  for (int at = 0; at < count; ++at) output[at] = output[at * spread];
  output.resize(count);
  return output;
}

void require(bool is_right, const char* what) {
  if (is_right) return;
  std::printf("rank %d has a wrong %s in call %d\n", rank, what, calls);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

void check_integers(int round) {
  const auto term = [=](int from, int at) { return static_cast<std::uint32_t>(at + round) * 2654435761U * (from + 1); };
  const auto sums = reduce<std::uint32_t>(MPI_UINT32_T, MPI_SUM, 65'600 + round % 5 * 1111, term, 1 + round % 2);
  for (int at = 0; at < std::ssize(sums); ++at) require(sums[at] == term(0, at) * (ranks * (ranks + 1) / 2), "sum");
  const auto minima = reduce<std::int64_t>(
      MPI_INT64_T, MPI_MIN, 33'000, [=](int from, int at) { return ((from + at) % ranks - 1) * (1LL << 40) + round; });
  for (const std::int64_t least : minima) require(least == round - (1LL << 40), "minimum");
}

void check_floats(bool is_scaled) {
  // Scaling would lose the small ones, beside the first of their block.
  const auto term = [](int from, int at) {
    return at % 256 == 0 ? 1024.0F : std::ldexp(static_cast<float>(from + 1), -30);
  };
  const auto sums = reduce<float>(MPI_FLOAT, MPI_SUM, 66'000, term);
  const float small = is_scaled ? 0 : std::ldexp(static_cast<float>(ranks * (ranks + 1)), -31);
  for (int at = 0; at < std::ssize(sums); ++at)
    require(sums[at] == (at % 256 == 0 ? 1024.0F * static_cast<float>(ranks) : small), "float");
  const auto special = reduce<double>(MPI_DOUBLE, MPI_SUM, 33'000, [](int from, int at) {
    return from == 1 && at == 5 ? std::nan("") : from == 0 && at == 20'000 ? -HUGE_VAL : 1.0;
  });
  require(std::isnan(special[5]) && special[20'000] == -HUGE_VAL && special[6] == ranks, "NaN or infinity");
}

/// Several at once, of more than a segment, on a communicator that is freed meanwhile.
void check_overlapping() {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  std::vector<std::vector<int>> values{std::vector(70'000, 1), std::vector(70'000, 2), std::vector(1'200'000, 3),
                                       std::vector(70'000, 4)};
  std::array<MPI_Request, 4> requests{};
  for (int index = 0; index < 4; ++index) {
    const int count = static_cast<int>(values[index].size());
    if (index < 2)
      MPI_Allreduce_init(MPI_IN_PLACE, values[index].data(), count, MPI_INT, MPI_SUM, comm, MPI_INFO_NULL,
                         &requests[index]);
    if (index >= 2) MPI_Iallreduce(MPI_IN_PLACE, values[index].data(), count, MPI_INT, MPI_SUM, comm, &requests[index]);
  }
  MPI_Comm_free(&comm);
  for (int round = 0; round < 2; ++round) {
    for (const int index : {rank % 2, 1 - rank % 2}) MPI_Start(&requests[index]);
    if (round == 0 && rank == 0) usleep(1'200'000);
    MPI_Waitall(4, requests.data(), MPI_STATUSES_IGNORE);
  }
  for (int index = 0; index < 4; ++index) {
    require(
        std::ranges::count(values[index], (index + 1) * ranks * (index < 2 ? ranks : 1)) == std::ssize(values[index]),
        "overlapping sum");
    if (index < 2) MPI_Request_free(&requests[index]);
  }
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const std::string_view mode = argc > 2 ? argv[2] : "";
  if (mode == "overlapping") check_overlapping();
  const bool is_scaled = mode == "scaled";
  if (is_scaled) {
    MPI_Info info = MPI_INFO_NULL;
    MPI_Info_create(&info);
    MPI_Info_set(info, "verbatim_block_scaled", " True");
    MPI_Info_set(info, "verbatim_work", "1 TiB");
    MPI_Info_set(info, "verbatim_deadline", "2h");
    MPI_Comm_set_info(MPI_COMM_WORLD, info);
    MPI_Info_free(&info);
  }
  const long rounds = std::strtol(argv[1], nullptr, 10);
  for (int round = 1, is_last = 0; !is_last; ++round) {
    check_integers(round);
    if (round == 1) check_floats(is_scaled);
    is_last = rounds > 0 ? round == rounds : access(argv[1], F_OK) == 0;
    MPI_Bcast(&is_last, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (rank == 0) std::puts("round");
  }
  MPI_Finalize();
}
