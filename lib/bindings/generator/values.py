"""Writes the codecs that translate an ABI's constants. common/codec.hpp says what a codec is."""

from __future__ import annotations

from .tables import HANDLES, Group, constants, standard_constants


def _switch(name: str, cases: dict[str, str], otherwise: str, guard: str = "", result: str = "constexpr int") -> str:
    lines = "".join(f"      case {key}: return {value};\n" for key, value in cases.items())
    # A call, even one that is never made, would cost a send its registers.
    inlining = "always_inline" if len(cases) <= 8 else "noinline"
    return (
        f"  [[gnu::{inlining}]] static {result} {name}(int value) {{\n{guard}"
        f"    switch (value) {{\n{lines}      default: return {otherwise};\n    }}\n  }}\n"
    )


def _integer(text: str) -> str:
    return f"static_cast<int>({text})" if text.startswith("0x") else text


def _coded(group: Group) -> str:
    standard = standard_constants()
    inward = {_integer(value): name for name, value in group.values.items()}
    outward = {name: _integer(value) for name, value in group.values.items()}
    own = {int(value, 0) for value in group.values.values()}
    # A value that means nothing in this ABI must mean nothing to the library either.
    inward |= {name: "meaningless" for name in [*group.values, *group.absent] if standard[name][1] not in own}
    if group.kind == "errorclass":
        outward |= {name: group.values["MPI_ERR_OTHER"] for name in group.absent}
    guard = "    if (value >= 0) [[likely]] return value;\n" if group.kind in ("rank", "tag") else ""
    return _switch("in", inward, "value", guard) + _switch("out", outward, "value", guard)


def _bits(group: Group) -> str:
    def translation(name: str, pairs: list[tuple[str, str]]) -> str:
        terms = [f"(value & {given} ? {taken} : 0)" for given, taken in pairs]
        terms.append(f"(value & ~({' | '.join(given for given, _ in pairs)}) ? meaningless_bit : 0)")
        return f"  static constexpr int {name}(int value) {{ return {' | '.join(terms)}; }}\n"

    outward = list(group.values.items())
    return translation("in", [(value, name) for name, value in outward]) + translation("out", outward)


def _numbers(group: Group) -> dict[str, str]:
    """By each handle's number in the library."""
    standard = standard_constants()
    return {hex(standard[name][1]): value for name, value in group.values.items()}


def _predefined(group: Group) -> str:
    outward = {number: _integer(value) for number, value in _numbers(group).items()}
    inward = {value: number for number, value in outward.items()}
    null = next(iter(outward.values()))
    body = _switch("in", inward, "0") + _switch("out", outward, null)
    return f"template <>\nstruct Predefined<MPI_{group.kind}> {{\n{body}}};\n"


def codecs(abi: str) -> str:
    text = ""
    for group in constants({"openmpi": "openmpi in Fortran"}.get(abi, "mpich")):
        name = group.kind.title().replace("_", "")
        if group.kind == "alone":
            standard = standard_constants()
            for constant, value in group.values.items():
                if constant.startswith("MPI_MAX_"):
                    limit = standard[constant][1] if abi == "standard" else value
                    text += f"inline constexpr int {constant.removeprefix('MPI_')} = {limit};\n"
        elif group.kind in HANDLES:
            text += "" if abi == "standard" else _predefined(group)
        elif abi == "standard":
            text += f"using {name} = Same<{'MPI_Offset' if group.kind == 'position' else 'int'}>;\n"
        elif group.kind == "position":
            (current,) = group.values.values()
            text += f"using Position = Swapped<MPI_Offset, MPI_DISPLACEMENT_CURRENT, {current}>;\n"
        else:
            text += f"struct {name} : Coded<{name}, int> {{\n{(_bits if group.remark else _coded)(group)}}};\n"
    return text


def open_mpi_objects() -> str:
    """The objects whose addresses are Open MPI's handles. The includer defines `VERBATIM_OBJECT`."""
    text = ""
    for group in constants("openmpi"):
        if group.kind in HANDLES:
            objects = _numbers(group)
            text += "".join(f"VERBATIM_OBJECT({name}, {group.remark}, {number})\n" for number, name in objects.items())
            cases = {number: f"&{name}" for number, name in objects.items()}
            finder = _switch("find", cases, next(iter(cases.values())), result="void*")
            text += f"template <>\nstruct Objects<MPI_{group.kind}> {{\n{finder}}};\n"
    return text
