"""Runs the benchmarks on Verbatim and on other MPI libraries in turn, and writes a table of ratios and plots."""

import argparse
import os
import shlex
import subprocess
import sys
from pathlib import Path

from . import libraries, programs, runs, tables

SCHEMES = ["pipeline", "gather", "scatter", "direct", "whole"]


def count_cores() -> int:
    """The hardware threads of one core count once."""
    siblings = "/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
    paths = [Path(siblings.format(cpu)) for cpu in os.sched_getaffinity(0)]
    return len({path.read_text() if path.exists() else path for path in paths})


def parse_arguments() -> argparse.Namespace:
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    parser = argparse.ArgumentParser(prog="bench/compare", description=__doc__)
    add = parser.add_argument
    listed = f"{', '.join(runs.SUITES)}; or alone, {' or '.join(programs.SUITES)}"
    add("suites", nargs="*", type=lambda name: name.strip().lower(), metavar="SUITE", help=listed)
    add("--host", action="store_true", help=f"fill this host's cores, and run: {', '.join(runs.HOST_SUITES)}")
    add("--ranks", type=int, help="with --host, so many ranks instead of one for each core")
    add("--schemes", action="store_true", help="compare the datatype schemes on the column benchmark instead")
    add("--rounds", type=int, default=3, help="runs of each benchmark on each library (3)")
    network = parser.add_mutually_exclusive_group()
    network.add_argument("--lab", action="store_true", help="run on Soft-RoCE in the lab, beside Open MPI over UCX")
    network.add_argument("--tcp", action="store_true", help="run over TCP on loopback, beside Open MPI")
    add("--launcher", default="", help='what starts Verbatim\'s ranks, before "-n RANKS", such as "srun -N 2"')
    add("--rival", nargs=3, action="append", metavar=("NAME", "MPICC", "LAUNCHER"), help="instead of conda-forge's")
    add("--only", action="append", metavar="NAME", help="leave out the rivals that have none of these names")
    add("--rivals-in", type=Path, default=cache / "verbatim-rivals", metavar="FOLDER", help="where to install them")
    add("--prefix", type=Path, metavar="FOLDER", help="a built or installed Verbatim, instead of building one")
    add("--out", type=Path, default=libraries.ROOT / "build/compare", metavar="FOLDER", help="for the results")
    arguments = parser.parse_args()
    arguments.transport = "verbs" if arguments.lab else "tcp" if arguments.tcp else None
    known = list(runs.HOST_SUITES) if arguments.host else [*runs.SUITES, *programs.SUITES]
    for suite in arguments.suites:
        if suite in programs.SUITES and (
            len(arguments.suites) > 1 or arguments.transport or arguments.rival or arguments.schemes
        ):
            parser.error(f"{suite} runs alone, on shared memory, and beside its own rivals")
        if suite not in known:
            parser.error(f'there is no suite "{suite}"; choose among {", ".join(known)}')
    if arguments.ranks is not None and (arguments.ranks < 2 or not arguments.host):
        parser.error("--ranks goes with --host, and must be at least 2")
    if arguments.host and arguments.schemes:
        parser.error("give --host or --schemes, not both")
    arguments.ranks = arguments.ranks or (max(count_cores(), 2) if arguments.host else 2)
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if arguments.launcher and not arguments.rival and not arguments.schemes:
        parser.error("with --launcher, give each rival and its own launch command with --rival")
    return arguments


def find_rivals(arguments: argparse.Namespace, out: Path) -> list[libraries.Library]:
    if arguments.schemes:
        return []
    if arguments.rival:
        return [libraries.named_rival(name, mpicc, launcher, out) for name, mpicc, launcher in arguments.rival]
    is_crowded = arguments.host and arguments.ranks > count_cores()
    rivals = libraries.conda_rivals(arguments.rivals_in.resolve(), out, arguments.transport, is_crowded)
    wanted = [name.strip().lower() for name in arguments.only or []]
    if not set(wanted) <= {rival.name.lower() for rival in rivals}:
        sys.exit(f"compare: --only takes one of: {', '.join(rival.name for rival in rivals)}")
    return [rival for rival in rivals if not wanted or rival.name.lower() in wanted]


def choose_steps(arguments: argparse.Namespace) -> list[tuple[int, str]]:
    if arguments.schemes:
        return runs.SCHEME_SUITE
    if arguments.host:
        suites = arguments.suites or list(runs.HOST_SUITES)
        return [(arguments.ranks, run) for suite in suites for run in runs.HOST_SUITES[suite]]
    suites = arguments.suites or (["latency", "bandwidth", "columns"] if arguments.transport else list(runs.SUITES))
    return [step for suite in suites for step in runs.SUITES[suite]]


def main() -> None:
    arguments = parse_arguments()
    from .plots import plot  # --help works before Matplotlib is installed.

    out = arguments.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    prefix = arguments.prefix and arguments.prefix.resolve()
    schemes = SCHEMES if arguments.schemes else []
    compared = libraries.verbatim(prefix, shlex.split(arguments.launcher), arguments.transport, schemes)
    if arguments.suites == ["lammps"]:
        jobs = programs.lammps(compared[0])
    elif arguments.suites == ["fortran"]:
        jobs = programs.fortran(compared + find_rivals(arguments, out), arguments.rivals_in.resolve(), out)
    else:
        compared += find_rivals(arguments, out)
        jobs = [runs.Job(library, *step) for step in choose_steps(arguments) for library in compared]
    if arguments.schemes:
        jobs += [runs.Job(compared[0], *step) for step in runs.BASELINE_SUITE]
    jobs *= arguments.rounds
    folders = [folder for folder in (out, prefix, arguments.rivals_in.resolve()) if folder and folder.exists()]
    results = runs.run_in_lab(jobs, folders) if arguments.lab else runs.run_here(jobs)

    names = list(dict.fromkeys(job.library.name for job in jobs))
    table = tables.markdown(results, names, arguments.rounds)
    (out / "table.md").write_text(table)
    plot(tables.medians_by_row(results), names, out / "plots.png")
    print(table)
    print(f"The table and the plots are in {out}", file=sys.stderr)


if __name__ == "__main__":
    try:
        main()
    except (subprocess.CalledProcessError, OSError) as error:
        sys.exit(f"compare: {error}")
