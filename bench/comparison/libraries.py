"""The libraries to compare: how each is installed, built against and launched."""

import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CONDA_PACKAGES = {
    "ompi": ["openmpi=5", "ucx"],
    "mpich": ["mpich=5"],
    "mvapich": ["mvapich=4"],
    "impi": ["impi_rt"],
    "gfortran": ["gfortran"],
}


@dataclass(frozen=True)
class Library:
    name: str
    program: Path
    launcher: list[str]
    """A command that takes `-n RANKS PROGRAM`."""
    reports: str = ""
    """Part of the name that the loaded library must give for itself."""
    prefix: Path | None = None
    """Where its compilers are, if it has its own."""

    def command(self, ranks: int, arguments: list[str]) -> list[str]:
        return [*self.launcher, "-n", str(ranks), str(self.program), *arguments]


def build_benchmarks(compiler: list[str], program: Path) -> Path:
    """`compiler` may be a C compiler's wrapper, since that is what every library has."""
    folder = ROOT / "bench/mpi"
    newest_source = max(source.stat().st_mtime for source in folder.iterdir())
    recipe = program.with_suffix(".command")
    command = [*compiler, "-std=c++20", "-O3", "-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX", "-o", str(program)]
    command += [*map(str, sorted(folder.glob("*.cpp"))), "-lstdc++", "-lm"]
    if not recipe.exists() or recipe.read_text() != shlex.join(command) or recipe.stat().st_mtime < newest_source:
        print(f"Building {program.name}", file=sys.stderr)
        subprocess.run(command, check=True)
        recipe.write_text(shlex.join(command))
    return program


def verbatim(prefix: Path | None, launcher: list[str], transport: str | None, schemes: list[str]) -> list[Library]:
    if prefix is None:
        prefix = ROOT / "build/release"
        for step in (["--preset", "release"], ["--build", "--preset", "release"]):
            subprocess.run(["cmake", *step], cwd=ROOT, check=True, stdout=sys.stderr)
    start = ["env", *([f"VERBATIM_TRANSPORT={transport}"] if transport else [])]
    launcher = launcher or [str(prefix / "bin/mpiexec")]
    program = prefix / "bin/verbatim-bench"
    return [Library("Verbatim", program, [*start, *launcher], "Verbatim", prefix)] + [
        Library(f"Verbatim, {scheme}", program, [*start, f"VERBATIM_SCHEME={scheme}", *launcher], "Verbatim")
        for scheme in schemes
    ]


def named_rival(name: str, mpicc: str, launcher: str, work: Path) -> Library:
    program = work / ("bench-" + "".join(letter if letter.isalnum() else "_" for letter in name))
    return Library(name, build_benchmarks(shlex.split(mpicc), program), shlex.split(launcher))


def conda_prefix(name: str, folder: Path) -> Path:
    prefix = folder / name
    if not (prefix / "bin" / ("gfortran" if name == "gfortran" else "mpiexec")).exists():
        if not shutil.which("micromamba"):
            sys.exit("compare: install micromamba to fetch the rivals, or name your own with --rival")
        print(f"Installing {name}", file=sys.stderr)
        create = ["micromamba", "create", "-qy", "-p", str(prefix), "--override-channels", "-c", "conda-forge"]
        subprocess.run([*create, *CONDA_PACKAGES[name]], check=True, stdout=sys.stderr)
    return prefix


def conda_rivals(folder: Path, work: Path, transport: str | None, is_crowded: bool) -> list[Library]:
    def rival(name: str, package: str, settings: list[str], flags: str, reports: str) -> Library:
        prefix = conda_prefix(package, folder)
        # Intel's runtime has no headers, and runs programs that were built for MPICH.
        built_for = "mpich" if package == "impi" else package
        wrapper = str(conda_prefix(built_for, folder) / "bin/mpicc")
        program = build_benchmarks(
            ["env", "OMPI_CC=gcc", "MPICH_CC=gcc", wrapper, "-Wl,--enable-new-dtags"], work / f"bench-{built_for}"
        )
        paths = [f"PATH={prefix}/bin:{os.environ['PATH']}", f"LD_LIBRARY_PATH={prefix}/lib"]
        launcher = ["env", *paths, *settings, str(prefix / "bin/mpiexec"), *flags.split()]
        return Library(name, program, launcher, reports, prefix if built_for == package else None)

    open_mpi = "--allow-run-as-root --oversubscribe --mca pml "
    over_ucx = open_mpi + "ucx --mca pml_ucx_tls any --mca pml_ucx_devices any"
    if transport == "tcp":
        flags = open_mpi + "ob1 --mca btl self,tcp --mca btl_tcp_if_include lo"
        return [rival("Open MPI", "ompi", [], flags, "Open MPI")]
    if transport == "verbs":
        soft_roce = ["UCX_TLS=rc_verbs,ud_verbs,self", "UCX_NET_DEVICES=rxe0:1", "UCX_IB_GID_INDEX=1"]
        flags = over_ucx + " --mca btl self --mca mpi_yield_when_idle 1"
        return [rival("Open MPI over UCX", "ompi", soft_roce, flags, "Open MPI")]
    shared = ["UCX_TLS=sm,self"]
    rivals = [
        rival("Open MPI", "ompi", [], open_mpi + "ob1 --mca btl self,sm", "Open MPI"),
        rival("Open MPI over UCX", "ompi", shared, over_ucx, "Open MPI"),
    ]
    # These two spin, and so take milliseconds for each step where ranks outnumber the cores.
    if not is_crowded:
        rivals.append(rival("MPICH", "mpich", shared, "-bind-to core", "MPICH"))
        rivals.append(rival("MVAPICH", "mvapich", shared, "-bind-to core", "MVAPICH"))
    intel = ["I_MPI_FABRICS=shm", f"I_MPI_ROOT={folder / 'impi'}"]
    return [*rivals, rival("Intel MPI", "impi", intel, "", "Intel")]
