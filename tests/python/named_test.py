"""Named tensors and collectives on NumPy. Every rank of a job of two or more runs all of it."""

import array
import os
import random
import resource
import threading
import time

import numpy as np
import pytest

import verbatim
from verbatim import _named

RANK, SIZE = verbatim.rank(), verbatim.size()
NEXT, PREVIOUS = (RANK + 1) % SIZE, (RANK - 1) % SIZE
DTYPES = "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64 complex64 complex128".split()
LARGE = 1 << 18


@pytest.fixture(autouse=True)
def together() -> None:
    verbatim.barrier(timeout=60)


def same(found: np.ndarray, wanted: np.ndarray) -> bool:
    return found.dtype == wanted.dtype and found.shape == wanted.shape and np.array_equal(found, wanted)


def pass_on(name: str, tensor: object, **options: object) -> np.ndarray:
    sending = verbatim.isend(name, tensor, NEXT)
    received = verbatim.receive(name, PREVIOUS, **options)
    sending.wait()
    return received


def laid_out_at_random(values: np.ndarray, chance: random.Random) -> np.ndarray:
    """The same values, with the axes in any order, any steps and either direction."""
    order = chance.sample(range(values.ndim), values.ndim)
    steps = [chance.choice([1, 1, 2, -1, -3]) for _ in order]
    room = np.zeros([values.shape[axis] * abs(step) for axis, step in zip(order, steps, strict=True)], values.dtype)
    view = room[(*(slice(None, None, step) for step in steps), ...)].transpose(np.argsort(order))
    view[...] = values
    return view


def random_tensor(seed: object) -> np.ndarray:
    chance = random.Random(str(seed))
    shape = chance.choice([(), (0,), (3, 0), (1,), (7,), (5, 3), (2, 3, 4), (300, 200), (LARGE,)])
    return np.asarray(np.random.default_rng(chance.getrandbits(32)).integers(0, 3, shape)).astype(chance.choice(DTYPES))


def sent(since: dict[str, int]) -> dict[str, int]:
    """Messages by protocol and scheme."""
    counts = {key: count - since.get(key, 0) for key, count in verbatim.counters().items() if key.startswith("sent_")}
    return {key.split("_", 2)[2]: count for key, count in counts.items() if count and not key.startswith("sent_self")}


def test_the_steady_state_is_one_receiver_initiated_write() -> None:
    """It comes first, since a rank whose adverts have gone unused makes none for a while."""
    tensor = np.full(LARGE, RANK, np.float32)
    for step in range(10):
        if step == 5:
            before = verbatim.counters()
        receiving = verbatim.ireceive("steady", PREVIOUS)
        # The advert goes ahead of this.
        verbatim.send("ready", np.zeros(1), PREVIOUS)
        verbatim.receive("ready", NEXT)
        verbatim.send("steady", tensor, NEXT)
        assert same(receiving.wait(), np.full(LARGE, PREVIOUS, np.float32))
    assert sent(before) == {"receiver_contiguous": 5, "eager_contiguous": 5}


@pytest.fixture
def forgetful(monkeypatch: pytest.MonkeyPatch) -> None:
    """Each new name then makes the sender forget one."""
    monkeypatch.setattr(_named, "_MOST_NAMES", 2)


