"""What one call of torch.distributed comes to: MPI's calls, and the arithmetic and copies that follow them."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch.distributed as dist

from .. import _mpi as mpi
from .._dtypes import reduction
from .._job import Group
from .._operation import Call, Operation
from .._views import View, copy, view_of_torch, wait_for_torch

#: Collectives over lists of tensors are made of messages with this tag.
COLLECTIVE_TAG = mpi.LAST_TAG

_OPS = {
    "SUM": mpi.SUM,
    "AVG": mpi.SUM,
    "PREMUL_SUM": mpi.SUM,
    "PRODUCT": mpi.PROD,
    "MIN": mpi.MIN,
    "MAX": mpi.MAX,
    "BAND": mpi.BAND,
    "BOR": mpi.BOR,
    "BXOR": mpi.BXOR,
}
_KINDS = {getattr(dist.ReduceOp, kind): kind for kind in _OPS}


def kind_of(op: Any) -> str:
    """PyTorch's operators are slow to compare, so each call looks at its own only once."""
    return _KINDS[getattr(op, "op", op)]


def _is_plain(tensor: Any) -> bool:
    return tensor.is_contiguous() and not (tensor.is_conj() or tensor.is_neg())


def _check_writable(tensor: Any) -> None:
    if tensor.layout is torch.strided and not tensor.is_contiguous():
        if any(length > 1 and stride == 0 for length, stride in zip(tensor.shape, tensor.stride(), strict=True)):
            raise ValueError("an expanded tensor cannot be written, as its elements share their memory; pass a clone")


def check_count(what: str, tensor: Any, like: Any, times: int = 1) -> None:
    if tensor.dtype != like.dtype or tensor.numel() != like.numel() * times:
        raise ValueError(
            f"{what} must have {like.numel() * times} elements of {like.dtype}, not {tensor.numel()} of {tensor.dtype}"
        )


