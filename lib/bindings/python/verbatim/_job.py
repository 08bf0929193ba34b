"""Starting and ending the job, and its groups."""

import atexit
import concurrent.futures
import ctypes
import multiprocessing.util
import os
import secrets
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from ctypes import c_int
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from . import _mpi as mpi
from ._watch import TICK, Watch

if TYPE_CHECKING:
    from ._operation import Operation

Result = TypeVar("Result")


class Group:
    """A communicator. Its `members` are ranks of the job, and all of them know it by the same `key`."""

    def __init__(self, job: "Job", key: str, members: Sequence[int], hints: Mapping[str, str] | None = None) -> None:
        self.job, self.key, self.members = job, key, tuple(members)
        self.rank = self.members.index(job.rank)
        self.others = tuple(rank for rank in members if rank != job.rank)
        everyone = mpi.make(mpi.Comm_group, mpi.COMM_WORLD)
        chosen = mpi.make(mpi.Group_incl, everyone, len(members), (c_int * len(members))(*members))
        self.handle = mpi.make(mpi.Comm_create_group, mpi.COMM_WORLD, chosen, 0)
        mpi.Group_free(chosen)
        mpi.Group_free(everyone)
        mpi.Comm_set_errhandler(self.handle, mpi.ERRORS_RETURN)
        self.set_hints(hints or {})

    def set_hints(self, hints: Mapping[str, str]) -> None:
        info = mpi.make(mpi.Info_create)
        try:
            for key, value in hints.items():
                mpi.Info_set(info, key.encode(), value.encode())
            mpi.Comm_set_info(self.handle, info)
        finally:
            mpi.Info_free(info)

    def hints(self) -> dict[str, str]:
        info = mpi.make(mpi.Comm_get_info, self.handle)
        key, value = ctypes.create_string_buffer(257), ctypes.create_string_buffer(1025)
        found = {}
        for index in range(mpi.ask(mpi.Info_get_nkeys, info)):
            mpi.Info_get_nthkey(info, index, key)
            mpi.ask(mpi.Info_get_string, info, key, c_int(len(value)), value)
            found[key.value.decode()] = value.value.decode()
        mpi.Info_free(info)
        return found

    def free(self) -> None:
        if self.job.is_running and not mpi.fault():
            mpi.Comm_free(self.handle)


@dataclass
class Rendezvous:
    """What stands in for a launcher, when a framework has started the ranks."""

    rank: int
    hosts: Sequence[int]
    #: The process from which this host's ranks descend, or 0.
    parent: int
    #: A barrier that returns the texts of all ranks in a row.
    exchange: Callable[[str], str]


