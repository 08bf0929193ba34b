"""Named tensors.

A tensor is one message, which holds only its elements. When a name's shape or type changes, the sender picks a new tag
for it and sends a description: the tag, the shape, the type, and how many tensors of that name came before. Receives
that were posted for later tensors can never match on the old tag, and are posted anew.

A sender that has used too many names forgets the oldest, and says so in a description that has no tag. Should the name
come again, it counts from 0.
"""

import bisect
import collections
import ctypes
import itertools
import json
import operator
import threading
from ctypes import c_void_p
from typing import Any, NamedTuple

from . import _cuda as cuda
from . import _job
from . import _mpi as mpi
from ._dtypes import DTYPES
from ._job import Job, lock
from ._memory import as_tensor, new_view
from ._operation import Call, Listener, Operation
from ._views import Place, Shape, View, copy, framework_of, place_of, view_of, writable_view_of

_LONGEST_NAME = 512
#: Room for the longest name at 12 bytes a character, and any shape.
_DESCRIPTION_SIZE = 8192
#: For each receiver.
_MOST_NAMES = 16384
_NO_TAG = -1


class _Description(NamedTuple):
    first: int
    tag: int
    dtype: str = ""
    shape: Shape = ()
    framework: str = ""
    is_on_gpu: bool = False


class _Outgoing:
    """The tensors of one name for one rank."""

    count = 0
    description: _Description | None = None


class _Incoming:
    """The tensors of one name from one rank."""

    def __init__(self) -> None:
        self.count = 0
        #: How many had come when the sender last forgot the name.
        self.forgotten = 0
        #: The one that holds for the next receive, and any later ones.
        self.descriptions: collections.deque[_Description] = collections.deque()
        self.arrivals: dict[_Arrival, None] = {}
        #: Those of receives that have raised an error. The next receives take them over.
        self.unclaimed: list[_Arrival] = []

    def description_for(self, index: int) -> _Description | None:
        while len(self.descriptions) > 1 and self.descriptions[1].first <= index:
            self.descriptions.popleft()
        return self.descriptions[0] if self.descriptions else None


