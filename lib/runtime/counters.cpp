#include "lib/runtime/counters.hpp"

#include "lib/objects/error.hpp"
#include "lib/system/errors.hpp"

namespace verbatim::runtime {
namespace {

using objects::text_of;
using namespace protocols;

template <class OnMessages, class OnControl>
void for_each_counter(const Engine& engine, OnMessages on_messages, OnControl on_control) {
  for (const MessageRoute& route : engine.routes()) {
    const std::string_view transport = route.route->name();
    for (std::size_t protocol = 0; protocol < protocol_names.size(); ++protocol) {
      for (std::size_t scheme = 0; scheme <= scheme_names.size(); ++scheme) {
        const Tally& tally = route.statistics.sent(static_cast<Protocol>(protocol), static_cast<Scheme>(scheme));
        if (tally.messages > 0)
          on_messages(transport, protocol_names[protocol], name_of(static_cast<Scheme>(scheme)), tally);
      }
    }
    for (std::size_t kind = 0; kind < kind_names.size(); ++kind) {
      const std::uint64_t packets = route.route->control_packets[kind];
      if (packets > 0) on_control(transport, kind_names[kind], packets);
    }
  }
}

constexpr auto all_counters = [] {
  constexpr std::array<std::string_view, 4> transports{"self", "shm", "tcp", "verbs"};
  constexpr std::size_t schemes = scheme_names.size() + 1;
  std::array<Counter, transports.size() *
                              (2 * protocol_names.size() * schemes + kind_names.size() + 2 * rma::verb_names.size()) +
                          2 * file_event_names.size()>
      all{};
  std::size_t next = 0;
  for (const std::string_view transport : transports) {
    for (std::size_t way = 0; way < protocol_names.size() * schemes; ++way) {
      for (const Counter::Unit unit : {Counter::Unit::messages, Counter::Unit::bytes}) {
        all[next++] = {transport, unit, static_cast<Protocol>(way / schemes), static_cast<Scheme>(way % schemes)};
      }
    }
    for (std::size_t kind = 0; kind < kind_names.size(); ++kind) {
      all[next++] = {.transport = transport, .unit = Counter::Unit::control_packets, .packet_kind = kind};
    }
    for (std::size_t verb = 0; verb < rma::verb_names.size(); ++verb) {
      for (const Counter::Unit unit : {Counter::Unit::operations, Counter::Unit::bytes}) {
        all[next++] = {.transport = transport, .unit = unit, .verb = verb};
      }
    }
  }
  for (std::size_t event = 0; event < file_event_names.size(); ++event) {
    for (const Counter::Unit unit : {Counter::Unit::operations, Counter::Unit::bytes}) {
      all[next++] = {.transport = {}, .unit = unit, .file_event = event};
    }
  }
  return all;
}();

}  // namespace

FileTraffic& file_traffic() {
  static FileTraffic traffic;
  return traffic;
}

std::span<const Counter> counters() { return all_counters; }

std::string Counter::name() const {
  if (file_event) return text_of("verbatim_file_", unit == Unit::bytes ? "bytes_" : "", file_event_names[*file_event]);
  if (verb)
    return text_of("verbatim_window_", unit == Unit::bytes ? "bytes_" : "", transport, "_", rma::verb_names[*verb]);
  if (unit == Unit::control_packets) return text_of("verbatim_control_", transport, "_", kind_names[packet_kind]);
  return text_of(unit == Unit::bytes ? "verbatim_bytes_" : "verbatim_sent_", transport, "_", name_of(protocol), "_",
                 name_of(scheme));
}

std::string Counter::description() const {
  if (file_event) {
    return text_of(unit == Unit::bytes ? "Bytes of file" : "File", " operations of kind ",
                   file_event_names[*file_event], ".");
  }
  if (verb) {
    return text_of(unit == Unit::bytes ? "Bytes of one-sided" : "One-sided", " operations of kind ",
                   rma::verb_names[*verb], " on ranks that transport ", transport, " reaches.");
  }
  if (unit == Unit::control_packets)
    return text_of("Control packets of kind ", kind_names[packet_kind], " sent through transport ", transport, ".");
  return text_of(unit == Unit::bytes ? "Bytes" : "Messages", " sent through transport ", transport, " with protocol ",
                 name_of(protocol), " and scheme ", name_of(scheme), ".");
}

std::uint64_t Counter::read(const Job& job) const {
  if (file_event) {
    const FileTraffic::Count& count = file_traffic().counts[*file_event];
    return unit == Unit::bytes ? count.bytes : count.operations;
  }
  for (std::size_t index = 0; verb && index < job.worker.routes().size(); ++index) {
    const rma::Traffic::Count& count = job.windows.traffic[index].counts[*verb];
    if (job.worker.routes()[index].name() == transport) return unit == Unit::bytes ? count.bytes : count.operations;
  }
  for (const MessageRoute& route : job.engine.routes()) {
    if (route.route->name() != transport) continue;
    if (unit == Unit::control_packets) return route.route->control_packets[packet_kind];
    const Tally& tally = route.statistics.sent(protocol, scheme);
    return unit == Unit::bytes ? tally.bytes : tally.messages;
  }
  return 0;
}

void print_counters(const Job& job, int rank) {
  for_each_counter(
      job.engine,
      [&](auto transport, auto protocol, auto scheme, const Tally& tally) {
        system::warn(text_of("rank=", rank, " transport=", transport, " protocol=", protocol, " scheme=", scheme,
                             " messages=", tally.messages, " bytes=", tally.bytes));
      },
      [&](auto transport, auto kind, std::uint64_t packets) {
        system::warn(text_of("rank=", rank, " transport=", transport, " control=", kind, " packets=", packets));
      });
  for (std::size_t index = 0; const Route& route : job.worker.routes()) {
    for (std::size_t verb = 0; const auto& [operations, bytes] : job.windows.traffic[index++].counts) {
      const std::string_view name = rma::verb_names[verb++];
      if (operations == 0) continue;
      system::warn(text_of("rank=", rank, " transport=", route.name(), " window=", name, " operations=", operations,
                           " bytes=", bytes));
    }
  }
  for (std::size_t event = 0; const auto& [operations, bytes] : file_traffic().counts) {
    const std::string_view name = file_event_names[event++];
    if (operations == 0) continue;
    system::warn(text_of("rank=", rank, " file=", name, " operations=", operations.load(), " bytes=", bytes.load()));
  }
}

void add_counters(const Job& job, objects::Hints& hints) {
  for (const Counter& counter : counters()) {
    const std::uint64_t count = counter.read(job);
    if (count > 0 && counter.unit != Counter::Unit::bytes) hints.set(counter.name(), text_of(count));
  }
}

}  // namespace verbatim::runtime
