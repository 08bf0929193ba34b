"""Operations under way, and waiting for them in a way that deaths, timeouts and Ctrl-C can end."""

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from ctypes import c_void_p
from typing import Any

from . import _mpi as mpi
from ._job import Group, Job, lock
from ._watch import TICK, name_ranks

#: What a rank sent before it died or left may still be on its way.
_GRACE_AFTER_DEATH, _GRACE_AFTER_LEAVING = 0.5, 3.0

#: A non-blocking MPI function, and all its arguments but the request.
Call = tuple[Any, ...]


class Operation:
    """Communication that is under way. The memory that it uses stays alive until it ends, even if it is dropped."""

    _result: Any = None
    _error: BaseException | None = None
    #: Why it can never end, if polling has found that out.
    _loss: mpi.Error | None = None
    _first_poll: float | None = None
    _has_ended = _has_begun = _has_timed_out = False
    #: Its place among its group's collectives, from 1. Others have 0.
    _number = 0

    def __init__(
        self,
        what: str,
        group: Group,
        calls: Iterable[Call],
        held: object,
        finish: Callable[[], Any] | None = None,
        peers: Sequence[int] | None = None,
        earlier: Sequence["Operation"] = (),
    ) -> None:
        """Makes the calls. Once they and the `earlier` operations have ended, `finish` gives the result.

        Without `peers` it is a collective.
        """
        job = group.job
        if job.failure:
            raise type(job.failure)(f"cannot begin {what}: {job.failure}")
        self._what, self._group, self._held, self._finish = what, group, held, finish
        self._peers = group.others if peers is None else peers
        self._requests: list[c_void_p] = []
        self._earlier = earlier
        self._finishing = threading.Lock()
        self._status = mpi.Status()
        _sweep(job)
        with lock:
            job.under_way[self] = None
            if peers is None:
                begun = job.watch.begun
                self._number = begun[group.key] = begun.get(group.key, 0) + 1
            try:
                for call in calls:
                    self._call(*call)
            except BaseException as error:
                self._error = error
                raise
            finally:
                self._has_begun = True

    def _call(self, function: Callable[..., None], *arguments: object) -> None:
        request = c_void_p(mpi.REQUEST_NULL)
        self._requests.append(request)
        try:
            function(*arguments, request)
        except mpi.Error:
            # A fault is mostly the first sign of a death, which a wait will name.
            if not mpi.fault():
                raise

    def done(self) -> bool:
        """Whether it has ended or failed, so that `wait` will not block."""
        if self._loss or self._advance(0):
            return True
        self._first_poll = self._first_poll or time.monotonic()
        try:
            self._check(self._first_poll, None, None)
        except mpi.Error as error:
            self._loss = error
        return self._loss is not None

    def wait(self, timeout: float | None = None) -> Any:
        """Returns its result. After a `Timeout` or Ctrl-C it is still under way, and can be waited for again."""
        if self._loss:
            raise self._loss
        began, interrupts = time.monotonic(), self._group.job.watch.interrupts
        while not self._advance(TICK if timeout is None or timeout > TICK else timeout):
            is_main = threading.current_thread() is threading.main_thread()
            self._check(began, timeout, None if is_main else interrupts)
        if self._error:
            raise self._error
        return self._result

    def _is_posted(self) -> bool:
        """Whether all its requests have been made."""
        return self._has_begun

    def _next_handle(self) -> int | None:
        """The request that it waits for, with the lock held."""
        operations = (*self._earlier, self)
        return next((operation._requests[-1].value for operation in operations if operation._requests), None)

    def _advance(self, seconds: float) -> bool:
        """Completes requests until none ends within that time. Returns whether the operation has ended."""
        if self._earlier and not all(operation._advance(seconds) for operation in self._earlier):
            return False
        requests, completed = self._requests, None
        while not self._has_ended:
            with lock:
                # Another thread may have come first.
                if requests and requests[-1] is completed and requests[-1].value == mpi.REQUEST_NULL:
                    requests.pop()
                if not requests and self._is_posted():
                    break
                request, description = requests[-1] if requests else None, Listener.handle
            outcome = mpi.wait(request, self._status, description, seconds)
            if outcome == mpi.COMPLETE:
                completed = request
            elif outcome == mpi.OTHER_HAS_ENDED:
                Listener.listen()
            else:
                # After a fault nothing moves, and the caller's next check says why.
                if outcome == mpi.FAULT:
                    time.sleep(seconds)
                return False
        self._end()
        return True

    def _end(self) -> None:
        with self._finishing:
            if self._has_ended:
                return
            try:
                if self._status[mpi.ERROR] and not self._error:
                    raise mpi.Error(f"{self._what} failed: {mpi.text_of(self._status[mpi.ERROR])}")
                if self._finish and not self._error:
                    self._result = self._finish()
            except Exception as error:
                self._error = error
            except BaseException:
                self._error = mpi.Error(f"{self._what} was interrupted in its last step")
                raise
            finally:
                self._has_ended = True
                self._held, self._finish, self._earlier = None, None, ()
                del self._group.job.under_way[self]

    def _settle(self) -> None:
        """At exit a collective must end, whereas `MPI_Finalize` drops a message that has no match."""
        if not self._number:
            return
        # The late rank may never come.
        if self._has_timed_out and not self._advance(0):
            raise mpi.Timeout(self._what)
        self.wait()

    def _check(self, began: float, timeout: float | None, interrupts: int | None) -> None:
        """Raises if a wait that began then should go on no longer."""
        job, now = self._group.job, time.monotonic()
        watch = job.watch
        if (death := watch.first_death()) and now - max(death[1], began) > _GRACE_AFTER_DEATH:
            job.failure = mpi.RankLost(death[0])
        # A broken connection is mostly the first sign of a death, which has the clearer message.
        if not job.failure and not watch.dead and mpi.fault() and now - began > _GRACE_AFTER_DEATH:
            job.failure = mpi.Error(mpi.fault().decode(errors="replace"))
        if job.failure:
            raise type(job.failure)(f"{self._what} cannot end: {job.failure}")

        left = [(rank, *watch.left[rank]) for rank in self._peers if rank in watch.left]
        if self._number:
            absent = [rank for rank, _, begun in left if begun.get(self._group.key, 0) < self._number]
        else:
            absent = [rank for rank, when, _ in left if now - max(when, began) > _GRACE_AFTER_LEAVING]
        if absent and (self._number or len(absent) == len(self._peers)):
            raise mpi.RankLost(f"{self._what} cannot end: {name_ranks(absent)} left the job without taking part")
        if interrupts is not None and watch.interrupts > interrupts:
            raise mpi.Error(f"the wait for {self._what} was interrupted")
        if timeout is not None and now - began >= timeout:
            self._has_timed_out = True
            cause = f"it waits for {name_ranks(self._peers or [job.rank])}"
            if self._number:
                cause = watch.blame(self._group.key, self._group.members, self._number)
            # A rank whose timeout came sooner has stopped answering, and has said why.
            if death := watch.first_death():
                cause = death[0]
            raise mpi.Timeout(f"{self._what} timed out after {timeout:g} s: {cause}")


class Listener:
    """While named tensors are awaited, every wait also waits for their descriptions, or two ranks could deadlock."""

    #: The request of the next description.
    handle: int | None = None
    listen: Callable[[], object] = staticmethod(lambda: None)


_sweep_at = 0


def _sweep(job: Job) -> None:
    """Ends the operations that nobody waits for. It looks whenever those under way have doubled."""
    global _sweep_at
    if is_due := len(job.under_way) >= _sweep_at:
        for operation in job.under_way.copy():
            operation._advance(0)
    doubled = 2 * len(job.under_way) + 10
    if is_due or doubled < _sweep_at:
        _sweep_at = doubled
