"""What the tests that start jobs share."""

import contextlib
import os
import socket
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "docs/examples"
PATIENCE = 120


@contextlib.contextmanager
def started(commands: Sequence[Sequence[object]], **variables: str) -> Iterator[list[subprocess.Popen]]:
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "env": os.environ | variables}
    processes = [subprocess.Popen(list(map(str, command)), **options) for command in commands]
    try:
        yield processes
    finally:
        for process in processes:
            # A launcher needs a moment to end its ranks.
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(1)
            process.kill()
            process.wait()


def ending(process: subprocess.Popen) -> tuple[int, str]:
    output = process.communicate(timeout=PATIENCE)[0]
    return process.returncode, output


def succeed(*commands: Sequence[object], **variables: str) -> str:
    """Runs them side by side, and returns all that they print."""
    with started(commands, **variables) as processes:
        statuses, outputs = zip(*map(ending, processes), strict=True)
    assert not any(statuses), "".join(outputs)
    return "".join(outputs)


def mpiexec(ranks: int, *arguments: object) -> list[object]:
    return ["mpiexec", "--timeout", PATIENCE, "-n", ranks, sys.executable, *arguments]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
