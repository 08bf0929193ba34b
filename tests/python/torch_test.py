"""torch.distributed on Verbatim. Every rank of a job of two or more runs all of it."""

import random
import time
from collections.abc import Callable
from datetime import timedelta

import pytest
import torch
import torch.distributed as dist
from torch.distributed import ReduceOp
from torch.distributed.optim import ZeroRedundancyOptimizer
from torch.nn.parallel import DistributedDataParallel

import verbatim
import verbatim.torch

dist.init_process_group("verbatim", timeout=timedelta(seconds=100))
GLOO = dist.new_group(backend="gloo")
RANK, SIZE = dist.get_rank(), dist.get_world_size()
RANKS, NEXT, PREVIOUS, LAST = range(SIZE), (RANK + 1) % SIZE, (RANK - 1) % SIZE, SIZE - 1
INTEGERS = [torch.int8, torch.uint8, torch.int16, torch.int32, torch.int64]
FLOATS = [torch.float16, torch.bfloat16, torch.float32, torch.float64, torch.float8_e4m3fn, torch.float8_e5m2]
UNSIGNED, COMPLEX = [torch.uint16, torch.uint32, torch.uint64], [torch.complex64, torch.complex128]
DTYPES = [torch.bool, *INTEGERS, *UNSIGNED, *FLOATS, *COMPLEX]
chance = random.Random(RANK)


def of(rank: int, dtype: torch.dtype = torch.float32, rows: int = 3, part: int = 0) -> torch.Tensor:
    """Small integers, which every type holds and adds exactly."""
    return torch.randint(0, 3, (rows, 4), generator=torch.Generator().manual_seed(rank + 100 * part)).to(dtype)


def laid_out(values: torch.Tensor) -> torch.Tensor:
    """A copy that is contiguous, transposed or with gaps, and differently on each rank."""
    rows, columns = values.shape
    room = torch.empty(4 * rows * columns + 1, dtype=values.dtype)
    strides = chance.choice([(columns, 1), (1, rows), (3 * columns, 2)])
    return room.as_strided(values.shape, strides, 1).copy_(values)


def blank(dtype: torch.dtype, rows: int = 3) -> torch.Tensor:
    return laid_out(torch.ones(rows, 4).to(dtype))


def check(found: object, wanted: object) -> None:
    if isinstance(found, list):
        assert len(found) == len(wanted)
        found, wanted = (torch.cat([part.to(torch.complex128) for part in parts]) for parts in (found, wanted))
    assert torch.equal(found.to(torch.complex128), wanted.to(torch.complex128))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_moves(dtype: torch.dtype) -> None:
    everyone = [of(rank, dtype) for rank in RANKS]
    dist.broadcast(tensor := laid_out(everyone[RANK]), LAST)
    check(tensor, everyone[LAST])
    dist.all_gather(parts := [blank(dtype) for _ in RANKS], laid_out(everyone[RANK]))
    check(parts, everyone)
    dist.all_gather_into_tensor(whole := blank(dtype, 3 * SIZE), laid_out(everyone[RANK]))
    check(whole, torch.cat(everyone))
    dist.gather(laid_out(everyone[RANK]), parts := [blank(dtype) for _ in RANKS] if RANK == 1 else None, 1)
    check(parts or everyone, everyone)
    dist.scatter(tensor := blank(dtype), list(map(laid_out, everyone)) if RANK == 1 else None, 1)
    check(tensor, everyone[RANK])

    # Rank i has (i + 2j) % 3 rows for rank j.
    outgoing = [of(RANK, dtype, (RANK + 2 * peer) % 3, peer) for peer in RANKS]
    incoming = [of(peer, dtype, (peer + 2 * RANK) % 3, RANK) for peer in RANKS]
    dist.all_to_all(parts := [blank(dtype, len(part)) for part in incoming], list(map(laid_out, outgoing)))
    check(parts, incoming)
    lengths = [[len(part) for part in parts] for parts in (incoming, outgoing)]
    dist.all_to_all_single(whole := blank(dtype, sum(lengths[0])), laid_out(torch.cat(outgoing)), *lengths)
    check(whole, torch.cat(incoming))

    sending = dist.isend(laid_out(everyone[RANK]), NEXT, tag=5)
    assert dist.recv(tensor := blank(dtype), PREVIOUS, tag=5) == PREVIOUS and sending.wait()
    check(tensor, everyone[PREVIOUS])


