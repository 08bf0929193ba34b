"""What the entry points of both languages share: a parameter's type, and the call into the library."""

from __future__ import annotations

from .tables import BUFFERS, HANDLES, Function, Parameter

PLAIN = {"int": "int", "logical": "int", "length": "int", "argc": "int"} | {
    kind: f"MPI_{kind}" for kind in ("Aint", "Count", "Offset")
}
#: The C types of what no ABI needs translated.
_UNTRANSLATED = {
    "pointer": "void*",
    "opaque": "void*",
    "boolean": "void*",
    "state": "void*",
    "attribute": "void*",
    "triplet": "Triplet*",
    "commands": "char***",
}
_PEERS = {"peers": "all", "sources": "sources", "destinations": "destinations"}


def core_declarations(functions: list[Function]) -> str:
    forms = [form for function in functions if function.flag != "removed" for form in function.forms()]
    return "".join(f"[[gnu::nothrow]] decltype(MPI_{form.name}) verbatim_{form.name};\n" for form in forms)


def exports(function: str, symbols: list[str]) -> str:
    return "".join(f'VERBATIM_EXPORT_AS({function}, "{symbol}")\n' for symbol in symbols)


class Language:
    """How C passes arguments. Fortran overrides what differs."""

    def codec(self, parameter: Parameter) -> str | None:
        """Null for a parameter that is passed on as it is, or has a conversion of its own."""
        kind = parameter.kind
        if kind in HANDLES:
            return f"Language::Handle<MPI_{kind}>"
        if kind in ("index", "capacity", "narrow", "keyval"):
            return f"Language::{kind.title()}"
        if kind == "T_pvar_handle":
            return "PvarHandle"
        is_special = kind in (*PLAIN, *_UNTRANSLATED, *BUFFERS, "weight", "detached", "argv") or parameter.is_text
        return None if is_special or kind.startswith("T_") or "_fn" in kind else kind.title()

    def is_by_address(self, parameter: Parameter) -> bool:
        return parameter.direction != "in" or parameter.length is not None or parameter.kind == "Status"

    def type_of(self, parameter: Parameter) -> str:
        kind, star = parameter.kind, "*" * self.is_by_address(parameter)
        if codec := self.codec(parameter):
            return f"{codec}::Outer{star}"
        if kind in PLAIN:
            return PLAIN[kind] + star
        if kind.startswith("T_"):
            return f"MPI_{kind.replace('_fn', '_function*')}{star}"
        if "_fn" in kind:
            return "Callback"
        return {"weight": "int*", "string": "char*", "word": "char*", **_UNTRANSLATED}.get(kind, "void*")

    def value_of(self, name: str) -> str:
        return name

    def special_argument(self, function: Function, parameter: Parameter) -> str | None:
        """For the kinds that each language passes in its own way."""
        raise NotImplementedError

    def _length(self, function: Function, parameter: Parameter) -> str:
        length = parameter.length or "1"
        if length not in _PEERS:
            return length if length.isdigit() else self.value_of(length)
        peers = f"api::verbatim_count_peers({self.comm_of(function)}, api::Peers::{_PEERS[length]})"
        # In place, the arrays that describe the send buffer may be dummies.
        return (
            f"Language::Address::in(sendbuf) == MPI_IN_PLACE ? 0 : {peers}" if parameter.name == "sendtypes" else peers
        )

    def comm_of(self, function: Function) -> str:
        comm = function.first_of("Comm")
        return f"Language::Handle<MPI_Comm>::in({self.value_of(comm.name)})" if comm else "MPI_COMM_NULL"

    def _argument(self, function: Function, parameter: Parameter) -> str:
        name, kind, direction = parameter.name, parameter.kind, parameter.direction
        if special := self.special_argument(function, parameter):
            return special
        if kind in BUFFERS:
            return f"Language::Address::in({name})"
        if kind == "weight":
            return f"Language::weights({name})"
        if kind == "detached":
            return f"out<Language::Address>(static_cast<void**>({name}))"
        codec, is_single = self.codec(parameter), parameter.length is None
        if not codec:
            return self.value_of(name) if kind in PLAIN and is_single and direction == "in" else name
        if is_single and direction == "in" and kind != "Status":
            return f"{codec}::in({self.value_of(name)})"
        if kind == "Status":
            name = f"Language::unless_ignored({name})"
        if is_single and direction != "in":
            return f"{direction}<{codec}>({name})"
        return f"{direction}_array<{codec}>({name}, {self._length(function, parameter)})"

    def call(self, function: Function) -> str:
        """An expression that gives the function's result, or its error code in this ABI."""
        if function.flag == "unsupported":
            return f'Code::out(api::verbatim_refuse("MPI_{function.name}", {self.comm_of(function)}))'
        arguments = [self._argument(function, parameter) for parameter in function.parameters]
        body = function.body or function.name
        if body[0].islower():
            target = f"ByHand<Language>::{body}"
            arguments.insert(0, f'"MPI_{function.name}"')
        else:
            target = f"verbatim_{body}"
        call = f"{target}({', '.join(arguments)})"
        return call if function.result else f"Code::out({call})"


def result_type(function: Function) -> str:
    return {None: "int", "double": "double", "Aint": "MPI_Aint"}[function.result]
