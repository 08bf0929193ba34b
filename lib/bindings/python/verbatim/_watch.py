"""How ranks learn of each other's fate, which MPI does not tell.

Each rank keeps a socket to a hub on rank 0. The kernel closes it when the rank dies, and the hub tells the others.
A message is a line of JSON: its kind, and then its fields.
"""

import contextlib
import ctypes
import hmac
import json
import os
import secrets
import selectors
import signal
import socket
import struct
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from . import _mpi as mpi

TICK = 0.05
_SECRET_SIZE = 16
_SECONDS_TO_CONNECT = 60
_SECONDS_TO_GREET = 4
_SECONDS_TO_ANSWER = 1
_LONGEST_CAUSE = 400


class _Line:
    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self._unread = b""
        self._sending = threading.Lock()
        connection.settimeout(None)
        if connection.family != socket.AF_UNIX:
            # A host that loses power closes nothing, and is given up after half a minute.
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            for option, value in ((socket.TCP_KEEPIDLE, 10), (socket.TCP_KEEPINTVL, 2), (socket.TCP_NODELAY, 1)):
                connection.setsockopt(socket.IPPROTO_TCP, option, value)

    def send(self, *message: object) -> None:
        # If the other end has gone, the reader will say so.
        with self._sending, contextlib.suppress(OSError):
            self.socket.sendall(json.dumps(message).encode() + b"\n", socket.MSG_NOSIGNAL)

    def receive(self) -> list[list[Any]] | None:
        """The messages that have come, or None at the end."""
        try:
            data = self.socket.recv(1 << 16)
        except OSError:
            return None
        *lines, self._unread = (self._unread + data).split(b"\n")
        return [json.loads(line) for line in lines] if data else None


def own_address() -> tuple[socket.AddressFamily, str, int]:
    """The family, address and IPv6 scope by which the other ranks reach this one."""
    raw = ctypes.create_string_buffer(28)
    mpi.address(raw)
    family, ipv4, ipv6, scope = struct.unpack("=H2x4s16sI", raw.raw)
    return socket.AddressFamily(family), socket.inet_ntop(family, ipv4 if family == socket.AF_INET else ipv6), scope


def listen(backlog: int) -> socket.socket:
    family, host, scope = own_address()
    address = (host, 0) if family == socket.AF_INET else (host, 0, 0, scope)
    return socket.create_server(address, family=family, backlog=backlog)


def share_address(listener: socket.socket | None, secret: str = "") -> tuple[str, int, str]:
    """Rank 0 passes its listener and a secret, and all ranks get the host, the port and the secret."""
    text = ctypes.create_string_buffer(256)
    if listener:
        text.value = json.dumps([*listener.getsockname()[:2], secret]).encode()
    mpi.Bcast(text, len(text), mpi.BYTE, 0, mpi.COMM_WORLD)
    host, port, secret = json.loads(text.value)
    # The number of an interface means something only on its own host.
    scope = own_address()[2]
    return (f"{host}%{scope}" if scope else host), port, secret


def _admit(listener: socket.socket, secret: str, size: int) -> dict[int, _Line]:
    lines: dict[int, _Line] = {}
    deadline = time.monotonic() + _SECONDS_TO_CONNECT
    while len(lines) < size - 1:
        listener.settimeout(max(deadline - time.monotonic(), TICK))
        try:
            caller = listener.accept()[0]
        except TimeoutError:
            absent = name_ranks([rank for rank in range(1, size) if rank not in lines])
            raise mpi.Timeout(f"{absent} did not connect to rank 0; check the firewall") from None
        caller.settimeout(_SECONDS_TO_GREET)
        greeting = b""
        with contextlib.suppress(OSError):
            greeting = caller.recv(len(secret) + 4, socket.MSG_WAITALL)
        if hmac.compare_digest(greeting[:-4], secret.encode()):
            lines[int.from_bytes(greeting[-4:], "big")] = _Line(caller)
        else:
            caller.close()
    return lines


