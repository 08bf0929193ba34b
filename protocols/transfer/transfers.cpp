#include "protocols/transfer/transfers.hpp"

namespace verbatim::protocols {

/// A put or a get that is under way.
class Transfers::Copy final : public Mover, private Work {
 public:
  Copy(Transfers& transfers, Connection& peer, Access access, Completion& completion)
      : Mover(transfers.mover_memory_, peer, access), transfers_(transfers), completion_(completion), room_(peer) {}

  void start(bool packs) {
    left_ = local.buffer.size();
    assign({0, left_}, packs);
    advance();
  }

  Id id = Id::none;

 private:
  void advance() override {
    if (!post()) transfers_.worker_.schedule(*this);
  }

  void on_moved(std::size_t bytes) override {
    left_ -= bytes;
    if (left_ > 0) return;
    finish_unpacking();
    Completion& completion = completion_;
    transfers_.copies_->destroy(*this);
    completion.complete();
  }

  Transfers& transfers_;
  Completion& completion_;
  Expectation room_;
  std::size_t left_ = 0;
};

Transfers::Transfers(Worker& worker, ForcedScheme forced)
    : worker_(worker), forced_(forced), buffers_(worker), copies_(std::make_unique<Pool<Copy>>()) {}

Transfers::~Transfers() = default;

void Transfers::put(PeerId peer, const Buffer& from, const Buffer& to, RegionKey key, Completion& completion) {
  start(peer, Access::write, from, to, key, completion);
}

void Transfers::get(PeerId peer, const Buffer& to, const Buffer& from, RegionKey key, Completion& completion) {
  start(peer, Access::read, to, from, key, completion);
}

void Transfers::start(PeerId peer, Access access, const Buffer& local, const Buffer& remote, RegionKey key,
                      Completion& completion) {
  Connection& connection = worker_.connection(peer);
  const bool is_put = access == Access::write;
  if (connection.is_self() || local.size() == 0) {
    is_put ? datatype::copy(local, remote) : datatype::copy(remote, local);
    return completion.complete();
  }
  completion.done = false;
  Copy& copy = copies_->make(*this, connection, access, completion);
  copy.local.open(connection, local, forced_);
  copy.remote.buffer = remote;
  copy.remote.key = key;
  const Costs& costs = connection.costs();
  const Shape own = copy.local.shape, theirs = shape_of(remote, costs, forced_);
  copy.start((is_put ? plan_alone(own, theirs, Side::sender, costs, forced_)
                     : plan_alone(theirs, own, Side::receiver, costs, forced_))
                 .mover_packs);
}

}  // namespace verbatim::protocols
