"""PyTorch's handle for an operation, and the thread that completes its future."""

import threading
import time
from ctypes import c_int, c_void_p
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist

from .. import _mpi as mpi
from .._job import lock
from .._operation import Operation
from .._watch import TICK


class Work(dist.Work):  # type: ignore[misc]
    def __init__(self, operation: Operation, result: list[Any], timeout: float) -> None:
        super().__init__()
        self._operation, self._tensors, self._seconds = operation, result, timeout
        self._future: Any = None

    def wait(self, timeout: timedelta | None = None) -> bool:
        self._operation.wait(timeout.total_seconds() if timeout else self._seconds)
        return True

    def synchronize(self) -> None:
        self.wait()

    block_current_stream = synchronize

    def is_completed(self) -> bool:
        return self._operation.done()

    def is_success(self) -> bool:
        return self.exception() is None

    def exception(self) -> BaseException | None:
        return self._operation._error or self._operation._loss

    def result(self) -> list[Any]:
        return self._tensors

    def source_rank(self) -> int:
        return int(self._operation._status[mpi.SOURCE])

    _source_rank = source_rank

    def get_future(self) -> Any:
        if self._future is None:
            promise = torch.futures.Future()
            # Only an exception in a callback reaches PyTorch's C++ code as an error.
            self._future = promise.then(_value_or_error)
            _completer.add(_Promise(self._operation, self._tensors, self._seconds, promise))
        return self._future


def _value_or_error(promise: Any) -> Any:
    value = promise.value()
    if isinstance(value, Exception):
        raise value
    return value


class _Promise:
    def __init__(self, operation: Operation, result: list[Any], timeout: float, future: Any) -> None:
        self.operation, self._result, self._timeout, self.future = operation, result, timeout, future
        self._began, self._interrupts = time.monotonic(), operation._group.job.watch.interrupts

    def outcome(self, checks: bool) -> object:
        """The result, an exception, or None while the operation goes on."""
        try:
            if self.operation._advance(0):
                self.operation.wait()
                return self._result
            if checks:
                self.operation._check(self._began, self._timeout, self._interrupts)
        except Exception as error:
            return error
        return None


class _Completer:
    """PyTorch waits for a future without calling us, so a thread waits in the library meanwhile, without the GIL.

    It also runs the futures' callbacks.
    """

    def __init__(self) -> None:
        self._promises: dict[_Promise, None] = {}
        self._news = threading.Condition()
        self._is_woken = c_int()
        self._checked = 0.0
        self._thread: threading.Thread | None = None

    def add(self, promise: _Promise) -> None:
        with self._news:
            self._promises[promise] = None
            self._is_woken.value = 1
            self._news.notify()
            # A callback that begins an operation may go on to wait for it, as PowerSGD's does. It needs a successor.
            if self._thread in (None, threading.current_thread()):
                self._thread = threading.Thread(target=self._run, name="verbatim-futures", daemon=True)
                self._thread.start()

    def _run(self) -> None:
        while self._thread is threading.current_thread():
            self._serve()

    def _serve(self) -> None:
        with self._news:
            self._news.wait_for(lambda: self._promises)
            self._is_woken.value = 0
            promises = list(self._promises)
        with lock:
            handles = [promise.operation._next_handle() for promise in promises]
        index = mpi.wait_any(len(handles), (c_void_p * len(handles))(*handles), TICK, self._is_woken)
        if index == mpi.FAULT:
            time.sleep(TICK)
        if checks := time.monotonic() - self._checked >= TICK:
            self._checked = time.monotonic()
        for promise in promises if checks else promises[index : index + 1]:
            if self._thread is threading.current_thread() and (outcome := promise.outcome(checks)) is not None:
                with self._news:
                    del self._promises[promise]
                promise.future.set_result(outcome)


_completer = _Completer()