def reductions() -> list[tuple[torch.dtype, object, Callable]]:
    def average(stack: torch.Tensor) -> torch.Tensor:
        return stack.sum(0) / SIZE

    def bitwise(how: Callable) -> Callable:
        return lambda stack: how(stack[0], bitwise(how)(stack[1:])) if len(stack) > 1 else stack[0]

    ordered = [(ReduceOp.MIN, lambda stack: stack.amin(0)), (ReduceOp.MAX, lambda stack: stack.amax(0))]
    ordered += [(ReduceOp.PRODUCT, lambda stack: stack.prod(0))]
    bits = [(ReduceOp.BAND, torch.bitwise_and), (ReduceOp.BOR, torch.bitwise_or), (ReduceOp.BXOR, torch.bitwise_xor)]
    cases = [(dtype, ReduceOp.SUM, lambda stack: stack.sum(0)) for dtype in DTYPES]
    cases += [(dtype, ReduceOp.AVG, average) for dtype in INTEGERS + FLOATS + COMPLEX]
    cases += [(dtype, *case) for dtype in DTYPES if dtype not in COMPLEX for case in ordered]
    return cases + [(dtype, op, bitwise(how)) for dtype in [torch.bool, *INTEGERS, *UNSIGNED] for op, how in bits]


def test_reductions() -> None:
    for dtype, op, how in reductions():
        everyone = [of(rank, dtype, 3 * SIZE) for rank in RANKS]
        wanted = how(torch.stack([part.to(torch.complex128).real.long() for part in everyone])).to(dtype)
        found = []
        dist.all_reduce(tensor := laid_out(everyone[RANK]), op)
        found.append((tensor, wanted))
        dist.reduce(tensor := laid_out(everyone[RANK]), LAST, op)
        found.append((tensor, wanted if RANK == LAST else everyone[RANK]))
        dist.reduce_scatter_tensor(tensor := blank(dtype), laid_out(everyone[RANK]), op)
        found.append((tensor, wanted.split(3)[RANK]))
        lengths = [2] * LAST + [SIZE + 2]
        dist.reduce_scatter(tensor := blank(dtype, lengths[RANK]), list(everyone[RANK].split(lengths)), op)
        found.append((tensor, wanted.split(lengths)[RANK]))
        for tensor, wanted in found:
            rounding = 2e-3 if op == ReduceOp.AVG and dtype not in INTEGERS else 0
            assert torch.allclose(tensor.to(torch.complex128), wanted.to(torch.complex128), rounding, 0), (dtype, op)


def test_special_reductions() -> None:
    dist.all_reduce(tensor := torch.tensor([60000.0], dtype=torch.float16), ReduceOp.AVG)
    assert abs(tensor.item() - 60000) <= 64
    dist.all_reduce(tensor := torch.ones(2), dist._make_nccl_premul_sum(0.5))
    check(tensor, torch.full((2,), SIZE / 2))
    dist.all_reduce(tensor := of(RANK).to_sparse(1))
    check(tensor.to_dense(), sum(map(of, RANKS)))
    dist.all_reduce(leaf := torch.ones(3, 2).t().requires_grad_(), ReduceOp.AVG)
    check(leaf, torch.ones(2, 3))
    with torch.inference_mode():
        work = dist.all_reduce(tensor := torch.ones(3, 2).t(), async_op=True)
    work.get_future().wait()
    check(tensor, torch.full((2, 3), SIZE))
    dist.all_reduce(torch.empty(0))
    dist.all_reduce(tensor := torch.tensor(1))
    assert tensor.item() == SIZE


def test_outputs_that_overlap_their_inputs() -> None:
    rows = 50000
    whole = torch.zeros(SIZE * rows, 4)
    dist.all_gather_into_tensor(whole, whole.split(rows)[RANK].copy_(of(RANK, rows=rows)))
    check(whole, torch.cat([of(rank, rows=rows) for rank in RANKS]))
    dist.all_to_all_single(whole, whole)
    check(whole, of(RANK, rows=rows).repeat(SIZE, 1))
    dist.reduce_scatter_tensor(whole.split(rows)[RANK], whole)
    check(whole.split(rows)[RANK], sum(of(rank, rows=rows) for rank in RANKS))


def test_coalesced_calls_and_batches() -> None:
    with dist._coalescing_manager():
        for tensor in (tensors := [of(RANK), of(RANK, torch.int64)]):
            dist.all_reduce(tensor)
    check(tensors, [sum(map(of, RANKS))] * 2)
    with dist._coalescing_manager(device=torch.device("cpu")):
        dist.isend(of(RANK), NEXT)
        dist.irecv(tensor := blank(torch.float32), PREVIOUS)
    check(tensor, of(PREVIOUS))
    parts = [[blank(torch.float32), blank(torch.float32, 1)] for _ in RANKS]
    dist.all_gather_coalesced(parts, [of(RANK), of(RANK, rows=1)])
    check(sum(parts, []), [of(rank, rows=rows) for rank in RANKS for rows in (3, 1)])
    batch = [dist.P2POp(dist.isend, of(RANK), PREVIOUS), dist.P2POp(dist.irecv, tensor, NEXT)]
    assert [work.wait() for work in dist.batch_isend_irecv(batch)] == [True, True]
    check(tensor, of(NEXT))
    if hasattr(dist, "gather_single"):
        dist.gather_single(of(RANK), whole := blank(torch.float32, 3 * SIZE) if RANK == 0 else None, 0)
        assert RANK or torch.equal(whole, torch.cat(list(map(of, RANKS))))


