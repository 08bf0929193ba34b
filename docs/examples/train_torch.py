"""Data-parallel training with PyTorch. Start it with torchrun, mpiexec or srun."""

import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel

import verbatim.torch  # noqa: F401

dist.init_process_group("verbatim")
rank, size = dist.get_rank(), dist.get_world_size()

torch.manual_seed(0)
inputs = torch.randn(240, 16)
targets = inputs @ torch.randn(16, 1)
model = DistributedDataParallel(torch.nn.Sequential(torch.nn.Linear(16, 64), torch.nn.Tanh(), torch.nn.Linear(64, 1)))
optimizer = torch.optim.SGD(model.parameters(), lr=0.02)

losses = []
for _ in range(100):
    optimizer.zero_grad()
    loss = torch.nn.functional.mse_loss(model(inputs[rank::size]), targets[rank::size])
    loss.backward()
    optimizer.step()
    losses.append(loss.item())

first_and_last = torch.tensor([losses[0], losses[-1]])
dist.all_reduce(first_and_last, dist.ReduceOp.AVG)
if rank == 0:
    print(f"{size} ranks brought the loss from {first_and_last[0]:.1f} to {first_and_last[1]:.1f}")
dist.destroy_process_group()
