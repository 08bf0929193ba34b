#include <poll.h>

#include <iomanip>
#include <sstream>
#include <stdexcept>
#include <vector>

#include "lib/system/descriptor_offer.hpp"
#include "lib/system/text.hpp"
#include "tools/switch/commands.hpp"

namespace verbatim::tools {
namespace {

using namespace aggregation;

Status ask(int socket, const SwitchOptions& options, std::uint32_t first_job) {
  Status question{header_of(kind_question), options.token.value_or(Token())};
  question.header.job = first_job;
  question.header.round = system::random_secret()[0];
  for (int attempt = 0; attempt < 10; ++attempt) {
    ::send(socket, &question, sizeof question, 0);
    Status buffer;
    for (pollfd readable{socket, POLLIN, 0}; ::poll(&readable, 1, 200) > 0;) {
      const ssize_t size = ::recv(socket, &buffer, sizeof buffer, 0);
      if (size < 0) break;
      const auto answer = parse<Status>(bytes_of(buffer).first(size), kind_status);
      if (!answer || answer->header.round != question.header.round) continue;
      if (answer->answer == Grant::granted) return *answer;
      throw std::runtime_error("it refuses the token; give its --token-file, or set VERBATIM_AGGREGATOR_TOKEN");
    }
  }
  throw std::runtime_error("it does not answer; check the address, and that verbatim-switch runs there");
}

/// A figure of 0 is one that is not known.
std::string figure(double value, const char* unknown) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(2) << value;
  return value > 0 ? text.str() : unknown;
}

std::string as_json(std::uint32_t all_slots, std::span<const Status> jobs) {
  std::ostringstream text;
  text << R"({"slots": )" << all_slots << R"(, "slot_bytes": )" << sizeof(Slot) << R"(, "jobs": [)";
  for (const Status& job : jobs) {
    text << (&job == jobs.data() ? "" : ",") << "\n  " << R"({"job": )" << job.header.job << R"(, "name": )"
         << system::quoted_text(job.name.view()) << R"(, "workers": )" << job.workers << R"(, "slots": )" << job.slots
         << R"(, "share_bytes": )" << job.slots * sizeof(Slot) << R"(, "bytes_per_second": )"
         << figure(job.bytes_per_second, "null") << R"(, "predicted_end_seconds": )" << figure(job.seconds_left, "null")
         << R"(, "deadline_seconds": )" << figure(job.deadline, "null") << '}';
  }
  return text.str() + "]}\n";
}

std::string as_table(std::uint32_t all_slots, std::span<const Status> jobs) {
  std::ostringstream text;
  const auto add_row = [&](const auto&... cells) { ((text << std::setw(11) << cells), ...) << "  "; };
  add_row("job", "workers", "slots", "share %", "MB/s", "ends in s", "due in s");
  text << "name\n";
  std::uint32_t free = all_slots;
  for (const Status& job : jobs) {
    add_row(job.header.job, job.workers, job.slots, 100 * job.slots / std::max(all_slots, 1U),
            figure(job.bytes_per_second / 1e6, "-"), figure(job.seconds_left, "-"), figure(job.deadline, "-"));
    text << system::quoted_text(job.name.view()) << '\n';
    free -= std::min(free, job.slots);
  }
  text << free << " of " << all_slots << " slots are free\n";
  return text.str();
}

}  // namespace

std::string ask_for_status(const SwitchOptions& options) {
  try {
    const system::Descriptor socket = system::open_udp(options.address, ::connect);
    std::vector<Status> jobs;
    Status answer = ask(socket.get(), options, 0);
    for (; answer.workers > 0 && jobs.size() < most_jobs; answer = ask(socket.get(), options, answer.header.job + 1))
      jobs.push_back(answer);
    return (options.wants_json ? as_json : as_table)(answer.all_slots, jobs);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error("cannot ask the aggregator at " + options.address.text() + ": " + error.what());
  }
}

}  // namespace verbatim::tools
