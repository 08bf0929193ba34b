"""Turns samples into medians that can be compared, and those into a table."""

import os
import platform
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

from .runs import Results, Row, Sample

# Floors within this factor of each other come from one placement of the cores.
SAME_PLACEMENT = 2
# A core whose pace is within this factor of the best had no other work on its second hardware thread.
FULL_PACE = 1.2


@dataclass(frozen=True)
class Medians:
    floor: float
    by_library: dict[str, float]
    at_full_pace: bool

    def best_rival(self) -> float | None:
        return min((time for name, time in self.by_library.items() if not name.startswith("Verbatim")), default=None)


def alike_samples(samples: list[Sample]) -> list[Sample]:
    """The samples from the placement of the cores in which the most libraries were measured."""

    def near(floor: float) -> list[Sample]:
        reach = SAME_PLACEMENT**0.5
        return [sample for sample in samples if all(floor / reach <= own <= floor * reach for own in sample.floors)]

    placements = (near(sample.floors[0]) for sample in samples)
    return max(placements, key=lambda alike: (len({sample.library for sample in alike}), len(alike)))


def medians_of(samples: list[Sample], best_pace: float) -> Medians:
    """Leaves out the runs on shared cores, unless that would leave out a library."""
    unshared = [sample for sample in samples if 0 < max(sample.paces, default=0) <= FULL_PACE * best_pace]
    at_full_pace = {sample.library for sample in unshared} == {sample.library for sample in samples}
    times: dict[str, list[float]] = defaultdict(list)
    for sample in unshared if at_full_pace else samples:
        times[sample.library].append(sample.microseconds)
    floor = median(sample.floors[0] for sample in samples)
    return Medians(floor, {library: median(own) for library, own in times.items()}, at_full_pace)


def medians_by_row(results: Results) -> dict[Row, list[Medians]]:
    """For each row, the placement that was measured best, and any other in which half the libraries were."""
    by_row: dict[Row, list[Sample]] = defaultdict(list)
    for sample in results.samples:
        by_row[sample.row].append(sample)
    best_pace = min((pace for sample in results.samples for pace in sample.paces if pace), default=0)
    medians: dict[Row, list[Medians]] = defaultdict(list)
    for row, samples in sorted(by_row.items()):
        libraries = len({sample.library for sample in samples})
        while samples and (alike := alike_samples(samples)):
            placement = medians_of(alike, best_pace)
            if row not in medians or ("Verbatim" in placement.by_library and 2 * len(placement.by_library) > libraries):
                medians[row].append(placement)
            # What lies close to a placement is its noise, and not another.
            low, high = placement.floor / SAME_PLACEMENT, placement.floor * SAME_PLACEMENT
            samples = [sample for sample in samples if not low <= sample.floors[0] <= high]
    return medians


def figure(value: float | None) -> str:
    if not value:
        return ""
    return f"{value:.0f}" if value >= 1000 else f"{value:#.3g}".rstrip(".")


def describe_machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next((line.split(":")[1].strip() for line in lines if line.startswith("model name")), platform.machine())
    return f"{model}, {len(os.sched_getaffinity(0))} processors, Linux {platform.release().split('-')[0]}"


def markdown(results: Results, libraries: list[str], rounds: int) -> str:
    lines = [
        f"{describe_machine()}. Microseconds, the median of up to {rounds} runs with the same floor.",
        "The ratio is Verbatim's time over the fastest rival's. A blank had no run with that floor.",
        'A row at "full" pace has only the runs in which nothing else slowed either core. Other rows have every run.',
        "",
        *(f"- {name}: {version}" for name, version in results.versions.items() if "," not in name),
        "",
        "| benchmark | ranks | size | floor | " + " | ".join(libraries) + " | ratio | pace |",
        "| --- " * (len(libraries) + 6) + "|",
    ]
    ratios = []
    for row, placements in medians_by_row(results).items():
        for medians in sorted(placements, key=lambda placement: placement.floor):
            own, rival = medians.by_library.get("Verbatim"), medians.best_rival()
            cells = [row.benchmark, str(row.ranks), str(row.size or ""), figure(medians.floor)]
            cells += [figure(medians.by_library.get(library)) for library in libraries]
            cells += [f"{own / rival:.2f}" if own and rival else "", "full" if medians.at_full_pace else ""]
            lines.append("| " + " | ".join(cells) + " |")
            ratios += [own / rival] if own and rival else []
    if ratios:
        lines += ["", f"The geometric mean of the {len(ratios)} ratios is {geometric_mean(ratios):.2f}."]
    return "\n".join(lines) + "\n"
