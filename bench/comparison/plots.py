"""Plots each library's time over Verbatim's, for the benchmarks that have several sizes."""

from collections import defaultdict
from pathlib import Path

from matplotlib.figure import Figure

from .runs import Row
from .tables import SAME_PLACEMENT, Medians


def short(size: float, _position: int) -> str:
    for unit, letter in ((1 << 20, "M"), (1 << 10, "K")):
        if size >= unit:
            return f"{size / unit:g}{letter}"
    return f"{size:g}"


def curves_of(medians: dict[Row, list[Medians]]) -> dict[tuple[str, int, bool], dict[int, dict[str, float]]]:
    """Times by size and library, for each benchmark, number of ranks, and whether the cores were far apart."""
    nearest = min((placement.floor for row in medians.values() for placement in row if placement.floor), default=0)
    curves: dict[tuple[str, int, bool], dict[int, dict[str, float]]] = defaultdict(dict)
    for row, placements in medians.items():
        for placement in placements:
            is_far = placement.floor > SAME_PLACEMENT * nearest
            curves[row.benchmark, row.ranks, is_far][row.size] = placement.by_library
    return {curve: sizes for curve, sizes in sorted(curves.items()) if len(sizes) >= 5}


def plot(medians: dict[Row, list[Medians]], libraries: list[str], path: Path) -> None:
    curves = curves_of(medians)
    if not curves:
        return
    lines = (len(curves) + 1) // 2
    figure = Figure(figsize=(10, 3 * lines + 0.5), layout="constrained")
    handles = {}
    for place, ((benchmark, ranks, is_far), sizes) in enumerate(curves.items(), 1):
        axes = figure.add_subplot(lines, 2, place)
        for index, library in enumerate(libraries):
            points = [
                (size, times[library] / times["Verbatim"])
                for size, times in sizes.items()
                if {library, "Verbatim"} <= times.keys()
            ]
            if points:
                (handles[library],) = axes.plot(
                    *zip(*points, strict=True), marker="." if index else "", color=f"C{index}"
                )
        axes.set(title=f"{benchmark}, {ranks} ranks{', far apart' if is_far else ''}", ylabel="time over Verbatim's")
        axes.set_xlabel("columns" if benchmark.startswith("columns") else "bytes")
        axes.set_xscale("log", base=2)
        axes.set_yscale("log", base=2)
        axes.xaxis.set_major_formatter(short)
        axes.yaxis.set_major_formatter(short)
        axes.grid(alpha=0.3)
    figure.axes[0].legend(handles.values(), handles.keys(), fontsize="small")
    figure.savefig(path, dpi=90)
