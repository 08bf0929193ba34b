"""Writes what a Fortran compiler reads: mpif.h, and the constants and interfaces that the modules include."""

from __future__ import annotations

import textwrap

from .fortran_entries import (
    SIZED_TYPES,
    f08_name,
    has_ierror,
    in_fortran,
    is_interoperable,
    own_parameters,
    sizeof_name,
)
from .tables import BINDINGS, BUFFERS, HANDLES, Function, Parameter, standard_constants

_KINDS = {"Aint": "MPI_ADDRESS_KIND", "Count": "MPI_COUNT_KIND", "Offset": "MPI_OFFSET_KIND"}
_KINDS |= {"position": "MPI_OFFSET_KIND", "pointer": "MPI_ADDRESS_KIND"}
_OWN_CONSTANTS = {"MPI_ADDRESS_KIND": 8, "MPI_COUNT_KIND": 8, "MPI_OFFSET_KIND": 8, "MPI_INTEGER_KIND": 4}
_OWN_CONSTANTS |= {"MPI_STATUS_SIZE": 8, "MPI_SOURCE": 1, "MPI_TAG": 2, "MPI_ERROR": 3}
# Old programs name these combiners, though no type has them.
_OWN_CONSTANTS |= {
    f"MPI_COMBINER_{name}_INTEGER": 150 + at for at, name in enumerate(("HVECTOR", "HINDEXED", "STRUCT"))
}
_PREFIXES = ("MPI", "PMPI")


def _constants() -> list[tuple[str, str | None, int]]:
    found: list[tuple[str, str | None, int]] = [(name, None, value) for name, value in _OWN_CONSTANTS.items()]
    for name, (kind, value) in standard_constants().items():
        if not name.startswith(("MPI_T_", "MPI_F_")):
            # C's limits count the terminator.
            found.append((name, kind, value - name.startswith("MPI_MAX_")))
    return found


def _integer(kind: str | None) -> str:
    return f"integer({_KINDS[kind]})" if kind in _KINDS else "integer"


def plain_constants() -> str:
    """For both modules."""
    plain = ((name, kind, value) for name, kind, value in _constants() if kind not in HANDLES)
    return "".join(f"{_integer(kind)}, parameter :: {name} = {value}\n" for name, kind, value in plain)


def handle_constants(is_f08: bool) -> str:
    line = "type(MPI_{1}), parameter :: {0} = MPI_{1}({2})\n" if is_f08 else "integer, parameter :: {0} = {2}\n"
    return "".join(line.format(*constant) for constant in _constants() if constant[1] in HANDLES)


def handle_types() -> str:
    """With their comparisons, which are the second half of the module."""
    text = "".join(f"type, bind(C) :: MPI_{kind}\n  integer(c_int) :: MPI_VAL\nend type\n" for kind in HANDLES)
    procedures = ""
    for operator, word in (("==", "same"), ("/=", "other")):
        names = [f"{word}_{kind.lower()}" for kind in HANDLES]
        text += _statement(f"private :: {', '.join(names)}")
        text += f"interface operator({operator})\n{_statement('module procedure ' + ', '.join(names))}end interface\n"
        for kind, name in zip(HANDLES, names):  # noqa: B905
            procedures += f"elemental logical function {name}(left, right)\n"
            procedures += f"  type(MPI_{kind}), intent(in) :: left, right\n"
            procedures += f"  {name} = left%MPI_VAL {operator} right%MPI_VAL\nend function\n"
    return f"{text}contains\n{procedures}"


def header() -> str:
    """mpif.h, which is both fixed and free form."""
    lines = []
    for name, kind, value in _constants():
        lines += [f"{_integer(kind)} {name}", f"parameter ({name}={value})"]
    text = "! Verbatim's mpif.h. It is generated from mpi.h.\n" + "".join(f"      {line}\n" for line in lines)
    text += (BINDINGS / "fortran/mpif.inc").read_text()
    lines = []
    for result, names in (("double precision", ("WTIME", "WTICK")), (_integer("Aint"), ("AINT_ADD", "AINT_DIFF"))):
        for pair in (f"MPI_{name}, PMPI_{name}" for name in names):
            text += f"      {result} {pair}\n      external {pair}\n"
    for type_name, (declaration, _) in SIZED_TYPES.items():
        # Not every processor has the widest reals.
        for rank in range(8 if type_name not in ("real128", "complex128") else 0):
            shape = f"({','.join('1' * (rank - 1) + '*')})" if rank else ""
            lines += [f"subroutine {sizeof_name(type_name, rank)}(x,size,ierror)", f"{declaration} x{shape}"]
            lines += ["integer size,ierror", "end subroutine"]
    return text + "".join(f"      {line}\n" for line in ["interface MPI_SIZEOF", *lines, "end interface"])


def _statement(text: str) -> str:
    return " &\n    ".join(textwrap.wrap(text, 120, break_long_words=False)) + "\n"