class _Names:
    """All of it needs the lock."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.outgoing: dict[int, collections.OrderedDict[str, _Outgoing]] = collections.defaultdict(
            collections.OrderedDict
        )
        self.incoming: dict[tuple[int, str], _Incoming] = collections.defaultdict(_Incoming)
        self._tags: set[int] = set()
        self._last_tag = 0
        self._arrivals = 0
        self._text = ctypes.create_string_buffer(_DESCRIPTION_SIZE)
        self._request = c_void_p(mpi.REQUEST_NULL)
        self._status = mpi.Status()
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self))
        self._post()
        Listener.listen = self.listen
        job.watch.chores.append(self._listen_for_the_program)
        job.last_steps.append(lambda: mpi.Cancel(self._request))

    def new_tag(self, old: _Description | None) -> int:
        while (tag := self._last_tag) in self._tags:
            self._last_tag = (tag + 1) % mpi.LAST_TAG
        self._tags.add(tag)
        self.free_tag(old)
        return tag

    def free_tag(self, description: _Description | None) -> None:
        self._tags.discard(description.tag if description else _NO_TAG)

    def drop_if_forgotten(self, source: int, name: str) -> None:
        incoming = self.incoming.get((source, name))
        if incoming and incoming.count == incoming.forgotten and not incoming.arrivals and not incoming.unclaimed:
            if incoming.descriptions and incoming.descriptions[-1].tag == _NO_TAG:
                del self.incoming[source, name]

    def count_arrivals(self, change: int) -> None:
        self._arrivals += change
        Listener.handle = self._request.value if self._arrivals else None

    def _post(self) -> None:
        handle = self.job.descriptions.handle
        mpi.Irecv(self._text, len(self._text), mpi.BYTE, mpi.ANY_SOURCE, 0, handle, self._request)
        self.count_arrivals(0)

    def listen(self) -> None:
        """Takes in the descriptions that have come."""
        with lock:
            while mpi.wait(self._request, self._status, None, 0) == mpi.COMPLETE:
                source = self._status[mpi.SOURCE]
                name, first, tag, dtype, shape, *rest = json.loads(self._text.value)
                self._post()
                incoming = self.incoming[source, name]
                first += incoming.forgotten
                incoming.descriptions.append(description := _Description(first, tag, dtype, tuple(shape), *rest))
                for arrival in incoming.arrivals:
                    if arrival.index >= first:
                        arrival.post(description)
                if tag == _NO_TAG:
                    incoming.forgotten = first
                    self.drop_if_forgotten(source, name)

    def _listen_for_the_program(self) -> None:
        """A sender need not wait while this rank computes. It may have many names, which come one after the other."""
        seconds = 0.0
        while Listener.handle and mpi.wait(None, None, Listener.handle, seconds) == mpi.OTHER_HAS_ENDED:
            self.listen()
            seconds = 0.005


_names: _Names | None = None


def _open(name: str, peer: int, role: str) -> tuple[_Names, int]:
    global _names
    if not isinstance(name, str):
        raise TypeError(f"a tensor's name is a str and comes first, but this is a {type(name).__name__}")
    if len(name) > _LONGEST_NAME:
        raise ValueError(f"a tensor's name has at most {_LONGEST_NAME} characters, not {len(name)}")
    job = _job.current()
    if job.failure:
        raise type(job.failure)(f"{name!r} cannot travel: {job.failure}")
    if not 0 <= operator.index(peer) < job.size:
        raise ValueError(f"{role} is {peer}, but the job's ranks are 0 to {job.size - 1}")
    if _names is None:
        with lock:
            _names = _names or _Names(job)
    return _names, int(peer)


def _describe(job: Job, name: str, description: _Description, to: int) -> Call:
    text = json.dumps([name, *description]).encode() + b"\0"
    return mpi.Isend, text, len(text), mpi.BYTE, to, 0, job.descriptions.handle


def isend(name: str, tensor: Any, to: int) -> Operation:
    """Begins to send a tensor. It must not change until the operation has ended."""
    names, to = _open(name, to, "to")
    job, framework = names.job, framework_of(tensor)
    view = view_of(tensor, framework)
    form, message = (view.dtype.name, view.shape, framework, view.gpu is not None), view.message()
    with lock:
        known = names.outgoing[to]
        outgoing = known.get(name) or _Outgoing()
        calls: list[Call] = []
        if is_full := name not in known and len(known) >= _MOST_NAMES:
            oldest = next(iter(known))
            calls.append(_describe(job, oldest, _Description(known[oldest].count, _NO_TAG), to))
        description = outgoing.description
        if description is None or description[2:] != form:
            description = _Description(outgoing.count, names.new_tag(description), *form)
            calls.append(_describe(job, name, description, to))
        calls.append((mpi.Isend, *message, to, description.tag, job.world.handle))
        operation = Operation(f"the send of {name!r}", job.world, calls, (view, calls), peers=(to,))
        if is_full:
            names.free_tag(known.popitem(last=False)[1].description)
        known[name] = outgoing
        outgoing.description = description
        outgoing.count += 1
    return operation


class _Arrival(Operation):
    """Its result is the memory that the tensor has landed in, and the sender's framework."""

    _description: _Description | None = None
    _serials = itertools.count()

    def __init__(self, names: _Names, name: str, source: int, out: View | None, like: Place | None) -> None:
        self._names, self._source, self._out, self._like = names, source, out, like
        #: The last is the one in use. The library may not have let go of the others.
        self._landings: list[View] = []
        super().__init__(f"the receive of {name!r}", names.job.world, (), None, self._hand_over, (source,))
        self.name, self.serial = name, next(self._serials)
        self.incoming = names.incoming[source, name]
        self.index = self.incoming.count
        self.incoming.count += 1
        self.incoming.arrivals[self] = None
        names.count_arrivals(+1)
        if description := self.incoming.description_for(self.index):
            self.post(description)

    def post(self, description: _Description) -> None:
        self._description = self._error = None
        if self._requests:
            # A thread that waits for the request would complete it once it is cancelled, so it is taken away first.
            request = self._requests.pop()
            stale, request.value = c_void_p(request.value), mpi.REQUEST_NULL
            mpi.Cancel(stale)
            mpi.Request_free(stale)
        if description.tag == _NO_TAG:
            return
        try:
            self._landings[:-1] = []
            self._landings.append(self._landing_for(description))
            message = self._landings[-1].message()
        except (mpi.Error, MemoryError) as error:
            # The message is cut short, which still frees its sender and keeps the order.
            self._error, message = error, (0, 0, mpi.BYTE)
        self._call(mpi.Irecv, *message, self._source, description.tag, self._group.handle)
        self._description = description

    def _landing_for(self, description: _Description) -> View:
        if self._out and (self._out.dtype.name, self._out.shape) == (description.dtype, description.shape):
            return self._out
        gpu = self._like.gpu if self._like else cuda.current_device() if description.is_on_gpu else None
        return new_view(DTYPES[description.dtype], description.shape, gpu)

    def _is_posted(self) -> bool:
        return self._description is not None

    def _end(self) -> None:
        with lock:
            if self.incoming.arrivals.pop(self, False) is None:
                self._names.count_arrivals(-1)
                self._names.drop_if_forgotten(self._source, self.name)
        super()._end()

    def _hand_over(self) -> tuple[View, str]:
        assert self._description
        return self._landings[-1], self._description.framework


