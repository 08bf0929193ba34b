// What a caller that knows the secret sends to a rank's TCP port, which has opened one window to read and one to write.
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include "lib/system/agreement.hpp"
#include "lib/system/descriptor.hpp"
#include "lib/transport/tcp/tcp.hpp"
#include "lib/transport/tcp/wire.hpp"

namespace {

using namespace verbatim;
using namespace protocols;
using namespace transport::tcp;

/// Three windows, of which the first may be read and the second written. Their address is the same in every run, so
/// that the fuzzer can find it.
constexpr std::size_t window = 64;
constexpr std::uintptr_t address = 0x100000;
constexpr std::byte untouched{0x5a};

struct Listener final : Events {
  void on_packet(PeerId /*from*/, std::span<const std::byte> packet) override {
    copy.assign(packet.begin(), packet.end());
    if (packet.size() > max_packet || reinterpret_cast<std::uintptr_t>(packet.data()) % 8 != 0) __builtin_trap();
  }
  void on_transfer_done(Token /*token*/) override { __builtin_trap(); }
  std::vector<std::byte> copy;
};

system::Descriptor call(const Card& card, std::span<const std::uint8_t> bytes) {
  system::Descriptor client(socket(AF_INET, SOCK_STREAM, 0));
  // Closed connections would otherwise hold on to their ports, until there were none left.
  const linger at_once{1, 0};
  setsockopt(client.get(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
  const Greeting greeting{card.secret, 0};
  // libFuzzer looks for hangs from a timer, whose signal may come in mid-call.
  if (TEMP_FAILURE_RETRY(connect(client.get(), &card.address.any, sizeof card.address)) != 0 ||
      send(client.get(), &greeting, sizeof greeting, MSG_MORE) < 0 ||
      send(client.get(), bytes.data(), bytes.size(), 0) != std::ssize(bytes)) {
    __builtin_trap();
  }
  return client;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto settings = system::Settings::from_entries({});
  static void* const page = mmap(reinterpret_cast<void*>(address), 3 * window, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
  if (size == 0) return 0;
  const std::span memory(static_cast<std::byte*>(page), 3 * window);
  std::ranges::fill(memory, untouched);

  const auto launcher = system::Launcher::connect(settings);
  const auto tcp = transport::open_tcp(settings, *launcher);
  tcp->expose(PeerId{0}, {address, window}, Access::read);
  tcp->expose(PeerId{0}, {address + window, window}, Access::write);
  const system::Descriptor client = call(system::fetch_value<Card>(*launcher, 0, card_key), {data, size});
  Listener listener;
  try {
    while (!tcp->poll(listener)) {
    }
    while (tcp->poll(listener)) {
    }
  } catch (const std::runtime_error& refusal) {
    if (!std::string_view(refusal.what()).starts_with("on the TCP connection with rank 0")) throw;
  }
  for (const std::span closed : {memory.first(window), memory.last(window)}) {
    if (std::ranges::count(closed, untouched) != window) __builtin_trap();
  }
  return 0;
}
