// Blocks, triangles and transposes of matrices, and plain vectors of small blocks.
#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "suite.hpp"

namespace verbatim::bench {
namespace {

template <class T, int rows, int columns, int leading>
void add_block(const std::string& name, MPI_Datatype element) {
  add<T>(name, vector(rows, columns, leading, element), 1, rows * leading, [](T* memory, T* packed, auto copy) {
    for (int i = 0; i < rows; ++i) {
      for (int j = 0; j < columns; ++j) copy(memory[i * leading + j], packed[i * columns + j]);
    }
  });
}

template <int n>
void add_triangle() {
  std::vector<int> lengths, starts;
  for (int i = 0; i < n; ++i) {
    lengths.push_back(n - i);
    starts.push_back(i * n + i);
  }
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_indexed(n, lengths.data(), starts.data(), MPI_DOUBLE, &type);
  add<double>("matrix/triangle_" + std::to_string(n), type, 1, n * n, [](double* memory, double* packed, auto copy) {
    for (int i = 0; i < n; ++i) {
      for (int j = i; j < n; ++j) copy(memory[i * n + j], *packed++);
    }
  });
}

/// The hand loop goes in tiles of 8 by 8.
template <class T, int rows, int columns>
void add_transpose(const std::string& name, MPI_Datatype element) {
  constexpr int tile = 8;
  MPI_Datatype column = resized(vector(rows, 1, columns, element), sizeof(T));
  add<T>("transpose/" + name, column, columns, rows * columns, [](T* memory, T* packed, auto copy) {
    for (int left = 0; left < columns; left += tile) {
      for (int top = 0; top < rows; top += tile) {
        for (int j = left; j < std::min(left + tile, columns); ++j) {
          for (int i = top; i < std::min(top + tile, rows); ++i) copy(memory[i * columns + j], packed[j * rows + i]);
        }
      }
    }
  });
}

template <int width, int stride>
void add_bytes() {
  constexpr int count = 4096;
  using Block = std::array<std::byte, width>;
  add<std::byte, Block>("blocks/" + std::to_string(width) + "_of_" + std::to_string(stride),
                        vector(count, width, stride, MPI_BYTE), 1, count * stride,
                        [](std::byte* memory, Block* packed, auto copy) {
                          for (int i = 0; i < count; ++i)
                            copy(*reinterpret_cast<Block*>(memory + i * stride), packed[i]);
                        });
}

template <int... widths>
void add_widths() {
  ((add_bytes<widths, 2 * widths>(), add_bytes<widths, 136>()), ...);
}

}  // namespace

void add_matrices() {
  add_block<double, 8, 8, 100>("matrix/block_8", MPI_DOUBLE);
  add_block<double, 64, 64, 1000>("matrix/block_64", MPI_DOUBLE);
  add_block<double, 512, 512, 1024>("matrix/block_512", MPI_DOUBLE);
  add_block<double, 1000, 1, 1000>("matrix/column", MPI_DOUBLE);
  add_block<int, 128, 64, 4096>("matrix/64_columns", MPI_INT);
  add_triangle<32>();
  add_triangle<500>();
  add_transpose<double, 512, 512>("double_512", MPI_DOUBLE);
  add_transpose<double, 500, 300>("double_500x300", MPI_DOUBLE);
  add_transpose<double, 64, 64>("double_64", MPI_DOUBLE);
  add_transpose<double, 20000, 3>("double_20000x3", MPI_DOUBLE);
  add_transpose<double, 3, 20000>("double_3x20000", MPI_DOUBLE);
  add_transpose<float, 1024, 1024>("float_1024", MPI_FLOAT);
  add_transpose<std::array<double, 2>, 256, 256>("complex_256", MPI_C_DOUBLE_COMPLEX);
  add_transpose<std::uint8_t, 1080, 1920>("bytes_1080x1920", MPI_UINT8_T);
}

void add_small_blocks() { add_widths<1, 2, 3, 4, 7, 8, 12, 16, 20, 24, 32, 40, 48, 63, 64>(); }

}  // namespace verbatim::bench
