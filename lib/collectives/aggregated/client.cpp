#include "lib/collectives/aggregated/client.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>

#include "lib/system/descriptor_offer.hpp"
#include "lib/system/errors.hpp"

namespace verbatim::collectives::aggregated {
namespace {

using namespace aggregation;

constexpr double between_reports = 0.25, between_requests = 0.05, patience_for_grant = 1;
/// Packets in each direction for each round of progress.
constexpr int batch = 32;

/// What a measurement still counts for after so many seconds.
double weight_after(double seconds) { return std::exp(-seconds / 10); }

}  // namespace

Client::Client(std::shared_ptr<Aggregator> shared, protocols::List<Schedule>& sequence, double& bytes_of_communicator)
    : aggregator(std::move(shared)),
      queue(sequence),
      nonce_(system::random_secret()[0]),
      bytes_done_(bytes_of_communicator) {}

Client::~Client() {
  if (ticket_.secret != 0) report(kind_leave);
}

void Client::prepare(int worker, int workers, bool is_trusted, protocols::Waiter* waiter) {
  worker_ = worker;
  workers_ = workers;
  stream_.reset();
  trouble_ = now() < aggregator->resting_until ? aggregator->last_trouble : Trouble::none;
  if (trouble_ != Trouble::none) return;
  try {
    if (!socket_) socket_ = system::open_udp(*aggregator->settings.address, ::connect);
  } catch (const std::runtime_error& error) {
    socket_error_ = error.what();
    trouble_ = Trouble::unreachable;
    aggregator->rest_after(trouble_, now());
  }
  // Reading it clears an error that an earlier aggregator left.
  int old_error = 0;
  socklen_t size = sizeof old_error;
  ::getsockopt(socket_.get(), SOL_SOCKET, SO_ERROR, &old_error, &size);
  if (aggregator->settings.token.size() > longest_token) trouble_ = Trouble::wrong_token;
  if (worker != 0 || trouble_ != Trouble::none || (is_trusted && now() - granted_at_ < between_reports)) return;
  awaited_report_ = reports_ + 1;
  asked_at_ = now();
  report(kind_report);
  begin(waiter);
}

void Client::send(const Ticket& ticket, Blocks blocks, protocols::Waiter* waiter) {
  Header first = header_of(kind_contribution);
  first.operation = blocks.operation;
  first.worker = static_cast<std::uint8_t>(worker_);
  first.workers = static_cast<std::uint8_t>(workers_);
  first.job = ticket.job;
  first.secret = ticket.secret;
  first.epoch = ticket.epoch;
  first.round = std::exchange(next_round_, next_round_ + blocks.count);
  slots_ = ticket.slots;
  sent_at_ = now();
  stream_.emplace(first, slots_, blocks.count, path_, sent_at_);
  blocks_ = std::move(blocks);
  begin(waiter);
}

void Client::begin(protocols::Waiter* waiter) {
  waiter_ = waiter;
  looked_at_ = now();
  is_busy_ = true;
  aggregator->worker.schedule(*this);
}

void Client::advance() {
  bool happened = false;
  for (int left = batch; left > 0 && receive(); --left) happened = true;
  // The time that this rank has spent outside MPI, or stopped, says nothing of the aggregator.
  const double time = now(), absence = time - std::exchange(looked_at_, time);
  if (absence > between_reports) {
    asked_at_ += absence;
    if (stream_) stream_->excuse(absence);
  }
  for (int left = batch; left > 0 && stream_; --left) {
    const std::optional<std::size_t> block = stream_->next(time);
    if (!block) break;
    DataPacket packet{stream_->header_for(*block), {}};
    blocks_.make(*block, packet.block);
    if (!transmit(bytes_of(packet))) break;
    stream_->on_sent(*block, time);
    happened = true;
  }
  if (worker_ == 0 && time - reported_at_ > (stream_ ? between_reports : between_requests)) report(kind_report);

  if (stream_ ? stream_->state() == Stream::State::silent : awaited_report_ && time - asked_at_ > patience_for_grant)
    trouble_ = Trouble::silent;
  is_busy_ =
      trouble_ == Trouble::none && (stream_ ? stream_->state() == Stream::State::running : awaited_report_.has_value());
  if (happened || !is_busy_) aggregator->worker.note_progress();
  if (is_busy_) return aggregator->worker.schedule(*this);
  awaited_report_.reset();
  if (waiter_) waiter_->wake();
}

/// Returns whether there was a packet.
bool Client::receive() {
  DataPacket packet;
  const ssize_t size = ::recv(socket_.get(), &packet, sizeof packet, MSG_TRUNC);
  if (size < 0 && errno == ECONNREFUSED) trouble_ = Trouble::silent;
  if (size < 0 || std::cmp_greater(size, sizeof packet)) return size >= 0;
  if (const auto grant = parse<Grant>(bytes_of(packet).first(size), kind_grant)) on_grant(*grant);
  const bool is_for_stream = (size == sizeof packet && packet.header.kind == kind_result) ||
                             (size == sizeof packet.header && packet.header.kind == kind_stale);
  if (!stream_ || !is_for_stream || packet.header.magic != wire_magic) return true;
  if (const auto block = stream_->on_packet(packet.header, now())) blocks_.take_result(*block, packet.block);
  return true;
}

/// Returns false if it should be tried again. A packet that the kernel drops is as good as lost on the wire.
bool Client::transmit(std::span<const std::byte> packet) {
  if (::send(socket_.get(), packet.data(), packet.size(), 0) >= 0) return true;
  if (errno == ECONNREFUSED) trouble_ = Trouble::silent;
  return errno != EAGAIN && errno != EINTR;
}

void Client::report(PacketKind kind) {
  Report report{header_of(kind), nonce_, Token(aggregator->settings.token), JobName(program_invocation_short_name)};
  report.header.workers = static_cast<std::uint8_t>(workers_);
  report.header.job = ticket_.job;
  report.header.secret = ticket_.secret;
  // Numbers start at the nonce, so that a stranger cannot answer one.
  report.header.round = (nonce_ >> 1) + ++reports_;
  // A communicator may outlive the worker and its clock.
  if (kind == kind_report) {
    report.profile = profile();
    reported_at_ = now();
  }
  transmit(bytes_of(report));
}

void Client::on_grant(const Grant& grant) {
  const std::uint64_t number = grant.header.round - (nonce_ >> 1);
  if (number > reports_ || number <= last_answered_) return;
  last_answered_ = number;
  ticket_ = {grant.header.secret, grant.header.epoch, grant.header.job,
             std::min<std::uint32_t>(grant.slots, most_job_slots)};
  if (grant.answer == Grant::confirm) return report(kind_report);
  if (!awaited_report_ || number < *awaited_report_) return;
  awaited_report_.reset();
  granted_at_ = now();
  if (grant.answer == Grant::wrong_token) trouble_ = Trouble::wrong_token;
}

Profile Client::profile() const {
  const auto bounded = [](double value) { return std::clamp(value, 1e-12, 1e18); };
  Profile profile;
  if (wishes.work)
    profile.blocks_left = bounded((static_cast<double>(*wishes.work) - bytes_done_) / double{block_bytes});
  if (wishes.ends_by) profile.deadline = bounded(*wishes.ends_by - now());
  if (recent_.blocks == 0) return profile;
  if (ordinary_ > 0) profile.ordinary = bounded(ordinary_);
  profile.round_trip = bounded(std::min(path_.least_round_trip, recent_.reducing / recent_.blocks_a_slot));
  profile.transfer = bounded((recent_.reducing - profile.round_trip * recent_.blocks_a_slot) / recent_.blocks);
  if (blocks_computed_for_ > 0) profile.computing = bounded(computing_ / blocks_computed_for_);
  return profile;
}

void Client::note_computing(double blocks) {
  if (!done_at_) return;
  const double kept = weight_after(now() - *done_at_);
  computing_ = computing_ * kept + sent_at_ - *done_at_;
  blocks_computed_for_ = blocks_computed_for_ * kept + blocks;
}

void Client::note_blocks(std::size_t blocks) {
  if (blocks == 0) return;
  const double time = now(), count = static_cast<double>(blocks), kept = weight_after(time - measured_at_);
  recent_ = {recent_.blocks * kept + count, recent_.blocks_a_slot * kept + count / static_cast<double>(slots_),
             recent_.reducing * kept + time - sent_at_};
  note_computing(count);
  done_at_ = measured_at_ = time;
  bytes_done_ += count * double{block_bytes};
  aggregator->rest = 0;
}

void Client::note_fallback(std::size_t blocks, Trouble cause) {
  sent_at_ = now();
  fallback_blocks_ = static_cast<double>(blocks);
  // Any other cause may have come with a wait for the aggregator.
  if (cause == Trouble::full) note_computing(fallback_blocks_);
  bytes_done_ += fallback_blocks_ * double{block_bytes};
  if (cause == Trouble::none) return;
  // A job that has long had no share gets another trial.
  constexpr double oldest_profile = 30;
  if (cause == Trouble::full && now() - measured_at_ > oldest_profile) recent_ = {};
  // If all workers rested, their rests would never end together.
  if (worker_ == 0 && cause != Trouble::full) aggregator->rest_after(cause, now());
  if (worker_ != 0 || std::exchange(aggregator->has_warned, true)) return;
  system::warn("the aggregator at " + aggregator->settings.address->text() + " " + explain(cause) +
               ". Allreduce takes the ordinary algorithm meanwhile");
}

void Client::note_fallback_done() {
  done_at_ = now();
  ordinary_ += ((*done_at_ - sent_at_) / fallback_blocks_ - ordinary_) / (ordinary_ > 0 ? 4 : 1);
}

std::string Client::explain(Trouble cause) const {
  switch (cause) {
    case Trouble::unreachable:
      return "cannot be reached: " + (socket_error_.empty() ? "some rank has no way there" : socket_error_) +
             "; check VERBATIM_AGGREGATOR";
    case Trouble::wrong_token: return "refuses this job; set VERBATIM_AGGREGATOR_TOKEN to what its token file holds";
    case Trouble::full: return "has no memory for this job; see verbatim-switch status";
    case Trouble::unsteady: return "keeps changing this job's share; see verbatim-switch status";
    default: return "does not answer; check that verbatim-switch runs there, and that every host reaches it";
  }
}

}  // namespace verbatim::collectives::aggregated
