"""Memory for results. It is used again once the program has let go of it, so it stays mapped and registered."""

import collections
import ctypes
import importlib
import math
import threading
from typing import Any, NamedTuple

import numpy

from . import _cuda as cuda
from . import _dlpack as dlpack
from ._dtypes import DType
from ._views import Shape, View, copy

#: TensorFlow and JAX take no less.
ALIGNMENT = 64
#: So much may always stay idle. Beyond that, no more does than the program has held at once.
_IDLE_ALLOWANCE = 256 << 20
_MOST_IDLE_KINDS = 4096
_HUGE_PAGE = 2 << 20

#: The GPU, or None for the host, and the size.
Kind = tuple[int | None, int]


class _HostAllocation(NamedTuple):
    owner: object
    address: int


def _aligned(size: int, alignment: int) -> _HostAllocation:
    array = numpy.empty(size + alignment, numpy.uint8)
    return _HostAllocation(array, -(-array.ctypes.data // alignment) * alignment)


class _HostMemory:
    """Huge pages are cheaper to register and to copy through the kernel. NumPy asks for them from 4 MiB, so medium
    tensors share a slab of that size."""

    _slab, _room = _HostAllocation(None, 0), 0

    def allocate(self, size: int) -> _HostAllocation:
        if not _HUGE_PAGE // 4 <= size <= _HUGE_PAGE:
            return _aligned(size, ALIGNMENT)
        if size > self._room:
            self._slab, self._room = _aligned(2 * _HUGE_PAGE, _HUGE_PAGE), 2 * _HUGE_PAGE
        self._room -= size
        return _HostAllocation(self._slab.owner, self._slab.address + self._room)


Allocation = _HostAllocation | cuda.Allocation


class _Pool:
    def __init__(self) -> None:
        #: A destructor may run at any moment, so it only appends here.
        self.returned: collections.deque[tuple[Kind, Allocation]] = collections.deque()
        self._lock = threading.Lock()
        self._host = _HostMemory()
        #: The kind that has gone unused for longest comes first.
        self._idle: dict[Kind, list[Allocation]] = {}
        self._idle_bytes = self._lent_bytes = self._most_lent_bytes = 0

    def take(self, gpu: int | None, size: int) -> Allocation:
        with self._lock:
            while self.returned:
                kind, allocation = self.returned.popleft()
                self._idle[kind] = self._idle.pop(kind, [])
                self._idle[kind].append(allocation)
                self._idle_bytes += kind[1]
                self._lent_bytes -= kind[1]
            if (gpu, size) in self._idle:
                allocation = self._remove((gpu, size))
                # A framework lets go of a tensor while kernels that read it are still queued.
                if gpu is not None:
                    cuda.wait_for_device(gpu)
            else:
                limit = max(self._most_lent_bytes, _IDLE_ALLOWANCE)
                while self._idle_bytes > limit or len(self._idle) > _MOST_IDLE_KINDS:
                    self._remove(next(iter(self._idle)))
                allocation = self._host.allocate(size) if gpu is None else cuda.Allocation(gpu, size)
            self._lent_bytes += size
            self._most_lent_bytes = max(self._most_lent_bytes, self._lent_bytes)
            return allocation

    def _remove(self, kind: Kind) -> Allocation:
        allocation = self._idle[kind].pop()
        if not self._idle[kind]:
            del self._idle[kind]
        self._idle_bytes -= kind[1]
        return allocation


_pool = _Pool()


class Lease:
    """Memory of the pool. Every tensor over it, and every view of those, refers to this object."""

    _allocation: Allocation | None = None

    def __init__(self, gpu: int | None, size: int) -> None:
        # Sizes that are nearly equal share their memory.
        step = max(ALIGNMENT, 1 << max(size.bit_length() - 4, 0))
        self._kind, self._returned = (gpu, max(-(-size // step), 1) * step), _pool.returned
        self._allocation = _pool.take(*self._kind)
        self.address: int = self._allocation.address

    def __del__(self) -> None:
        if self._allocation:
            self._returned.append((self._kind, self._allocation))


def new_view(dtype: DType, shape: Shape, gpu: int | None) -> View:
    lease = Lease(gpu, math.prod(shape) * dtype.size)
    return View(lease, lease.address, dtype, shape, None, gpu)


def clear(view: View) -> None:
    if view.gpu is None:
        ctypes.memset(view.address, 0, view.size)
    else:
        zeros = numpy.zeros(view.size, numpy.uint8)
        copy(View(zeros, zeros.ctypes.data, view.dtype, view.shape, None, None), view)


def as_tensor(view: View, framework: str) -> Any:
    """A tensor of that framework over a view of the pool's memory."""
    tensor = dlpack.Tensor(view.owner, view.address, view.dtype, view.shape, view.gpu)
    if framework == "numpy":
        if view.dtype.name.startswith(("bfloat", "float8", "complex32")):
            dtype = getattr(importlib.import_module("ml_dtypes"), view.dtype.name)
            return tensor.as_array(f"<u{view.dtype.size}").view(dtype)
        return tensor.as_array(numpy.dtype(view.dtype.name).str)
    if framework == "torch":
        return importlib.import_module("torch").from_dlpack(tensor.__dlpack__())
    if framework == "tensorflow":
        return importlib.import_module("tensorflow").experimental.dlpack.from_dlpack(tensor.__dlpack__())
    if framework == "jax":
        return importlib.import_module("jax.dlpack").from_dlpack(tensor)
    return tensor
