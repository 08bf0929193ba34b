"""Runs the benchmarks, taking the libraries in turn so that a drift in the machine falls on all alike."""

import json
import re
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

from .libraries import ROOT, Library

SECONDS_FOR_A_JOB = 600

# Each is a number of ranks and the arguments of verbatim-bench.
SUITES: dict[str, list[tuple[int, str]]] = {
    "latency": [(2, "latency")],
    "echo": [(2, "-m 16K:4M -s 4 echo")],
    "bandwidth": [(2, "bandwidth")],
    "small": [(2, "-s 512 rate matching wildcard roomy-latency")],
    "overlap": [(2, "-s 32 send-to-busy receive-from-busy send-early kernel-copy kernel-copy-paced")],
    "columns": [(2, "columns")],
    "fields": [(2, "fields")],
    "alltoall": [
        (ranks, run) for ranks in (2, 8) for run in ("-m 8:64K -s 8192 alltoall", "-m 64K:64K alltoall-strided")
    ],
    "allreduce": [(2, "-m 8:4M -s 4 allreduce"), (2, "-m 4M:4M allreduce")],
    "applications": [(2, "halo transpose")],
    "windows": [(2, "-m 8:1M -s 32 put get accumulate strided-put"), (2, "fetch-and-add")],
    "files": [(2, "-m 32:64K -s 2048 file-write file-read"), (2, "file-write-3d file-read-3d")],
    "start-up": [(8, "--version")],
}
# These fill the host. The sizes are small, medium and large.
HOST_SUITES: dict[str, list[str]] = {
    "collectives": [
        "barrier",
        "-m 8:4M -s 512 bcast reduce allreduce",
        "-m 8:256K -s 128 reduce-scatter allgather alltoall",
    ],
    "traffic": ["-m 8:256K -s 128 all-pairs neighbours many-to-one"],
}
SCHEME_SUITE = [(2, "-W 16 columns columns-bandwidth")]
BASELINE_SUITE = [
    (2, "-W 16 columns-by-hand columns-contiguous columns-bandwidth-by-hand columns-bandwidth-contiguous")
]


@dataclass(frozen=True, order=True)
class Row:
    benchmark: str
    ranks: int
    size: int


@dataclass(frozen=True)
class Sample:
    library: str
    row: Row
    microseconds: float
    floors: tuple[float, float] = (0, 0)
    """One cache line between the two ranks, just before and just after. 0 where that means nothing."""
    paces: tuple[float, ...] = ()
    """Empty instructions on each of the two ranks just before, and then on each just after."""


@dataclass
class Results:
    samples: list[Sample] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)

    def add(self, library: Library, report: str) -> None:
        parsed = json.JSONDecoder().raw_decode(report, report.index('{"library"'))[0]
        if library.reports not in parsed["library"]:
            sys.exit(f"compare: the program for {library.name} loaded {parsed['library']}; check LD_LIBRARY_PATH")
        self.versions[library.name] = " ".join(parsed["library"].split())
        for result in parsed["results"]:
            row = Row(result["benchmark"], parsed["ranks"], result["size"])
            floors = (result["floor_before_us"], result["floor_after_us"])
            paces = (*result.get("paces_before_us", ()), *result.get("paces_after_us", ()))
            self.samples.append(Sample(library.name, row, result["median_us"], floors, paces))


@dataclass(frozen=True)
class Printed:
    """Where a program other than verbatim-bench prints its time, and what turns that into microseconds."""

    row: Row
    pattern: str
    scale: float


@dataclass(frozen=True)
class Job:
    library: Library
    ranks: int
    arguments: str
    printed: Printed | None = None

    def command(self) -> list[str]:
        flags = [] if self.printed else ["-f", "json"]
        command = self.library.command(self.ranks, [*flags, *shlex.split(self.arguments)])
        return ["timeout", "-k", "5", str(SECONDS_FOR_A_JOB), *command]


def run_here(jobs: list[Job]) -> Results:
    results = Results()
    for number, job in enumerate(jobs, 1):
        print(f"[{number}/{len(jobs)}] {job.library.name}, {job.ranks} ranks: {job.arguments}", file=sys.stderr)
        began = time.perf_counter()
        ended = subprocess.run(job.command(), stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - began
        if ended.returncode != 0:
            sys.exit(f"compare: {shlex.join(job.command())} failed:\n{ended.stdout}{ended.stderr}")
        if job.arguments == "--version":
            results.samples.append(Sample(job.library.name, Row("start and stop", job.ranks, 0), seconds * 1e6))
        elif job.printed:
            (printed,) = re.findall(job.printed.pattern, ended.stdout, re.MULTILINE)
            results.samples.append(Sample(job.library.name, job.printed.row, float(printed) * job.printed.scale))
        else:
            results.add(job.library, ended.stdout)
    return results


def run_in_lab(jobs: list[Job], folders: list[Path]) -> Results:
    """An emulator's times compare only within one boot, so one boot runs all the jobs."""
    separator = "=== next job ==="
    script = "set -e\n" + "".join(f"echo '{separator}'\n{shlex.join(job.command())}\n" for job in jobs)
    lab = [str(ROOT / "tools/lab"), "-c", "2", "-m", "4096", "-t", str(SECONDS_FOR_A_JOB * len(jobs))]
    print(f"Running {len(jobs)} jobs in the lab, which shows nothing until it ends", file=sys.stderr)
    shared = [flag for folder in folders for flag in ("-s", str(folder))]
    ended = subprocess.run([*lab, *shared, script], cwd=ROOT, capture_output=True, text=True, check=False)
    if ended.returncode != 0:
        sys.exit(f"compare: the lab failed:\n{ended.stdout[-2000:]}{ended.stderr}")
    results = Results()
    for job, report in zip(jobs, ended.stdout.split(separator)[1:], strict=True):
        results.add(job.library, report)
    return results
