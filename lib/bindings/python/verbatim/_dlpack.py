"""DLPack, by which frameworks lend each other tensors."""

import ctypes
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p, py_object
from typing import Any

import numpy

from . import _cuda as cuda
from ._dtypes import DTYPES, DType

CPU, CUDA, CUDA_HOST, CUDA_MANAGED = 1, 2, 3, 13
_BY_CODE = {(dtype.dlpack_code, 8 * dtype.size): dtype for dtype in DTYPES.values()}
_pointer_in = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))


class DLTensor(ctypes.Structure):
    _fields_ = [
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    ]

    def dtype(self) -> DType:
        dtype = _BY_CODE.get((self.code, self.bits))
        if dtype is None or self.lanes != 1:
            raise TypeError(f"a tensor of DLPack's type {self.code} with {self.bits} bits cannot travel; convert it")
        return dtype


def tensor_in(capsule: object) -> DLTensor:
    """It is valid while the capsule lives."""
    return DLTensor.from_address(_pointer_in(capsule, b"dltensor"))


def gpu_of(device_type: int, device_id: int) -> int | None:
    """The GPU's number, or None for the host."""
    if device_type not in (CPU, CUDA, CUDA_HOST, CUDA_MANAGED):
        raise TypeError(f"a tensor on DLPack's device type {device_type} cannot travel; move it to the host or to CUDA")
    return device_id if device_type in (CUDA, CUDA_MANAGED) else None


def borrow(tensor: Any) -> object:
    """The capsule of a tensor, once the kernels that were queued to write it have run."""
    gpu = gpu_of(*tensor.__dlpack_device__())
    if gpu is None:
        return tensor.__dlpack__()
    capsule = tensor.__dlpack__(stream=cuda.DEFAULT_STREAM)
    cuda.wait_for_default_stream(gpu)
    return capsule


class Tensor:
    """Contiguous memory that any framework's `from_dlpack` takes without a copy."""

    def __init__(self, owner: object, address: int, dtype: DType, shape: tuple[int, ...], gpu: int | None) -> None:
        self.shape = shape
        self._owner, self._address, self._dtype, self._gpu = owner, address, dtype, gpu

    def __dlpack_device__(self) -> tuple[int, int]:
        return (CPU, 0) if self._gpu is None else (CUDA, self._gpu)

    def __dlpack__(self, *, copy: bool | None = None, dl_device: tuple[int, int] | None = None, **_: object) -> object:
        """Its data is in place, so no stream has to wait."""
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("this tensor is only given as it is; take it first, and then copy it")
        # NumPy makes the capsule, with a deleter that any thread may call. It knows few types and no GPU.
        capsule = self.as_array("<c16" if self._dtype.size == 16 else f"<u{self._dtype.size}").__dlpack__()
        tensor = tensor_in(capsule)
        tensor.code = self._dtype.dlpack_code
        tensor.device_type, tensor.device_id = self.__dlpack_device__()
        return capsule

    def as_array(self, typestr: str) -> Any:
        return numpy.asarray(_ArrayInterface(self._owner, self._address, typestr, self.shape))


class _ArrayInterface:
    def __init__(self, owner: object, address: int, typestr: str, shape: tuple[int, ...]) -> None:
        self._owner = owner
        self.__array_interface__ = {"version": 3, "data": (address, False), "typestr": typestr, "shape": shape}
