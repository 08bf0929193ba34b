"""Tensors over Verbatim, for NumPy, PyTorch, TensorFlow and JAX. The first call starts the job."""

from . import _job, _mpi
from ._fused import allreduce, broadcast, iallreduce, ibroadcast
from ._mpi import Error, RankLost, Timeout
from ._named import Receive, ireceive, isend, receive, send
from ._operation import Operation

__all__ = [
    "Error",
    "Operation",
    "RankLost",
    "Receive",
    "Timeout",
    "allreduce",
    "barrier",
    "broadcast",
    "counters",
    "iallreduce",
    "ibroadcast",
    "ireceive",
    "isend",
    "local_rank",
    "rank",
    "receive",
    "send",
    "set_hints",
    "size",
]


def rank() -> int:
    return _job.current().rank


def size() -> int:
    return _job.current().size


def local_rank() -> int:
    """This rank's place among those of its host, by which to choose a GPU."""
    return _job.current().local_rank


def barrier(*, timeout: float | None = None) -> None:
    world = _job.current().world
    Operation("barrier", world, [(_mpi.Ibarrier, world.handle)], None).wait(timeout)


def set_hints(**hints: str) -> None:
    """Gives `allreduce` MPI's hints, such as verbatim_block_scaled="true". All ranks pass the same."""
    _job.current().world.set_hints(hints)


def counters() -> dict[str, int]:
    """What this rank has sent so far, under names such as `sent_verbs_receiver_contiguous`."""
    world = _job.current().world
    world.set_hints({"verbatim_counters": "true"})
    kinds = ("verbatim_sent_", "verbatim_control_")
    return {key.removeprefix("verbatim_"): int(text) for key, text in world.hints().items() if key.startswith(kinds)}