class Receive:
    """A named tensor that is on its way."""

    def __init__(self, name: str, source: int, out: Any, like: Any) -> None:
        if out is not None and like is not None:
            raise TypeError("pass out or like, but not both")
        names, source = _open(name, source, "source")
        self._what = f"{name!r} from rank {source}"
        self._tensor, self._out = out, None if out is None else writable_view_of(out)
        self._like = None if like is None else place_of(like)
        if self._out:
            self._like = Place("dlpack", self._out.gpu)
        self._delivering = threading.Lock()
        self._is_delivered = False
        self._error: Exception | None = None
        with lock:
            incoming = names.incoming[source, name]
            # A name that has just changed may well have changed again.
            if not incoming.descriptions or incoming.descriptions[-1].first + 1 >= incoming.count:
                names.listen()
            unclaimed = incoming.unclaimed
            self._arrival = unclaimed.pop(0) if unclaimed else _Arrival(names, name, source, self._out, self._like)

    def done(self) -> bool:
        """Whether it has ended, so that `wait` will not block."""
        return self._arrival.done()

    def wait(self, timeout: float | None = None) -> Any:
        """Returns the tensor. After a `Timeout` or Ctrl-C it is still on its way, and can be waited for again."""
        landing, framework = self._arrival.wait(timeout)
        with self._delivering:
            if not self._is_delivered:
                self._is_delivered = True
                try:
                    self._deliver(landing, self._like.framework if self._like else framework)
                except Exception as error:
                    error.add_note(f"The next receive of {self._what} gets this tensor. Try it with `like`.")
                    self._error = error
                    self._give_up()
        if self._error:
            raise self._error
        return self._tensor

    def _deliver(self, landing: View, framework: str) -> None:
        """It copies only a tensor that has landed for an earlier receive."""
        if self._out:
            if (landing.dtype, landing.shape) != (self._out.dtype, self._out.shape):
                raise ValueError(f"{self._what} is {landing}, but out is {self._out}; pass one that fits, or none")
            if (landing.address, landing.strides) != (self._out.address, self._out.strides):
                copy(landing, self._out)
            return
        gpu = self._like.gpu if self._like else landing.gpu
        if landing is self._arrival._out or landing.gpu != gpu:
            earlier, landing = landing, new_view(landing.dtype, landing.shape, gpu)
            copy(earlier, landing)
        self._tensor = as_tensor(landing, framework)

    def _give_up(self) -> None:
        arrival = self._arrival
        with lock:
            unclaimed = arrival._names.incoming[arrival._source, arrival.name].unclaimed
            bisect.insort(unclaimed, arrival, key=operator.attrgetter("serial"))


def ireceive(name: str, source: int, *, out: Any = None, like: Any = None) -> Receive:
    """Begins to receive the next tensor of that name from that rank.

    It is written into `out`, or else into new memory. It then has the framework and the device of `like`, or else the
    sender's framework and kind of device.
    """
    return Receive(name, source, out, like)


def send(name: str, tensor: Any, to: int, *, timeout: float | None = None) -> None:
    """Returns once the tensor may change. For a large one, that is once it has been received."""
    isend(name, tensor, to).wait(timeout)


def receive(name: str, source: int, *, out: Any = None, like: Any = None, timeout: float | None = None) -> Any:
    """As `ireceive`, and waits. After a `Timeout` or Ctrl-C, the next receive gets the tensor."""
    pending = Receive(name, source, out, like)
    try:
        pending._arrival.wait(timeout)
    except BaseException:
        if not pending._arrival._error:
            pending._give_up()
        raise
    return pending.wait()
