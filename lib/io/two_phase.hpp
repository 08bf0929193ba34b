// A collective access in two phases (Thakur, Gropp and Lusk, 1999): an exchange between the ranks, and large accesses
// to the disk by a few of them, the aggregators.
//
// 1. All ranks learn each one's range of the file, and so decide alike whether two phases pay.
// 2. The whole range is cut into a domain for each aggregator, at the file system's blocks. Each rank sends each
//    aggregator the layout of its bytes in that domain.
// 3. In round r, each aggregator handles chunk r of its domain. The data travels as ordinary messages, between the
//    program's buffer and its places in the chunk. One round's messages are under way while another uses the disk.
//
// Both ends of a message know its round, so a rank skips those in which it has no part.
#pragma once

#include <array>
#include <cstddef>
#include <deque>
#include <optional>
#include <vector>

#include "lib/io/activity.hpp"
#include "lib/io/file.hpp"
#include "lib/io/independent.hpp"

namespace verbatim::io {

class TwoPhase {
 public:
  /// Takes its place among the file's collective calls. All ranks make one, whatever they have to move.
  TwoPhase(Activity& activity, File& file, const Transfer& transfer);

  /// Leaves `moved` empty if each rank should move its own data.
  Steps run(std::optional<std::size_t>& moved);

 private:
  /// What a rank tells all others.
  struct Summary {
    Offset begin = 0;
    Offset end = 0;
    std::size_t size = 0;
    std::size_t runs = 0;
    std::size_t is_in_order = true;
  };

  /// What is left to move of one rank's bytes in one domain.
  struct Stream {
    int peer;
    std::size_t domain;
    Places rest{};
    std::size_t at = 0;  ///< In the program's data, if they are this rank's.
  };

  /// Sends and receives that are waited for together.
  struct Messages {
    std::deque<protocols::Send> sends;
    std::deque<protocols::Receive> receives;
  };

  bool pays() const;
  void cut_domains();
  Steps make_room();
  std::size_t domain_of(Offset offset) const { return (offset - origin_) / domain_size_; }
  Offset offset_in(std::size_t domain, std::size_t distance) const;
  void find_streams();
  Steps exchange_layouts();

  std::optional<std::size_t> next_round() const;
  Places take_part(Stream& stream, std::size_t round) const;
  Steps begin_round(std::size_t round, std::size_t slot);
  Steps end_round(std::size_t slot);

  void send(Messages& messages, int to, const Buffer& buffer);
  void receive(Messages& messages, int from, const Buffer& buffer);
  Activity::Pause arrival_of(Messages& messages);

  Activity& activity_;
  File& file_;
  const Transfer& transfer_;
  const bool writes_;
  const collectives::Team team_;
  int summary_tag_;
  int exchange_tag_;
  std::array<int, 2> agreement_tags_;

  std::vector<Summary> summaries_;
  Offset origin_ = 0;
  std::size_t domain_size_ = 0;
  std::size_t domains_ = 0;
  std::vector<Stream> own_;      ///< With each aggregator of this rank's bytes.
  std::vector<Stream> clients_;  ///< With each rank that has bytes in this one's domain.
  std::array<Messages, 2> messages_;
  std::size_t bytes_read_ = 0;
};

}  // namespace verbatim::io
