"""Holds lib/bindings/functions.txt against mpi.h, and against the library."""

import re

import pytest
from generator import calls, tables

HEADER = (tables.ROOT / "include/mpi.h").read_text()
DECLARED = {
    name: (
        result,
        [] if listed == "void" else [" ".join(each.split()) for each in listed.split(",") if "..." not in each],
    )
    for result, name, listed in re.findall(r"^VERBATIM_FUNCTION\((\w+),\s*(\w+),\s*\((.*?)\)\)$", HEADER, re.M | re.S)
    if not name.endswith(("_toint", "_fromint"))
}
FORMS = {form.name: form for each in tables.functions() if each.flag != "removed" for form in each.forms()}


def expected_type(parameter: tables.Parameter) -> str:
    """A pattern for its declaration without the name and without `const`. An array counts as a pointer."""
    kind = parameter.kind
    if kind in (*tables.BUFFERS, "pointer", "detached", "opaque", "boolean", "state", "attribute"):
        return r"void\*"
    if parameter.is_text or kind == "argv":
        return r"char\*+"
    if "_fn" in kind:
        return f"MPI_{kind.replace('_fn', '_function')}\\*?"
    if kind in ("argc", "triplet"):
        return r"int\**"
    is_named = kind in (*tables.HANDLES, "Status") or kind.startswith("T_")
    base = f"MPI_{kind}" if is_named else "MPI_Offset" if kind == "position" else calls.PLAIN.get(kind, "int")
    return base + r"\*" * calls.Language().is_by_address(parameter)


def test_it_has_the_headers_functions() -> None:
    assert len(FORMS) > 600 and FORMS.keys() == DECLARED.keys()


def test_each_parameter_is_as_the_header_says() -> None:
    for name, form in FORMS.items():
        result, declarations = DECLARED[name]
        assert result == calls.result_type(form), name
        for parameter, declaration in zip(form.parameters, declarations, strict=True):
            bare = re.sub(r"\[\d*\]", "*", re.sub(r"\w+(?=(\[\d*\])*$)", "", declaration, count=1))
            assert re.fullmatch(expected_type(parameter), re.sub("const| ", "", bare)), (name, declaration)
            if "const" in declaration:
                assert parameter.direction == "in", (name, declaration)
            elif parameter.kind in ("message", "blocks", "partitions", "buffer"):
                assert parameter.direction != "in", (name, declaration)


def test_lengths_and_descriptions_name_parameters() -> None:
    for name, form in FORMS.items():
        known = {each.name for each in form.parameters} | {"peers", "sources", "destinations", "*", "0", "1"}
        for parameter in form.parameters:
            assert {*parameter.described_by, parameter.length or "*"} <= known or parameter.is_text, name
            # A buffer that outlives the call must not be a compiler's copy.
            if parameter.kind in tables.BUFFERS and any(each.kind == "Request" for each in form.parameters):
                assert parameter.is_async, name


def test_it_marks_what_the_library_refuses() -> None:
    refused = re.findall(r"^VERBATIM_UNSUPPORTED\((\w+)", (tables.ROOT / "lib/api/unsupported.cpp").read_text(), re.M)
    assert set(refused) == {name for name, form in FORMS.items() if form.flag == "unsupported"}


def test_a_line_that_cannot_be_read_is_named() -> None:
    with pytest.raises(ValueError, match="cannot read 'int\\*'"):
        tables._parameter("int*")