@pytest.mark.parametrize("seed", range(12))
def test_names_change_their_shapes_while_receives_are_posted_ahead(seed: int, request: pytest.FixtureRequest) -> None:
    if seed < 6:
        request.getfixturevalue("forgetful")
    shared, own = random.Random(seed), random.Random(f"{seed}/{RANK}")
    names, forms, script = ["a", "b", "\u00e9 \n" * 100], {}, []
    for step in range(40):
        name = shared.choice(names)
        if name not in forms or shared.random() < 0.4:
            forms[name] = random_tensor((seed, step))
        script.append((name, forms[name], step))

    def value(form: np.ndarray, step: int, rank: int) -> np.ndarray:
        return np.asarray(np.roll(form, step + rank))

    sends, receives, operations = list(script), list(script), []
    while sends or receives:
        if sends and (not receives or own.random() < 0.5):
            name, form, step = sends.pop(0)
            operations.append((verbatim.isend(name, laid_out_at_random(value(form, step, RANK), own), NEXT), None))
        else:
            name, form, step = receives.pop(0)
            out = laid_out_at_random(np.zeros_like(form), own) if own.random() < 0.4 else None
            operations.append((verbatim.ireceive(name, PREVIOUS, out=out), value(form, step, PREVIOUS)))
    own.shuffle(operations)
    for operation, wanted in operations:
        found = operation.wait(60)
        assert wanted is None or same(found, wanted)


def test_a_strided_tensor_travels_as_a_datatype() -> None:
    tensor = np.arange(4 * LARGE, dtype=np.float32).reshape(256, -1)[:, :1024]
    pass_on("strided", tensor)
    before = verbatim.counters()
    assert same(pass_on("strided", tensor), tensor)
    assert [key.endswith("contiguous") for key in sent(before)] == [False]


def test_a_tensor_that_is_held_is_never_overwritten() -> None:
    holders = [lambda tensor: tensor, lambda tensor: tensor[::2], memoryview, np.from_dlpack] * 3
    held = [hold(pass_on("held", np.full(LARGE, step))) for step, hold in enumerate(holders)]
    assert [set(np.asarray(tensor)[::1000]) for tensor in held] == [{step} for step in range(len(holders))]


def test_memory_that_is_let_go_is_used_again() -> None:
    tensor = np.ones(8 << 20, np.uint8)
    assert len({pass_on("reused", tensor).ctypes.data for _ in range(6)}) == 1


def test_memory_stays_bounded_when_nothing_is_waited_for() -> None:
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    for step in range(200):
        verbatim.isend("dropped", np.ones((4 << 20) + 4096 * step, np.uint8), NEXT)
        verbatim.receive("dropped", PREVIOUS)
    assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 200 << 10


def test_a_first_receive_ends_while_its_rank_does_other_things() -> None:
    receiving = verbatim.ireceive("first", PREVIOUS)
    verbatim.send("first", np.full(LARGE, RANK), NEXT, timeout=60)
    assert receiving.wait()[-1] == PREVIOUS
    if RANK == 0:
        out = np.zeros(LARGE)
        verbatim.ireceive("unwatched", 1, out=out)
        deadline = time.monotonic() + 60
        while not out.all() and time.monotonic() < deadline:
            time.sleep(0.01)
        assert out.all()
    elif RANK == 1:
        verbatim.send("unwatched", np.ones(LARGE), 0)


def test_an_out_that_does_not_fit_loses_nothing() -> None:
    sending = [verbatim.isend("misfit", np.arange(6.0) + step, NEXT) for step in range(2)]
    with pytest.raises(ValueError, match=r"is float64\[6\], but out is float32\[6\]"):
        verbatim.receive("misfit", PREVIOUS, out=np.zeros(6, np.float32))
    out = np.zeros(12)[::2]
    assert verbatim.receive("misfit", PREVIOUS, out=out) is out and same(out, np.arange(6.0))
    assert same(verbatim.receive("misfit", PREVIOUS), np.arange(6.0) + 1)
    assert all(operation.wait() is None for operation in sending)


def test_tensors_that_are_refused_again_keep_their_order() -> None:
    sending = [verbatim.isend("refused", np.full(3, step), NEXT) for step in range(2)]
    misfits = [verbatim.ireceive("refused", PREVIOUS, out=np.zeros(1)) for _ in range(2)]
    for attempt in (
        *(misfit.wait for misfit in misfits),
        lambda: verbatim.receive("refused", PREVIOUS, out=np.zeros(1)),
    ):
        with pytest.raises(ValueError, match="but out is"):
            attempt()
    assert [verbatim.receive("refused", PREVIOUS)[0] for _ in sending] == [0, 1]


