// The origin's end of accumulates that travel in packets. accumulate_server.cpp is the target's.
#include <algorithm>
#include <list>
#include <optional>
#include <vector>

#include "protocols/rma/accumulator.hpp"
#include "protocols/rma/window.hpp"

namespace verbatim::protocols::rma {
namespace {

class ServedAccumulator final : public Accumulator, private Work {
 public:
  explicit ServedAccumulator(Target& target)
      : target_(target), worker_(target.window.worker), connection_(worker_.connection(target.peer)) {}
  ~ServedAccumulator() override { worker_.unschedule(*this); }

  void start(Outstanding& accumulate) override {
    queue_.push_back(accumulate);
    advance();
  }

  bool confirm(std::uint64_t number) override {
    if (std::min(number, last_sent_) <= confirmed_) return true;
    if (replies_.empty() || replies_.back().confirms < std::min(number, last_sent_)) {
      send({.header = target_.header(Kind::accumulate), .reply = AccumulatePacket::empty}, {}, {}, nullptr);
    }
    return false;
  }

  void on_reply(PacketBytes data) override {
    expect(!replies_.empty() && replies_.front().result.size() == data.size(), "an accumulate got the wrong reply");
    const Reply reply = replies_.front();
    replies_.pop_front();
    if (replies_.empty()) awaited_.reset();
    reply.result.unpack(0, data);
    confirmed_ = reply.confirms;
    if (reply.ends) reply.ends->complete();
    if (!queue_.empty()) worker_.schedule(*this);
  }

 private:
  /// Replies come in order.
  struct Reply {
    Buffer result;
    Outstanding* ends;
    std::uint64_t confirms;
  };
  /// These two bound what a target must keep while its lock is taken, or its transport is full.
  static constexpr std::size_t most_replies = 16;
  static constexpr std::size_t packets_for_one_reply = 16;

  void advance() override {
    while (!queue_.empty() && replies_.size() < most_replies) {
      if (connection_.has_backlog()) return worker_.schedule(*this);
      send_piece(queue_.front());
      worker_.note_progress();
    }
  }

  /// Lists as many whole elements as fit a packet.
  datatype::RangeCount list_piece(const Operation& whole, std::span<Range> ranges) const {
    const std::size_t room = connection_.costs().max_packet - sizeof(AccumulatePacket);
    ranges = ranges.first(whole.target.is_contiguous() ? 1 : std::min(ranges.size(), room / 2 / sizeof(Range)));
    const std::size_t bytes = std::min(whole.target.size() - sent_, room - ranges.size_bytes());
    const datatype::RangeCount listed = whole.target.list_ranges(sent_, bytes, ranges);
    const std::size_t excess = listed.bytes % whole.op->size;
    return excess == 0 ? listed : whole.target.list_ranges(sent_, listed.bytes - excess, ranges);
  }

  void send_piece(Outstanding& oldest) {
    const std::span<Range> ranges = target_.window.transfers.mover_memory().remote_ranges;
    const datatype::RangeCount listed = list_piece(oldest.operation, ranges);
    const Operation piece = oldest.operation.slice(sent_, listed.bytes);
    const PacketBytes list = std::as_bytes(ranges.first(listed.ranges));
    std::vector<std::byte>& body = target_.window.windows.draft;
    body.resize(list.size() + piece.op->operand_size(listed.bytes));
    piece.pack_operand(std::ranges::copy(list, body.data()).out);

    sent_ += listed.bytes;
    const bool is_last = sent_ == oldest.operation.target.size();
    if (is_last) {
      sent_ = 0;
      last_sent_ = oldest.number;
      queue_.remove(oldest);
    }
    const bool fetches = piece.result.size() > 0;
    AccumulatePacket packet{target_.header(Kind::accumulate), oldest.key.region, piece.op->code,
                            static_cast<std::uint16_t>(listed.ranges)};
    if (++unanswered_ >= packets_for_one_reply) packet.reply = AccumulatePacket::empty;
    if (fetches) packet.reply = AccumulatePacket::with_data;
    send(packet, body, piece.result, is_last && fetches ? &oldest : nullptr);
    if (is_last && !fetches) oldest.complete();
  }

  void send(const AccumulatePacket& packet, PacketBytes body, const Buffer& result, Outstanding* ends) {
    connection_.send(bytes_of_packet(packet), body);
    if (packet.reply == AccumulatePacket::none) return;
    unanswered_ = 0;
    replies_.push_back({result, ends, last_sent_});
    if (!awaited_) awaited_.emplace(connection_);
  }

  Target& target_;
  Worker& worker_;
  Connection& connection_;
  std::size_t sent_ = 0;  ///< Bytes of the oldest accumulate.
  std::size_t unanswered_ = 0;
  std::list<Reply> replies_;
  std::optional<Expectation> awaited_;
  // Numbers of operations
  std::uint64_t last_sent_ = 0;
  std::uint64_t confirmed_ = 0;
};

}  // namespace

std::unique_ptr<Accumulator> make_served_accumulator(Target& target) {
  return std::make_unique<ServedAccumulator>(target);
}

}  // namespace verbatim::protocols::rma
