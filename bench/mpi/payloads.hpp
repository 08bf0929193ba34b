// The data that the benchmarks between two ranks send. Each has `fill`, `holds`, `size`, and the arguments of a send.
#pragma once

#include <array>
#include <cstring>

#include "benchmark.hpp"

namespace verbatim::bench {

struct Bytes {
  explicit Bytes(std::size_t length) : memory(length) {}
  void* address() { return memory.data(); }
  int count() const { return static_cast<int>(memory.size()); }
  static MPI_Datatype type() { return MPI_BYTE; }
  std::size_t size() const { return memory.size(); }

  void fill(int seed) {
    for (std::size_t at = 0; at < memory.size(); ++at) memory[at] = byte_at(seed, at);
  }
  bool holds(int seed) const {
    for (std::size_t at = 0; at < memory.size(); ++at) {
      if (memory[at] != byte_at(seed, at)) return false;
    }
    return true;
  }

  Array<unsigned char> memory;
};

/// The first columns of a 128 x 4096 array of int.
struct Columns {
  static constexpr std::size_t rows = 128, width = 4096;
  explicit Columns(std::size_t how_many) : columns(how_many), vector(vector_of(rows, columns, width, MPI_INT)) {}
  void* address() { return memory.data(); }
  static int count() { return 1; }
  MPI_Datatype type() const { return vector; }
  std::size_t size() const { return rows * columns * sizeof(int); }

  int value_at(int seed, std::size_t at) const { return at % width < columns ? seed + static_cast<int>(at) : 0; }
  void fill(int seed) {
    for (std::size_t at = 0; at < memory.size(); ++at) memory[at] = at % width < columns ? value_at(seed, at) : -1;
  }
  bool holds(int seed) const {
    for (std::size_t at = 0; at < memory.size(); ++at) {
      if (memory[at] != value_at(seed, at)) return false;
    }
    return true;
  }

  std::size_t columns;
  Type vector;
  Array<int> memory = Array<int>(rows * width);
};

/// The same columns, which the program packs and unpacks itself.
struct PackedColumns : Columns {
  using Columns::Columns;
  void* address() { return packed.data(); }
  int count() const { return static_cast<int>(packed.size()); }
  static MPI_Datatype type() { return MPI_INT; }

  void pack() {
    for (std::size_t row = 0; row < rows; ++row)
      std::memcpy(&packed[row * columns], &memory[row * width], columns * sizeof(int));
  }
  void unpack() {
    for (std::size_t row = 0; row < rows; ++row)
      std::memcpy(&memory[row * width], &packed[row * columns], columns * sizeof(int));
  }

  Array<int> packed = Array<int>(rows * columns);
};

/// As many contiguous bytes as the columns have.
struct ColumnsWorth : Bytes {
  explicit ColumnsWorth(std::size_t columns) : Bytes(Columns::rows * columns * sizeof(int)) {}
};

/// Three fields of each struct in an array.
struct Fields {
  struct Particle {
    std::array<double, 3> position;
    std::array<double, 3> velocity;
    int id;
    int cell;
    double charge;
    bool operator==(const Particle&) const = default;
  };
  explicit Fields(std::size_t particles) : memory(particles), fields(describe(), sizeof(Particle)) {}
  void* address() { return memory.data(); }
  int count() const { return static_cast<int>(memory.size()); }
  MPI_Datatype type() const { return fields; }
  std::size_t size() const { return memory.size() * (4 * sizeof(double) + sizeof(int)); }

  static MPI_Datatype describe() {
    const std::array lengths{3, 1, 1};
    const std::array<MPI_Aint, 3> places{offsetof(Particle, position), offsetof(Particle, id),
                                         offsetof(Particle, charge)};
    const std::array<MPI_Datatype, 3> types{MPI_DOUBLE, MPI_INT, MPI_DOUBLE};
    MPI_Datatype type{};
    MPI_Type_create_struct(3, lengths.data(), places.data(), types.data(), &type);
    return type;
  }
  static Particle particle(int number, int unsent) {
    return {{number + 0.25, number + 0.5, number + 0.75}, {1.0 * unsent, 0, 0}, number, unsent, -1.0 * number};
  }
  void fill(int seed) {
    for (int at = 0; at < count(); ++at) memory[at] = particle(seed + at, 1);
  }
  bool holds(int seed) const {
    for (int at = 0; at < count(); ++at) {
      if (memory[at] != particle(seed + at, 0)) return false;
    }
    return true;
  }

  Array<Particle> memory;
  Type fields;
};

/// A trial between ranks 0 and 1, in which each has one payload to send and one to receive into.
template <class Payload>
class PairTrial : public Trial {
 public:
  PairTrial(const Job& job, std::size_t size, std::size_t capacity) : job_(job), outgoing_(size), incoming_(capacity) {}
  PairTrial(const Job& job, std::size_t size) : PairTrial(job, size, size) {}

  void fill(int seed) override { outgoing_.fill(seed + job_.rank); }
  bool is_right(int seed) override { return !has_received_ || incoming_.holds(seed + other()); }
  std::size_t bytes() const override { return outgoing_.size(); }

 protected:
  int other() const { return 1 - job_.rank; }

  /// Each blocks unless it is given a request.
  void send(MPI_Request* request = nullptr, int tag = 0) {
    if constexpr (requires { outgoing_.pack(); }) outgoing_.pack();
    if (request) {
      MPI_Isend(outgoing_.address(), outgoing_.count(), outgoing_.type(), other(), tag, MPI_COMM_WORLD, request);
    } else {
      MPI_Send(outgoing_.address(), outgoing_.count(), outgoing_.type(), other(), tag, MPI_COMM_WORLD);
    }
  }
  void receive(MPI_Request* request = nullptr, int tag = 0) {
    has_received_ = true;
    if (request) {
      MPI_Irecv(incoming_.address(), incoming_.count(), incoming_.type(), other(), tag, MPI_COMM_WORLD, request);
    } else {
      MPI_Recv(incoming_.address(), incoming_.count(), incoming_.type(), other(), tag, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
      if constexpr (requires { incoming_.unpack(); }) incoming_.unpack();
    }
  }

  /// An empty message, from the rank `from` to the other.
  void signal(int from) const {
    constexpr int tag = 32000;
    if (job_.rank == from) {
      MPI_Send(nullptr, 0, MPI_BYTE, other(), tag, MPI_COMM_WORLD);
    } else {
      MPI_Recv(nullptr, 0, MPI_BYTE, other(), tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
  }

  Job job_;
  Payload outgoing_;
  Payload incoming_;
  bool has_received_ = false;
};

}  // namespace verbatim::bench
