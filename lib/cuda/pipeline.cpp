#include "lib/cuda/pipeline.hpp"

#include <algorithm>

#include "lib/cuda/memory.hpp"

namespace verbatim::cuda {
namespace {

/// Moves one buffer in one direction. Its functions need the device in use.
class Stages {
 public:
  Stages(Device& device, const Buffer& buffer) : device_(device), buffer_(buffer) {
    for (Stage& stage : stages_) {
      stage.segment = device.free_segments.back();
      device.free_segments.pop_back();
    }
  }
  Stages(const Stages&) = delete;
  Stages& operator=(const Stages&) = delete;
  ~Stages() {
    for (Stage& stage : stages_) {
      if (stage.is_moving) driver::wait_for_event.attempt(stage.segment->copied);
      device_.free_segments.push_back(stage.segment);
    }
  }

  /// Copies the bytes from `at` into a host buffer.
  void read(std::size_t at, const Buffer& to) {
    for (std::size_t done = 0; done < to.size();) {
      if (!current().holds(at + done)) {
        if (!other().holds(at + done)) start_reading(other(), at + done);
        std::swap(current(), other());
        if (current().end() < buffer_.size()) start_reading(other(), current().end());
      }
      Stage& stage = current();
      wait_for(stage);
      const std::size_t length = std::min(to.size() - done, stage.end() - (at + done));
      to.unpack(done, {stage.segment->data + (at + done - stage.at), length});
      done += length;
    }
  }

  void write(std::size_t at, const Buffer& from) {
    for (std::size_t done = 0; done < from.size();) {
      if (current().end() != at + done) start_writing();
      Stage& stage = current();
      wait_for(stage);
      if (stage.size == 0) stage.at = at + done;
      const std::size_t length = std::min(from.size() - done, Segment::size - stage.size);
      from.pack(done, {stage.segment->data + stage.size, length});
      stage.size += length;
      done += length;
      if (stage.size == Segment::size) start_writing();
    }
  }

  void finish_writing() {
    start_writing();
    for (Stage& stage : stages_) wait_for(stage);
  }

 private:
  /// A segment, and the bytes of the buffer that it has or is getting.
  struct Stage {
    std::size_t end() const { return at + size; }
    bool holds(std::size_t position) const { return position - at < size; }

    Segment* segment = nullptr;
    std::size_t at = 0;
    std::size_t size = 0;
    bool is_moving = false;
  };

  Stage& current() { return stages_[0]; }
  Stage& other() { return stages_[1]; }

  void start_reading(Stage& stage, std::size_t at) {
    const std::size_t size = std::min(Segment::size, buffer_.size() - at);
    stage.size = 0;
    start(stage, buffer_.slice(at, size), {stage.segment->data, size});
    stage.at = at;
    stage.size = size;
  }

  void start_writing() {
    Stage& stage = current();
    const std::size_t size = std::exchange(stage.size, 0);
    if (size == 0) return;
    start(stage, {stage.segment->data, size}, buffer_.slice(stage.at, size));
    std::swap(current(), other());
  }

  void start(Stage& stage, const Buffer& from, const Buffer& to) {
    device_.start_copy(from, to);
    device_.start_marking(*stage.segment);
    stage.is_moving = true;
    memory().counters.staged_bytes += from.size();
  }

  static void wait_for(Stage& stage) {
    if (std::exchange(stage.is_moving, false)) driver::wait_for_event(stage.segment->copied);
  }

  Device& device_;
  Buffer buffer_;
  std::array<Stage, 2> stages_;
};

/// Without segments of its own, it copies each piece at once.
class Pipeline final : public datatype::DevicePipeline {
 public:
  explicit Pipeline(const Buffer& buffer) : buffer_(buffer) {}

  void pack(std::size_t at, std::span<std::byte> packed) override {
    if (!try_stages([&] { stages_->read(at, {packed.data(), packed.size()}); })) buffer_.pack(at, packed);
  }
  void unpack(std::size_t at, std::span<const std::byte> packed) override {
    if (!try_stages([&] { stages_->write(at, {packed.data(), packed.size()}); })) buffer_.unpack(at, packed);
  }
  void finish() override {
    if (stages_) try_stages([&] { stages_->finish_writing(); });
  }

 private:
  bool try_stages(auto action) {
    return memory().use(buffer_, [&](Device& device) {
      if (!stages_ && device.free_segments.size() < 4) return false;
      if (!stages_) {
        stages_ = new Stages(device, buffer_);
        owner_ = memory().at_last([stages = stages_] { delete stages; });
      }
      action();
      return true;
    });
  }

  Buffer buffer_;
  Stages* stages_ = nullptr;
  Owner owner_;
};

}  // namespace

void download(Device& device, const Buffer& from, const Buffer& host) { Stages(device, from).read(0, host); }

void upload(Device& device, const Buffer& host, const Buffer& to) {
  Stages stages(device, to);
  stages.write(0, host);
  stages.finish_writing();
}

std::unique_ptr<datatype::DevicePipeline> make_pipeline(const Buffer& buffer) {
  return std::make_unique<Pipeline>(buffer);
}

}  // namespace verbatim::cuda
