// Partitioned communication. The sender tells the receiver how it has cut the buffer, once. After that each of the
// sender's partitions is a message with a tag of its own, which goes straight into its part of the receiver's buffer.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "lib/runtime/endpoint.hpp"
#include "lib/runtime/process.hpp"

namespace verbatim::runtime {

/// What the two sides have in common.
class Partitioned : public Task {
 public:
  void check_free() const override;
  int partitions() const { return partitions_; }
  const datatype::Buffer& buffer() const { return endpoint_.buffer; }

 protected:
  struct SetUp {
    std::int32_t first_tag = 0;
    std::int32_t partitions = 0;
    std::uint64_t partition_size = 0;
  };

  /// The endpoint's buffer is all the partitions together.
  Partitioned(const Endpoint& endpoint, int partitions);
  std::size_t partition_size() const { return partitions_ == 0 ? 0 : endpoint_.buffer.size() / partitions_; }

  /// Counts the operations at the start of the list that are done.
  template <class Operations>
  bool are_all_done(const Operations& operations) {
    while (finished_ < operations.size() && operations[finished_].done) ++finished_;
    return finished_ == operations.size();
  }

  Endpoint endpoint_;
  SetUp set_up_;
  std::size_t finished_ = 0;

 private:
  int partitions_;
  objects::Ref<objects::Datatype> type_;
};

class PartitionedSend final : public Partitioned {
 public:
  PartitionedSend(Process& process, const Endpoint& to, int rank, int partitions);

  void start(Process& process) override;
  bool is_ready(int partition) const { return is_ready_[partition]; }
  void mark_ready(Process& process, int partition);
  bool advance(Process& process) override;
  bool is_idle() const override { return done && announcement_.done; }
  void report(MPI_Status* status) override;

 private:
  int rank_;
  protocols::Send announcement_;
  std::vector<protocols::Send> sends_;
  std::vector<bool> is_ready_;
};

class PartitionedReceive final : public Partitioned {
 public:
  PartitionedReceive(Process& process, const Endpoint& from, int rank, int partitions);

  void start(Process& process) override;
  bool has_arrived(int partition) const;
  bool advance(Process& process) override;
  bool is_idle() const override { return done && announcement_.done; }
  void report(MPI_Status* status) override;

  /// If set, it is told of each partition as that arrives, and with false, as a round starts.
  std::function<void(int partition, bool has_arrived)> listener;

 private:
  /// One of the sender's partitions.
  struct Part final : protocols::Receive, protocols::Waiter {
    void wake() override { whole->on_arrival(*this); }
    PartitionedReceive* whole = nullptr;
  };
  void on_arrival(const Part& part);
  void tell_listener_of_all(bool have_arrived) const;

  int rank_;
  protocols::Receive announcement_;
  std::vector<Part> receives_;
  bool is_posted_ = false;
};

}  // namespace verbatim::runtime
