// Latency, bandwidth and matching between two ranks, by the methods of the OSU micro-benchmarks.
#include <algorithm>
#include <array>
#include <utility>

#include "payloads.hpp"

namespace verbatim::bench {
namespace {

/// Half of a round trip.
template <class Payload>
class PingPong : public PairTrial<Payload> {
 public:
  using PairTrial<Payload>::PairTrial;

  double run(int iterations) override {
    const bool serves = this->job_.rank == 0;
    return 0.5 * seconds_for_each(iterations, [&] {
             if (serves) this->send();
             this->receive();
             if (!serves) this->send();
           });
  }
};

/// Short messages into long buffers, for which telling the sender of the buffer never helps.
class RoomyPingPong final : public PingPong<Bytes> {
 public:
  RoomyPingPong(const Job& job, std::size_t size) : PingPong(job, size, std::max<std::size_t>(size, 1 << 20)) {}
  bool is_right(int seed) override {
    Bytes expected(bytes());
    expected.fill(seed + other());
    return std::equal(expected.memory.begin(), expected.memory.end(), incoming_.memory.begin());
  }
};

/// Each rank sends what it has just received. So the data has to cross every time, as a program's does, whereas a
/// buffer that never changes can stay in both ranks' caches.
class Echo final : public PairTrial<Bytes> {
 public:
  using PairTrial::PairTrial;

  double run(int iterations) override {
    const bool serves = job_.rank == 0;
    return 0.5 * seconds_for_each(iterations, [&] {
             if (serves) send();
             receive();
             std::swap(incoming_, outgoing_);
             if (!serves) send();
           });
  }
  bool is_right(int seed) override { return outgoing_.holds(seed); }
};

/// The time for each message of a window, all of which use one buffer.
template <class Payload>
class Stream final : public PairTrial<Payload> {
 public:
  Stream(const Job& job, std::size_t size, bool both_ways)
      : PairTrial<Payload>(job, size), both_ways_(both_ways), requests_((both_ways ? 2U : 1U) * job.window) {}

  double run(int iterations) override {
    const Job& job = this->job_;
    const double seconds = seconds_for_each(iterations, [&] {
      MPI_Request* next = requests_.data();
      for (int message = 0; message < job.window && (both_ways_ || job.rank == 1); ++message) this->receive(next++);
      for (int message = 0; message < job.window && (both_ways_ || job.rank == 0); ++message) this->send(next++);
      MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
      if (!both_ways_) this->signal(1);
    });
    return seconds / static_cast<double>(requests_.size());
  }

 private:
  bool both_ways_;
  std::vector<MPI_Request> requests_;
};

/// A hand-packed buffer cannot be shared by messages in flight, so these go one after another.
class PackedStream final : public PairTrial<PackedColumns> {
 public:
  using PairTrial::PairTrial;

  double run(int iterations) override {
    const double seconds = seconds_for_each(iterations, [&] {
      for (int message = 0; message < job_.window; ++message) job_.rank == 0 ? send() : receive();
      signal(1);
    });
    return seconds / job_.window;
  }
};

/// The time for each message when so many receives are posted, and the messages come in the reverse order.
class Matching final : public PairTrial<Bytes> {
 public:
  Matching(const Job& job, std::size_t depth) : PairTrial(job, 8), requests_(depth) {}

  double run(int iterations) override {
    const int depth = static_cast<int>(requests_.size());
    const double seconds = seconds_for_each(iterations, [&] {
      for (int tag = 0; tag < depth && job_.rank == 1; ++tag) receive(&requests_[tag], tag);
      signal(1);
      for (int tag = depth - 1; tag >= 0 && job_.rank == 0; --tag) send(nullptr, tag);
      if (job_.rank == 1) MPI_Waitall(depth, requests_.data(), MPI_STATUSES_IGNORE);
    });
    return seconds / depth;
  }

 private:
  std::vector<MPI_Request> requests_;
};

/// Half of a round trip into receives from any source, while so many messages lie unread on another communicator.
class Wildcard final : public PairTrial<Bytes> {
 public:
  Wildcard(const Job& job, std::size_t unread) : PairTrial(job, 8), requests_(unread) {
    MPI_Comm_dup(MPI_COMM_WORLD, &aside_);
    for (MPI_Request& request : requests_) MPI_Isend(nullptr, 0, MPI_BYTE, other(), 0, aside_, &request);
    for (const int from : {0, 1}) signal(from);
    // The first search may build an index.
    round_trip();
  }
  ~Wildcard() override {
    const int unread = static_cast<int>(requests_.size());
    for (int left = unread; left > 0; --left) MPI_Recv(nullptr, 0, MPI_BYTE, other(), 0, aside_, MPI_STATUS_IGNORE);
    MPI_Waitall(unread, requests_.data(), MPI_STATUSES_IGNORE);
    MPI_Comm_free(&aside_);
  }

  double run(int iterations) override {
    return 0.5 * seconds_for_each(iterations, [&] { round_trip(); });
  }

 private:
  void round_trip() {
    has_received_ = true;
    if (job_.rank == 0) send();
    MPI_Recv(incoming_.address(), incoming_.count(), incoming_.type(), MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
    if (job_.rank == 1) send();
  }

  MPI_Comm aside_ = MPI_COMM_NULL;
  std::vector<MPI_Request> requests_;
};

constexpr std::size_t most_bytes = 4 << 20;

constexpr std::array<Benchmark, 15> benchmarks{{
    {"latency", "half of a round trip", "bytes", 8, most_bytes, true, make<PingPong<Bytes>>},
    {"echo", "the same, each rank sending what it has just received", "bytes", 8, most_bytes, true, make<Echo>},
    {"bandwidth", "each message of a window", "bytes", 8, most_bytes, true, make<Stream<Bytes>, false>},
    {"two-way", "each message of a window in both directions", "bytes", 8, most_bytes, true, make<Stream<Bytes>, true>},
    {"rate", "each short message of a window", "bytes", 8, 8, true, make<Stream<Bytes>, false>},
    {"roomy-latency", "half of a round trip, into receives of 1 MiB", "bytes", 8, 8, true, make<RoomyPingPong>},
    {"matching", "each message, in the reverse order of the posted receives", "receives", 16, 8192, true,
     make<Matching>},
    {"wildcard", "half of a round trip from MPI_ANY_SOURCE, beside unread messages", "unread", 128, 65536, true,
     make<Wildcard>},
    {"columns", "latency of columns of a 128 x 4096 int array", "columns", 1, 2048, true, make<PingPong<Columns>>},
    {"columns-by-hand", "the same, packed by the program", "columns", 1, 2048, true, make<PingPong<PackedColumns>>},
    {"columns-contiguous", "as many contiguous bytes", "columns", 1, 2048, true, make<PingPong<ColumnsWorth>>},
    {"columns-bandwidth", "each message of a window of such columns", "columns", 1, 2048, true,
     make<Stream<Columns>, false>},
    {"columns-bandwidth-by-hand", "the same, packed by the program", "columns", 1, 2048, true, make<PackedStream>},
    {"columns-bandwidth-contiguous", "as many contiguous bytes", "columns", 1, 2048, true,
     make<Stream<ColumnsWorth>, false>},
    {"fields", "latency of three fields of an array of structs", "structs", 4096, 4096, true, make<PingPong<Fields>>},
}};

}  // namespace

std::span<const Benchmark> pair_benchmarks() { return benchmarks; }

}  // namespace verbatim::bench
