"""Where a tensor's elements lie, whatever its framework, and how MPI is told of them."""

import functools
import math
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy

from . import _cuda as cuda
from . import _dlpack as dlpack
from . import _job
from . import _mpi as mpi
from ._dtypes import DType, dtype_named

Shape = tuple[int, ...]


class _Datatype:
    def __init__(self, element_size: int, shape: Shape, strides: Shape) -> None:
        handle = mpi.make(mpi.Type_contiguous, element_size, mpi.BYTE)
        for length, stride in zip(reversed(shape), reversed(strides), strict=True):
            inner, handle = handle, mpi.make(mpi.Type_create_hvector, length, 1, stride, handle)
            mpi.Type_free(inner)
        mpi.Type_commit(handle)
        self._as_parameter_, self._job = handle, _job.current()

    def __del__(self) -> None:
        if self._job.is_running and not mpi.fault():
            mpi.Type_free(self._as_parameter_)


_datatype = functools.lru_cache(maxsize=1024)(_Datatype)


def _is_contiguous(element_size: int, shape: Shape, strides: Shape) -> bool:
    expected = element_size
    for length, stride in zip(reversed(shape), reversed(strides), strict=True):
        if length != 1 and stride != expected:
            return 0 in shape
        expected *= length
    return True


class View:
    """It keeps its `owner` alive. `strides` are in bytes, or None if it is contiguous. `gpu` is None on the host."""

    __slots__ = ("owner", "address", "dtype", "shape", "strides", "gpu", "count", "size")

    def __init__(
        self, owner: object, address: int, dtype: DType, shape: Shape, strides: Shape | None, gpu: int | None
    ) -> None:
        self.owner, self.address, self.dtype, self.shape, self.gpu = owner, address, dtype, shape, gpu
        self.strides = None if strides is None or _is_contiguous(dtype.size, shape, strides) else strides
        self.count = math.prod(shape)
        self.size = self.count * dtype.size

    def message(self) -> tuple[int, int, object]:
        """MPI's buffer, count and datatype for its bytes, in row-major order."""
        if self.strides is None:
            return self.address, self.size, mpi.BYTE
        return self.address, 1, _datatype(self.dtype.size, self.shape, self.strides)

    def is_broadcast(self) -> bool:
        """Whether several of its elements are one in memory."""
        return self.strides is not None and any(n > 1 and s == 0 for n, s in zip(self.shape, self.strides, strict=True))

    def overlaps(self, other: "View") -> bool:
        """Whether the ranges from the first byte to the last do."""
        (start, end), (other_start, other_end) = self.bounds(), other.bounds()
        return max(start, other_start) < min(end, other_end)

    def bounds(self) -> tuple[int, int]:
        if self.strides is None:
            return self.address, self.address + self.size
        reaches = [(length - 1) * stride for length, stride in zip(self.shape, self.strides, strict=True)]
        below, above = sum(min(reach, 0) for reach in reaches), sum(max(reach, 0) for reach in reaches)
        return self.address + below, self.address + above + self.dtype.size

    def __str__(self) -> str:
        return f"{self.dtype.name}{list(self.shape)}"


def copy(source: View, target: View) -> None:
    """Between any two layouts, on the host or the device."""
    mpi.Sendrecv(*source.message(), 0, 0, *target.message(), 0, 0, mpi.COMM_SELF, None)


@functools.cache
def _numpy_dtype(dtype: Any) -> DType:
    return dtype_named(dtype.name if dtype.isnative else f"{dtype.name} in the other byte order")


def _view_of_numpy(tensor: Any) -> View:
    array = numpy.asarray(tensor if isinstance(tensor, numpy.ndarray | numpy.generic) else memoryview(tensor))
    strides = None if array.flags.c_contiguous else array.strides
    return View(array, array.ctypes.data, _numpy_dtype(array.dtype), array.shape, strides, None)


@functools.cache
def _torch_dtype(dtype: Any) -> DType:
    return dtype_named(str(dtype).removeprefix("torch."))


def wait_for_torch(tensor: Any) -> None:
    """Returns once the current stream of a CUDA tensor's device has run what is queued."""
    if tensor.is_cuda:
        sys.modules["torch"].cuda.current_stream(tensor.device).synchronize()


