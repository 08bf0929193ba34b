#include "lib/runtime/hang_report.hpp"

#include <set>
#include <string>
#include <vector>

#include "lib/collectives/host/board.hpp"
#include "lib/objects/error.hpp"
#include "lib/runtime/naming.hpp"
#include "lib/runtime/process.hpp"
#include "lib/runtime/window_report.hpp"
#include "lib/system/errors.hpp"

namespace verbatim::runtime {
namespace {

using objects::text_of;
using protocols::Arrival;

/// Lines of one kind, of which a person can use only the first few.
class Lines {
 public:
  static constexpr std::size_t most = 10;
  explicit Lines(std::string_view label) : label_(label) {}

  void add(auto make_line) {
    if (++count_ <= most) text_ += text_of("\n  ", label_, ": ", make_line());
  }
  bool empty() const { return count_ == 0; }
  std::string text() const {
    return count_ > most ? text_of(text_, "\n  ", label_, ": ", count_ - most, " more") : text_;
  }

 private:
  std::string_view label_;
  std::string text_;
  std::size_t count_ = 0;
};

std::string who(const Process& process) {
  return text_of("rank ", process.launcher->rank(), " on ", system::host_name());
}

Lines list_arrivals(const Process& process, Naming& naming, std::string_view label) {
  Lines lines(label);
  for (const Arrival& arrival : process.engine().matcher().arrivals()) {
    if (space_of(arrival.selector) == objects::Space::check) continue;
    lines.add([&] {
      return text_of("a message of ", arrival.message.size, " bytes ",
                     naming.describe(arrival.selector, Side::receiver));
    });
  }
  return lines;
}

std::string over_budget(std::string_view sender, std::string_view receiver) {
  return text_of(sender, " has sent ", receiver,
                 " all the unexpected messages that it may, so even its small sends wait for their receives. Receive "
                 "those sooner, or raise VERBATIM_UNEXPECTED_BUDGET");
}

/// Notes a message that would match but for one of its tag, its source and its communicator.
void note_near_miss(const Selector& wanted, const Selector& came, Naming& naming, Lines& misses) {
  if (space_of(wanted) != objects::Space::point_to_point || space_of(came) != space_of(wanted)) return;
  const bool tag_differs = wanted.tag != protocols::any_tag && wanted.tag != came.tag;
  const bool peer_differs = wanted.peer != protocols::any_peer && wanted.peer != came.peer;
  if (tag_differs + peer_differs + (wanted.context != came.context) != 1) return;
  misses.add([&] {
    const std::string difference = tag_differs    ? "has " + Naming::tag_text(came)
                                   : peer_differs ? "is from " + naming.peer_text(came, Side::receiver)
                                                  : "is on " + naming.communicator_text(came, Side::receiver);
    return text_of("this rank wants a message ", naming.describe(wanted, Side::receiver), ", but the one that came ",
                   difference);
  });
}

/// Notes a message of a collective that this rank has not reached.
void note_missed_collective(const Selector& came, Naming& naming, Lines& misses) {
  const objects::Communicator* communicator =
      is_of_collective(came) ? naming.communicator(came, Side::receiver) : nullptr;
  if (!communicator) return;
  const CollectiveTurn theirs(came.tag);
  const CollectiveTurn next(communicator->coming_collective_tag(theirs.is_blocking));
  if (theirs.number < next.number) return;
  misses.add([&] {
    return text_of(naming.peer_text(came, Side::receiver), " has called ", Naming::tag_text(came), " on ",
                   naming.communicator_text(came, Side::receiver), ", but this rank has called ", next.number - 1,
                   " so far; has it skipped one?");
  });
}

}  // namespace

void report_hang(const Process& process, std::string_view occasion) {
  Naming naming(process.handles);
  Lines pending("pending");
  Lines budget("over budget");
  std::vector<Selector> unmatched;
  if (process.unanswered_probe) {
    pending.add(
        [&] { return "the last probe, for a message " + naming.describe(*process.unanswered_probe, Side::receiver); });
    unmatched.push_back(*process.unanswered_probe);
  }
  process.engine().for_each_pending([&](const protocols::Operation& operation, Side side) {
    if (space_of(operation.selector) == objects::Space::check) return;
    const bool is_receive = side == Side::receiver;
    const bool is_posted =
        is_receive && protocols::Matcher::is_posted(static_cast<const protocols::Receive&>(operation));
    pending.add(
        [&] { return naming.describe(operation, side) + (is_receive && !is_posted ? ", matched and under way" : ""); });
    if (!is_receive && static_cast<const protocols::Send&>(operation).is_over_budget && budget.empty()) {
      budget.add([&] { return over_budget("this rank", naming.peer_text(operation.selector, side)); });
    }
    if (is_posted && unmatched.size() < Lines::most) unmatched.push_back(operation.selector);
  });
  for (const std::string& wait : describe_window_waits(process.handles)) pending.add([&] { return wait; });
  process.handles.find_if<Request>([&](const Request& request) {
    if (std::string wait = request.describe_wait(); !wait.empty()) pending.add([&] { return std::move(wait); });
    return false;
  });
  if (process.job->arena) {
    for (const collectives::host::Board& board : process.job->arena->waiting_boards) {
      pending.add([&] { return "a step in shared memory " + naming.describe(board.awaited(), Side::receiver); });
    }
  }

  // The message that is wanted from such a sender is probably behind the one that it is stuck on.
  std::set<protocols::PeerId> held_up;
  for (const Arrival& arrival : process.engine().matcher().arrivals()) {
    if (!arrival.is_over_budget || !held_up.insert(arrival.selector.peer).second) continue;
    budget.add([&] { return over_budget(naming.peer_text(arrival.selector, Side::receiver), "this rank"); });
  }

  Lines misses("near miss");
  for (const Arrival& arrival : process.engine().matcher().arrivals()) {
    if (held_up.contains(arrival.selector.peer)) continue;
    for (const Selector& wanted : unmatched) note_near_miss(wanted, arrival.selector, naming, misses);
    note_missed_collective(arrival.selector, naming, misses);
  }
  // One write keeps the lines of a rank together.
  system::warn(text_of(who(process), " is in ", process.current_call, " ", occasion,
                       pending.empty() ? ", with no send or receive pending" : pending.text(),
                       list_arrivals(process, naming, "unexpected").text(), budget.text(), misses.text()));
}

void report_unreceived(const Process& process) {
  Naming naming(process.handles);
  const Lines lines = list_arrivals(process, naming, "never received");
  if (!lines.empty()) system::warn(who(process) + " ends with messages that no receive matched" + lines.text());
}

}  // namespace verbatim::runtime
