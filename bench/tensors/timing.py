"""Times rivals in turn, in the same processes."""

import json
import statistics
import time
from collections.abc import Callable, Mapping

import verbatim

ROUNDS = 7


def compare(case: str, steps: Mapping[str, Callable[[], object]], repeats: int, per_step: int = 1) -> None:
    """Rank 0 prints each one's seconds: the median over the rounds of the mean within a round."""
    times: dict[str, list[float]] = {name: [] for name in steps}
    for _ in range(ROUNDS):
        for name, step in steps.items():
            for _ in range(2 + repeats // 10):
                step()
            began = time.perf_counter()
            for _ in range(repeats):
                step()
            times[name].append((time.perf_counter() - began) / repeats / per_step)
            # A rank with no part in a step sleeps here, and leaves the processors to those that have.
            meeting = verbatim.iallreduce([bytearray(1)])
            while not meeting.done():
                time.sleep(0.02)
            verbatim.barrier()
    if verbatim.rank() == 0:
        print("result", json.dumps([case, {name: statistics.median(each) for name, each in times.items()}]), flush=True)
