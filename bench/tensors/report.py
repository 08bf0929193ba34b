"""Runs each part on two ranks, prints a table and draws it. Usage: report.py BUILD_FOLDER PLOT [PART]..."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

HERE = Path(__file__).resolve().parent
#: Each part's framework, and the transports that it runs on.
PARTS = {
    "transfers": ("tensorflow", ["shm", "tcp"]),
    "all_reduce": ("torch", ["shm", "tcp"]),
    "torch_step": ("torch", ["shm"]),
    "tensorflow_step": ("tensorflow", ["shm"]),
}


class Row(NamedTuple):
    case: str
    rival: str
    rival_seconds: float
    seconds: float

    @property
    def gain(self) -> float:
        return self.rival_seconds / self.seconds


def measure(build: Path, part: str) -> Iterator[Row]:
    framework, transports = PARTS[part]
    # The ranks are not bound, as under torchrun, since both rivals have threads of their own.
    command = [HERE.parents[1] / "tools/with-framework", framework, build / "bin/mpiexec", "--timeout", "900"]
    command += ["--bind-to", "none", "-n", "2", "python", HERE / f"on_{framework}.py", part]
    for transport in transports:
        print(f"Running {part} on {transport}", file=sys.stderr)
        variables = {
            "PYTHONPATH": str(build / "lib/python"),
            "VERBATIM_TRANSPORT": transport,
            "OMP_NUM_THREADS": str(max(len(os.sched_getaffinity(0)) // 2, 1)),
            "GLOO_SOCKET_IFNAME": "lo",
            "no_grpc_proxy": "127.0.0.1",
        }
        job = subprocess.run(list(map(str, command)), env=os.environ | variables, capture_output=True, text=True)
        if job.returncode != 0:
            sys.exit(f"{job.stdout}{job.stderr}compare: {part} failed")
        for line in job.stdout.splitlines():
            if line.startswith("result "):
                case, times = json.loads(line.removeprefix("result "))
                seconds = times.pop("Verbatim")
                rival, rival_seconds = times.popitem()
                yield Row(case + (" on TCP" if transport == "tcp" else ""), rival, rival_seconds, seconds)


def shown(seconds: float) -> str:
    return f"{seconds * 1e6:.0f} µs" if seconds < 1e-3 else f"{seconds * 1e3:.1f} ms"


def plot(rows: list[Row], path: Path) -> None:
    figure = Figure(figsize=(9, 0.4 * len(rows) + 1), layout="constrained")
    axes = figure.add_subplot()
    for index, rival in enumerate(dict.fromkeys(row.rival for row in rows)):
        places = [place for place, row in enumerate(rows) if row.rival == rival]
        bars = axes.barh(places, [rows[place].gain for place in places], color=f"C{index}", label=f"beside {rival}")
        axes.bar_label(bars, fmt="%.1f", padding=3)
    axes.set_yticks(range(len(rows)), [row.case for row in rows])
    axes.invert_yaxis()
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xlabel("the rival's time over Verbatim's")
    axes.legend(fontsize="small", loc="lower right")
    figure.savefig(path, dpi=90)


def main() -> None:
    build, path, *parts = sys.argv[1:]
    if unknown := set(parts) - PARTS.keys():
        sys.exit(f"compare: {', '.join(unknown)} is not one of: {', '.join(PARTS)}")
    rows = [row for part in parts or PARTS for row in measure(Path(build).resolve(), part)]
    print("| case | rival | its time | Verbatim's | times as fast |\n| --- | --- | --- | --- | --- |")
    for row in rows:
        print(f"| {row.case} | {row.rival} | {shown(row.rival_seconds)} | {shown(row.seconds)} | {row.gain:.2f} |")
    plot(rows, Path(path))
    print(f"The plot is {path}", file=sys.stderr)


if __name__ == "__main__":
    main()
