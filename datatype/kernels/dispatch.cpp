#include "datatype/kernels/dispatch.hpp"

namespace verbatim::datatype {

InstructionSet best_instruction_set() {
#ifdef __x86_64__
  __builtin_cpu_init();  // Needed if a type is committed from a static constructor.
  if (__builtin_cpu_supports("avx512vbmi")) return InstructionSet::avx512;
  if (__builtin_cpu_supports("avx2")) return InstructionSet::avx2;
#endif
  return InstructionSet::portable;
}

}  // namespace verbatim::datatype