def view_of_torch(tensor: Any) -> View:
    if tensor.is_conj() or tensor.is_neg():
        tensor = tensor.resolve_conj().resolve_neg()
    torch, gpu = sys.modules["torch"], None
    if tensor.layout is not torch.strided or not (tensor.is_cpu or tensor.is_cuda):
        raise TypeError(f"a {tensor.layout} tensor on {tensor.device} cannot travel; pass a dense one on cpu or cuda")
    if tensor.is_cuda:
        gpu = tensor.device.index
        wait_for_torch(tensor)
    dtype = _torch_dtype(tensor.dtype)
    strides = None if tensor.is_contiguous() else tuple(stride * dtype.size for stride in tensor.stride())
    # The program may give the tensor other memory meanwhile, as an assignment to `data` does.
    view = View(tensor.detach(), tensor.data_ptr(), dtype, tuple(tensor.shape), strides, gpu)
    if view.address == 0 and view.size > 0:
        raise TypeError(f"this {type(tensor).__name__} has no memory of its own; pass the plain tensor that it wraps")
    return view


def _view_of_capsule(capsule: object) -> View:
    tensor = dlpack.tensor_in(capsule)
    dtype, ndim = tensor.dtype(), tensor.ndim
    strides = tuple(stride * dtype.size for stride in tensor.strides[:ndim]) if tensor.strides else None
    gpu = dlpack.gpu_of(tensor.device_type, tensor.device_id)
    return View(capsule, (tensor.data or 0) + tensor.byte_offset, dtype, tuple(tensor.shape[:ndim]), strides, gpu)


def _view_of_tensorflow(tensor: Any) -> View:
    tensorflow = sys.modules["tensorflow"]
    if not isinstance(tensor, tensorflow.__internal__.EagerTensor):
        if not tensorflow.executing_eagerly():
            raise TypeError("inside tf.function, use verbatim.tensorflow, or call this through tf.py_function")
        # For a plain variable, the general conversion takes as long as moving a megabyte.
        if type(tensor).__name__ == "ResourceVariable":
            tensor = tensorflow.raw_ops.ReadVariableOp(resource=tensor.handle, dtype=tensor.dtype)
        else:
            tensor = tensorflow.convert_to_tensor(tensor)
    dtype_named(tensor.dtype.name)
    view = _view_of_capsule(tensorflow.experimental.dlpack.to_dlpack(tensor))
    # TensorFlow takes no stream to synchronise with.
    if view.gpu is not None:
        cuda.wait_for_device(view.gpu)
    return view


def _view_of_dlpack(tensor: Any) -> View:
    return _view_of_capsule(dlpack.borrow(tensor))


_VIEWERS: dict[str, Callable[[Any], View]] = {
    "numpy": _view_of_numpy,
    "torch": view_of_torch,
    "tensorflow": _view_of_tensorflow,
    "jax": _view_of_dlpack,
    "dlpack": _view_of_dlpack,
}


_frameworks: dict[type, str] = {}


def framework_of(tensor: object) -> str:
    if type(tensor) not in _frameworks:
        _frameworks[type(tensor)] = _find_framework(tensor)
    return _frameworks[type(tensor)]


def _find_framework(tensor: object) -> str:
    """No framework is imported for this. A tensor's own is loaded already."""
    if isinstance(tensor, numpy.ndarray | numpy.generic):
        return "numpy"
    for name, classes in (("torch", ["Tensor"]), ("tensorflow", ["Tensor", "Variable"]), ("jax", ["Array"])):
        if name in sys.modules and any(isinstance(tensor, getattr(sys.modules[name], kind)) for kind in classes):
            return name
    # Such as a variable of Keras.
    if hasattr(tensor, "__tf_tensor__"):
        return "tensorflow"
    if hasattr(tensor, "__dlpack__"):
        return "dlpack"
    try:
        memoryview(tensor)  # type: ignore[arg-type]
    except TypeError:
        raise TypeError(
            f"{type(tensor).__name__} is not a tensor; pass an array of NumPy, PyTorch, TensorFlow or JAX, or "
            "anything with DLPack or the buffer protocol"
        ) from None
    return "numpy"


def view_of(tensor: object, framework: str) -> View:
    return _VIEWERS[framework](tensor)


class Place(NamedTuple):
    framework: str
    gpu: int | None


def place_of(tensor: object) -> Place:
    framework = framework_of(tensor)
    return Place(framework, view_of(tensor, framework).gpu)


def writable_view_of(tensor: Any) -> View:
    framework = framework_of(tensor)
    if framework in ("tensorflow", "jax"):
        raise TypeError(f"out is a tensor of {framework}, which must never change; leave it out and use the result")
    view = view_of(tensor, framework)
    if isinstance(tensor, numpy.generic) or (isinstance(view.owner, numpy.ndarray) and not view.owner.flags.writeable):
        raise ValueError("out is read-only; pass a copy")
    if view.is_broadcast() or (framework == "torch" and view.address != tensor.data_ptr()):
        raise ValueError("out is an expanded, conjugated or negated view, which cannot be written; pass a clone")
    return view
