// Small programs for two ranks, most with a mistake that a report should make plain:  mistakes NAME
#include <mpi.h>

#include <cstdio>
#include <map>
#include <string_view>
#include <vector>

namespace {

int rank = 0;
int number = 0;

void send_number(int to, int tag, MPI_Comm comm = MPI_COMM_WORLD) { MPI_Send(&number, 1, MPI_INT, to, tag, comm); }
void receive_number(int from, int tag, MPI_Comm comm = MPI_COMM_WORLD) {
  MPI_Recv(&number, 1, MPI_INT, from, tag, comm, MPI_STATUS_IGNORE);
}

void wrong_tag() { rank == 0 ? send_number(1, 7) : receive_number(0, 8); }
void wrong_source() { rank == 0 ? send_number(1, 7) : receive_number(1, 7); }

void broadcast(int root) { MPI_Bcast(&number, 1, MPI_INT, root, MPI_COMM_WORLD); }

void barrier_in_vain() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
}

/// Each side has a struct with these fields. The receiver frees its type before it starts the receive.
void send_as(const std::vector<MPI_Datatype>& sent, const std::vector<MPI_Datatype>& taken) {
  const std::vector<MPI_Datatype>& fields = rank == 0 ? sent : taken;
  const std::vector<int> lengths{1, 1, 1, 1};
  const std::vector<MPI_Aint> places{0, 4, 8, 12};
  std::vector<int> data(4);
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_struct(static_cast<int>(fields.size()), lengths.data(), places.data(), fields.data(), &type);
  MPI_Type_commit(&type);
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank == 0) MPI_Send_init(data.data(), 1, type, 1, 7, MPI_COMM_WORLD, &request);
  if (rank == 1) MPI_Recv_init(data.data(), 1, type, 0, 7, MPI_COMM_WORLD, &request);
  MPI_Type_free(&type);
  MPI_Start(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Request_free(&request);
}

void leave_a_receive() {
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank == 1) MPI_Irecv(&number, 1, MPI_INT, 0, 7, MPI_COMM_WORLD, &request);
}

void wrong_communicator() {
  MPI_Comm reversed = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
  MPI_Comm_set_name(reversed, "my \"rows\"\n");
  std::vector<char> large(1 << 20);
  if (rank == 0) MPI_Send(large.data(), 1 << 20, MPI_CHAR, 0, 7, reversed);
  if (rank == 1) receive_number(0, 7);
}

void missing_collective() {
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) MPI_Allreduce(MPI_IN_PLACE, &number, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

void spin_on_test() {
  if (rank == 0) return send_number(1, 7);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&number, 1, MPI_INT, 0, 8, MPI_COMM_WORLD, &request);
  for (int done = 0; !done;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

void spin_on_probe() {
  if (rank == 0) return send_number(1, 7);
  for (int found = 0; !found;) MPI_Iprobe(MPI_ANY_SOURCE, 8, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

/// No mistake: it probes in vain, but other messages move.
void probe_while_working() {
  for (const double start = MPI_Wtime(); MPI_Wtime() - start < 0.3;) {
    int found = 0;
    MPI_Iprobe(0, 8, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    send_number(0, 7);
    receive_number(0, 7);
  }
}

void flood_then_go() {
  for (int message = 0; rank == 0 && message < 1'000'000; ++message) send_number(1, 7);
  rank == 0 ? send_number(1, 8) : receive_number(0, 8);
}

void never_received() {
  for (int tag = 0; rank == 0 && tag < 12; ++tag) send_number(1, tag);
}

/// The receive is posted only after the change.
void change_send_buffer(int size) {
  std::vector<char> data(size);
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank == 0) MPI_Isend(data.data(), size, MPI_CHAR, 1, 7, MPI_COMM_WORLD, &request);
  data.back() = 1;
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1) MPI_Irecv(data.data(), size, MPI_CHAR, 0, 7, MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/// Receives two pairs of columns of a matrix at once. They share a column if the second pair begins at 1.
void receive_columns(int second_start) {
  constexpr int side = 8;
  std::vector<int> matrix(std::size_t{side} * side);
  MPI_Datatype pair = MPI_DATATYPE_NULL;
  MPI_Type_vector(side, 2, side, MPI_INT, &pair);
  MPI_Type_commit(&pair);
  std::vector<MPI_Request> requests(2, MPI_REQUEST_NULL);
  for (int tag = 0; rank == 1 && tag < 2; ++tag) {
    MPI_Irecv(matrix.data() + tag * second_start, 1, pair, 0, tag, MPI_COMM_WORLD, &requests[tag]);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  for (int tag = 0; rank == 0 && tag < 2; ++tag) MPI_Send(matrix.data(), 2 * side, MPI_INT, 1, tag, MPI_COMM_WORLD);
  MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
  MPI_Type_free(&pair);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string_view, void (*)()> programs{
      {"wrong_tag", wrong_tag},
      {"wrong_source", wrong_source},
      {"wrong_communicator", wrong_communicator},
      {"missing_collective", missing_collective},
      {"spin_on_test", spin_on_test},
      {"spin_on_probe", spin_on_probe},
      {"probe_while_working", probe_while_working},
      {"flood_then_go", flood_then_go},
      {"never_received", never_received},
      {"other_collective", [] { rank == 0 ? barrier_in_vain() : broadcast(1); }},
      {"extra_collective",
       [] {
         if (rank == 0) broadcast(0);
       }},
      {"late_duplicate",
       [] {
         MPI_Comm copy = MPI_COMM_NULL;
         if (rank == 0) MPI_Barrier(MPI_COMM_WORLD);
         MPI_Comm_dup(MPI_COMM_WORLD, &copy);
       }},
      {"other_root", [] { broadcast(rank); }},
      {"other_operator",
       [] { MPI_Allreduce(MPI_IN_PLACE, &number, 1, MPI_INT, rank == 0 ? MPI_SUM : MPI_MAX, MPI_COMM_WORLD); }},
      {"other_type", [] { send_as({MPI_INT, MPI_INT}, {MPI_FLOAT, MPI_FLOAT}); }},
      {"other_second_field", [] { send_as({MPI_INT, MPI_FLOAT, MPI_INT}, {MPI_INT, MPI_INT, MPI_FLOAT}); }},
      {"longer_type", [] { send_as({MPI_INT, MPI_FLOAT}, {MPI_INT32_T, MPI_FLOAT, MPI_INT}); }},
      {"packed", [] { send_as({MPI_INT}, {MPI_PACKED, MPI_PACKED, MPI_PACKED, MPI_PACKED}); }},
      {"pending_receive", leave_a_receive},
      {"change_small_send", [] { change_send_buffer(8); }},
      {"change_large_send", [] { change_send_buffer(1 << 20); }},
      {"overlapping_receives", [] { receive_columns(1); }},
      {"interleaved_receives", [] { receive_columns(2); }},
  };
  if (argc != 2 || !programs.contains(argv[1])) {
    std::fputs("Usage: mistakes NAME\n", stderr);
    return 2;
  }
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  programs.at(argv[1])();
  MPI_Finalize();
}
