"""Writes the entry points that Fortran calls. They are C++, and follow gfortran's conventions."""

from __future__ import annotations

from dataclasses import replace

from .calls import Language, exports, result_type
from .tables import BUFFERS, Function, Parameter

#: The types for which MPI_SIZEOF has a routine for each rank, with their bytes, under the names that Open MPI gives.
SIZED_TYPES = {f"int{8 * size}": (f"integer({size})", size) for size in (1, 2, 4, 8)}
SIZED_TYPES |= {f"real{8 * size}": (f"real({size})", size) for size in (4, 8, 16)}
SIZED_TYPES |= {f"complex{8 * size}": (f"complex({size})", 2 * size) for size in (4, 8, 16)}
SIZED_TYPES |= {"character": ("character", 1), "logical": ("logical", 4)}


def sizeof_name(type_name: str, rank: int) -> str:
    return f"mpi_sizeof_{type_name}_{f'r{rank}' if rank else 'scalar'}"


def in_fortran(functions: list[Function]) -> list[Function]:
    return [function for function in functions if not function.name.startswith("T_")]


def own_parameters(function: Function) -> list[Parameter]:
    return [parameter for parameter in function.parameters if parameter.kind not in ("argc", "argv")]


def has_ierror(function: Function) -> bool:
    return function.result is None and function.name != "Pcontrol"


def is_interoperable(function: Function) -> bool:
    """Whether mpi_f08 declares it BIND(C). Otherwise gfortran would pass a short-lived copy of `a(:)%x`."""
    return any(parameter.is_async for parameter in function.buffers)


def f08_name(function: Function) -> str:
    """The standard's name for the specific procedure, after the prefix."""
    return function.name + ("_f08ts" if function.buffers else "_f08")


class Fortran(Language):
    def __init__(self, is_f08: bool) -> None:
        self._is_f08 = is_f08

    def is_by_address(self, parameter: Parameter) -> bool:
        return True

    def value_of(self, name: str) -> str:
        return f"*{name}"

    def special_argument(self, function: Function, parameter: Parameter) -> str | None:
        name, kind = parameter.name, parameter.kind
        if kind in ("argc", "argv"):
            return "{}"
        if kind == "detached" and not self._is_f08:
            return "Unused()"
        if not parameter.is_text:
            return None
        if parameter.direction == "in":
            return f"{kind}_of({name}, {name}_length).c_str()"
        has_length = any(each.kind == "length" for each in function.parameters)
        return f"PaddedText({name}, {name}_length, {'resultlen' if has_length else 'nullptr'})"


def _signature(function: Function, descriptor: str | None = None) -> tuple[str, list[str]]:
    """The C++ parameters, and their names. The length of each string comes last."""
    language = Fortran(is_f08=True)
    pairs = [
        (f"const {descriptor}*" if descriptor and each.kind in BUFFERS else language.type_of(each), each.name)
        for each in own_parameters(function)
    ]
    pairs += [("int*", "ierror")] * has_ierror(function)
    pairs += [("std::size_t", f"{each.name}_length") for each in function.parameters if each.is_text]
    return ", ".join(map(" ".join, pairs)), [name for _, name in pairs]


def _by_address(name: str, function: Function, is_f08: bool) -> str:
    """The entry point that takes each buffer's address."""
    call = Fortran(is_f08).call(function)
    if function.result:
        return f"{result_type(function)} {name}({_signature(function)[0]}) {{ return {call}; }}\n"
    statement = f"finish(ierror, {call})" if has_ierror(function) else call
    return f"[[gnu::noinline]] void {name}({_signature(function)[0]}) {{\n  {statement};\n}}\n"


def _in_library(name: str, function: Function) -> str:
    """For the entry points that the library has itself."""
    parameters, names = _signature(function)
    return f"void {name}({parameters}) {{ api::verbatim_{name}({', '.join(names)}); }}\n"


