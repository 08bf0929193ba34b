"""How PyTorch's ranks find each other: through its store, or else through MPI's launcher."""

import functools
import importlib
import json
import multiprocessing
import os
import secrets
import socket
import time
from collections.abc import Iterator, Mapping
from datetime import timedelta
from typing import Any

import torch.distributed as dist

from .. import _job
from .. import _mpi as mpi
from .._watch import listen, name_ranks, share_address

#: How much longer than rank 0 the others wait, so that they learn from it who is missing.
_SECONDS_FOR_VERDICT = 2


class _Meeting:
    """An allgather through a store. Rank 0 collects the values, so each of the others has only a few calls to make."""

    def __init__(self, store: Any, rank: int, size: int, timeout: float) -> None:
        # torchrun's store outlives an attempt, with whatever that left in it.
        self._store = dist.PrefixStore(f"verbatim/{os.environ.get('TORCHELASTIC_RESTART_COUNT', '0')}", store)
        self._rank, self._size, self._timeout = rank, size, timeout

    def allgather(self, value: Any) -> list[Any]:
        deadline = time.monotonic() + self._timeout
        if self._rank == 0:
            values = [value, *(self._take(f"from/{rank}", deadline) for rank in range(1, self._size))]
            for rank in range(1, self._size):
                self._put(f"to/{rank}", values)
        else:
            self._put(f"from/{self._rank}", value)
            values = self._take(f"to/{self._rank}", deadline + _SECONDS_FOR_VERDICT) or [None]
        if absent := [rank for rank, value in enumerate(values) if value is None]:
            raise mpi.Timeout(f"{name_ranks(absent)} of the new group did not come within {self._timeout:g} s")
        return values

    def _put(self, key: str, value: Any) -> None:
        self._store.set(key, json.dumps(value))
        self._store.add(key + "/unread", 1)

    def _take(self, key: str, deadline: float) -> Any:
        """It polls, since Ctrl-C would not end the store's own wait."""
        began = time.monotonic()
        while self._store.add(key + "/unread", 0) == 0:
            now, job = time.monotonic(), _job.started()
            if death := job and job.watch.first_death():
                raise mpi.RankLost(f"the group cannot be made: {death[0]}")
            if now > deadline:
                return None
            time.sleep(min((now - began) / 4 + 0.0002, 0.1))
        self._store.add(key + "/unread", -1)
        return json.loads(self._store.get(key))


def _start_job(meeting: _Meeting, rank: int, hosts: list[str], timeout: float) -> _job.Job:
    numbers = {host: number for number, host in enumerate(dict.fromkeys(hosts))}
    # Yama lets the ranks copy from each other only if they name a common ancestor. A shell would be too wide a one.
    has_parent = "TORCHELASTIC_RUN_ID" in os.environ or multiprocessing.parent_process() is not None
    parent = os.getppid() if has_parent else 0
    places = [numbers[host] for host in hosts]
    rendezvous = _job.Rendezvous(rank, places, parent, lambda text: "".join(meeting.allgather(text)))
    # The meeting's own timeout names the missing rank, and so comes first.
    return _job.start(rendezvous, timeout + 2 * _SECONDS_FOR_VERDICT)


def join(store: Any, rank: int, size: int, timeout: float, hints: Mapping[str, str]) -> _job.Group:
    """Makes a group of the processes that share the store. The first group starts the job, unless MPI has."""
    meeting, job = _Meeting(store, rank, size, timeout), _job.started()
    # The ranks of different torchruns count as on different hosts, since they may be in different containers.
    host = f"{socket.gethostname()}/{os.environ.get('GROUP_RANK', '')}"
    card = [job.key, job.rank] if job else [None, rank]
    jobs, members, hosts, keys = zip(*meeting.allgather([*card, host, secrets.token_hex(8)]), strict=True)
    if len(set(jobs)) > 1:
        raise mpi.Error(
            "the ranks of this group are not of one Verbatim job. Make the first group with this backend one of all "
            "ranks, and unless mpiexec or srun has started them, make it before any other call of the package"
        )
    make = functools.partial(
        _job.Group, job or _start_job(meeting, rank, list(hosts), timeout), keys[0], members, hints
    )
    return _job.blocking("the making of a group", make, None)


def serve_mpi_launchers() -> None:
    """Lets `env://` do without RANK and MASTER_ADDR, if MPI has a launcher."""
    handlers = importlib.import_module("torch.distributed.rendezvous")._rendezvous_handlers
    from_environment = handlers["env"]

    def rendezvous(url: str, timeout: timedelta = timedelta(minutes=30), **more: Any) -> Iterator[tuple[Any, int, int]]:
        job = _job.started()
        has_launcher = job.has_launcher if job else {"PMI_FD", "PMI_PORT", "PMIX_NAMESPACE"} & os.environ.keys()
        is_complete = "MASTER_ADDR" in os.environ and ("RANK" in os.environ or "rank=" in url)
        if is_complete or not has_launcher:
            yield from from_environment(url, timeout=timeout, **more)
            return
        # The store serves PyTorch itself, and groups with other backends.
        job = _job.current()
        listener = listen(job.size) if job.rank == 0 else None
        host, port, _ = share_address(listener)
        descriptor = listener.detach() if listener else None
        store = dist.TCPStore(host, port, job.size, job.rank == 0, timeout, master_listen_fd=descriptor)
        yield store, job.rank, job.size

    handlers["env"] = rendezvous