def _type(function: Function, parameter: Parameter, is_f08: bool) -> str:
    kind = parameter.kind
    if kind in BUFFERS or (kind == "detached" and not is_f08):
        return "type(*)"
    if kind in (*HANDLES, "Status") and is_f08:
        return f"type(MPI_{kind})"
    if kind in ("logical", "boolean"):
        return "logical"
    if kind in ("pointer", "detached") and is_f08:
        return "type(c_ptr)"
    if kind in ("state", "attribute"):
        return "integer" if function.flag == "deprecated" else _integer("Aint")
    if "_fn" in kind:
        return f"procedure(MPI_{kind.replace('_fn', '_function')})" if is_f08 else "external"
    return "character(len=*)" if parameter.is_text else _integer(kind)


def _shape(parameter: Parameter, is_f08: bool) -> str:
    kind = parameter.kind
    if kind in BUFFERS or (kind == "detached" and not is_f08):
        return "(..)" if is_f08 else "(*)"
    if kind == "commands":
        return "(count, *)"
    is_array = parameter.length not in (None, "1") and not (parameter.is_text and parameter.direction == "out")
    leading = {"triplet": ["3"], "Status": [] if is_f08 else ["MPI_STATUS_SIZE"]}.get(kind, [])
    return f"({', '.join(leading + ['*'] * is_array)})" if leading or is_array else ""


def _declaration(function: Function, parameter: Parameter, is_f08: bool, takes_c_ptr: bool) -> str:
    declared, shape, kind = _type(function, parameter, is_f08), _shape(parameter, is_f08), parameter.kind
    if takes_c_ptr and kind == "pointer":
        declared = "type(c_ptr)"
    # Otherwise gfortran takes it that no later call, such as a wait, can touch the argument.
    if parameter.is_async or kind in ("location", "state"):
        declared += ", target"
    if not is_f08:
        unchecked = f"!GCC$ ATTRIBUTES NO_ARG_CHECK :: {parameter.name}\n" * declared.startswith("type(*)")
        return f"{unchecked}{declared} :: {parameter.name}{shape}\n"
    # The compiler may drop what an argument of intent(out) held, so what a call can leave alone has no intent.
    may_stay = parameter.direction != "in" and (kind in (*BUFFERS, "Status", "attribute") or shape or parameter.is_text)
    if not may_stay and "_fn" not in kind and kind not in ("memory", "location"):
        declared += f", intent({parameter.direction})"
    return f"{declared}{', asynchronous' * parameter.is_async} :: {parameter.name}{shape}\n"


def _body(name: str, function: Function, is_f08: bool, takes_c_ptr: bool = False) -> str:
    parameters = own_parameters(function)
    names = [parameter.name for parameter in parameters] + ["ierror"] * has_ierror(function)
    procedure = "function" if function.result else "subroutine"
    binding = f' bind(C, name="{name}")' if is_f08 and is_interoperable(function) else ""
    text = _statement(f"{procedure} {name}({', '.join(names)}){binding}") + "import\n"
    text += "".join(_declaration(function, parameter, is_f08, takes_c_ptr) for parameter in parameters)
    if function.result:
        text += f"{'double precision' if function.result == 'double' else _integer('Aint')} :: {name}\n"
    elif has_ierror(function):
        text += f"integer{', optional, intent(out)' * is_f08} :: ierror\n"
    return f"{text}end {procedure}\n"


def mpi_interfaces(functions: list[Function]) -> str:
    text = ""
    for function in in_fortran(functions):
        plain, *large = function.forms()
        # Old programs pass either kind of integer to what has been removed, so that has no interface.
        for prefix in _PREFIXES if function.flag != "removed" else ():
            name = f"{prefix}_{plain.name}"
            twin = ""
            if any(parameter.kind == "pointer" for parameter in plain.parameters):
                twin = _body(f"{name}_cptr", plain, is_f08=False, takes_c_ptr=True)
            elif function.flag == "wide":
                twin = _body(f"{name}_c", large[0], is_f08=False)
            text += f"interface {name if twin else ''}\n{_body(name, plain, is_f08=False)}{twin}end interface\n"
    return text


def f08_interfaces(functions: list[Function]) -> str:
    text = ""
    for function in in_fortran(functions):
        if function.flag in ("deprecated", "removed"):
            continue
        forms, kinds = function.forms(), {parameter.kind for parameter in function.parameters}
        if kinds & {"count", "disp"}:
            generics = {function.name: forms}
        elif "size" in kinds:
            # An address and a count are of one kind, so the plain form serves both.
            generics = {function.name: forms[:1]}
        else:
            # A compiler cannot tell two forms apart by their callbacks.
            generics = {form.name: [form] for form in forms}
        for prefix in _PREFIXES:
            for name, specifics in generics.items():
                bodies = "".join(_body(f"{prefix}_{f08_name(form)}", form, is_f08=True) for form in specifics)
                text += f"interface {prefix}_{name}\n{bodies}end interface\n"
    return text
