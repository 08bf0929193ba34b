"""Writes C for another library's mpi.h, which it reads from standard input, preprocessed and with its macros (-E -dD).

constants ABI FOLDER   a program that compares each constant and size with ours, and prints how many it has compared.
                       FOLDER has its mpif.h. OUR_LIBRARY and THEIR_LIBRARY name the two libraries.
supplement ABI         the functions and constants that the header lacks, so that tests of MPI 5 compile
"""

import os
import re
import subprocess
import sys
from pathlib import Path

from generator import tables

HEADER = sys.stdin.read()
WORDS = set(re.findall(r"\w+", HEADER))
STATUSES = {"mpich": (20, 8, 12, 16), "openmpi": (24, 0, 4, 8)}


def supplement(abi: str) -> None:
    ours = (tables.ROOT / "include/mpi.h").read_text()
    if "MPI_Session" not in WORDS:
        print("typedef struct session* MPI_Session;")
        print("typedef void MPI_Session_errhandler_function(MPI_Session*, int*, ...);")
    for group in tables.constants(abi):
        for name, value in group.values.items():
            if name not in WORDS and value.startswith("ompi_"):
                print(f'extern "C" char {value};\n#define {name} ((MPI_{group.kind})&{value})')
            elif name not in WORDS:
                print(f"#define {name} (({'void*' if name == 'MPI_BUFFER_AUTOMATIC' else 'int'}){value})")
        print(*(f"#define {name} MPI_ERR_OTHER" for name in group.absent if group.kind == "errorclass"), sep="\n")
    if abi == "openmpi":
        print("#define MPI_BUFFER_AUTOMATIC ((void*)2)\n#define MPI_COMM_TYPE_RESOURCE_GUIDED MPI_COMM_TYPE_HW_GUIDED")
    for typedef, name in re.findall(r"^(typedef \w+ (\w+_function_c)\(.*?\);)", ours, re.M | re.S):
        print(typedef if name not in WORDS else "")
    for result, name, listed in re.findall(r"^VERBATIM_FUNCTION\((\w+),\s*(\w+),\s*(\(.*?\))\)$", ours, re.M | re.S):
        if f"MPI_{name}" not in WORDS and not re.search("MPI_T_(event|source|cb)", listed):
            print(f'extern "C" {result} MPI_{name}{listed};')


def in_fortran(folder: Path) -> dict[str, int]:
    text = "".join(file.read_text() for file in folder.glob("mpif*.h"))
    return {name: int(value) for name, value in re.findall(r"[(,]\s*(MPI_\w+)\s*=\s*(-?\d+)(?=[,)])", text)}


def constants(abi: str, folder: Path) -> None:
    checks = []
    known = {name for group in tables.constants(abi) for name in [*group.values, *group.absent]}
    # They are functions, variables, other names, versions, or null in every ABI.
    unlisted = re.compile(r"_FN|VERSION|^MPI_F_|MPI_LONG_LONG_INT|MPI_C_COMPLEX|^MPI_T_.*_(NULL|HANDLES)")
    for name in tables.standard_constants():
        assert name in known or name not in WORDS or unlisted.search(name), f"constants.txt lacks {name}"
    for group in tables.constants(abi):
        assert not WORDS & {*group.absent}, f"constants.txt has no value for {WORDS & {*group.absent}}"
        for name, value in group.values.items():
            if name not in WORDS:
                continue
            if value.startswith("ompi_"):
                checks.append(f"(void*){name} == (void*)&{value}")
            else:
                # A release that lacks a type gives it the null handle.
                null = f" || {name} == MPI_DATATYPE_NULL" * (group.kind == "Datatype")
                checks.append(f"(int)(long){name} == (int){value}{null}")
    fortran = in_fortran(folder)
    for group in tables.constants("mpich" if abi == "mpich" else "openmpi in Fortran"):
        for name, value in group.values.items():
            is_lacking = group.kind == "Datatype" and fortran.get(name) == fortran["MPI_DATATYPE_NULL"]
            if name in fortran and group.kind != "alone" and not is_lacking:
                shift = abi == "mpich" and group.kind == "keyval" and name != "MPI_KEYVAL_INVALID"
                checks.append(f"{fortran[name]}L == (int){value} + {int(shift)} /* {name} in Fortran */")

    size, source, tag, error = STATUSES[abi]
    checks += [f"sizeof(MPI_Status) == {size}", f"{fortran['MPI_STATUS_SIZE']} * 4 == {size}"]
    for field, place in (("MPI_SOURCE", source), ("MPI_TAG", tag), ("MPI_ERROR", error)):
        checks += [f"offsetof(MPI_Status, {field}) == {place}", f"{fortran[field]} == {place // 4 + 1}"]
    checks += [f"sizeof(MPI_{kind}) == 8" for kind in ("Aint", "Count", "Offset", "File")] + ["sizeof(MPI_Fint) == 4"]
    handles = (f"MPI_{kind}" for kind in tables.HANDLES if kind != "File")
    checks += [f"sizeof({handle}) == {4 if abi == 'mpich' else 8}" for handle in handles if handle in WORDS]
    if abi == "openmpi":
        checks += ["(long)MPI_UNWEIGHTED == 2", "(long)MPI_WEIGHTS_EMPTY == 3", "(long)MPI_T_PVAR_ALL_HANDLES == -1"]
        checks += [f"{ours} == {theirs} /* the size of {name} */" for name, ours, theirs in sizes_of_objects()]

    print("#include <mpi.h>\n#include <stddef.h>\n#include <stdio.h>\nint main(void) {")
    for check in checks:
        print(f'  if (!({check})) puts("not so: {check}");')
    print(f'  puts("{len(checks)} compared");\n}}')


def sizes_of_objects() -> list[tuple[str, int, int]]:
    """An executable may have its own copy of each that the header declares."""

    def sizes_in(variable: str) -> dict[str, int]:
        listing = subprocess.check_output(["nm", "-DS", "--defined-only", os.environ[variable]], text=True)
        return {row[3]: int(row[1], 16) for row in map(str.split, listing.splitlines()) if len(row) == 4}

    ours, theirs = sizes_in("OUR_LIBRARY"), sizes_in("THEIR_LIBRARY")
    declared = re.findall(r"extern struct ompi_predefined_\w+ (\w+);", HEADER)
    return [(name, ours.get(name, 0), theirs[name]) for name in declared if name in theirs]


supplement(sys.argv[2]) if sys.argv[1] == "supplement" else constants(sys.argv[2], Path(sys.argv[3]))