def test_objects_and_barriers() -> None:
    dist.all_gather_object(found := [None] * SIZE, "x" * RANK)
    assert found == ["x" * rank for rank in RANKS]
    dist.broadcast_object_list(found := [RANK], LAST)
    assert found == [LAST]
    dist.scatter_object_list(found, [{rank} for rank in RANKS], 0)
    assert found == [{RANK}]
    dist.gather_object(RANK, found := [None] * SIZE if RANK == 0 else None, 0)
    assert RANK or found == list(RANKS)
    dist.all_reduce(tensor := torch.ones(1 << 22), ReduceOp.AVG, async_op=True)
    dist.barrier()
    assert tensor.eq(1).all()
    dist.barrier(async_op=True).get_future().wait()
    # Older releases allow it only on Gloo.
    if torch.__version__ >= "2.14":
        dist.monitored_barrier()


def test_functional_collectives_and_device_meshes() -> None:
    from torch.distributed import _functional_collectives as functional
    from torch.distributed.tensor import Shard, distribute_tensor, init_device_mesh

    world = dist.group.WORLD
    check(functional.all_reduce(of(RANK), "sum", world) + 0, sum(map(of, RANKS)))
    check(functional.all_gather_tensor(of(RANK), 0, world) + 0, torch.cat(list(map(of, RANKS))))
    check(functional.reduce_scatter_tensor(torch.ones(SIZE), "sum", 0, world) + 0, torch.tensor([SIZE]))
    check(distribute_tensor(of(0, rows=7), init_device_mesh("cpu", (SIZE,)), [Shard(0)]).full_tensor(), of(0, rows=7))


def test_subgroups_and_any_source() -> None:
    pair, lone = dist.new_group([0, LAST]), dist.new_group([1])
    if RANK in (0, LAST):
        assert dist.get_backend(pair) == "verbatim"
        dist.all_reduce(tensor := of(RANK), group=pair)
        check(tensor, of(0) + of(LAST))
        if RANK == 0:
            assert dist.recv(tensor, group=pair) == LAST
            check(tensor, of(LAST))
        else:
            dist.send(of(RANK), 0, pair)
        dist.destroy_process_group(pair)
        with pytest.raises(verbatim.Error, match="destroyed"):
            pair.barrier()
    if RANK == 1:
        dist.all_reduce(tensor := of(1), ReduceOp.AVG, lone)
        check(tensor, of(1))


def test_work_advances_while_python_is_busy() -> None:
    work = dist.all_reduce(tensor := torch.ones(1 << 22), async_op=True)
    deadline = time.monotonic() + 60
    while not tensor.eq(SIZE).all() and time.monotonic() < deadline:
        time.sleep(0.01)
    assert tensor.eq(SIZE).all() and work.wait() and work.is_completed() and work.result()[0] is tensor


def test_a_callback_can_wait_for_more_work() -> None:
    def again(future: torch.futures.Future) -> torch.Tensor:
        return dist.all_reduce(future.value()[0], async_op=True).get_future().wait()[0]

    time.sleep(0.05 * RANK)
    assert dist.all_reduce(torch.ones(1), async_op=True).get_future().then(again).wait().item() == SIZE**2


def test_buckets_are_reduced_during_the_backward_pass() -> None:
    layers = [torch.nn.Linear(600, 600) for _ in range(3)]
    model = DistributedDataParallel(torch.nn.Sequential(*layers), bucket_cap_mb=1)
    futures, ended = [], []

    def reduce(_: None, bucket: dist.GradBucket) -> torch.futures.Future[torch.Tensor]:
        futures.append(dist.all_reduce(bucket.buffer(), async_op=True).get_future())
        return futures[-1].then(lambda future: future.value()[0])

    def hold_up_the_first_layer(_: torch.Tensor) -> None:
        deadline = time.monotonic() + 60
        while futures and not futures[0].done() and time.monotonic() < deadline:
            torch.ones(200, 200) @ torch.ones(200, 200)
        ended.append(bool(futures) and futures[0].done())

    model.register_comm_hook(None, reduce)
    layers[0].weight.register_hook(hold_up_the_first_layer)
    # The first pass has only one bucket.
    for _ in range(3):
        futures.clear()
        model(torch.ones(1, 600)).sum().backward()
    assert ended[-1]


