"""A rank that dies, leaves or is late gives the others an exception that names it. FRAMEWORK is numpy or torch."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ranks import HERE, ending, mpiexec, started, succeed

FRAMEWORK = os.environ.get("FRAMEWORK", "numpy")
TRANSPORT = os.environ.get("VERBATIM_TRANSPORT")


def scene_commands(framework: str, scene: str, folder: Path) -> list[list[object]]:
    return [[sys.executable, HERE / "scenes.py", framework, scene, rank, folder] for rank in range(3)]


@pytest.mark.parametrize(
    "scene, transport, text",
    [
        ("dies", "shm", "rank 1 has died"),
        ("dies", "tcp", "rank 1 has died"),
        ("rank_0_dies", "tcp", "rank 0 has died"),
        ("dies_leaving_a_child", "shm", "rank 1 has died"),
        ("raises", "shm", 'rank 1 has died of KeyError: "the victim\'s own error"'),
        ("leaves", "shm", "rank 1 left the job without taking part"),
        ("never_sends", "tcp", "rank 1 left the job without taking part"),
        ("leaves_those_who_poll", "shm", "rank 1 left the job without taking part"),
        ("late", "shm", "timed out after 2 s: rank 1 did not call it"),
        ("late_and_rank_0_gives_up_first", "shm", "timed out after 2 s: rank 1 did not call it"),
        ("stopped", "shm", "timed out after 2 s: no answer comes from rank 1"),
        ("interrupted", "shm", "KeyboardInterrupt"),
    ],
)
def test_the_survivors_raise(scene: str, transport: str, text: str, tmp_path: Path) -> None:
    with started(scene_commands(FRAMEWORK, scene, tmp_path), VERBATIM_TRANSPORT=TRANSPORT or transport) as ranks:
        endings = [ending(ranks[rank]) for rank in (int(scene == "rank_0_dies"), 2)]
        (tmp_path / "ended").touch()
    for status, output in endings:
        assert status in (1, -2) and "Traceback" in output and text in output, output


@pytest.mark.parametrize("scene", ["gives_up", "dies_in_finalize", "rank_0_dies_in_finalize", "is_slow_to_finalize"])
def test_every_rank_exits(scene: str, tmp_path: Path) -> None:
    with started(scene_commands("numpy", scene, tmp_path)) as ranks:
        endings = [ending(rank) for rank in ranks]
    assert [status for status, _ in endings] == [0] * 3, endings


@pytest.mark.skipif("IN_OWN_NETWORK" not in os.environ, reason="it takes the loopback interface down")
def test_a_network_that_vanishes(tmp_path: Path) -> None:
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    with started(scene_commands("numpy", "vanishes", tmp_path), VERBATIM_TRANSPORT="tcp") as ranks:
        for status, output in map(ending, ranks):
            assert status == 1 and "cannot end: " in output and "rank " in output, output


def test_a_job_with_unfinished_messages_ends_in_order() -> None:
    program = """if True:
        import numpy, verbatim
        other = 1 - verbatim.rank()
        verbatim.isend("unwanted", numpy.ones(1 << 20), other)
        verbatim.ireceive("unsent", other)
        verbatim.iallreduce([numpy.ones(1 << 20)])"""
    assert "rank=1 transport=shm" in succeed(mpiexec(2, "-c", program), VERBATIM_STATS="1")


def test_a_start_that_fails_is_an_exception() -> None:
    with started([[sys.executable, "-c", "import verbatim; verbatim.rank()"]], VERBATIM_TRANSPORT="pigeon") as (rank,):
        status, output = ending(rank)
    assert status == 1 and "Traceback" in output and "VERBATIM_TRANSPORT" in output


def test_torchrun_without_its_store_is_refused() -> None:
    with started([[sys.executable, "-c", "import verbatim; verbatim.rank()"]], TORCHELASTIC_RUN_ID="a") as (rank,):
        assert 'init_process_group("verbatim") first' in ending(rank)[1]


def test_the_programs_exit_handlers_can_communicate() -> None:
    program = "import atexit, verbatim; atexit.register(lambda: print(verbatim.barrier(), end='!')); verbatim.rank()"
    assert succeed(mpiexec(2, "-c", program)).count("None!") == 2


def test_other_users_of_mpi_share_the_library_or_are_refused() -> None:
    library = Path(shutil.which("mpiexec")).parents[1] / "lib/libmpi_abi.so.1"
    shares = "import ctypes, verbatim; verbatim.rank(); exit(ctypes.CDLL('libmpi_abi.so.1').MPI_Barrier(0x101))"
    succeed(mpiexec(2, "-c", shares))
    with started([[sys.executable, "-c", f"import ctypes; ctypes.CDLL('{library}'); import verbatim"]]) as (rank,):
        assert "import verbatim first" in ending(rank)[1]
