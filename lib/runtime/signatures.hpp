// What the check mode compares between ranks: the types of a message, and the arguments of a collective.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "datatype/type.hpp"

namespace verbatim::runtime {

/// Stands for the sequence of basic types in a message. Types of one format and size count as the same.
class TypeSignature {
 public:
  explicit TypeSignature(std::uint32_t bits) : bits_(bits) {}
  /// Of the first `bytes` bytes of an array of the type.
  TypeSignature(const datatype::Type& type, std::size_t bytes);

  std::uint32_t bits() const { return bits_; }
  /// Bytes match anything, since `MPI_PACKED` does.
  bool matches(TypeSignature other) const { return bits_ == other.bits_ || bits_ == 0 || other.bits_ == 0; }
  /// Such as "4-byte integers".
  std::string text() const;

 private:
  std::uint32_t bits_ = 0;
};

struct CollectiveSignature {
  static int user_op(bool is_commutative) { return is_commutative ? -1 : -2; }
  /// A large-count form counts as the plain one.
  void set_function(std::string_view name);
  bool operator==(const CollectiveSignature&) const = default;
  /// Such as "MPI_Reduce with root 1 and MPI_SUM".
  std::string text() const;

  std::array<char, 32> function;
  int root = -1;
  int op = 0;
};

}  // namespace verbatim::runtime
