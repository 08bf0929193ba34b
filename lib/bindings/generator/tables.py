"""Reads functions.txt, constants.txt and the constants of mpi.h."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from pathlib import Path

BINDINGS = Path(__file__).resolve().parents[1]
ROOT = BINDINGS.parents[1]

HANDLES = ("Comm", "Datatype", "Errhandler", "File", "Group", "Info", "Message", "Op", "Request", "Session", "Win")
BUFFERS = ("message", "blocks", "partitions", "buffer", "memory", "location")
#: Each kind that widens, in the plain form and in the large-count one.
WIDENING = {"count": ("int", "Count"), "disp": ("int", "Aint"), "size": ("Aint", "Count")}
LARGE_CALLBACKS = ("User_fn", "Datarep_conversion_fn")

_FUNCTION = re.compile(r"(\w+)\((.*)\)(?: -> (\w+))?(?: (unsupported|deprecated|removed|wide))?(?: = (\S+))?")
_PARAMETER = re.compile(r"(large )?(async )?(?:(out|inout) )?(\w+)(?:\[([\w*]+)\]|\(([\w ]+)\))? (\w+)")


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: str
    direction: str = "in"
    length: str | None = None
    #: For a buffer: the parameters that give its count, if one does, and its type.
    described_by: tuple[str, ...] = ()
    is_async: bool = False
    is_large_only: bool = False

    @property
    def is_text(self) -> bool:
        return self.kind in ("string", "word", "commands")


@dataclass(frozen=True)
class Function:
    name: str
    chapter: str
    parameters: tuple[Parameter, ...]
    result: str | None
    flag: str | None
    body: str | None

    @property
    def buffers(self) -> list[Parameter]:
        return [parameter for parameter in self.parameters if parameter.kind in BUFFERS]

    @property
    def is_large(self) -> bool:
        return self.name.endswith("_c")

    def first_of(self, *kinds: str) -> Parameter | None:
        """Its first input of one of these kinds."""
        return next((each for each in self.parameters if each.kind in kinds and each.direction == "in"), None)

    def forms(self) -> list[Function]:
        """The plain form, and the large-count one if it has one. Neither has a kind that widens."""
        has_twin = any(parameter.kind in (*WIDENING, *LARGE_CALLBACKS) for parameter in self.parameters)
        return [self._form(is_large) for is_large in (False, True)[: 1 + has_twin]]

    def _form(self, is_large: bool) -> Function:
        def fixed(kind: str) -> str:
            if kind in WIDENING:
                return WIDENING[kind][is_large]
            return kind + "_c" * (is_large and kind in LARGE_CALLBACKS)

        parameters = (each for each in self.parameters if is_large or not each.is_large_only)
        return replace(
            self,
            name=self.name + "_c" * is_large,
            parameters=tuple(replace(each, kind=fixed(each.kind)) for each in parameters),
            body=self.body and self.body.replace("<count>", "<MPI_Count>" if is_large else "<int>"),
        )


def _sections(name: str) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    for line in (BINDINGS / name).read_text().splitlines():
        if line.startswith("["):
            lines = sections[line[1:-1]] = []
        elif line and not line.startswith("#"):
            lines.append(line)
    return sections


def _parts(pattern: re.Pattern[str], text: str) -> tuple[str, ...]:
    match = pattern.fullmatch(text)
    if not match:
        raise ValueError(f"functions.txt: cannot read {text!r}; the head of the file has the format")
    return match.groups("")


def _parameter(text: str) -> Parameter:
    large, is_async, direction, kind, length, described_by, name = _parts(_PARAMETER, text)
    return Parameter(
        name, kind, direction or "in", length or None, tuple(described_by.split()), bool(is_async), bool(large)
    )


def functions() -> list[Function]:
    found = []
    for chapter, lines in _sections("functions.txt").items():
        for line in lines:
            name, listed, result, flag, body = _parts(_FUNCTION, line)
            parameters = tuple(map(_parameter, filter(None, listed.split(", "))))
            found.append(Function(name, chapter, parameters, result or None, flag or None, body or None))
    return found


def standard_constants() -> dict[str, tuple[str | None, int]]:
    """Each integer and handle of mpi.h, with `MPI_LB` and `MPI_UB`: the kind of handle, if it is one, and the value."""
    markers = re.findall(r"(lower|upper)_bound_marker = (\w+)", (ROOT / "lib/objects/bound_markers.hpp").read_text())
    found: dict[str, tuple[str | None, int]] = {
        f"MPI_{side[0].upper()}B": ("Datatype", int(number, 0)) for side, number in markers
    }
    for name, text in re.findall(r"^#define (MPIX?_\w+) (.*)", (ROOT / "include/mpi.h").read_text(), re.MULTILINE):
        if text in found:
            found[name] = found[text]
        elif match := re.fullmatch(r"\(?(?:\(MPI_(\w+)\))? ?(-? ?\w+)\)?", text):
            found[name] = match[1], int(match[2].replace(" ", ""), 0)
    return found


@dataclass(frozen=True)
class Group:
    """The constants of one kind in one ABI."""

    kind: str
    #: What follows the kind in its heading.
    remark: str
    values: dict[str, str]
    #: Those of this kind that the ABI lacks.
    absent: list[str]


def constants(column: str) -> list[Group]:
    index = ("mpich", "openmpi", "openmpi in Fortran").index(column) + 1
    groups = []
    for heading, lines in _sections("constants.txt").items():
        kind, _, remark = heading.partition(" ")
        values = {row[0]: row[min(index, len(row) - 1)] for row in map(str.split, lines)}
        present = {name: value for name, value in values.items() if value != "-"}
        groups.append(Group(kind, remark, present, [name for name in values if name not in present]))
    return groups
