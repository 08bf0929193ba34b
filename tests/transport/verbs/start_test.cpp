// Counts what opening verbs asks of the launcher. A job can run only one of these cases.
#include "lib/transport/verbs/verbs.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::tests {
namespace {

class CountingLauncher final : public system::Launcher {
 public:
  explicit CountingLauncher(const system::Settings& settings) : real_(connect(settings)) {}

  std::string_view name() const override { return real_->name(); }
  pid_t process() const override { return real_->process(); }
  int rank() const override { return real_->rank(); }
  int size() const override { return real_->size(); }
  std::optional<int> app_number() override { return real_->app_number(); }
  int host_of(int rank) const override { return real_->host_of(rank); }
  void publish(std::string_view key, std::string_view value) override { real_->publish(key, value); }
  std::string fetch(int rank, std::string_view key) override {
    ++fetches;
    return real_->fetch(rank, key);
  }
  void barrier(const std::function<bool()>& meanwhile) override {
    ++barriers;
    real_->barrier(meanwhile);
  }
  void finalize() override { real_->finalize(); }
  [[noreturn]] void abort(int /*exit_status*/) override { std::abort(); }

  int barriers = 0;
  int fetches = 0;

 private:
  std::unique_ptr<Launcher> real_;
};

TEST_CASE("ranks that are alike start with two barriers and a few fetches", "[alike]") {
  const auto settings = system::Settings::from_environment();
  CountingLauncher launcher(settings);
  const auto transport = transport::open_verbs(settings, launcher);
  CHECK(launcher.barriers == 2);
  // Two values each of rank 0, the parent and the neighbour, and one of each of four children.
  CHECK(launcher.fetches <= 10);
  launcher.finalize();
}

TEST_CASE("where rank 0 has no port, all ranks give up after one barrier", "[no-port]") {
  const auto settings = system::Settings::from_environment();
  CountingLauncher launcher(settings);
  CHECK_THROWS_WITH(transport::open_verbs(settings, launcher), Catch::StartsWith("verbs cannot start for rank 0 on "));
  CHECK(launcher.barriers == 1);
  CHECK(launcher.fetches == 2);
  launcher.finalize();
}

}  // namespace
}  // namespace verbatim::tests