def _serve_as_hub(lines: dict[int, _Line]) -> None:
    """Rank 0's own line comes last, so the others have their copy of a message before rank 0 can act on it and exit."""
    size = len(lines)
    texts: dict[int, str] = {}
    selector = selectors.DefaultSelector()
    for rank, line in lines.items():
        selector.register(line.socket, selectors.EVENT_READ, rank)

    def tell_all(*message: object) -> None:
        for line in lines.values():
            line.send(*message)

    while lines:
        for key, _ in selector.select():
            messages = lines[key.data].receive()
            if messages is None:
                selector.unregister(key.fileobj)
                lines.pop(key.data).socket.close()
                tell_all("died", key.data)
            for kind, *fields in messages or ():
                if kind == "all":
                    tell_all(*fields)
                elif kind == "to" and fields[0] in lines:
                    lines[fields[0]].send(*fields[1:])
                elif kind == "exchange":
                    texts[key.data] = fields[0]
                    if len(texts) == size:
                        tell_all("exchanged", "".join(texts.values()))
                        texts.clear()


def name_ranks(ranks: Sequence[int]) -> str:
    if len(ranks) > 8:
        return f"{name_ranks(ranks[:8])} and {len(ranks) - 8} more"
    return ", ".join(f"rank {rank}" for rank in ranks)


