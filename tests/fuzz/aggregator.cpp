// The aggregator's packets. Each is a byte that picks its kind and so its length, and then its bytes after the kind.
#include <algorithm>

#include "protocols/aggregation/controller.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace verbatim::aggregation;
  constexpr std::size_t slots = 6;
  static SoftwarePlane plane(slots);
  // Small secrets let the fuzzer get past them.
  Controller controller({slots, share_by_gain, std::nullopt, [secret = 0U]() mutable { return secret++ % 4; }}, plane);
  double now = 0;
  for (auto rest = std::as_bytes(std::span(data, size)); !rest.empty(); controller.on_time(now += 0.3)) {
    const auto choice = static_cast<unsigned>(rest[0]);
    DataPacket packet{header_of(static_cast<PacketKind>(choice % 8)), {}};
    const std::size_t length = choice >= 128                 ? choice - 128
                               : choice % 8 == kind_question ? sizeof(Status)
                                                             : sizeof(Report);
    constexpr std::size_t start = offsetof(Header, operation);
    const auto given = rest.subspan(1, std::min(rest.size() - 1, std::max(length, start) - start));
    std::ranges::copy(given, reinterpret_cast<std::byte*>(&packet) + start);
    rest = rest.subspan(1 + given.size());

    if (packet.header.kind == kind_contribution) plane.process(packet);
    if (controller.on_packet(bytes_of(packet).first(length), now).size() > length) __builtin_trap();
    std::size_t given_out = controller.allocator().free_slots();
    for (std::uint32_t job = 0; job < most_jobs; ++job) given_out += controller.allocator().of(job).slots;
    if (given_out != slots) __builtin_trap();
  }
  controller.on_time(now + 2 * Controller::lifetime);
  std::ranges::fill(plane.slots, Slot{});
  return 0;
}
