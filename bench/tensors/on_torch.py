"""PyTorch on Verbatim and on Gloo. Usage: on_torch.py all_reduce|torch_step"""

import functools
import sys
from collections.abc import Callable

import torch
import torch.distributed as dist
from timing import compare

import verbatim.torch  # noqa: F401


def training_step(group: object) -> Callable[[], None]:
    torch.manual_seed(0)
    layers = [layer for _ in range(6) for layer in (torch.nn.Linear(2048, 2048), torch.nn.Tanh())]
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Sequential(*layers), process_group=group)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    inputs = torch.randn(8, 2048) + dist.get_rank()

    def step() -> None:
        optimizer.zero_grad()
        model(inputs).square().mean().backward()
        optimizer.step()

    return step


dist.init_process_group("verbatim")
groups = {"Verbatim": dist.group.WORLD, "Gloo": dist.new_group(backend="gloo")}
if sys.argv[1] == "all_reduce":
    for label, size, repeats in (("1 KiB", 1 << 10, 1000), ("25 MiB", 25 << 20, 15)):
        for group in groups.values():
            dist.all_reduce(tensor := torch.ones(size // 4), group=group)
            assert tensor.eq(dist.get_world_size()).all()
        # Zeros stay finite however often they are added up.
        reduce = functools.partial(dist.all_reduce, tensor.zero_(), dist.ReduceOp.SUM)
        compare(f"all_reduce of {label}", {name: functools.partial(reduce, groups[name]) for name in groups}, repeats)
else:
    compare("PyTorch training step", {name: training_step(group) for name, group in groups.items()}, 4)
dist.destroy_process_group()
