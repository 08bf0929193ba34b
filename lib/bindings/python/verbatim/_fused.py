"""Collectives over a list of tensors. The small ones share one buffer and one call, and a large one goes by itself."""

from collections.abc import Iterator, Sequence
from typing import Any

from . import _job
from . import _mpi as mpi
from ._dtypes import reduction
from ._memory import ALIGNMENT, Lease, as_tensor, clear, new_view
from ._operation import Call, Operation
from ._views import View, copy, framework_of, view_of, wait_for_torch, writable_view_of

#: From here on, copying a tensor costs more than a call of its own.
_LARGE = 256 << 10
#: A result keeps its whole buffer alive.
_LARGEST_BUFFER = 16 << 20
_NUMPY_DIVIDES = ("float16", "float32", "float64", "complex64", "complex128")
_OPS = {"sum": mpi.SUM, "mean": mpi.SUM, "product": mpi.PROD, "min": mpi.MIN, "max": mpi.MAX}


def _padded(size: int) -> int:
    return -(-size // ALIGNMENT) * ALIGNMENT


def _batches(views: Sequence[View]) -> Iterator[list[int]]:
    """They follow from the shapes and types alone, so all ranks make the same."""
    filling: dict[str, tuple[list[int], int]] = {}
    for index, view in enumerate(views):
        if view.size >= _LARGE:
            yield [index]
            continue
        batch, size = filling.pop(view.dtype.name, ([], 0))
        batch.append(index)
        size += _padded(view.size)
        if size >= _LARGEST_BUFFER:
            yield batch
        else:
            filling[view.dtype.name] = batch, size
    yield from (batch for batch, _ in filling.values())


def _entangled(inputs: Sequence[View], outputs: Sequence[View]) -> set[int]:
    """The entries whose memory may be another entry's too, as that of tied weights is."""
    spans = sorted((*view.bounds(), index) for views in (inputs, outputs) for index, view in enumerate(views))
    clusters: list[set[int]] = []
    reach = -1
    for start, end, index in spans:
        if start >= reach:
            clusters.append(set())
        clusters[-1].add(index)
        reach = max(reach, end)
    return {index for cluster in clusters if len(cluster) > 1 for index in cluster}


def _divided(view: View, framework: str, divisor: int) -> View:
    quotient = new_view(view.dtype, view.shape, view.gpu)
    copy(view, quotient)
    if view.gpu is not None:
        return view_of(as_tensor(quotient, framework) / divisor, framework)
    array = as_tensor(quotient, "numpy")
    array /= divisor
    return quotient


class _Fusion:
    """Gives each batch a contiguous buffer, and afterwards each tensor its result."""

    def __init__(self, tensors: Sequence[Any], out: Sequence[Any] | None) -> None:
        for given in (tensors, out):
            if given is not None and not isinstance(given, list | tuple):
                raise TypeError(f"this takes a list of tensors, not a {type(given).__name__}; put one in brackets")
        self.frameworks = [framework_of(tensor) for tensor in tensors]
        self.inputs = [view_of(*pair) for pair in zip(tensors, self.frameworks, strict=True)]
        self.out = None if out is None else list(out)
        self.outputs = [writable_view_of(tensor) for tensor in self.out or ()]
        if out is not None and list(map(str, self.outputs)) != list(map(str, self.inputs)):
            found, wanted = (", ".join(map(str, views)) for views in (self.outputs, self.inputs))
            raise ValueError(f"out must match the tensors, which are ({wanted}), but it is ({found})")
        self.divisors: list[float] = [1] * len(self.inputs)
        #: Where each result is after the calls.
        self.landings: dict[int, View] = {}

    def buffers(self, has_input: bool) -> Iterator[tuple[View, int]]:
        """Each batch's buffer, and the address of its input. That is the buffer's own if it had to be copied there."""
        entangled = _entangled(self.inputs, self.outputs) if len(self.outputs) > 1 else set()
        for batch in _batches(self.inputs):
            first, output = self.inputs[batch[0]], self.outputs[batch[0]] if self.outputs else None
            is_alone = len(batch) == 1
            is_shifted = output and output.overlaps(first) and output.message() != first.message()
            if is_alone and output and output.strides is None and not is_shifted and batch[0] not in entangled:
                buffer = self.landings[batch[0]] = output
            else:
                buffer = self._lease(batch)
            if is_alone and first.strides is None:
                yield buffer, first.address
                continue
            for index in batch if has_input else ():
                copy(self.inputs[index], self.landings[index])
            yield buffer, buffer.address

    def _lease(self, batch: list[int]) -> View:
        views = [self.inputs[index] for index in batch]
        size, dtype, gpu = sum(_padded(view.size) for view in views[:-1]) + views[-1].size, views[0].dtype, views[0].gpu
        lease = Lease(gpu, size)
        buffer = View(lease, lease.address, dtype, (size // dtype.size,), None, gpu)
        if len(batch) > 1:
            # The padding is reduced too, and what was left there could upset a scaled sum.
            clear(buffer)
        address = lease.address
        for index, view in zip(batch, views, strict=True):
            self.landings[index] = View(lease, address, dtype, view.shape, None, gpu)
            address += _padded(view.size)
        return buffer

    def take_mean(self, ranks: int) -> None:
        self.divisors = [ranks] * len(self.inputs)
        # A sum of float16 could overflow where the mean does not. Dividing by a power of two rounds only the tiniest.
        early = 1 << (ranks - 1).bit_length()
        for index, view in enumerate(self.inputs):
            if view.dtype.name == "float16" and early > 1:
                self.inputs[index] = _divided(view, self.frameworks[index], early)
                self.divisors[index] /= early

    def results(self) -> list[Any]:
        return [self._result(index, divisor) for index, divisor in enumerate(self.divisors)]

    def _result(self, index: int, divisor: float) -> Any:
        landing, view = self.landings[index], self.inputs[index]
        # NumPy divides in place, which a tensor of TensorFlow or JAX could not.
        if divisor != 1 and landing.gpu is None and view.dtype.name in _NUMPY_DIVIDES:
            array = as_tensor(landing, "numpy")
            array /= divisor
            divisor = 1
        if self.out is not None:
            if landing is not self.outputs[index]:
                copy(landing, self.outputs[index])
            result = self.out[index]
        else:
            if landing.gpu != view.gpu:
                elsewhere, landing = landing, new_view(view.dtype, view.shape, view.gpu)
                copy(elsewhere, landing)
            result = as_tensor(landing, self.frameworks[index])
        if divisor != 1 and framework_of(result) == "torch":
            result.data.div_(divisor)
            wait_for_torch(result)
        elif divisor != 1:
            result /= divisor
        return result


def iallreduce(tensors: Sequence[Any], op: str = "sum", *, out: Sequence[Any] | None = None) -> Operation:
    """Begins to reduce each tensor over all ranks. The results are new tensors, or else `out`, which may be `tensors`.

    `op` is sum, mean, product, min or max. All ranks pass tensors of the same shapes and types, in the same order.
    """
    if op not in _OPS:
        raise ValueError(f"op is {op!r}, but must be one of {', '.join(_OPS)}")
    world, fusion = _job.current().world, _Fusion(tensors, out)
    for tensor, framework, view in zip(tensors, fusion.frameworks, fusion.inputs, strict=True):
        reduction(view.dtype, _OPS[op])
        if op == "mean" and "float" not in view.dtype.name and "complex" not in view.dtype.name:
            raise TypeError(f"a mean of {view.dtype.name} would be rounded; convert the tensor, or take the sum")
        if op == "mean" and framework == "dlpack" and (view.gpu is not None or view.dtype.name not in _NUMPY_DIVIDES):
            raise TypeError(f"this mean needs arithmetic that {type(tensor).__name__} may not have; take the sum")
    if op == "mean":
        fusion.take_mean(len(world.members))
    calls: list[Call] = []
    for buffer, source in fusion.buffers(has_input=True):
        source = mpi.IN_PLACE if source == buffer.address else source
        how = reduction(buffer.dtype, _OPS[op])
        calls.append((mpi.Iallreduce, source, buffer.address, buffer.count, *how, world.handle))
    return Operation("allreduce", world, calls, fusion, fusion.results)


def ibroadcast(tensors: Sequence[Any], root: int = 0, *, out: Sequence[Any] | None = None) -> Operation:
    """Begins to give all ranks the root's tensors, as new tensors or in `out`. The others' tensors give the shapes."""
    world = _job.current().world
    if not 0 <= root < len(world.members):
        raise ValueError(f"root is {root}, but the job's ranks are 0 to {len(world.members) - 1}")
    fusion = _Fusion(tensors, out)
    calls: list[Call] = []
    for buffer, source in fusion.buffers(has_input=world.rank == root):
        if world.rank == root and source != buffer.address:
            copy(View(None, source, buffer.dtype, buffer.shape, None, None), buffer)
        calls.append((mpi.Ibcast, *buffer.message(), root, world.handle))
    return Operation("broadcast", world, calls, fusion, fusion.results)


def allreduce(
    tensors: Sequence[Any], op: str = "sum", *, out: Sequence[Any] | None = None, timeout: float | None = None
) -> list[Any]:
    """As `iallreduce`, and returns the results."""
    return list(iallreduce(tensors, op, out=out).wait(timeout))


def broadcast(
    tensors: Sequence[Any], root: int = 0, *, out: Sequence[Any] | None = None, timeout: float | None = None
) -> list[Any]:
    """As `ibroadcast`, and returns the results."""
    return list(ibroadcast(tensors, root, out=out).wait(timeout))
