// The frame of the pack benchmarks. They use nothing but MPI, so the same source builds for any library.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstring>
#include <functional>
#include <string>

namespace verbatim::bench {

/// One layout: as a datatype, and as the loops that a programmer would write instead.
struct Layout {
  MPI_Datatype type;
  int count;
  std::size_t memory_size;
  std::function<void(std::byte* memory, std::byte* packed)> pack_by_hand;
  std::function<void(std::byte* memory, std::byte* packed)> unpack_by_hand;
};

/// Registers `name/mpi` and `name/hand`, which each time one pack and one unpack. Takes over the datatype.
void add(const std::string& name, Layout layout);

/// `loop(memory, packed, copy)` is the hand loop over arrays of `T`. It calls `copy(in_memory, in_packed)` for each
/// value, which compiles to a plain assignment one way or the other.
template <class T, class Packed = T, class Loop>
void add(const std::string& name, MPI_Datatype type, int count, std::size_t elements, Loop loop) {
  const auto directed = [loop](auto copy) {
    return [loop, copy](std::byte* __restrict memory, std::byte* __restrict packed) {
      Loop{loop}(reinterpret_cast<T*>(memory), reinterpret_cast<Packed*>(packed), copy);
    };
  };
  add(name, {type, count, elements * sizeof(T), directed([](const auto& memory, auto& packed) { packed = memory; }),
             directed([](auto& memory, const auto& packed) { memory = packed; })});
}

inline MPI_Datatype vector(int count, int length, int stride, MPI_Datatype element) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_vector(count, length, stride, element, &type);
  return type;
}

/// Frees `type`.
inline MPI_Datatype resized(MPI_Datatype type, std::size_t extent) {
  MPI_Datatype result = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(type, 0, static_cast<MPI_Aint>(extent), &result);
  MPI_Type_free(&type);
  return result;
}

void add_grid_faces();
void add_structs();
void add_index_lists();
void add_matrices();
void add_small_blocks();
void add_commits();

}  // namespace verbatim::bench
