"""Plots each library's time over Verbatim's, for the benchmarks that have several sizes."""

from collections import Counter
from pathlib import Path

from matplotlib.figure import Figure

from .runs import Row
from .tables import Medians


def short(size: float, _position: int) -> str:
    for unit, letter in ((1 << 20, "M"), (1 << 10, "K")):
        if size >= unit:
            return f"{size / unit:g}{letter}"
    return f"{size:g}"


def plot(medians: dict[Row, Medians], libraries: list[str], path: Path) -> None:
    sizes = Counter((row.benchmark, row.ranks) for row in medians)
    curves = [curve for curve, count in sizes.items() if count >= 5]
    if not curves:
        return
    lines = (len(curves) + 1) // 2
    figure = Figure(figsize=(10, 3.4 * lines + 0.5), layout="constrained")
    handles = {}
    for place, (benchmark, ranks) in enumerate(curves, 1):
        axes = figure.add_subplot(lines, 2, place)
        for index, library in enumerate(libraries):
            points = [
                (row.size, times.by_library[library] / times.by_library["Verbatim"])
                for row, times in medians.items()
                if (row.benchmark, row.ranks) == (benchmark, ranks) and {library, "Verbatim"} <= times.by_library.keys()
            ]
            if points:
                (handles[library],) = axes.plot(
                    *zip(*points, strict=True), marker="." if index else "", color=f"C{index}"
                )
        axes.set(title=f"{benchmark}, {ranks} ranks", ylabel="time over Verbatim's")
        axes.set_xlabel("columns" if benchmark.startswith("columns") else "bytes")
        axes.set_xscale("log", base=2)
        axes.set_yscale("log", base=2)
        axes.xaxis.set_major_formatter(short)
        axes.yaxis.set_major_formatter(short)
        axes.grid(alpha=0.3)
    figure.axes[0].legend(handles.values(), handles.keys(), fontsize="small")
    figure.savefig(path, dpi=90)
