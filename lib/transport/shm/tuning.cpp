// A special case stays only for a gain of 20% or more. Each figure is how many times as long a benchmark takes without.
#include "lib/transport/shm/tuning.hpp"

namespace verbatim::transport::shm {

system::ShmTuning choose_tuning(const system::Settings& settings) {
  using enum system::ShmTuning::Case;
  if (settings.shm_tuning) return *settings.shm_tuning;
  system::ShmTuning tuning;
  // On Skylake, latency and allreduce at 128 KiB: 1.25 to 1.3.
  tuning.cases.set(cells);
  // On Skylake, allreduce at 128 KiB: 1.7. Alltoall of 16 and 64 KiB among 8 ranks on two cores: 1.4 and 1.7.
  tuning.cases.set(hold);
  // Large packets between cores that share no cache: 2. The writer finds out by timing whether its cores are such.
  tuning.cases.set(stream);
#ifdef __x86_64__
  // An early send of 4 to 64 KiB on Ice Lake: 1.5 to 2.1. It has not been timed on AMD's processors.
  if (__builtin_cpu_is("intel")) tuning.cases.set(rewind);
  // Streams. On Zen 3, of 256 B to 2 KiB between far cores: 1.4 to 1.7. On Zen 4, of 512 B to 128 KiB: 1.5 to 1.9.
  if (__builtin_cpu_is("amdfam19h")) tuning.cases.set(__builtin_cpu_supports("avx512f") ? evict_all : evict);
#endif
  return tuning;
}

}  // namespace verbatim::transport::shm
