"""Usage: python3 -m generator standard|mpich|openmpi FOLDER, or python3 -m generator manual [--check]"""

from __future__ import annotations

import sys
from pathlib import Path

from . import c_entries, calls, fortran_entries, fortran_interfaces, manual, tables, values


def _source(abi: str, language: str, entry_points: str) -> str:
    header = "fortran/standard.hpp" if abi == "standard" else f"{abi}/abi.hpp"
    includes = [header, f"{language.lower()}/language.hpp", "common/by_hand.hpp"]
    includes += ["fortran/arrays.hpp"] * (abi == "standard")
    text = "".join(f'#include "lib/bindings/{name}"\n' for name in includes)
    opening = f'namespace verbatim::bindings {{\nusing Language = {language};\nextern "C" {{\n'
    return f"{text}{opening}{entry_points}}}\n}}\n"


def files_of(abi: str) -> dict[str, str]:
    functions = tables.functions()
    files = {
        "core.inc": calls.core_declarations(functions),
        "values.inc": values.codecs(abi),
        "fortran.cpp": _source(abi, "Fortran", fortran_entries.entry_points(functions, abi)),
    }
    if abi != "standard":
        files["c.cpp"] = _source(abi, "C", c_entries.entry_points(functions, abi))
    if abi == "openmpi":
        files["objects.inc"] = values.open_mpi_objects()
    if abi == "standard":
        files |= {
            "mpif.h": fortran_interfaces.header(),
            "constants.inc": fortran_interfaces.plain_constants(),
            "handle_types.inc": fortran_interfaces.handle_types(),
            "mpi.inc": fortran_interfaces.handle_constants(False) + fortran_interfaces.mpi_interfaces(functions),
            "mpi_f08.inc": fortran_interfaces.handle_constants(True) + fortran_interfaces.f08_interfaces(functions),
        }
    return files


if sys.argv[1] != "manual":
    for name, content in files_of(sys.argv[1]).items():
        (Path(sys.argv[2]) / name).write_text(content)
elif sys.argv[2:] == []:
    manual.PAGE.write_text(manual.page(tables.functions()))
elif sys.argv[2:] != ["--check"]:
    sys.exit("Usage: tools/list-functions [--check]")
elif manual.PAGE.read_text() != manual.page(tables.functions()):
    sys.exit("docs/functions.md differs from lib/bindings/functions.txt; run tools/list-functions")