def train(group: object, way: str) -> torch.Tensor:
    torch.manual_seed(RANK)
    layers = [torch.nn.Embedding(50, 300, sparse=way == "sparse"), torch.nn.Linear(300, 700), torch.nn.BatchNorm1d(700)]
    model = torch.nn.Sequential(*layers, torch.nn.Tanh(), torch.nn.Linear(700, 1))
    wrapped = DistributedDataParallel(
        model, process_group=group, bucket_cap_mb=0.5, find_unused_parameters=way == "unused"
    )
    optimizer = torch.optim.SGD(model.parameters(), lr=0.002, momentum=0.5)
    if way == "sharded":
        optimizer = ZeroRedundancyOptimizer(model.parameters(), torch.optim.SGD, group, lr=0.002, momentum=0.5)
    before = torch.nn.utils.parameters_to_vector(model.parameters()).detach()
    for _ in range(5):
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(wrapped(torch.randint(50, (8,))), torch.randn(8, 1)).backward()
        optimizer.step()
    if way == "sharded":
        optimizer.consolidate_state_dict()
    after = torch.nn.utils.parameters_to_vector(model.parameters()).detach()
    assert (after - before).abs().max() > 1e-3
    return after


@pytest.mark.parametrize("way", ["plain", "sharded", "unused", "sparse"])
def test_training_reaches_the_parameters_of_gloo(way: str) -> None:
    torch.testing.assert_close(train(dist.group.WORLD, way), train(GLOO, way), rtol=1e-5, atol=1e-6)


def test_fully_sharded_training_reaches_the_parameters_of_gloo() -> None:
    from torch.distributed.device_mesh import DeviceMesh
    from torch.distributed.fsdp import fully_shard

    def train_sharded(group: object) -> torch.Tensor:
        torch.manual_seed(0)
        model = fully_shard(torch.nn.Linear(30, 7), mesh=DeviceMesh.from_group(group, "cpu"))
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
        torch.manual_seed(RANK)
        for _ in range(3):
            optimizer.zero_grad()
            model(torch.randn(4, 30)).square().mean().backward()
            optimizer.step()
        return model.weight.full_tensor()

    torch.testing.assert_close(train_sharded(dist.group.WORLD), train_sharded(GLOO))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_named_tensors(dtype: torch.dtype) -> None:
    held = []
    for step in range(3):
        verbatim.isend("named", laid_out(of(RANK, dtype, part=step)), NEXT)
        held.append(verbatim.receive("named", PREVIOUS)[1:])
    assert held[0].dtype == dtype
    check(held, [of(PREVIOUS, dtype, part=step)[1:] for step in range(3)])


def test_named_tensors_and_lists_with_out_and_like() -> None:
    parameter = torch.nn.Parameter(blank(torch.float32))
    verbatim.isend("mixed", of(RANK).numpy(), NEXT)
    assert verbatim.receive("mixed", PREVIOUS, out=parameter) is parameter
    check(parameter, of(PREVIOUS))
    verbatim.isend("mixed", torch.tensor([1j]).conj(), NEXT)
    assert verbatim.receive("mixed", PREVIOUS, like=of(0).numpy()).tolist() == [-1j]
    tensors = [torch.nn.Parameter(torch.full((2,), 2.0 * RANK, dtype=dtype)) for dtype in FLOATS[:4]]
    check(verbatim.allreduce(tensors, "mean"), [torch.full((2,), LAST)] * 4)
    verbatim.allreduce(tensors, "mean", out=tensors)
    check(tensors, [torch.full((2,), LAST)] * 4)


@pytest.mark.parametrize(
    "call, error, text",
    [
        (lambda: dist.all_reduce(torch.ones(2), ReduceOp.BAND), TypeError, "needs integers"),
        (lambda: dist.all_reduce(torch.ones(2).bool(), ReduceOp.AVG), TypeError, "no average"),
        (lambda: dist.all_reduce(torch.ones(1).expand(3)), ValueError, "expanded"),
        (lambda: dist.broadcast(torch.ones(2, device="meta"), 0), TypeError, "on meta"),
        (lambda: dist.all_gather([torch.ones(1)], torch.ones(1)), ValueError, "a tensor for each"),
        (lambda: dist.all_gather_into_tensor(torch.ones(1), torch.ones(1)), ValueError, f"must have {SIZE} elements"),
        (lambda: dist.all_to_all_single(torch.ones(7), torch.ones(7)), ValueError, "cannot split"),
        (lambda: dist.isend(torch.ones(1), SIZE), ValueError, f"rank {SIZE}"),
        (lambda: dist.isend(torch.ones(1), NEXT, tag=-1), ValueError, "tag is -1"),
        (lambda: dist.new_group(pg_options={}), TypeError, "verbatim.torch.Options"),
    ],
)
def test_bad_input(call: Callable, error: type, text: str) -> None:
    with pytest.raises(error, match=text):
        call()
    dist.barrier()
