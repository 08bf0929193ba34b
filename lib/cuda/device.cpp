#include "lib/cuda/device.hpp"

#include <bit>
#include <cstring>

#include "lib/cuda/detection.hpp"
#include "lib/cuda/memory.hpp"

namespace verbatim::cuda {

using datatype::MemoryKind;

namespace {

/// Freeing waits for the whole GPU, so enough is kept for the largest step of a collective.
constexpr std::size_t most_kept = 256 << 20;
constexpr std::size_t reserve_size = 4 << 20;

std::size_t block_size_for(std::size_t size) {
  return size > most_kept ? size : std::bit_ceil(std::max<std::size_t>(size, 256));
}

}  // namespace

Device::Device(Context own_context) : context(own_context) {
  int ordinal = 0, least = 0, greatest = 0;
  driver::current_device(&ordinal);
  driver::device_attribute(&multiprocessors_, multiprocessor_count, ordinal);
  driver::stream_priorities(&least, &greatest);
  void* pinned = nullptr;
  driver::allocate_pinned(&pinned, segments_.size() * Segment::size, host_portable | host_mapped);
  driver::create_stream(&stream_, stream_non_blocking, greatest);
  for (Segment& segment : segments_) {
    segment.data = static_cast<std::byte*>(pinned) + free_segments.size() * Segment::size;
    driver::create_event(&segment.copied, event_without_timing);
    free_segments.push_back(&segment);
  }
  Address reserve = 0;
  driver::allocate(&reserve, reserve_size);
  reserve_ = {reserve, reserve_size};
  load_kernels();
}

/// Contiguous buffers need none, so a failure waits to be reported until a buffer does.
void Device::load_kernels() {
  const std::string file = installed_file("kernels.fatbin");
  try {
    Module module = nullptr;
    driver::load_module(&module, file.c_str());
    driver::find_kernel(&combine_kernel_, module, "verbatim_combine");
    driver::find_kernel(&copy_kernel_, module, "verbatim_copy");
  } catch (const datatype::DeviceError& error) {
    why_no_kernels_ = "a derived datatype needs the kernels of " + file +
                      "; build Verbatim with this GPU's nvcc in PATH, since " + error.what();
  }
}

void Device::prepare(const Buffer& buffer) {
  // A kernel of the program's that has faulted makes every later call fail.
  if (const Result result = driver::query_stream.attempt(stream_); result != not_ready)
    driver::query_stream.check(result);
  std::uint64_t bits = 0;
  side_of(buffer, bits);
}

void Device::start_copy(const Buffer& from, const Buffer& to) {
  if (from.is_contiguous() && to.is_contiguous()) return driver::copy(to.base(), from.base(), from.size(), stream_);
  constexpr std::uint64_t widest_unit = 16;
  std::uint64_t bits = from.size() | widest_unit;
  CopyArguments arguments{side_of(from, bits), side_of(to, bits), from.size(), 0};
  arguments.unit = 1U << std::countr_zero(bits);
  launch(copy_kernel_, &arguments, from.size() / arguments.unit);
}

void Device::start_combine(const CombineArguments& arguments) {
  launch(combine_kernel_, &arguments, arguments.size / 16 + 1);
}

void Device::launch(Kernel kernel, const void* arguments, std::size_t items) {
  constexpr std::size_t threads = 256, most_blocks_for_each = 32;
  const std::size_t blocks = std::min((items + threads - 1) / threads, multiprocessors_ * most_blocks_for_each);
  void* parameter = const_cast<void*>(arguments);
  driver::launch(kernel, blocks, 1, 1, threads, 1, 1, 0, stream_, &parameter, nullptr);
  ++memory().counters.kernels;
}

Side Device::side_of(const Buffer& buffer, std::uint64_t& bits) {
  Side side{.base = buffer.base(), .offset = buffer.offset()};
  if (const datatype::Layout* layout = buffer.layout()) {
    if (!has_kernels()) throw datatype::DeviceError(why_no_kernels_);
    const datatype::NormalForm& form = layout->form();
    const auto add_loop = [&](std::int64_t size, std::int64_t stride) {
      side.loops[side.depth++] = {static_cast<std::uint64_t>(size), stride};
      bits |= size | stride;
    };
    datatype::Piece piece = form.root;
    side.base += piece.offset;
    // Each loop costs a division.
    if (buffer.offset() + buffer.size() > layout->size()) add_loop(piece.size, form.extent);
    while (form.loop(piece) && side.depth < Side::most_loops) {
      const datatype::Node& loop = *form.loop(piece);
      piece = loop.pieces.front();
      add_loop(piece.size, loop.stride);
    }
    if (!piece.is_block()) {
      const Table& table = table_of(*layout);
      side.node = piece.node;
      side.nodes = table.block.as<TableNode>();
      side.pieces = reinterpret_cast<const TablePiece*>(table.block.buffer.base() + table.pieces_at);
      bits |= table.bits;
    }
  }
  bits |= side.base | side.offset;
  return side;
}

const Device::Table& Device::table_of(const datatype::Layout& layout) {
  if (const auto known = tables_.find(layout.id()); known != tables_.end()) return known->second;
  std::vector<TableNode> nodes;
  std::vector<TablePiece> pieces;
  Table table{layout.weak_from_this(), {}};
  for (const datatype::Node& node : layout.form().nodes) {
    nodes.push_back(
        {static_cast<std::uint32_t>(pieces.size()), static_cast<std::uint32_t>(node.pieces.size()), node.stride});
    table.bits |= node.stride;
    for (std::size_t index = 0; const datatype::Piece& piece : node.pieces) {
      pieces.push_back({piece.offset, static_cast<std::uint64_t>(piece.size),
                        static_cast<std::uint64_t>(node.starts[index++]), piece.node});
      table.bits |= piece.offset | piece.size;
    }
  }
  table.pieces_at = std::span(nodes).size_bytes();
  table.block = allocate(table.pieces_at + std::span(pieces).size_bytes());
  start_copy({nodes.data(), table.pieces_at}, table.block.buffer);
  start_copy({pieces.data(), std::span(pieces).size_bytes()},
             table.block.buffer.slice(table.pieces_at, std::span(pieces).size_bytes()));
  wait();
  // The stream is idle, so no kernel reads the table of a layout that is gone.
  if (tables_.size() >= tables_at_next_sweep_) {
    std::erase_if(tables_, [](const auto& entry) { return entry.second.layout.expired(); });
    tables_at_next_sweep_ = 2 * tables_.size();
  }
  return tables_[layout.id()] = std::move(table);
}

bool Device::has_spare(std::size_t size) const {
  const auto spares = free_blocks_.find(block_size_for(size));
  return (spares != free_blocks_.end() && !spares->second.empty()) || block_size_for(size) <= reserve_.length / 4;
}

Block Device::allocate(std::size_t size) {
  const std::size_t rounded = block_size_for(size);
  std::vector<Address>& spares = free_blocks_[std::min(rounded, most_kept + 1)];
  Address address = 0;
  if (!spares.empty()) {
    address = spares.back();
    spares.pop_back();
    free_bytes_ -= rounded;
  } else if (has_spare(size)) {
    reserve_.length -= rounded;
    address = end_of(reserve_);
  } else {
    driver::allocate(&address, rounded);
  }
  const auto give_back = [this, &spares, address, rounded] {
    const bool is_from_reserve = address - reserve_.address < reserve_size;
    if (free_bytes_ + rounded > most_kept && !is_from_reserve)
      return memory().free_when_safe(*this, [=] { driver::free.attempt(address); });
    spares.push_back(address);
    free_bytes_ += rounded;
  };
  return {{address, nullptr, 0, size, MemoryKind::device}, memory().at_last(give_back)};
}

Block Device::allocate_pinned(std::size_t size) {
  void* data = nullptr;
  driver::allocate_pinned(&data, std::max<std::size_t>(size, 1), host_portable | host_mapped);
  std::memset(data, 0, size);
  return {{data, size}, memory().at_last([this, data] {
            memory().free_when_safe(*this, [=] { driver::free_pinned.attempt(data); });
          })};
}

}  // namespace verbatim::cuda
