// Any packets from a peer, to an engine with sends and receives under way. It may refuse them, but must stay in bounds.
#include <array>
#include <cstdint>
#include <deque>

#include "protocols/tagged/engine.hpp"

namespace {

using namespace verbatim::protocols;

/// Delivers the fuzzer's packets and swallows the engine's. Transfers touch their local memory, for the sanitizer.
class Puppet final : public Transport {
 public:
  explicit Puppet(bool shares_the_work) {
    if (shares_the_work) costs_.patience = 0;
    costs_.split_from = 600;
  }
  std::string_view name() const override { return "puppet"; }
  const Costs& costs() const override { return costs_; }

  std::byte* reserve_packet(PeerId /*to*/, std::size_t size) override {
    reserved_ = std::vector<std::byte>(size);
    return is_full ? nullptr : reserved_.data();
  }
  void send_packet(PeerId /*to*/, std::size_t /*size*/, Ordering /*ordering*/) override {}
  std::optional<Exposure> expose(PeerId /*peer*/, Range /*range*/, Access /*access*/) override { return Exposure{}; }
  void withdraw(const Exposure& /*exposure*/) override {}
  std::optional<Staging> acquire_staging(PeerId /*peer*/, std::size_t size) override {
    return Staging{new std::byte[size], size, {}};
  }
  void release_staging(const Staging& staging) override { delete[] staging.data; }

  std::size_t write(PeerId to, const Transfer& transfer) override { return read(to, transfer); }
  std::size_t read(PeerId /*from*/, const Transfer& transfer) override {
    std::size_t bytes = 0;
    for (const Range range : transfer.local) {
      std::memset(reinterpret_cast<void*>(range.address), 0, range.length);
      bytes += range.length;
    }
    finished_.push_back(transfer.token);
    return bytes;
  }

  std::span<std::atomic<std::uint64_t>> claim_words(PeerId /*owner*/) override {
    return std::span(words_).first(costs_.patience ? words_.size() : 0);
  }

  bool poll(Events& events) override {
    if (auto packet = std::exchange(next_packet, std::nullopt)) events.on_packet(PeerId{1}, *packet);
    for (const Token token : std::exchange(finished_, {})) events.on_transfer_done(token);
    return false;
  }
  bool is_flushed() override { return true; }
  std::optional<int> begin_sleep() override { return std::nullopt; }
  void end_sleep() override {}

  std::optional<std::vector<std::byte>> next_packet;
  bool is_full = false;

 private:
  Costs costs_{.max_packet = 256,
               .eager_limit = 250,
               .hybrid_limit = 400,
               .segment = 64,
               .max_transfer = 300,
               .has_rdma = true,
               .patience = std::nullopt};
  std::vector<std::byte> reserved_;
  std::vector<Token> finished_;
  std::array<std::atomic<std::uint64_t>, 4> words_{};
};

}  // namespace

/// Each step is a byte that says what to do and a byte of length, followed by the packet if it is one.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  Puppet puppet(size % 2 == 0);
  std::deque<std::vector<std::byte>> buffers;
  std::deque<Send> sends;
  std::deque<Receive> receives;
  Directory directory({}, 2, {});
  Worker worker(directory, {.transports = {&puppet},
                            .transport_for = [&](PeerId /*peer*/) -> Transport& { return puppet; },
                            .now = [] { return 0; },
                            .credit = {1 << 14, 4096}});
  Transfers transfers(worker, std::nullopt);
  EngineOptions options;
  options.advert_budget = 1 << 14;
  Engine engine(transfers, std::move(options));

  try {
    for (std::span input(data, size); input.size() >= 2; worker.progress()) {
      const std::uint8_t action = input[0];
      const std::size_t length = input[1];
      input = input.subspan(2);
      const auto start = [&](auto& operation) {
        operation.selector = {Context{0}, PeerId{1}, 0};
        operation.buffer = {buffers.emplace_back(4 * length).data(), 4 * length};
        engine.start(operation);
      };
      if (action == 0) start(receives.emplace_back());
      if (action == 1 || action == 2) {
        sends.emplace_back().synchronous = action == 2;
        start(sends.back());
      }
      if (action == 3 && !receives.empty()) engine.cancel(receives[length % receives.size()]);
      if (action == 4) puppet.is_full = !puppet.is_full;
      if (action == 5 && !sends.empty()) engine.cancel(sends[length % sends.size()]);
      if (action < 6) continue;
      const auto packet = std::as_bytes(input.first(std::min(length, input.size())));
      puppet.next_packet.emplace(packet.begin(), packet.end());
      input = input.subspan(packet.size());
    }
  } catch (const ProtocolError&) {
    return 0;
  }
  return 0;
}
