#pragma once

namespace verbatim::system {

/// Leaves the core to its other hardware thread for a moment, and spares a flush of the pipeline when the wait ends.
inline void pause_in_spin() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace verbatim::system
