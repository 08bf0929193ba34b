"""Writes the lists at the end of docs/functions.md."""

from __future__ import annotations

import itertools
import textwrap

from .tables import ROOT, Function

PAGE = ROOT / "docs/functions.md"
MARKER = "<!-- tools/list-functions writes the rest of this page. -->\n"


def _list(title: str, functions: list[Function]) -> str:
    text = f"\n## {title} ({sum(len(function.forms()) for function in functions)})\n"
    for chapter, members in itertools.groupby(functions, lambda function: function.chapter):
        names = (f"`MPI_{function.name}{'[_c]' * (len(function.forms()) - 1)}`" for function in members)
        text += f"\n### {chapter}\n\n{textwrap.fill(', '.join(names), 120)}\n"
    return text


def page(functions: list[Function]) -> str:
    introduction, marker, _ = PAGE.read_text().partition(MARKER)
    if not marker:
        raise SystemExit(f"{PAGE} has lost this line; put it back above the lists: {MARKER}")
    supported = [function for function in functions if function.flag not in ("unsupported", "removed")]
    unsupported = [function for function in functions if function.flag == "unsupported"]
    conversions = "\nEach kind of handle also has its `_toint` and `_fromint`, such as `MPI_Comm_toint`.\n"
    return introduction + marker + _list("Supported", supported) + conversions + _list("Unsupported", unsupported)
