#include "lib/runtime/signatures.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <optional>

#include "lib/objects/error.hpp"

namespace verbatim::runtime {
namespace {

using objects::text_of;

// A type signature has the first basic type in its low byte, then whether others follow, and then a hash of them all.
constexpr std::uint32_t is_mixed = 0x100;
constexpr int hash_shift = 9;

std::uint32_t code_of(const datatype::Scalar& scalar) {
  return static_cast<std::uint32_t>(scalar.format) << 4 | std::countr_zero(static_cast<unsigned>(scalar.size));
}

std::string name_of_op(int number) {
#define NAMED(op) {objects::number_of(op), #op}
  const std::map<int, const char*> names{NAMED(MPI_SUM),  NAMED(MPI_MIN),  NAMED(MPI_MAX),    NAMED(MPI_PROD),
                                         NAMED(MPI_BAND), NAMED(MPI_BOR),  NAMED(MPI_BXOR),   NAMED(MPI_LAND),
                                         NAMED(MPI_LOR),  NAMED(MPI_LXOR), NAMED(MPI_MINLOC), NAMED(MPI_MAXLOC)};
#undef NAMED
  if (const auto found = names.find(number); found != names.end()) return found->second;
  return number == CollectiveSignature::user_op(true) ? "an operator of its own that commutes"
                                                      : "an operator of its own that does not commute";
}

}  // namespace

TypeSignature::TypeSignature(const datatype::Type& type, std::size_t bytes) {
  if (type.size() == 0) return;
  auto left = static_cast<std::int64_t>(bytes);
  std::optional<std::uint32_t> last;
  std::uint64_t hash = 0;
  for_each_scalar(type, 0, (left + type.size() - 1) / type.size(),
                  [&](const datatype::Scalar& scalar, std::uintptr_t /*address*/, std::int64_t count) {
                    if (left <= 0) return;
                    const std::uint32_t code = code_of(scalar);
                    if (!last) bits_ = code;
                    if (last && last != code) {
                      // Where each change comes tells the length of every run.
                      hash = (hash + (static_cast<std::uint64_t>(left) << 8 | code)) * 0x9e3779b97f4a7c15;
                      hash ^= hash >> 29;
                      bits_ |= is_mixed;
                    }
                    last = code;
                    left -= count * scalar.size;
                  });
  bits_ |= static_cast<std::uint32_t>(hash >> 32) << hash_shift;
}

std::string TypeSignature::text() const {
  constexpr std::array formats{"unsigned integers", "integers",     "reals",
                               "complex numbers",   "long doubles", "complex long doubles"};
  return text_of(1 << (bits_ & 15), "-byte ", formats.at(bits_ >> 4 & 15), bits_ & is_mixed ? " and other types" : "");
}

void CollectiveSignature::set_function(std::string_view name) {
  if (name.ends_with("_c")) name.remove_suffix(2);
  function = {};
  name.copy(function.data(), function.size() - 1);
}

std::string CollectiveSignature::text() const {
  std::string text = function.data();
  if (root >= 0) text += text_of(" with root ", root);
  if (op != 0) text += text_of(root >= 0 ? " and " : " with ", name_of_op(op));
  return text;
}

}  // namespace verbatim::runtime
