// One read or write, in any of its forms. It is also what the request of a nonblocking one names.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "lib/io/activity.hpp"
#include "lib/io/conversion.hpp"
#include "lib/io/file.hpp"
#include "lib/io/independent.hpp"

namespace verbatim::io {

class TwoPhase;

/// An ordered access is a collective one at the shared pointer.
enum class Company : std::uint8_t { alone, collective, ordered };

class Access final : public Activity {
 public:
  /// `transfer` moves the conversion's data.
  Access(File& file, Conversion conversion, Transfer transfer, Company company);
  ~Access() override;

  void run() { Activity::run(steps()); }
  void launch() { Activity::launch(steps()); }

  void report(MPI_Status* status) override;
  /// The disk cannot give back what it has begun, so an access always completes.
  void cancel(runtime::Process& /*process*/) override {}
  /// Nobody will ask for the result, so an error goes to the file's next sync.
  void check_free() const override;

 private:
  Steps steps();
  Steps move_alone();
  Steps move_in_rank_order();

  objects::Ref<File> file_;
  Conversion conversion_;
  Transfer transfer_;
  std::unique_ptr<TwoPhase> two_phase_;
  std::optional<std::array<int, 2>> order_tags_;
  std::optional<std::size_t> moved_;
  std::size_t bytes_in_memory_ = 0;
  mutable bool is_freed_ = false;
};

}  // namespace verbatim::io
