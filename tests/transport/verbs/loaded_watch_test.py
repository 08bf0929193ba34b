"""The watch notices guard pages when it is loaded with dlopen, after the C library and the code that installs them."""

import contextlib
import ctypes
import mmap
import sys

GUARD_INSTALL = 102
SKIPPED = 77

pages = mmap.mmap(-1, 1 << 20, flags=mmap.MAP_PRIVATE)
pages.madvise(mmap.MADV_NORMAL)
library = ctypes.CDLL(sys.argv[1], mode=ctypes.RTLD_LOCAL)
arguments = ctypes.byref(ctypes.c_char.from_buffer(pages)), ctypes.c_size_t(len(pages))

if library.watch_pages(*arguments) < 0:
    sys.exit(SKIPPED)
pages.madvise(mmap.MADV_NORMAL)
assert library.watch_pages(*arguments) == 0, "harmless advice counted as a change"
# Before Linux 6.13 the call fails, but is noticed all the same.
with contextlib.suppress(OSError):
    pages.madvise(GUARD_INSTALL)
assert library.watch_pages(*arguments) == 1, "the guard pages went unnoticed"
