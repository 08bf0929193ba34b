"""Jobs of three ranks in which something goes wrong. Usage: scenes.py numpy|torch SCENE RANK FOLDER

With no launcher to end the job, each rank must find out by itself.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from datetime import timedelta
from pathlib import Path

import numpy as np

import verbatim
from verbatim import _job, _mpi

framework, scene, rank, folder = sys.argv[1], sys.argv[2], int(sys.argv[3]), Path(sys.argv[4])
timeout = 2 if scene.startswith(("late", "stopped")) else 1000
if scene == "late_and_rank_0_gives_up_first" and rank == 2:
    timeout = 1000
victim = 0 if scene.startswith("rank_0_dies") else 1
rounds = iter(range(100))


def exchange_through_files(text: str) -> str:
    number = next(rounds)
    files = [folder / f"{number}-{other}" for other in range(3)]
    (folder / f"writing-{rank}").write_text(text)
    (folder / f"writing-{rank}").rename(files[rank])
    while not all(file.exists() for file in files):
        time.sleep(0.002)
    return "".join(file.read_text() for file in files)


if framework == "numpy":
    _job.start(_job.Rendezvous(rank, [0] * 3, 0, exchange_through_files))
    data = [np.zeros(1 << 21)]

    def step() -> None:
        verbatim.allreduce(data, out=data, timeout=timeout)

else:
    import torch
    import torch.distributed as dist

    import verbatim.torch

    dist.init_process_group("verbatim", f"file://{folder}/store", rank=rank, world_size=3)
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1500, 1500))

    def step() -> None:
        """It waits in C++, for a future."""
        model(torch.ones(1500)).sum().backward()

    step()
    step()
    dist.group.WORLD.set_timeout(timedelta(seconds=timeout))

signal.signal(signal.SIGINT, signal.default_int_handler)
verbatim.barrier()
if scene.endswith("finalize"):
    verbatim.ireceive("unsent", victim)
    if rank == victim and "dies" in scene:
        _mpi.Finalize = lambda: (time.sleep(0.2), os._exit(0))
    elif rank == victim:
        exchange = _job.current()._exchange
        _job.current()._exchange = lambda text: (time.sleep(0.2), exchange(text))[1]
    sys.exit()
if rank == victim:
    match scene:
        case "dies" | "rank_0_dies":
            threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGKILL)).start()
        case "dies_leaving_a_child":
            if os.fork() == 0:
                # It lives for as long as the test's folder.
                while folder.exists() and not (folder / "ended").exists():
                    time.sleep(0.05)
            os._exit(1)
        case "raises":
            raise KeyError("the victim's own error")
        case "leaves" | "never_sends" | "leaves_those_who_poll":
            sys.exit()
        case "gives_up":
            with contextlib.suppress(verbatim.Timeout):
                verbatim.receive("stop", 0, timeout=0.05)
            sys.exit()
        case "stopped":
            os.kill(os.getpid(), signal.SIGSTOP)
        case "vanishes":
            subprocess.run(["ip", "link", "set", "lo", "down"], check=True)
        case "late" | "late_and_rank_0_gives_up_first" | "interrupted":
            time.sleep(1000)
elif scene == "interrupted":
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
elif scene == "gives_up":
    time.sleep(1.5 if rank == 0 else 0)
    verbatim.send("tensor", np.ones(1), 2) if rank == 0 else verbatim.receive("tensor", 0)
    sys.exit()
elif scene == "leaves_those_who_poll":
    pending = verbatim.iallreduce([np.ones(1)])
    while not pending.done():
        time.sleep(0.001)
    pending.wait()
elif scene == "never_sends":
    verbatim.receive("tensor", victim)
while True:
    step()