class Plan:
    def __init__(self, group: Group) -> None:
        self.group = group
        self.calls: list[Call] = []
        self.earlier: list[Operation] = []
        self._views: list[View] = []
        self._steps: list[tuple[Any, Callable[[], object]]] = []

    def finish(self) -> None:
        # Whichever thread runs this may be in another mode than the one that made the tensors.
        for tensor, step in self._steps:
            with torch.inference_mode():
                step()
            wait_for_torch(tensor)

    def then(self, tensor: Any, step: Callable[[], object]) -> None:
        """Adds a step that writes the tensor."""
        self._steps.append((tensor, step))

    def read(self, tensor: Any, apart_from: Sequence[View] = ()) -> View:
        view = view_of_torch(tensor)
        if apart_from and any(view.overlaps(other) for other in apart_from):
            view = view_of_torch(tensor.detach().clone(memory_format=torch.contiguous_format))
        self._views.append(view)
        return view

    def write(self, tensor: Any) -> View:
        _check_writable(tensor)
        return self.read(self.flat_output(tensor) if tensor.is_conj() or tensor.is_neg() else tensor)

    def stand_in(self, tensor: Any, temporary: Any) -> Any:
        """Returns the temporary, which is copied into the tensor at the end."""
        _check_writable(tensor)
        self.then(tensor, lambda: tensor.data.copy_(temporary.view(tensor.shape)))
        return temporary

    def flat_output(self, tensor: Any) -> Any:
        if _is_plain(tensor):
            return tensor.detach().view(-1)
        return self.stand_in(tensor, torch.empty(tensor.numel(), dtype=tensor.dtype, device=tensor.device))

    def exchange(self, outputs: dict[int, Any], inputs: dict[int, Any]) -> None:
        """Receives each output from its rank, and sends each input to its own."""
        rank, size, handle = self.group.rank, len(self.group.members), self.group.handle
        targets = {peer: self.write(tensor) for peer, tensor in outputs.items()}
        # An input that an output would overwrite is copied first.
        storages = {tensor.untyped_storage().data_ptr() for tensor in outputs.values()}
        views: dict[int, View] = {}
        for tensor in inputs.values():
            if id(tensor) not in views:
                is_shared = tensor.untyped_storage().data_ptr() in storages
                views[id(tensor)] = self.read(tensor, list(targets.values()) if is_shared else ())
        for distance in range(1, size):
            if (peer := (rank - distance) % size) in targets:
                self.calls.append((mpi.Irecv, *targets[peer].message(), peer, COLLECTIVE_TAG, handle))
        for distance in range(1, size):
            if (peer := (rank + distance) % size) in inputs:
                self.calls.append((mpi.Isend, *views[id(inputs[peer])].message(), peer, COLLECTIVE_TAG, handle))
        if rank in targets:
            check_count("this rank's own part of the output", outputs[rank], inputs[rank])
            copy(views[id(inputs[rank])], targets[rank])

    def operand(self, tensor: Any, op: Any, kind: str) -> Any:
        """The tensor itself if MPI can reduce it as it is, or else a copy that it can."""
        if kind == "AVG" and tensor.dtype == torch.bool:
            raise TypeError("bools have no average; convert the tensor to floats")
        if tensor.element_size() == 1 and tensor.is_floating_point():
            tensor = tensor.detach().float()
        if kind == "PREMUL_SUM":
            tensor = (tensor.detach() * op.__getstate__()[1]).to(tensor.dtype).view(tensor.shape)
        elif kind == "AVG" and tensor.dtype == torch.float16:
            # Their sum could overflow where their average does not.
            tensor = tensor.detach() / len(self.group.members)
        return tensor if _is_plain(tensor) else tensor.detach().resolve_conj().resolve_neg().contiguous()

    def reduced(self, output: Any, landing: Any, kind: str) -> None:
        """Takes a reduction's result from where it lands to the output, which may be the same."""
        size = len(self.group.members)
        if kind == "AVG" and landing.dtype != torch.float16:
            rounding = None if landing.is_floating_point() or landing.is_complex() else "trunc"
            self.then(landing, lambda: landing.data.div_(size, rounding_mode=rounding))
        if landing is not output:
            self.stand_in(output, landing)

    def reduce(self, tensor: Any, op: Any, root: int | None = None) -> None:
        """In place, on the root or else on all ranks."""
        kind = kind_of(op)
        operand, handle = self.operand(tensor, op, kind), self.group.handle
        view = self.read(operand)
        how = reduction(view.dtype, _OPS[kind])
        if root is None:
            self.calls.append((mpi.Iallreduce, mpi.IN_PLACE, view.address, view.count, *how, handle))
        elif root == self.group.rank:
            self.calls.append((mpi.Ireduce, mpi.IN_PLACE, view.address, view.count, *how, root, handle))
        else:
            self.calls.append((mpi.Ireduce, view.address, None, view.count, *how, root, handle))
            return
        self.reduced(tensor, operand, kind)

    def reduce_scatter(self, output: Any, whole: Any, counts: Sequence[int], op: Any) -> None:
        kind = kind_of(op)
        operand, landing = self.operand(whole, op, kind), output
        if not _is_plain(output) or output.dtype != operand.dtype:
            landing = torch.empty(output.shape, dtype=operand.dtype, device=output.device)
        target, source = self.read(landing), self.read(operand)
        if target.overlaps(source):
            target = self.read(landing := torch.empty_like(landing))
        lengths = self.read(torch.tensor(counts, dtype=torch.int64, device="cpu"))
        how = reduction(source.dtype, _OPS[kind])
        self.calls.append(
            (mpi.Ireduce_scatter, source.address, target.address, lengths.address, *how, self.group.handle)
        )
        self.reduced(output, landing, kind)

    def allgather(self, output: Any, tensor: Any) -> None:
        check_count("the output", output, tensor, len(self.group.members))
        target, own = self.read(self.flat_output(output)), self.read(tensor)
        is_in_place = own.strides is None and own.address == target.address + self.group.rank * own.size
        if not is_in_place and own.overlaps(target):
            own = self.read(tensor, [target])
        source = (mpi.IN_PLACE, 0, mpi.BYTE) if is_in_place else own.message()
        self.calls.append((mpi.Iallgather, *source, target.address, own.size, mpi.BYTE, self.group.handle))