def _by_descriptor(name: str, function: Function, by_address: str) -> str:
    """The entry point of mpi_f08. It leaves any buffer that is not plainly contiguous to a second function."""
    parameters, names = _signature(function, "IsoDescriptor" if is_interoperable(function) else "NativeDescriptor")
    buffers = [buffer.name for buffer in function.buffers]

    def call(address: str, **others: str) -> str:
        arguments = (address.format(each) if each in buffers else others.get(each, each) for each in names)
        return f"{by_address}({', '.join(arguments)})"

    owner = function.first_of("Comm", "Win", "File")
    request = next((each.name for each in function.parameters if each.kind == "Request"), "nullptr")
    text = f"[[gnu::noinline]] static void {name}_sections({parameters}) {{\n"
    for buffer in function.buffers:
        written = "never" if buffer.direction == "in" else "later" if buffer.is_async else "now"
        use = f"Use::{buffer.kind}, Written::{written}"
        text += f"  ArrayArgument {buffer.name}_array({', '.join(['*' + buffer.name, use, *buffer.described_by])});\n"
        text += (
            f"  if ({buffer.name}_array.fault())\n    return finish(ierror, api::verbatim_raise("
            f'"MPI_{function.name}", {f"*{owner.name}" if owner else 0}, '
            f"MPI_ERR_BUFFER, {buffer.name}_array.fault()));\n"
        )
    text += f"  int code = MPI_SUCCESS;\n  {call('{}_array.address()', ierror='&code')};\n"
    text += "".join(f"  {buffer}_array.end(code, {request});\n" for buffer in buffers)
    text += "  finish(ierror, code);\n}\n"
    are_plain = " && ".join(f"{buffer}->is_plain()" for buffer in buffers)
    # Otherwise GCC copies it to where it is, which a short send cannot afford.
    parameters = parameters.replace("int* ierror", "int* volatile ierror")
    return (
        f"{text}void {name}({parameters}) {{\n  if ({are_plain}) [[likely]] return {call('{}->base')};\n"
        f"  {name}_sections({', '.join(names)});\n}}\n"
    )


def _linker_names(*names: str) -> list[str]:
    """With one underscore, and with the two of -fsecond-underscore."""
    return [f"{prefix}_{name.lower()}{end}" for name in names for prefix in ("mpi", "pmpi") for end in ("_", "__")]


def _f08_entry_point(form: Function, by_address: str) -> str:
    name, text = f08_name(form), ""
    if form.buffers:
        text, by_address = _by_descriptor(name, form, by_address), name
    elif any(parameter.kind == "detached" for parameter in form.parameters):
        text, by_address = _by_address(name, form, is_f08=True), name
    return text + exports(
        by_address, [f"MPI_{name}", f"PMPI_{name}"] if is_interoperable(form) else _linker_names(name)
    )


def entry_points(functions: list[Function], abi: str) -> str:
    text, is_standard = "", abi == "standard"
    for function in in_fortran(functions):
        forms = function.forms()
        if not is_standard:
            forms = [replace(forms[1], body=forms[1].name, name=function.name) if function.flag == "wide" else forms[0]]
        for form in forms:
            name = f"fortran_{form.name}"
            is_in_library = is_standard and form.name in ("Send", "Isend")
            text += _in_library(name, form) if is_in_library else _by_address(name, form, is_f08=False)
            if not form.is_large or function.flag == "wide":
                takes_c_ptr = any(parameter.kind == "pointer" for parameter in form.parameters)
                text += exports(name, _linker_names(form.name, *[f"{form.name}_cptr"] * takes_c_ptr))
            if is_standard and function.flag not in ("deprecated", "removed"):
                text += _f08_entry_point(form, name)
    for type_name, (_, size) in SIZED_TYPES.items():
        names = [sizeof_name(type_name, rank) for rank in range(16)]
        text += exports(f"fortran_sizeof_{size}", [f"{prefix}{name}_" for name in names for prefix in ("", "p")])
    return text