def test_names_that_never_come_again_are_forgotten(forgetful: None) -> None:
    sizes = []
    for step in range(400):
        assert pass_on(f"step {step}", np.array(step)) == step
        sizes.append(len(_named._names.incoming) + len(_named._names.outgoing[NEXT]) + len(_named._names._tags))
    assert sizes[-1] <= sizes[0] + 12


def test_a_receive_that_times_out_loses_nothing() -> None:
    with pytest.raises(verbatim.Timeout, match=f"'late' timed out after 0.1 s: it waits for rank {PREVIOUS}"):
        verbatim.receive("late", PREVIOUS, timeout=0.1)
    verbatim.barrier()
    assert [pass_on("late", np.array(step)) for step in range(3)] == [0, 1, 2]


def test_buffers_scalars_and_oneself() -> None:
    assert same(pass_on("buffer", array.array("h", [1, 2])), np.array([1, 2], np.int16))
    assert same(pass_on("buffer", b"ab"), np.array([97, 98], np.uint8))
    assert same(pass_on("buffer", np.float32(2)), np.array(2, np.float32))
    assert same(pass_on("buffer", np.broadcast_to(np.arange(3), (2, 3))), np.array([[0, 1, 2]] * 2))
    verbatim.isend("self", np.arange(LARGE), RANK)
    assert same(verbatim.receive("self", RANK), np.arange(LARGE))


def test_a_receive_is_posted_anew_while_another_thread_waits_for_it(monkeypatch: pytest.MonkeyPatch) -> None:
    pass_on("anew", np.zeros(2))
    receiving, cancel, results = verbatim.ireceive("anew", PREVIOUS), verbatim._mpi.Cancel, []
    # The waiting thread stays in the library, and gets the time to see the old receive end.
    monkeypatch.setattr(verbatim._named._Names, "count_arrivals", lambda *_: None)
    monkeypatch.setattr(verbatim._operation.Listener, "handle", None)
    monkeypatch.setattr(verbatim._mpi, "Cancel", lambda request: (cancel(request), time.sleep(0.1)))
    waiter = threading.Thread(target=lambda: results.append(receiving.wait(60)))
    verbatim.barrier()
    waiter.start()
    time.sleep(0.01)
    verbatim.send("anew", np.ones(3), NEXT)
    while waiter.is_alive():
        verbatim._operation.Listener.listen()
    monkeypatch.undo()
    verbatim._named._names.count_arrivals(-1)
    assert same(results[0], np.ones(3))


