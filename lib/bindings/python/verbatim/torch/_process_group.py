"""The calls of torch.distributed. Where PyTorch has renamed one, it has all its names."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist

from .. import _mpi as mpi
from .._job import Group
from .._operation import Operation
from ._plan import COLLECTIVE_TAG, Plan, check_count, kind_of
from ._work import Work

Tensors = Sequence[Any]


def _listed(tensors: Any) -> list[Any]:
    """PyTorch's own groups also take a lone tensor."""
    return [tensors] if isinstance(tensors, torch.Tensor) else list(tensors)


def _op_in(opts: Any) -> Any:
    return dist.ReduceOp.SUM if opts is None else getattr(opts, "reduceOp", opts)


class ProcessGroup(dist.ProcessGroup):  # type: ignore[misc]
    # It is its own backend, for every device.
    supports_coalescing = supports_splitting = False
    _device_types = [torch.device("cpu")]

    def __init__(self, group: Group, store: Any, timeout: float) -> None:
        super().__init__(group.rank, len(group.members))
        self._group, self._size, self._store, self._timeout = group, len(group.members), store, timeout
        self._name = self._description = ""
        self._is_open = True
        self._before_batch: set[Operation] = set()

    def getBackendName(self) -> str:
        return "verbatim"

    name = _get_backend_name = getBackendName

    def getGroupName(self) -> str:
        return self._name

    def setGroupName(self, name: str) -> None:
        self._name = name

    def getGroupDesc(self) -> str:
        return self._description

    def setGroupDesc(self, description: str) -> None:
        self._description = description

    group_name, group_desc = property(getGroupName), property(getGroupDesc)
    _set_group_name, _set_group_desc = setGroupName, setGroupDesc

    def _get_backend(self, device: object) -> "ProcessGroup":
        return self

    def get_group_store(self) -> Any:
        return self._store

    def _get_sequence_number_for_group(self) -> int:
        return self._group.job.watch.begun.get(self._group.key, 0)

    def set_timeout(self, timeout: timedelta) -> None:
        self._timeout = timeout.total_seconds()

    def shutdown(self) -> None:
        """What is under way goes on."""
        if self._is_open:
            self._is_open = False
            self._group.free()

    abort = shutdown

    def _plan(self) -> Plan:
        if not self._is_open:
            raise mpi.Error("this process group has been destroyed; make a new one")
        return Plan(self._group)

    def _begin(self, what: str, plan: Plan, result: Any, opts: Any, peers: Sequence[int] | None = None) -> Work:
        timeout = getattr(opts, "timeout", None)
        seconds = timeout.total_seconds() if timeout else 0
        operation = Operation(what, self._group, plan.calls, plan, plan.finish, peers, plan.earlier)
        return Work(operation, result, seconds if seconds > 0 else self._timeout)

    def _under_way(self) -> list[Operation]:
        return [operation for operation in self._group.job.under_way.copy() if operation._group is self._group]

    def _rank_in(self, opts: Any) -> int:
        rank: int = getattr(opts, "rootRank", opts or 0)
        if not 0 <= rank < self._size:
            raise ValueError(f"there is no rank {rank} in this group, whose ranks are 0 to {self._size - 1}")
        return rank

    def _by_rank(self, what: str, tensors: Tensors) -> dict[int, Any]:
        if len(tensors) != self._size:
            raise ValueError(f"{what} must have a tensor for each of the {self._size} ranks, not {len(tensors)}")
        return dict(enumerate(tensors))

    def _chunks(self, what: str, tensor: Any, lengths: Sequence[int]) -> dict[int, Any]:
        rows = len(tensor) if tensor.dim() else 1
        lengths = list(lengths) or [rows // self._size] * self._size
        if len(lengths) != self._size or sum(lengths) != rows:
            raise ValueError(f"{what} has {rows} rows, which {self._size} ranks cannot split as {lengths}")
        return dict(enumerate(torch.atleast_1d(tensor.detach()).split(lengths)))

    # Point-to-point

    def _message(self, what: str, function: Any, tensors: Tensors, peer: int | None, tag: int) -> Work:
        if not 0 <= tag < COLLECTIVE_TAG:
            raise ValueError(f"tag is {tag}, but must be from 0 to {COLLECTIVE_TAG - 1}")
        plan, group = self._plan(), self._group
        rank = mpi.ANY_SOURCE if peer is None else self._rank_in(peer)
        for tensor in tensors:
            view = plan.read(tensor) if function is mpi.Isend else plan.write(tensor)
            plan.calls.append((function, *view.message(), rank, tag, group.handle))
        return self._begin(what, plan, list(tensors), None, group.others if peer is None else [group.members[peer]])

    def send(self, tensors: Tensors, dstRank: int, tag: int = 0) -> Work:
        return self._message("send", mpi.Isend, tensors, dstRank, tag)

    def recv(self, tensors: Tensors, srcRank: int, tag: int = 0) -> Work:
        return self._message("recv", mpi.Irecv, tensors, srcRank, tag)

    def recv_anysource(self, tensors: Tensors, tag: int = 0) -> Work:
        return self._message("recv", mpi.Irecv, tensors, None, tag)

    recvAnysource = recv_anysource

    # Collectives

    def barrier(self, opts: Any = None) -> Work:
        """As on Gloo, it also waits for the group's earlier collectives."""
        plan = self._plan()
        plan.calls.append((mpi.Ibarrier, self._group.handle))
        plan.earlier = [operation for operation in self._under_way() if operation._number]
        return self._begin("barrier", plan, [], opts)

    def monitored_barrier(self, timeout: timedelta | None = None, wait_all_ranks: bool = False) -> None:
        self.barrier().wait(timeout)

    def broadcast(self, tensors: Any, opts: Any = None) -> Work:
        plan, root, tensors = self._plan(), self._rank_in(opts), _listed(tensors)
        for tensor in tensors:
            view = plan.read(tensor) if root == self._group.rank else plan.write(tensor)
            plan.calls.append((mpi.Ibcast, *view.message(), root, self._group.handle))
        return self._begin("broadcast", plan, tensors, opts)

    def allreduce(self, tensors: Any, opts: Any = None) -> Work:
        plan, tensors = self._plan(), _listed(tensors)
        for tensor in tensors:
            if tensor.is_sparse:
                self._add_sparse(plan, tensor, _op_in(opts))
            else:
                plan.reduce(tensor, _op_in(opts))
        return self._begin("all_reduce", plan, tensors, opts)

    allreduce_coalesced = allreduce

    def _add_sparse(self, plan: Plan, tensor: Any, op: Any) -> None:
        """Each rank gathers the entries of all. It first waits to learn how many there are."""
        if kind_of(op) not in ("SUM", "AVG"):
            raise ValueError("sparse tensors can only be summed or averaged; convert this one with to_dense")
        own = tensor.detach().coalesce()
        counts = torch.empty(self._size, dtype=torch.int64, device="cpu")
        self.all_gather_single(counts, torch.tensor([own._nnz()], device="cpu")).wait()
        indices = own.indices().new_empty(own.sparse_dim(), int(counts.sum()))
        values = own.values().new_empty(int(counts.sum()), *own.values().shape[1:])
        for whole, part, dim in ((indices, own.indices(), 1), (values, own.values(), 0)):
            plan.exchange(dict(enumerate(whole.split(counts.tolist(), dim))), dict.fromkeys(range(self._size), part))
        if kind_of(op) == "AVG":
            plan.then(values, lambda: values.div_(self._size))

        def store() -> None:
            with torch.inference_mode(tensor.is_inference()), torch.no_grad():
                total = torch.sparse_coo_tensor(indices, values, tensor.shape, check_invariants=False)
                tensor.copy_(total.coalesce())

        plan.then(tensor, store)

    def reduce(self, tensors: Any, opts: Any = None, op: Any = None) -> Work:
        plan, root, tensors = self._plan(), self._rank_in(opts), _listed(tensors)
        for tensor in tensors:
            plan.reduce(tensor, _op_in(op if isinstance(opts, int) else opts), root)
        return self._begin("reduce", plan, tensors, opts)

    def allgather(self, outputs: Any, inputs: Any, opts: Any = None) -> Work:
        plan = self._plan()
        if isinstance(inputs, torch.Tensor):
            outputs, inputs = [outputs], [inputs]
        for parts, tensor in zip(outputs, inputs, strict=True):
            plan.exchange(self._by_rank("tensor_list", parts), dict.fromkeys(range(self._size), tensor))
        return self._begin("all_gather", plan, [part for parts in outputs for part in parts], opts)

    def allgather_coalesced(self, outputs: Sequence[Tensors], inputs: Tensors, opts: Any = None) -> Work:
        return self.allgather(list(zip(*outputs, strict=True)), inputs, opts)

    def all_gather_single(self, output: Any, input: Any, opts: Any = None) -> Work:
        return self.all_gather_single_coalesced([output], [input], opts)

    def all_gather_single_coalesced(self, outputs: Tensors, inputs: Tensors, opts: Any = None) -> Work:
        plan = self._plan()
        for output, tensor in zip(outputs, inputs, strict=True):
            plan.allgather(output, tensor)
        return self._begin("all_gather", plan, list(outputs), opts)

    _allgather_base, allgather_into_tensor_coalesced = all_gather_single, all_gather_single_coalesced

    def gather(self, outputs: Any, inputs: Any, opts: Any = None) -> Work:
        if isinstance(inputs, torch.Tensor):
            outputs, inputs = [outputs], [inputs]
        plan, root = self._plan(), self._rank_in(opts)
        parts = self._by_rank("gather_list", outputs[0]) if root == self._group.rank else {}
        plan.exchange(parts, {root: inputs[0]})
        return self._begin("gather", plan, list(parts.values()), opts)

    def gather_single(self, output: Any, input: Any, opts: Any = None) -> Work:
        plan, root, parts = self._plan(), self._rank_in(opts), {}
        if root == self._group.rank:
            check_count("the output", output, input, self._size)
            parts = dict(enumerate(plan.flat_output(output).view(self._size, input.numel())))
        plan.exchange(parts, {root: input})
        return self._begin("gather", plan, [output], opts)

    gather_into_tensor = gather_single

    def scatter(self, outputs: Any, inputs: Any, opts: Any = None) -> Work:
        if isinstance(outputs, torch.Tensor):
            outputs, inputs = [outputs], [inputs]
        plan, root = self._plan(), self._rank_in(opts)
        plan.exchange({root: outputs[0]}, self._by_rank("scatter_list", inputs[0]) if root == self._group.rank else {})
        return self._begin("scatter", plan, list(outputs), opts)

    def reduce_scatter(self, outputs: Any, inputs: Any, opts: Any = None) -> Work:
        if isinstance(outputs, torch.Tensor):
            outputs, inputs = [outputs], [inputs]
        plan = self._plan()
        for output, parts in zip(outputs, inputs, strict=True):
            check_count("the output", output, self._by_rank("input_list", parts)[self._group.rank])
            whole = torch.cat([part.detach().reshape(-1) for part in parts])
            plan.reduce_scatter(output, whole, [part.numel() for part in parts], _op_in(opts))
        return self._begin("reduce_scatter", plan, list(outputs), opts)

    def reduce_scatter_single(self, output: Any, input: Any, opts: Any = None) -> Work:
        return self.reduce_scatter_single_coalesced([output], [input], opts)

    def reduce_scatter_single_coalesced(self, outputs: Tensors, inputs: Tensors, opts: Any = None) -> Work:
        plan = self._plan()
        for output, whole in zip(outputs, inputs, strict=True):
            check_count("the input", whole, output, self._size)
            plan.reduce_scatter(output, whole, [output.numel()] * self._size, _op_in(opts))
        return self._begin("reduce_scatter", plan, list(outputs), opts)

    _reduce_scatter_base, reduce_scatter_tensor_coalesced = reduce_scatter_single, reduce_scatter_single_coalesced

    def alltoall(self, outputs: Tensors, inputs: Tensors, opts: Any = None) -> Work:
        plan = self._plan()
        plan.exchange(self._by_rank("the output list", outputs), self._by_rank("the input list", inputs))
        return self._begin("all_to_all", plan, list(outputs), opts)

    def all_to_all_single(
        self, output: Any, input: Any, output_lengths: Sequence[int], input_lengths: Sequence[int], opts: Any = None
    ) -> Work:
        plan = self._plan()
        outputs = self._chunks("the output", output, output_lengths)
        plan.exchange(outputs, self._chunks("the input", input, input_lengths))
        return self._begin("all_to_all", plan, [output], opts)

    alltoall_base = all_to_all_single

    # PyTorch gathers coalesced collectives itself, and other calls begin at once.

    def _start_coalescing(self, device: object) -> None:
        self._before_batch = set(self._under_way())

    def _end_coalescing(self, device: object) -> Work:
        plan, before, self._before_batch = self._plan(), self._before_batch, set()
        plan.earlier = [operation for operation in self._under_way() if operation not in before]
        return self._begin("a batch of calls", plan, [], None, self._group.others)

    start_coalescing, end_coalescing = _start_coalescing, _end_coalescing
