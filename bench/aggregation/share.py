"""Starts an aggregator and two jobs on loopback, prints their shares as they change, and plots them."""

import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

import matplotlib.pyplot as plt

# The second at which each starts, and its steps.
JOBS = {"first": (0.0, 200), "second": (3.0, 60)}


def watch(build: Path, stack: ExitStack) -> dict[str, list[tuple[float, int]]]:
    def start(command: list[str], settings: dict[str, str]) -> subprocess.Popen[str]:
        process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | settings)
        stack.enter_context(process)
        stack.callback(process.terminate)
        return process

    switch = str(build / "bin/verbatim-switch")
    server = start([switch, "--listen", "127.0.0.1:0", "--memory", "128KiB"], {})
    assert server.stdout
    address = server.stdout.readline().split()[2]
    running: dict[str, subprocess.Popen[str]] = {}
    shares: dict[str, list[tuple[float, int]]] = defaultdict(list)
    began, shown = time.monotonic(), None
    while len(running) < len(JOBS) or any(job.poll() is None for job in running.values()):
        now = time.monotonic() - began
        for name, (second, steps) in JOBS.items():
            if name not in running and now >= second:
                # The aggregator knows a job by the name of its program.
                program = ["bash", "-c", 'exec -a "$0" "$@"', name, str(build / "bench/aggregation_job")]
                command = [
                    str(build / "bin/mpiexec"),
                    "--timeout",
                    "120",
                    "-n",
                    "3",
                    *program,
                    str(steps),
                    "1024",
                    "20",
                ]
                running[name] = start(command, {"VERBATIM_AGGREGATOR": address, "VERBATIM_TRANSPORT": "tcp"})
        status = json.loads(subprocess.check_output([switch, "status", address, "--json"]))
        slots = {job["name"]: job["slots"] for job in status["jobs"]}
        for name in JOBS:
            shares[name].append((now, slots.get(name, 0)))
        if slots != shown:
            print(f"After {now:.1f} s:\n" + subprocess.check_output([switch, "status", address], text=True))
        shown = slots
        time.sleep(0.1)
    if any(job.returncode for job in running.values()):
        sys.exit("share: a job failed")
    return shares


def main() -> None:
    with ExitStack() as stack:
        shares = watch(Path(sys.argv[1]).resolve(), stack)
    figure, axes = plt.subplots(figsize=(7, 2.6), layout="constrained")
    seconds = [second for second, _ in shares["first"]]
    axes.stackplot(seconds, *([slots for _, slots in one] for one in shares.values()), labels=shares, step="post")
    axes.set(xlabel="seconds", ylabel="slots", title="Two jobs share an aggregator of 128 KiB")
    axes.legend(loc="lower right")
    figure.savefig(sys.argv[2], dpi=100, metadata={"Software": None})
    print(f"The plot is in {sys.argv[2]}")


if __name__ == "__main__":
    main()
