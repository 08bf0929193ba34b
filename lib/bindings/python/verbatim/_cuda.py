"""The little of CUDA's driver that the package needs. The library itself moves and reduces device memory."""

import contextlib
import ctypes
import functools
from collections.abc import Iterator
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p

from ._mpi import Error

#: The legacy default stream, as DLPack numbers it.
DEFAULT_STREAM = 1


@functools.cache
def _driver() -> ctypes.CDLL:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise Error(f"there is no CUDA driver ({error}); pass a tensor on the host as `like` or `out`") from None
    driver.cuInit(0)
    return driver


def _call(name: str, *arguments: object) -> None:
    if code := getattr(_driver(), name)(*arguments):
        text = c_char_p()
        _driver().cuGetErrorName(code, byref(text))
        raise Error(f"{name} failed with {text.value.decode() if text.value else code}")


@functools.cache
def _primary_context(ordinal: int) -> c_void_p:
    device, context = c_int(), c_void_p()
    _call("cuDeviceGet", byref(device), ordinal)
    _call("cuDevicePrimaryCtxRetain", byref(context), device)
    return context


@contextlib.contextmanager
def _on(ordinal: int) -> Iterator[None]:
    _call("cuCtxPushCurrent_v2", _primary_context(ordinal))
    try:
        yield
    finally:
        _call("cuCtxPopCurrent_v2", byref(c_void_p()))


def current_device() -> int:
    """That of this thread's context, or else the first."""
    device = c_int()
    return device.value if _driver().cuCtxGetDevice(byref(device)) == 0 else 0


def wait_for_default_stream(ordinal: int) -> None:
    with _on(ordinal):
        _call("cuStreamSynchronize", None)


def wait_for_device(ordinal: int) -> None:
    with _on(ordinal):
        _call("cuCtxSynchronize")


class Allocation:
    def __init__(self, ordinal: int, size: int) -> None:
        self._ordinal, self.address = ordinal, 0
        address = c_uint64()
        with _on(ordinal):
            _call("cuMemAlloc_v2", byref(address), c_size_t(size))
        self.address = address.value

    def __del__(self) -> None:
        if self.address:
            # The driver may have shut down before the interpreter.
            with contextlib.suppress(Error), _on(self._ordinal):
                _call("cuMemFree_v2", c_uint64(self.address))
