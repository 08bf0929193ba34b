#include "lib/bindings/python/store_launcher.hpp"

#include <unistd.h>

#include <chrono>
#include <future>
#include <map>
#include <stdexcept>
#include <utility>

#include "lib/system/pmi_wire.hpp"
#include "lib/system/text.hpp"

namespace verbatim::python {
namespace {

/// Each barrier brings all that has been published. A later fetch thus needs neither the store nor Python's lock.
class StoreLauncher final : public system::Launcher {
 public:
  StoreLauncher(int rank, std::vector<int> hosts, pid_t parent, Exchange exchange)
      : rank_(rank), hosts_(std::move(hosts)), parent_(parent), exchange_(exchange) {}

  std::string_view name() const override { return "store"; }
  pid_t process() const override { return parent_; }
  int rank() const override { return rank_; }
  int size() const override { return static_cast<int>(hosts_.size()); }
  std::optional<int> app_number() override { return std::nullopt; }
  int host_of(int rank) const override { return hosts_[rank]; }

  void publish(std::string_view key, std::string_view value) override {
    unsent_ += key_of(rank_, key) + ' ' + system::encode_pmi_value(value) + '\n';
  }

  std::string fetch(int rank, std::string_view key) override {
    if (const auto found = values_.find(key_of(rank, key)); found != values_.end()) return found->second;
    throw std::runtime_error("rank " + std::to_string(rank) + " has not published \"" + std::string(key) +
                             "\"; do all ranks have the same library and VERBATIM_ settings?");
  }

  void barrier(const std::function<bool()>& meanwhile) override {
    const std::string own = std::exchange(unsent_, {});
    auto answer = std::async(meanwhile ? std::launch::async : std::launch::deferred, exchange_, own.c_str());
    while (meanwhile && answer.wait_for(std::chrono::milliseconds(meanwhile() ? 0 : 1)) != std::future_status::ready) {
    }
    const char* all = answer.get();
    if (all == nullptr) throw std::runtime_error("the ranks could not meet");
    for (const std::string_view line : system::split(all, '\n')) {
      const std::size_t space = line.find(' ');
      if (space == std::string_view::npos) continue;
      values_[std::string(line.substr(0, space))] = system::decode_pmi_value(line.substr(space + 1)).value_or("");
    }
  }

  void finalize() override {}
  /// The other ranks watch this one, and notice its end.
  [[noreturn]] void abort(int exit_status) override { ::_exit(exit_status); }

 private:
  static std::string key_of(int rank, std::string_view key) { return std::to_string(rank) + '-' + std::string(key); }

  int rank_;
  std::vector<int> hosts_;
  pid_t parent_;
  Exchange exchange_;
  std::string unsent_;
  std::map<std::string, std::string> values_;
};

}  // namespace

std::unique_ptr<system::Launcher> make_store_launcher(int rank, std::vector<int> hosts, pid_t parent,
                                                      Exchange exchange) {
  return std::make_unique<StoreLauncher>(rank, std::move(hosts), parent, exchange);
}

}  // namespace verbatim::python