class Watch:
    """What this rank knows of the others. Its thread also runs `chores` at each tick."""

    def __init__(self, rank: int, size: int) -> None:
        self.rank = rank
        #: How many collectives this rank has begun in each group.
        self.begun: dict[str, int] = {}
        #: When each dead rank was missed, the first one first.
        self.dead: dict[int, float] = {}
        #: The exception that has ended a rank's program.
        self._causes: dict[int, str] = {}
        #: Those that are through `MPI_Finalize`, after which no rank waits for another.
        self._finished: set[int] = set()
        #: When each rank came to the end of its program, and its `begun`.
        self.left: dict[int, tuple[float, dict[str, int]]] = {}
        #: How often Ctrl-C has been pressed.
        self.interrupts = 0
        self.chores: list[Callable[[], None]] = []
        self._news = threading.Condition()
        self._asking = threading.Lock()
        self._question = 0
        self._answers: dict[int, int] = {}
        self._exchanged: str | None = None
        self._hub_lines: dict[int, _Line] = {}
        self._line = self._host_hub(size) if rank == 0 else self._call_hub()
        os.register_at_fork(after_in_child=self._hang_up)
        self._signals, self._signals_in = socket.socketpair()
        self._signals_in.setblocking(False)
        threading.Thread(target=self._run, name="verbatim-watch", daemon=True).start()

    def count_interrupts(self) -> None:
        """Python handles a signal only in the main thread, which may be deep in a framework, waiting for another."""
        if threading.current_thread() is threading.main_thread():
            earlier = signal.set_wakeup_fd(self._signals_in.fileno(), warn_on_full_buffer=False)
            if earlier != -1:
                signal.set_wakeup_fd(earlier)

    def _host_hub(self, size: int) -> _Line:
        if size > 1:
            with listen(size) as listener:
                secret = share_address(listener, secrets.token_hex(_SECRET_SIZE))[2]
                self._hub_lines = _admit(listener, secret, size)
        near, far = socket.socketpair()
        self._hub_lines[0] = _Line(far)
        threading.Thread(target=_serve_as_hub, args=(self._hub_lines,), name="verbatim-hub", daemon=True).start()
        return _Line(near)

    def _call_hub(self) -> _Line:
        host, port, secret = share_address(None)
        try:
            connection = socket.create_connection((host, port), _SECONDS_TO_CONNECT)
            connection.sendall(secret.encode() + self.rank.to_bytes(4, "big"))
        except OSError as error:
            raise mpi.Error(
                f"cannot connect to rank 0 at {host}: {error}. Check the firewall, or set VERBATIM_TCP_INTERFACE to "
                "an interface that joins the hosts"
            ) from error
        return _Line(connection)

    def _hang_up(self) -> None:
        """A child that held the sockets, such as a data loader, would hide its parent's death."""
        for line in (self._line, *self._hub_lines.values()):
            line.socket.close()

    def _run(self) -> None:
        selector = selectors.DefaultSelector()
        selector.register(self._line.socket, selectors.EVENT_READ)
        selector.register(self._signals, selectors.EVENT_READ)
        while True:
            for key, _ in selector.select(TICK):
                if key.fileobj is self._signals:
                    is_interrupt = signal.SIGINT in self._signals.recv(256)
                    self.interrupts += is_interrupt and signal.getsignal(signal.SIGINT) is signal.default_int_handler
                    continue
                messages = self._line.receive()
                if messages is None:
                    selector.unregister(key.fileobj)
                    messages = [["died", 0]]
                for message in messages:
                    self._handle(*message)
            for chore in self.chores:
                # Whoever waits for the operation will meet the same error.
                with contextlib.suppress(mpi.Error):
                    chore()

    def _handle(self, kind: str, *fields: Any) -> None:
        with self._news:
            match kind, fields:
                case "died", (rank,):
                    self.dead.setdefault(rank, time.monotonic())
                    if not self._finished:
                        mpi.note_death()
                case "failed", (rank, cause):
                    self._causes[rank] = cause
                case "finished", (rank,):
                    self._finished.add(rank)
                case "left", (rank, begun):
                    self.left[rank] = time.monotonic(), begun
                case "ask", (asker, question, group):
                    self._line.send("to", asker, "answer", question, self.rank, self.begun.get(group, 0))
                case "answer", (self._question, rank, count):
                    self._answers[rank] = count
                case "exchanged", (text,):
                    # The job is ending. A chore would wait for `MPI_Finalize`, which needs this thread.
                    self._exchanged, self.chores = text, []
            self._news.notify_all()

    def first_death(self) -> tuple[str, float] | None:
        """Its description, and when the rank was missed."""
        for rank, missed in self.dead.copy().items():
            return f"rank {rank} has died" + (f" of {self._causes[rank]}" if rank in self._causes else ""), missed
        return None

    def announce_failure(self, error: BaseException) -> None:
        cause = ": ".join(filter(None, (type(error).__name__, str(error)[:_LONGEST_CAUSE])))
        self._announce_before_exit(lambda: self.rank in self._causes, "failed", self.rank, cause)

    def announce_finish(self) -> None:
        self._announce_before_exit(lambda: bool(self._finished), "finished", self.rank)

    def _announce_before_exit(self, has_come_back: Callable[[], bool], *message: object) -> None:
        """The hub may be in this process, and must pass the message on before that exits."""
        with self._news:
            if not has_come_back():
                self._line.send("all", *message)
            self._news.wait_for(lambda: has_come_back() or 0 in self.dead, _SECONDS_TO_ANSWER)

    def announce_leaving(self) -> None:
        self._line.send("all", "left", self.rank, self.begun)

    def exchange(self, text: str) -> str:
        """A barrier over the job, which returns the texts of all ranks in a row."""
        with self._news:
            self._exchanged = None
            self._line.send("exchange", text)
            self._news.wait_for(lambda: self._exchanged is not None or self.dead)
            if self._exchanged is not None:
                return self._exchanged
            raise mpi.RankLost(f"rank {next(iter(self.dead))} has died")

    def blame(self, group: str, members: Sequence[int], number: int) -> str:
        """Asks the members of a group which of them has yet to begin its collective with that number."""
        with self._asking, self._news:
            self._question += 1
            answers = self._answers = {}
            self._line.send("all", "ask", self.rank, self._question, group)
            self._news.wait_for(lambda: self.dead or all(rank in answers for rank in members), _SECONDS_TO_ANSWER)
            silent = [rank for rank in members if rank not in answers] if answers else [0]
            # Another rank's time ran out first, and it may have taken the hub with it.
            if (failed := next((rank for rank in silent if rank in self._causes), None)) is not None:
                return f"rank {failed} has died of {self._causes[failed]}"
            late = [rank for rank in members if answers.get(rank, number) < number]
        findings = [f"{name_ranks(late)} did not call it"] if late else []
        findings += [f"no answer comes from {name_ranks(silent)}"] if silent else []
        return ", and ".join(findings) or "all ranks have called it, so check that their calls and sizes agree"
