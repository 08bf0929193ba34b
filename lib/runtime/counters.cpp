#include "lib/runtime/counters.hpp"

#include "lib/objects/error.hpp"
#include "lib/system/errors.hpp"

namespace verbatim::runtime {
namespace {

using objects::text_of;
using namespace protocols;

template <class OnMessages, class OnControl>
void for_each_counter(const Engine& engine, OnMessages on_messages, OnControl on_control) {
  for (const Route& route : engine.routes()) {
    const std::string_view transport = route.name();
    for (std::size_t protocol = 0; protocol < protocol_names.size(); ++protocol) {
      for (std::size_t scheme = 0; scheme <= scheme_names.size(); ++scheme) {
        const Tally& tally = route.statistics.sent(static_cast<Protocol>(protocol), static_cast<Scheme>(scheme));
        if (tally.messages > 0)
          on_messages(transport, protocol_names[protocol], name_of(static_cast<Scheme>(scheme)), tally);
      }
    }
    for (std::size_t kind = 0; kind < kind_names.size(); ++kind) {
      const std::uint64_t packets = route.statistics.control_packets(static_cast<protocols::Kind>(kind));
      if (packets > 0) on_control(transport, kind_names[kind], packets);
    }
  }
}

}  // namespace

void print_counters(const Engine& engine, int rank) {
  for_each_counter(
      engine,
      [&](auto transport, auto protocol, auto scheme, const Tally& tally) {
        system::warn(text_of("rank=", rank, " transport=", transport, " protocol=", protocol, " scheme=", scheme,
                             " messages=", tally.messages, " bytes=", tally.bytes));
      },
      [&](auto transport, auto kind, std::uint64_t packets) {
        system::warn(text_of("rank=", rank, " transport=", transport, " control=", kind, " packets=", packets));
      });
}

void add_counters(const Engine& engine, objects::Hints& hints) {
  for_each_counter(
      engine,
      [&](auto transport, auto protocol, auto scheme, const Tally& tally) {
        hints.set(text_of("verbatim_sent_", transport, "_", protocol, "_", scheme), text_of(tally.messages));
      },
      [&](auto transport, auto kind, std::uint64_t packets) {
        hints.set(text_of("verbatim_control_", transport, "_", kind), text_of(packets));
      });
}

}  // namespace verbatim::runtime
