"""Writes the C entry points of another ABI."""

from __future__ import annotations

from dataclasses import replace

from .calls import Language, exports, result_type
from .tables import Function, Parameter


class C(Language):
    def special_argument(self, function: Function, parameter: Parameter) -> str | None:
        name, limit = parameter.name, parameter.length or ""
        if parameter.kind == "argv":
            return f"static_cast<{'char***' if function.name.startswith('Init') else 'char**'}>({name})"
        if parameter.is_text and limit.startswith("MAX_"):
            has_length = any(each.kind == "length" for each in function.parameters)
            return f"LimitedText<MPI_{limit}>({name}, {limit}, {'resultlen' if has_length else 'nullptr'})"
        return None


def _forms(function: Function) -> list[tuple[Function, list[str]]]:
    """Each with the names that it goes by."""
    forms = function.forms()
    if function.name in ("Init", "Init_thread"):
        forms = [replace(forms[0], parameters=(Parameter("argc", "int", "inout"), *forms[0].parameters[1:]))]
    if function.flag == "wide":
        return [(forms[1], [forms[0].name, forms[1].name])]
    return [(form, [form.name]) for form in forms]


def entry_points(functions: list[Function], abi: str) -> str:
    language, text = C(), ""
    for function in functions:
        for form, names in _forms(function):
            parameters = ", ".join(f"{language.type_of(each)} {each.name}" for each in form.parameters)
            text += f"{result_type(form)} c_{form.name}({parameters}) {{\n  return {language.call(form)};\n}}\n"
            symbols = [f"{prefix}_{name}" for name in names for prefix in ("MPI", "PMPI")]
            # Open MPI 4 has the persistent collectives as an extension.
            if abi == "openmpi" and form.name.endswith("_init") and form.first_of("Info") and form.first_of("Comm"):
                symbols += [f"MPIX_{form.name}", f"PMPIX_{form.name}"]
            text += exports(f"c_{form.name}", symbols)
    return text
