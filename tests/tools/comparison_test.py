"""Which runs bench/compare sets beside each other."""

import unittest

from comparison.runs import Results, Row, Sample
from comparison.tables import markdown, medians_by_row

ROW = Row("latency", 2, 8)
NEAR, FAR, MOVED = (0.07, 0.08), (0.26, 0.27), (0.07, 0.27)
UNSHARED, SHARED = (0.027, 0.026, 0.028, 0.027), (0.027, 0.026, 0.027, 0.045)


def results(*runs: tuple[str, float, tuple[float, float], tuple[float, ...]]) -> Results:
    return Results([Sample(library, ROW, time, floors, paces) for library, time, floors, paces in runs])


def medians(measured: Results) -> list[tuple[dict[str, float], bool]]:
    placements = sorted(medians_by_row(measured)[ROW], key=lambda placement: placement.floor)
    return [(placement.by_library, placement.at_full_pace) for placement in placements]


class Comparison(unittest.TestCase):
    def test_placements_stay_apart_and_a_run_that_moved_is_in_neither(self) -> None:
        measured = results(
            ("Verbatim", 1, NEAR, UNSHARED),
            ("Verbatim", 5, FAR, UNSHARED),
            ("Verbatim", 90, MOVED, UNSHARED),
            ("rival", 2, NEAR, UNSHARED),
            ("rival", 4, FAR, UNSHARED),
        )
        self.assertEqual(medians(measured), [({"Verbatim": 1, "rival": 2}, True), ({"Verbatim": 5, "rival": 4}, True)])

    def test_runs_on_a_shared_core_are_left_out(self) -> None:
        measured = results(("Verbatim", 3, NEAR, UNSHARED), ("rival", 2, NEAR, UNSHARED), ("rival", 8, NEAR, SHARED))
        self.assertEqual(medians(measured), [({"Verbatim": 3, "rival": 2}, True)])
        self.assertIn("| 1.50 | full |", markdown(measured, ["Verbatim", "rival"], 2))

    def test_every_run_counts_if_a_library_has_none_at_full_pace(self) -> None:
        measured = results(("Verbatim", 1, NEAR, UNSHARED), ("Verbatim", 3, NEAR, SHARED), ("rival", 4, NEAR, SHARED))
        self.assertEqual(medians(measured), [({"Verbatim": 2, "rival": 4}, False)])

    def test_runs_between_hosts_have_no_floor_or_pace(self) -> None:
        measured = results(("Verbatim", 1, (0, 0), (0, 0, 0, 0)), ("rival", 2, (0, 0), (0, 0, 0, 0)))
        self.assertEqual(medians(measured), [({"Verbatim": 1, "rival": 2}, False)])


if __name__ == "__main__":
    unittest.main()
