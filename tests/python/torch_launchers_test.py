"""The ways to start PyTorch's ranks."""

import re
import sys
import time
from pathlib import Path

import pytest
from ranks import EXAMPLES, ending, free_port, mpiexec, started, succeed

TRAINED = r"(\d) ranks brought the loss from 18.9 to 0.1"
EXAMPLE = EXAMPLES / "train_torch.py"
PRELUDE = "import os, sys, datetime, torch, torch.distributed as dist, verbatim.torch\n"


def torchrun(port: int, *arguments: object) -> list[object]:
    return [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
        *arguments,
    ]


def script(folder: Path, text: str) -> Path:
    (folder / "script.py").write_text(PRELUDE + text)
    return folder / "script.py"


def test_torchrun_on_one_host() -> None:
    output = succeed(torchrun(free_port(), "--nproc-per-node=2", EXAMPLE), VERBATIM_STATS="1")
    assert re.findall(TRAINED, output) == ["2"] and "transport=shm" in output


def test_torchrun_on_two_hosts() -> None:
    port = free_port()
    hosts = [
        torchrun(port, "--nnodes=2", f"--node-rank={host}", f"--nproc-per-node={2 - host}", EXAMPLE) for host in (0, 1)
    ]
    output = succeed(*hosts, VERBATIM_STATS="1", VERBATIM_TCP_INTERFACE="lo")
    assert re.findall(TRAINED, output) == ["3"] and "transport=shm" in output and "transport=tcp" in output


def test_torchrun_restarts_a_job(tmp_path: Path) -> None:
    text = """dist.init_process_group("verbatim")
if os.environ["TORCHELASTIC_RESTART_COUNT"] == "0" and dist.get_rank() == 1: os._exit(1)
dist.all_reduce(x := torch.ones(1)); print("sum", x.item())"""
    output = succeed(torchrun(free_port(), "--nproc-per-node=2", "--max-restarts=1", script(tmp_path, text)))
    assert output.count("sum") == output.count("2.0") == 2


def test_mpiexec_and_hydra() -> None:
    assert re.findall(TRAINED, succeed(mpiexec(2, EXAMPLE))) == ["2"]
    hydra = ["mpiexec.hydra", "-launcher", "fork", "-localhost", "127.0.0.1", "-hosts", "a,b", "-n", 2]
    assert re.findall(TRAINED, succeed([*hydra, sys.executable, EXAMPLE], VERBATIM_TCP_INTERFACE="lo")) == ["2"]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing_with_a_second_start_beside_gloo(method: str, tmp_path: Path) -> None:
    text = f"""def run(rank):
    dist.init_process_group("gloo", "file://{tmp_path}/first", rank=rank, world_size=2)
    dist.all_reduce(x := torch.ones(1), group=dist.new_group(backend="verbatim"))
    dist.destroy_process_group()
    dist.init_process_group("verbatim", "file://{tmp_path}/second", rank=1 - rank, world_size=2)
    dist.broadcast(y := torch.tensor(rank), 0)
    dist.destroy_process_group()
    assert (x, y) == (2, 1)
if __name__ == "__main__":
    torch.multiprocessing.start_processes(run, nprocs=2, start_method="{method}")"""
    assert "rank=1 transport=shm" in succeed([sys.executable, script(tmp_path, text)], VERBATIM_STATS="1")


def test_a_rank_that_never_starts_is_named(tmp_path: Path) -> None:
    text = f"dist.init_process_group('verbatim', 'file://{tmp_path}/store', datetime.timedelta(seconds=1), 2, 0)"
    with started([[sys.executable, script(tmp_path, text)]]) as (rank,):
        assert "rank 1 of the new group did not come within 1 s" in ending(rank)[1]


def test_a_start_that_fails_on_one_rank_ends_on_the_other(tmp_path: Path) -> None:
    text = f"""os.environ["VERBATIM_CHECK"] = sys.argv[1]
open("{tmp_path}/" + sys.argv[1], "w")
while not all(os.path.exists("{tmp_path}/" + rank) for rank in "01"): pass
dist.init_process_group("verbatim", "file://{tmp_path}/store", datetime.timedelta(seconds=3), 2, int(sys.argv[1]))"""
    with started([[sys.executable, script(tmp_path, text), rank] for rank in (0, 1)]) as ranks:
        assert "VERBATIM_CHECK differs" in ending(ranks[1])[1]
        assert "Timeout" in ending(ranks[0])[1]


def test_floats_go_through_the_aggregator_only_with_the_option(tmp_path: Path) -> None:
    text = """options = verbatim.torch.Options(block_scaled=sys.argv[1] == "True", work=1 << 30)
dist.init_process_group("verbatim", pg_options=options)
for _ in range(3):
    dist.all_reduce(x := torch.arange(1 << 18) * 0.5)
    assert torch.equal(x, torch.arange(1 << 18) * 1.0)"""
    address = f"127.0.0.1:{free_port()}"
    variables = {"VERBATIM_AGGREGATOR": address, "VERBATIM_TRANSPORT": "tcp", "VERBATIM_STATS": "1"}
    with started([["verbatim-switch", "--listen", address, "--memory", "1MiB"]]):
        time.sleep(0.2)
        for is_scaled in (False, True):
            output = succeed(mpiexec(2, script(tmp_path, text), is_scaled), **variables)
            assert any(map(int, re.findall(r"aggregated=(\d+)", output))) == is_scaled, output