def test_threads_use_names_at_once() -> None:
    wrong = []

    def work(name: str) -> None:
        for step in range(40):
            tensor = random_tensor((name, step // 3))
            wrong.append(not same(pass_on(name, tensor, timeout=60), tensor))

    threads = [threading.Thread(target=work, args=(f"thread {index}",)) for index in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert wrong == [False] * 120


@pytest.mark.parametrize("seed", range(8))
def test_collectives_of_lists_agree_with_numpy(seed: int) -> None:
    shared, own = random.Random(seed), random.Random(f"{seed}/{RANK}")
    op, how = shared.choice([("sum", np.add), ("product", np.multiply), ("min", np.minimum), ("max", np.maximum)])
    forms = [random_tensor((seed, index)) for index in range(25)]
    forms = [form for form in forms if form.dtype.kind != "c" or op in ("sum", "product")]
    everyone = [[np.asarray(np.roll(form, rank)) for form in forms] for rank in range(SIZE)]
    totals = [np.asarray(how.reduce(values, dtype=values[0].dtype)) for values in zip(*everyone, strict=True)]
    root = shared.randrange(SIZE)
    for call, argument, wanted in ((verbatim.allreduce, op, totals), (verbatim.broadcast, root, everyone[root])):
        tensors = [laid_out_at_random(values, own) for values in everyone[RANK]]
        out = own.choice([None, tensors, [laid_out_at_random(np.zeros_like(form), own) for form in forms]])
        results = call(tensors, argument, out=out)
        assert len(results) == len(wanted) and all(map(same, results, wanted))
        assert out is tensors or all(map(same, tensors, everyone[RANK]))


def test_small_tensors_are_fused() -> None:
    def collectives(tensors: list[np.ndarray]) -> int:
        return len(verbatim.iallreduce(tensors)._requests)

    assert collectives([np.ones(100, np.float32)] * 200) == 1
    assert collectives([np.ones(3), np.ones(LARGE), np.ones(3, np.int8), np.ones(5)]) == 3
    assert verbatim.allreduce([]) == []


def test_mean_and_an_out_that_overlaps() -> None:
    assert verbatim.allreduce([np.array([RANK * 2.0])], "mean")[0] == SIZE - 1
    room = np.arange(LARGE + 1.0)
    verbatim.allreduce([room[:-1]], out=[room[1:]])
    assert same(room[1:], np.arange(float(LARGE)) * SIZE)


@pytest.mark.parametrize("length", [3, LARGE])
def test_entries_of_a_list_that_share_memory(length: int) -> None:
    a, b = np.full(length, 1.0), np.full(length, 10.0)
    verbatim.allreduce([a, a], out=[a, a])
    assert (a == SIZE).all()
    verbatim.allreduce([a, b], out=[b, a])
    assert (a == 10 * SIZE).all() and (b == SIZE * SIZE).all()
    verbatim.broadcast([a, b], out=[b, a])
    assert (b == 10 * SIZE).all() and (a == SIZE * SIZE).all()


def test_a_mean_of_float16_does_not_overflow() -> None:
    values = np.array([40960, 1, -0.25], np.float16)
    assert same(verbatim.allreduce([values], "mean")[0], values)


def test_a_forked_child_is_refused() -> None:
    child = os.fork()
    if child == 0:
        try:
            verbatim.barrier()
        except verbatim.Error as error:
            os._exit("forked" not in str(error))
        os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize(
    "call, error, text",
    [
        (lambda: verbatim.send("x", [1], 0), TypeError, "list is not a tensor"),
        (lambda: verbatim.send(np.ones(1), "x", 0), TypeError, "name is a str and comes first"),
        (lambda: verbatim.send("x" * 513, np.ones(1), 0), ValueError, "at most 512"),
        (lambda: verbatim.send("x", np.ones(1), SIZE), ValueError, f"to is {SIZE}, but"),
        (lambda: verbatim.send("x", np.array([None]), 0), TypeError, "object cannot travel"),
        (lambda: verbatim.send("x", np.ones(1, ">f4"), 0), TypeError, "other byte order"),
        (lambda: verbatim.receive("x", -1), ValueError, "source is -1"),
        (lambda: verbatim.receive("x", 0, out=np.frombuffer(b"a", np.uint8)), ValueError, "read-only"),
        (lambda: verbatim.allreduce(np.ones(3)), TypeError, "list of tensors"),
        (lambda: verbatim.allreduce([np.ones(3)], "avg"), ValueError, "one of sum, mean"),
        (lambda: verbatim.allreduce([np.arange(3)], "mean"), TypeError, "would be rounded"),
        (lambda: verbatim.allreduce([np.ones(3, complex)], "max"), TypeError, "no order"),
        (lambda: verbatim.allreduce([np.ones(3)], out=[np.ones(4)]), ValueError, "out must match"),
        (lambda: verbatim.broadcast([np.ones(3)], SIZE), ValueError, f"root is {SIZE}"),
        (lambda: verbatim.set_hints(verbatim_block_scaled="maybe"), verbatim.Error, "true or false"),
    ],
)
def test_bad_input(call: object, error: type, text: str) -> None:
    with pytest.raises(error, match=text):
        call()