class Job:
    def __init__(self, rendezvous: Rendezvous | None) -> None:
        self.has_launcher = rendezvous is None
        self._exchange_error: BaseException | None = None
        if rendezvous:
            self._exchange = rendezvous.exchange
            self._callback = mpi.Exchange(self._exchange_for_library)
            hosts = (c_int * len(rendezvous.hosts))(*rendezvous.hosts)
            mpi.use_store(rendezvous.rank, len(hosts), hosts, rendezvous.parent, self._callback)
        try:
            mpi.start()
        except mpi.Error as error:
            raise self._exchange_error or error from None
        for predefined in (mpi.COMM_WORLD, mpi.COMM_SELF):
            mpi.Comm_set_errhandler(predefined, mpi.ERRORS_RETURN)
        self.rank = mpi.ask(mpi.Comm_rank, mpi.COMM_WORLD)
        self.size = mpi.ask(mpi.Comm_size, mpi.COMM_WORLD)
        host = mpi.make(mpi.Comm_split_type, mpi.COMM_WORLD, mpi.COMM_TYPE_SHARED, 0, mpi.INFO_NULL)
        self.local_rank = mpi.ask(mpi.Comm_rank, host)
        mpi.Comm_free(host)
        key = ctypes.create_string_buffer(secrets.token_hex(8).encode())
        mpi.Bcast(key, len(key), mpi.BYTE, 0, mpi.COMM_WORLD)
        #: Tells this job's ranks from another's.
        self.key = key.value.decode()
        self.world = Group(self, "world", range(self.size))
        self.descriptions = Group(self, "descriptions", range(self.size))
        self.watch = Watch(self.rank, self.size)
        # The store may be gone by the end of the job.
        self._exchange = self.watch.exchange

        #: Why no operation can begin any more.
        self.failure: mpi.Error | None = None
        self.is_running = True
        self.under_way: dict[Operation, None] = {}
        #: They run just before `MPI_Finalize`, with the lock.
        self.last_steps: list[Callable[[], None]] = []
        # The library may write into their memory to the last, so the interpreter must not free it as it exits.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self))
        os.register_at_fork(after_in_child=self._disown)
        # A process of the multiprocessing module may run no exit handlers but these.
        multiprocessing.util.Finalize(None, self._end, exitpriority=0)

    def _exchange_for_library(self, text: bytes) -> int | None:
        try:
            self._exchanged = ctypes.create_string_buffer(self._exchange(text.decode()).encode())
        except BaseException as error:
            self._exchange_error = error
            return None
        return ctypes.addressof(self._exchanged)

    def _disown(self) -> None:
        self.is_running = False
        self.failure = mpi.Error("a child that a rank has forked cannot communicate; do that in the rank itself")

    def _end(self) -> None:
        """Waits for the other ranks and finalises. After a failure it only returns, and the others see a death."""
        if not self.is_running:
            return
        # In a process of the multiprocessing module, the exception that ends it is still being raised.
        cause = sys.exception() or (None if hasattr(sys, "ps1") else getattr(sys, "last_value", None))
        try:
            if cause is not None and not (isinstance(cause, SystemExit) and not cause.code):
                self.watch.announce_failure(cause)
                return
            if self.failure or mpi.fault() or mpi.ask(mpi.Finalized):
                return
            self.watch.announce_leaving()
            for operation in self.under_way.copy():
                operation._settle()
            self.watch.exchange("")
            with lock:
                self.is_running = False
                mpi.end_waits()
                for step in self.last_steps:
                    step()
                mpi.Finalize()
            self.watch.announce_finish()
        except (mpi.Error, KeyboardInterrupt):
            pass
        finally:
            self.is_running = False
            self.failure = self.failure or mpi.Error("the job has ended, since the program is exiting")


#: Guards the requests of all operations, and the state of named tensors. Nobody holds it while waiting.
lock = threading.RLock()
_starting = threading.Lock()
_job: Job | None = None
_has_tried = False


def started() -> Job | None:
    return _job


def blocking(what: str, action: Callable[[], Result], timeout: float | None) -> Result:
    """Runs MPI calls that have no other form than a blocking one, on a thread that can be left behind."""
    outcome: concurrent.futures.Future[Result] = concurrent.futures.Future()

    def run() -> None:
        try:
            outcome.set_result(action())
        except BaseException as error:
            outcome.set_exception(error)

    thread, began = threading.Thread(target=run, name="verbatim-start", daemon=True), time.monotonic()
    try:
        thread.start()
        while not concurrent.futures.wait([outcome], TICK).done:
            if death := _job and _job.watch.first_death():
                raise mpi.RankLost(f"{what} cannot end: {death[0]}")
            if timeout is not None and time.monotonic() - began > timeout:
                raise mpi.Timeout(f"{what} timed out after {timeout:g} s; see whether another rank has failed in it")
    except BaseException:
        if _job:
            _job.failure = mpi.Error(f"{what} has been given up, and the job cannot go on")
        raise
    return outcome.result()


def start(rendezvous: Rendezvous | None = None, timeout: float | None = None) -> Job:
    global _job, _has_tried
    with _starting:
        if _job is None:
            if _has_tried:
                raise mpi.Error("the job has failed to start, and a process can try only once; start it anew")
            _has_tried = True
            _job = blocking("the job's start", lambda: Job(rendezvous), timeout)
            _job.watch.count_interrupts()
    return _job


@atexit.register
def _end_at_exit() -> None:
    """It is registered at import, so that the program's own exit handlers can still communicate."""
    if _job:
        _job._end()


def current() -> Job:
    """The job, which the first call starts."""
    if _job:
        return _job
    if "TORCHELASTIC_RUN_ID" in os.environ:
        raise mpi.Error('under torchrun, import verbatim.torch and call init_process_group("verbatim") first')
    return start()
