#include "lib/system/settings.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "lib/system/text.hpp"

namespace verbatim::system {
namespace {

// The kinds of value. Each describes itself, parses text into a field, and shows a field as text.

struct Flag {
  static std::string good_values() { return "0, 1"; }
  static bool parse(std::string_view text, bool& field) {
    const std::string word = lower_case(text);
    field = word == "1" || word == "on" || word == "yes" || word == "true";
    return field || word == "0" || word == "off" || word == "no" || word == "false";
  }
  static std::string show(bool field) { return field ? "1" : "0"; }
};

struct Size {
  static std::string good_values() { return "a size such as 4096, 64K or 2MiB"; }
  static bool parse(std::string_view text, std::size_t& field) {
    const auto size = parse_size(text);
    field = size.value_or(0);
    return size.has_value();
  }
  static std::string show(std::size_t field) { return size_text(field); }
};

struct Time {
  static std::string good_values() { return "a time such as 30, 500ms, 1.5s or 2min"; }
  static bool parse(std::string_view text, std::chrono::milliseconds& field) {
    field = parse_time(text).value_or(std::chrono::milliseconds{});
    return field.count() > 0;
  }
  static std::string show(std::chrono::milliseconds field) { return time_text(field); }
};

struct HangTime : Time {
  static constexpr std::chrono::milliseconds usual = std::chrono::seconds(30);
  static std::string good_values() { return Time::good_values() + ", or on for " + time_text(usual); }
  static bool parse(std::string_view text, std::chrono::milliseconds& field) {
    // Times come first, so that 1 is a second.
    if (Time::parse(text, field)) return true;
    field = usual;
    bool is_on = false;
    return Flag::parse(text, is_on);
  }
};

template <int least, int most>
struct Number {
  static std::string good_values() { return std::to_string(least) + " to " + std::to_string(most); }
  static bool parse(std::string_view text, int& field) {
    field = parse_int(lower_case(text)).value_or(least - 1);
    return field >= least && field <= most;
  }
  static std::string show(int field) { return std::to_string(field); }
};

struct Name {
  static std::string good_values() { return "a name"; }
  static bool parse(std::string_view text, std::string& field) {
    field = text;
    return true;
  }
  static std::string show(const std::string& field) { return field; }
};

struct Address {
  static std::string good_values() { return "ADDRESS:PORT, such as 10.0.0.1:7400 or [fd00::1]:7400"; }
  static bool parse(std::string_view text, HostAndPort& field) {
    field = HostAndPort::parse(text).value_or(HostAndPort{});
    return field.port > 0;
  }
  static std::string show(const HostAndPort& field) { return field.text(); }
};

/// It is never shown, not even in an error.
struct Password {
  static std::string good_values() { return "none, or text"; }
  static bool parse(std::string_view text, std::string& field) {
    field = text == "none" ? "" : text;
    return true;
  }
  static std::string show(const std::string& field) { return field.empty() ? "none" : "(hidden)"; }
};

struct TraceFile : Name {
  static constexpr std::string_view usual = "verbatim-trace.json";
  static std::string good_values() { return "a file, or 1 for " + std::string(usual); }
  static bool parse(std::string_view text, std::string& field) {
    bool is_on = false;
    field = Flag::parse(text, is_on) ? usual : text;
    return true;
  }
};

template <const auto& names>
struct Choice {
  static std::string good_values() {
    std::string list;
    for (const std::string_view name : names) list.append(list.empty() ? "" : ", ").append(name);
    return list;
  }
  template <class Enum>
  static bool parse(std::string_view text, Enum& field) {
    const auto found = std::ranges::find(names, lower_case(text));
    field = static_cast<Enum>(found - names.begin());
    return found != names.end();
  }
  static std::string show(auto field) { return std::string(names.at(static_cast<std::size_t>(field))); }
};

struct Tuning {
  static std::string good_values() {
    return "plain, or some of these joined by commas: " + Choice<ShmTuning::names>::good_values();
  }
  static bool parse(std::string_view text, ShmTuning& field) {
    return lower_case(text) == "plain" || std::ranges::all_of(split(text, ','), [&](std::string_view name) {
             std::size_t index = 0;
             return Choice<ShmTuning::names>::parse(trim(name), index) && field.cases.set(index).any();
           });
  }
  static std::string show(const ShmTuning& field) { return field.text(); }
};

struct Algorithms {
  static std::string good_values() {
    std::string text = "auto, or COLLECTIVE:ALGORITHM, several joined by commas";
    for (std::size_t index = 0; index < collective_names.size(); ++index) {
      text.append("; ").append(collective_names[index]).append(" has");
      for (const Algorithm algorithm : algorithms_of(static_cast<Collective>(index)))
        text.append(" ").append(name_of(algorithm));
    }
    return text;
  }
  static bool parse(std::string_view text, ForcedAlgorithms& field) {
    field = {};
    return lower_case(text) == "auto" || std::ranges::all_of(split(text, ','), [&](std::string_view pair) {
             const std::size_t colon = pair.find_first_of(":=");
             Collective collective{};
             Algorithm algorithm{};
             if (colon == std::string_view::npos ||
                 !Choice<collective_names>::parse(trim(pair.substr(0, colon)), collective) ||
                 !Choice<algorithm_names>::parse(trim(pair.substr(colon + 1)), algorithm)) {
               return trim(pair).empty();
             }
             field[static_cast<std::size_t>(collective)] = algorithm;
             return std::ranges::count(algorithms_of(collective), algorithm) == 1;
           });
  }
  static std::string show(const ForcedAlgorithms& field) {
    std::string list;
    for (std::size_t index = 0; index < field.size(); ++index) {
      if (field[index])
        list.append(list.empty() ? "" : ",").append(collective_names[index]).append(":").append(name_of(*field[index]));
    }
    return list.empty() ? "auto" : list;
  }
};

template <class Kind>
struct AutoOr {
  static std::string good_values() { return "auto, " + Kind::good_values(); }
  template <class Value>
  static bool parse(std::string_view text, std::optional<Value>& field) {
    field.reset();
    return lower_case(text) == "auto" || Kind::parse(text, field.emplace());
  }
  static std::string show(const auto& field) { return field ? Kind::show(*field) : "auto"; }
};

template <class Kind>
struct OffOr {
  static std::string good_values() { return "off, " + Kind::good_values(); }
  template <class Value>
  static bool parse(std::string_view text, std::optional<Value>& field) {
    field.reset();
    bool is_on = true;
    return (Flag::parse(text, is_on) && !is_on) || Kind::parse(text, field.emplace());
  }
  static std::string show(const auto& field) { return field ? Kind::show(*field) : "off"; }
};

template <class Value>
auto& field_of(auto& settings, Value Settings::* member) {
  return settings.*member;
}

template <class Value>
auto& field_of(auto& settings, Value VerbsSettings::* member) {
  return settings.verbs.*member;
}

template <class Value>
auto& field_of(auto& settings, Value AggregatorSettings::* member) {
  return settings.aggregator.*member;
}

template <class Value>
auto& field_of(auto& settings, Value CudaSettings::* member) {
  return settings.cuda.*member;
}

constexpr bool same_on_all_ranks = true;

template <auto member, class Kind, bool must_agree = false>
constexpr SettingDeclaration declare(std::string_view name, std::string_view default_value, std::string_view help) {
  return {name,
          default_value,
          help,
          Kind::good_values,
          [](Settings& settings, std::string_view text) { return Kind::parse(text, field_of(settings, member)); },
          [](const Settings& settings) { return Kind::show(field_of(settings, member)); },
          must_agree};
}

constexpr std::array<std::string_view, 3> transport_names{"shm", "verbs", "tcp"};
constexpr std::array<std::string_view, 2> consumer_names{"thread", "adapter"};

constexpr std::array declarations{
    declare<&Settings::transport, AutoOr<Choice<transport_names>>, same_on_all_ranks>(
        "VERBATIM_TRANSPORT", "auto",
        "A named transport carries all traffic between ranks, or start-up fails. With auto, ranks on one host use "
        "shared memory."),
    declare<&Settings::protocol, AutoOr<Choice<protocols::protocol_names>>, same_on_all_ranks>(
        "VERBATIM_PROTOCOL", "auto", "Use this protocol wherever it is legal."),
    declare<&Settings::scheme, AutoOr<Choice<protocols::scheme_names>>, same_on_all_ranks>(
        "VERBATIM_SCHEME", "auto", "Use this scheme for non-contiguous data wherever it is legal."),
    declare<&Settings::algorithms, Algorithms, same_on_all_ranks>(
        "VERBATIM_ALGORITHMS", "auto", "Use these algorithms for collectives, wherever they are legal."),
    declare<&Settings::stats, Flag>("VERBATIM_STATS", "0",
                                    "At MPI_Finalize, print messages and bytes by transport, protocol and scheme."),
    declare<&Settings::report_start, Flag>("VERBATIM_REPORT_START", "0",
                                           "At MPI_Init, print the library, launcher, device and binding."),
    declare<&Settings::report_hang, OffOr<HangTime>>(
        "VERBATIM_REPORT_HANG", "off", "Print what a rank waits for, once it has made no progress for this long."),
    declare<&Settings::report_unreceived, Flag>("VERBATIM_REPORT_UNRECEIVED", "0",
                                                "At MPI_Finalize, print the messages that were never received."),
    declare<&Settings::check, Flag, same_on_all_ranks>(
        "VERBATIM_CHECK", "0", "Report buffers misused in flight, and types and collectives that do not match."),
    declare<&Settings::trace, OffOr<TraceFile>, same_on_all_ranks>(
        "VERBATIM_TRACE", "off", "Write a timeline of all messages, in Chrome's trace format."),
    declare<&Settings::background, Flag>("VERBATIM_BACKGROUND", "1",
                                         "A thread makes progress while the program is outside MPI."),
    declare<&Settings::adverts, Flag>("VERBATIM_ADVERTS", "1", "Receivers advert their posted buffers to senders."),
    declare<&Settings::kernel_copy, Flag>("VERBATIM_KERNEL_COPY", "1",
                                          "Shared memory may use process_vm_readv and process_vm_writev."),
    declare<&Settings::eager_limit, AutoOr<Size>>("VERBATIM_EAGER_LIMIT", "auto",
                                                  "The largest message that travels in packets without a handshake."),
    declare<&Settings::hybrid_limit, AutoOr<Size>>(
        "VERBATIM_HYBRID_LIMIT", "auto", "The largest message that is copied so as not to wait for its receiver."),
    declare<&Settings::split_from, AutoOr<Size>, same_on_all_ranks>(
        "VERBATIM_SPLIT_FROM", "auto",
        "On shared memory, the smallest rendezvous that its two ranks split and move with the kernel copy."),
    declare<&Settings::shm_tuning, AutoOr<Tuning>, same_on_all_ranks>(
        "VERBATIM_SHM_TUNING", "auto",
        "The special cases that shared memory uses. With auto, those that suit the processor."),
    declare<&Settings::unexpected_budget, Size, same_on_all_ranks>(
        "VERBATIM_UNEXPECTED_BUDGET", "64MiB", "The most data held for messages that arrive before their receive."),
    declare<&Settings::staging_budget, Size>("VERBATIM_STAGING_BUDGET", "32MiB",
                                             "The most staging memory that a transport holds."),
    declare<&Settings::advert_budget, Size>("VERBATIM_ADVERT_BUDGET", "1GiB", "The most memory that adverts may pin."),
    declare<&Settings::collective_budget, Size, same_on_all_ranks>(
        "VERBATIM_COLLECTIVE_BUDGET", "8MiB", "The most shared memory that a rank holds for collectives, up to 1GiB."),
    declare<&Settings::task_farm, Flag>("VERBATIM_TASK_FARM", "0",
                                        "Lets each task of a launch that has no PMI be a job of one rank."),
    declare<&Settings::tcp_interface, AutoOr<Name>>("VERBATIM_TCP_INTERFACE", "auto",
                                                    "The network interface for TCP, such as eth0."),
    declare<&AggregatorSettings::address, OffOr<Address>, same_on_all_ranks>(
        "VERBATIM_AGGREGATOR", "off", "The verbatim-switch that adds up large Allreduces between hosts."),
    declare<&AggregatorSettings::token, Password>("VERBATIM_AGGREGATOR_TOKEN", "none",
                                                  "What the aggregator's token file holds."),
    declare<&AggregatorSettings::deadline, OffOr<Time>>("VERBATIM_AGGREGATOR_DEADLINE", "off",
                                                        "How long after MPI_Init the job should have ended."),
    declare<&AggregatorSettings::work, OffOr<Size>>(
        "VERBATIM_AGGREGATOR_WORK", "off",
        "How much a rank's large Allreduces on one communicator will come to in all."),
    declare<&CudaSettings::ipc, Flag>("VERBATIM_CUDA_IPC", "1", "The ranks of a host may map each other's GPU memory."),
    declare<&CudaSettings::consumer, Choice<consumer_names>, same_on_all_ranks>(
        "VERBATIM_CUDA_QUEUES", "thread",
        "Who carries out the requests that kernels post: a thread, or a ConnectX adapter itself."),
    declare<&CudaSettings::memory_kinds, AutoOr<Name>>(
        "VERBATIM_MEMORY_ALLOC_KINDS", "auto",
        "The kinds that the program asks mpi_memory_alloc_kinds to list, such as cuda:device."),
    declare<&VerbsSettings::device, AutoOr<Name>>("VERBATIM_VERBS_DEVICE", "auto",
                                                  "The adapter to use, as ibv_devices names it."),
    declare<&VerbsSettings::port, AutoOr<Number<1, 255>>>("VERBATIM_VERBS_PORT", "auto", "The adapter's port."),
    declare<&VerbsSettings::gid_index, AutoOr<Number<0, 255>>>("VERBATIM_VERBS_GID_INDEX", "auto",
                                                               "The entry of the port's GID table to send from."),
    declare<&VerbsSettings::partition_key, AutoOr<Number<1, 0xffff>>>(
        "VERBATIM_VERBS_PKEY", "auto", "The partition key, such as 0x8001. With auto, the first that joins all ranks."),
    declare<&VerbsSettings::service_level, Number<0, 15>>("VERBATIM_VERBS_SERVICE_LEVEL", "0",
                                                          "The service level of all packets."),
    declare<&VerbsSettings::traffic_class, AutoOr<Number<0, 255>>>(
        "VERBATIM_VERBS_TRAFFIC_CLASS", "auto",
        "The traffic class; on RoCE v2, four times the DSCP. With auto, RoCE v2 takes the port's or else 106, and "
        "other fabrics 0."),
    declare<&VerbsSettings::relaxed_ordering, AutoOr<Flag>>(
        "VERBATIM_VERBS_RELAXED_ORDERING", "auto",
        "Let the adapter reorder its PCIe accesses to message data. With auto, on AMD's Zen processors."),
    declare<&VerbsSettings::timeout, Number<1, 31>>(
        "VERBATIM_VERBS_TIMEOUT", "18", "The adapter resends after 4.096 microseconds times 2 to this power."),
    declare<&VerbsSettings::retries, Number<0, 7>>("VERBATIM_VERBS_RETRIES", "6",
                                                   "How often it resends before the peer counts as dead."),
    declare<&VerbsSettings::connect_seconds, Number<1, 86400>>("VERBATIM_VERBS_CONNECT_SECONDS", "20",
                                                               "How long a peer may take to answer a first contact."),
    declare<&VerbsSettings::connections, AutoOr<Number<2, 65536>>>(
        "VERBATIM_VERBS_CONNECTIONS", "auto",
        "The most connections that a rank keeps open. With auto, 256, or less if the adapter or locked memory is "
        "short."),
    declare<&VerbsSettings::ring_peers, Number<0, 64>>(
        "VERBATIM_VERBS_RING_PEERS", "16", "How many busy peers get a ring that they write small packets into."),
    declare<&VerbsSettings::cache, Flag>("VERBATIM_VERBS_CACHE", "1",
                                         "Keep the program's buffers registered between messages."),
    declare<&VerbsSettings::cache_budget, AutoOr<Size>>(
        "VERBATIM_VERBS_CACHE_BUDGET", "auto",
        "The most memory that stays registered between messages. With auto, a host's ranks share half of its memory."),
};

constexpr std::array<std::string_view, 3> wrapper_variables{"VERBATIM_CC", "VERBATIM_CXX", "VERBATIM_FC"};

void assign(Settings& settings, const SettingDeclaration& declaration, std::string_view text) {
  if (declaration.assign(settings, text.empty() ? declaration.default_value : text)) return;
  throw std::runtime_error(std::string(declaration.name) + " is \"" + std::string(text) +
                           "\", but its good values are: " + declaration.good_values());
}

std::string misspelling_warning(std::string_view name) {
  const auto nearest = std::ranges::min_element(declarations, {}, [&](const SettingDeclaration& declaration) {
    return edit_distance(lower_case(name), lower_case(declaration.name));
  });
  return std::string(name) + " is not a setting, and is ignored; did you mean " + std::string(nearest->name) + "?";
}

}  // namespace

std::span<const SettingDeclaration> setting_declarations() { return declarations; }

Settings Settings::from_entries(std::span<const std::string_view> entries) {
  Settings settings;
  for (const SettingDeclaration& declaration : declarations) assign(settings, declaration, {});
  for (const std::string_view entry : entries) {
    const std::size_t equals = entry.find('=');
    if (!lower_case(entry).starts_with("verbatim_") || equals == std::string_view::npos) continue;
    const std::string_view name = entry.substr(0, equals);
    const auto declaration = std::ranges::find(declarations, name, &SettingDeclaration::name);
    if (declaration != declarations.end()) {
      assign(settings, *declaration, trim(entry.substr(equals + 1)));
    } else if (std::ranges::find(wrapper_variables, name) == wrapper_variables.end()) {
      settings.warnings.push_back(misspelling_warning(name));
    }
  }
  return settings;
}

Settings Settings::from_environment() {
  std::vector<std::string_view> entries;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return from_entries(entries);
}

std::string ShmTuning::text() const {
  std::string list;
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (cases[index]) list.append(list.empty() ? "" : ",").append(names[index]);
  }
  return list.empty() ? "plain" : list;
}

}  // namespace verbatim::system
