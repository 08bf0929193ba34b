"""Importing this makes "verbatim" a backend of torch.distributed."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch.distributed as dist

from . import _start
from ._process_group import ProcessGroup

__all__ = ["Options", "ProcessGroup", "register"]


@dataclass(frozen=True, kw_only=True)
class Options:
    """For the `pg_options` of `init_process_group` and `new_group`. They concern aggregation in the network."""

    #: Lets sums of floats go through an aggregator, as block-scaled integers.
    block_scaled: bool = False
    #: How long after its start the job should have ended.
    deadline: timedelta | None = None
    #: How many bytes one rank's large sums will come to in all.
    work: int | None = None

    def hints(self) -> dict[str, str]:
        hints = {"verbatim_block_scaled": "true" if self.block_scaled else "false"}
        if self.deadline is not None:
            hints["verbatim_deadline"] = f"{self.deadline.total_seconds():f}"
        if self.work is not None:
            hints["verbatim_work"] = str(self.work)
        return hints


def _create(given: Any, options: object) -> ProcessGroup:
    options = Options() if options is None else options
    if not isinstance(options, Options):
        raise TypeError(f"pg_options must be a verbatim.torch.Options, not a {type(options).__name__}")
    timeout = given.timeout.total_seconds()
    group = _start.join(given.store, given.group_rank, given.group_size, timeout, options.hints())
    return ProcessGroup(group, given.store, timeout)


def register() -> None:
    """The import does this, and it may be done again."""
    if "VERBATIM" not in dist.Backend._plugins:
        dist.Backend.register_backend("verbatim", _create, extended_api=True, devices=["cpu", "cuda"])
        _start.serve_mpi_launchers()


register()
