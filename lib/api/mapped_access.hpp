// The shortest way for the commonest one-sided operations: elements of one predefined type on both sides, and a target
// that is mapped. Each takes its entry point's arguments, and returns whether it has done the work.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "lib/api/windows.hpp"

namespace verbatim::api::mapped {

/// Neither `MPI_BOTTOM` nor `MPI_IN_PLACE`.
[[gnu::always_inline]] inline bool is_ordinary(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) > 1;
}

/// Calls `action(target, address, bytes)` if the elements may be reached now.
[[gnu::always_inline]] inline bool try_elements(rma::Verb verb, int rank, MPI_Aint displacement, MPI_Count count,
                                                MPI_Datatype datatype, MPI_Win win, auto action) {
  return try_known_target(win, rank, [&](Window& window, rma::Target& target) __attribute__((always_inline)) {
    const std::size_t size = process().plain_size_of(datatype);
    if (!is_plain(size) || static_cast<std::uint64_t>(count) - 1 >= INT_MAX ||
        !window.protocol().epochs.is_open(target))
      return false;
    const std::size_t bytes = size * count;
    if (!target.is_mapped || !target.holds(displacement, 0, bytes) ||
        !action(target, reinterpret_cast<std::byte*>(target.address_of(displacement)), bytes))
      return false;
    target.count(verb, bytes);
    return true;
  });
}

template <rma::Verb verb>
[[gnu::always_inline]] inline bool copy(const void* origin, MPI_Count origin_count, MPI_Datatype origin_type, int rank,
                                        MPI_Aint displacement, MPI_Count count, MPI_Datatype type, MPI_Win win) {
  if (origin_count != count || origin_type != type || !is_ordinary(origin)) return false;
  auto* own = static_cast<std::byte*>(const_cast<void*>(origin));
  return try_elements(verb, rank, displacement, count, type, win,
                      [&](rma::Target& /*target*/, std::byte* elements, std::size_t bytes)
                          __attribute__((always_inline)) {
                            verb == rma::Verb::put ? datatype::copy_bytes(elements, own, bytes)
                                                   : datatype::copy_bytes(own, elements, bytes);
                            return true;
                          });
}

/// Calls `action(op, address, bytes)` under the target's lock.
[[gnu::always_inline]] inline bool try_atomically(int rank, MPI_Aint displacement, MPI_Count count, MPI_Datatype type,
                                                  MPI_Op op, MPI_Win win, auto action) {
  return try_elements(
      rma::Verb::accumulate, rank, displacement, count, type, win,
      [&](rma::Target& target, std::byte* elements, std::size_t bytes) __attribute__((always_inline)) {
        const rma::Operator* found = process().job->operators.find_known(type, op);
        return found && target.outstanding() == 0 &&
               target.try_accumulate([&]() __attribute__((always_inline)) { action(*found, elements, bytes); });
      });
}

[[gnu::always_inline]] inline bool accumulate(const void* origin, MPI_Count origin_count, MPI_Datatype origin_type,
                                              int rank, MPI_Aint displacement, MPI_Count count, MPI_Datatype type,
                                              MPI_Op op, MPI_Win win) {
  if (origin_count != count || origin_type != type || !is_ordinary(origin) || op == MPI_NO_OP || op == MPI_OP_NULL)
    return false;
  return try_atomically(rank, displacement, count, type, op, win,
                        [&](const rma::Operator& found, std::byte* elements, std::size_t bytes) {
                          found.update_array(elements, static_cast<const std::byte*>(origin), bytes, count);
                        });
}

[[gnu::always_inline]] inline bool fetch_and_op(const void* origin, void* result, MPI_Datatype type, int rank,
                                                MPI_Aint displacement, MPI_Op op, MPI_Win win) {
  if ((!is_ordinary(origin) && op != MPI_NO_OP) || !is_ordinary(result) || origin == result || op == MPI_OP_NULL)
    return false;
  return try_atomically(rank, displacement, 1, type, op, win,
                        [&](const rma::Operator& found, std::byte* element, std::size_t bytes) {
                          datatype::copy_bytes(static_cast<std::byte*>(result), element, bytes);
                          found.update_array(element, static_cast<const std::byte*>(origin), bytes, 1);
                        });
}

[[gnu::always_inline]] inline bool compare_and_swap(const void* origin, const void* compare, void* result,
                                                    MPI_Datatype type, int rank, MPI_Aint displacement, MPI_Win win) {
  if (!is_ordinary(origin) || !is_ordinary(compare) || !is_ordinary(result) || origin == result) return false;
  return try_atomically(rank, displacement, 1, type, MPI_OP_NULL, win,
                        [&](const rma::Operator& /*found*/, std::byte* element, std::size_t bytes) {
                          std::array<std::byte, rma::Operator::largest_element> seen;
                          datatype::copy_bytes(seen.data(), element, bytes);
                          if (std::memcmp(seen.data(), compare, bytes) == 0)
                            datatype::copy_bytes(element, static_cast<const std::byte*>(origin), bytes);
                          datatype::copy_bytes(static_cast<std::byte*>(result), seen.data(), bytes);
                        });
}

}  // namespace verbatim::api::mapped
