"""The suites that time whole programs, each of which prints its own time."""

import subprocess
from dataclasses import replace
from pathlib import Path

from .libraries import ROOT, Library, conda_prefix
from .runs import Job, Printed, Row

SUITES = ["fortran", "lammps"]
FOLDER = ROOT / "bench/programs"


def fortran(compared: list[Library], rivals_in: Path, out: Path) -> list[Job]:
    """A halo exchange of array sections. Intel MPI has no mpi_f08 for gfortran."""
    # A module serves only the release of gfortran that made it.
    gfortran = conda_prefix("gfortran", rivals_in) / "bin/gfortran"
    built = []
    for library in (library for library in compared if library.prefix):
        program = out / f"halo-{library.prefix and library.prefix.name}"
        wrapper = ["env", f"OMPI_FC={gfortran}", f"MPICH_FC={gfortran}", f"{library.prefix}/bin/mpifort"]
        flags = ["-O2", f"-I{library.prefix}/include", "-Wl,--allow-shlib-undefined"]
        subprocess.run([*wrapper, *flags, FOLDER / "halo.f90", "-o", program], check=True)
        built.append(replace(library, program=program))
    return [
        Job(library, 2, f"sections {side} {rounds}", Printed(Row("halo of sections", 2, 8 * side**2), r"^([\d.]+)$", 1))
        for side, rounds in ((16, 20000), (64, 1000), (160, 100))
        for library in built
    ]


def lammps(ours: Library) -> list[Job]:
    """Debian's binary, which is built for Open MPI. The time is that of one step."""
    subprocess.run([ROOT / "tools/install-packages", "applications"], check=True)
    program = Path("/usr/bin/lmp")
    own = Library("Debian's Open MPI", program, ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe"])
    return [
        Job(
            library,
            2,
            f"-in '{FOLDER}/liquid.lammps' -log none -var side {side} -var steps {steps}",
            Printed(Row(f"LAMMPS, {4 * side**3} atoms", 2, 0), r"^Loop time of ([\d.]+)", 1e6 / steps),
        )
        for side, steps in ((4, 20000), (8, 4000), (20, 200))
        for library in (replace(ours, program=program), own)
    ]
