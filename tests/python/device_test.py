"""Tensors on a GPU, from a small DLPack producer over the stand-in driver. Both ranks of a job run all of it."""

import ctypes
import threading
from ctypes import byref, c_size_t, c_uint32, c_uint64, c_void_p

import numpy as np
import pytest

import verbatim
from verbatim import _dlpack

RANK = verbatim.rank()
OTHER = 1 - RANK
LARGE = 1 << 18
driver = ctypes.CDLL("libcuda.so.1")


def call(name: str, *arguments: object) -> None:
    assert getattr(driver, name)(*arguments) == 0, name


context, own_stream, pinned = c_void_p(), c_void_p(), c_void_p()
call("cuInit", 0)
call("cuDevicePrimaryCtxRetain", byref(context), 0)
call("cuCtxPushCurrent_v2", context)
# It is a non-blocking one, as frameworks' are, so the default stream does not wait for it by itself.
call("cuStreamCreateWithPriority", byref(own_stream), 1, 0)
call("cuMemHostAlloc", byref(pinned), c_size_t(8), 2)
gate, mark = c_uint32.from_address(pinned.value), c_uint32.from_address(pinned.value + 4)
gate.value = mark.value = 0


def copy(target: int, source: int, size: int, on: c_void_p | None = None) -> None:
    call("cuMemcpyAsync", c_uint64(target), c_uint64(source), c_size_t(size), on)


def hold_up_the_stream() -> None:
    """What is queued next runs a tenth of a second later."""
    opening = gate.value + 1
    call("cuStreamWaitValue32_v2", own_stream, c_uint64(ctypes.addressof(gate)), opening, 0)
    threading.Timer(0.1, setattr, (gate, "value", opening)).start()


class OnGpu:
    """A copy of a host array, seen through `view` as the array would be."""

    def __init__(self, values: np.ndarray, view: object = ...) -> None:
        self.whole, self.view, address = np.ascontiguousarray(values), view, c_uint64()
        call("cuMemAlloc_v2", byref(address), c_size_t(max(values.nbytes, 1)))
        self.address = address.value
        copy(self.address, self.whole.ctypes.data, values.nbytes)

    def __dlpack_device__(self) -> tuple[int, int]:
        return 2, 0

    def __dlpack__(self, stream: int | None = None) -> object:
        if stream == 1:
            word, count = c_uint64(ctypes.addressof(mark)), mark.value + 1
            call("cuStreamWriteValue32_v2", own_stream, word, count, 0)
            call("cuStreamWaitValue32_v2", None, word, count, 0)
        capsule = self.whole[self.view].__dlpack__()
        tensor = _dlpack.tensor_in(capsule)
        tensor.data += self.address - self.whole.ctypes.data
        tensor.device_type = 2
        return capsule

    def on_host(self) -> np.ndarray:
        copy(self.whole.ctypes.data, self.address, self.whole.nbytes)
        return self.whole[self.view]


def address_of(tensor: object) -> int:
    assert tensor.__dlpack_device__() == (2, 0)
    capsule = tensor.__dlpack__()
    return _dlpack.tensor_in(capsule).data


def on_host(tensor: object) -> np.ndarray:
    values = np.empty(tensor.shape, np.float32)
    copy(values.ctypes.data, address_of(tensor), values.nbytes)
    return values


def of(rank: int, length: int = LARGE) -> np.ndarray:
    return np.arange(4 * length, dtype=np.float32).reshape(length, 4) % 1000 + rank


def pass_on(tensor: object, **options: object) -> object:
    sending = verbatim.isend("tensor", tensor, OTHER)
    received = verbatim.receive("tensor", OTHER, timeout=60, **options)
    sending.wait()
    return received


@pytest.mark.parametrize("length", [1, 100, LARGE])
def test_between_all_places_and_layouts(length: int) -> None:
    own, theirs, columns = of(RANK, length), of(OTHER, length), np.s_[:, 1:3]
    assert np.array_equal(on_host(pass_on(OnGpu(own))), theirs)
    assert np.array_equal(pass_on(OnGpu(own, columns), like=own), theirs[columns])
    assert np.array_equal(on_host(pass_on(own, like=OnGpu(own))), theirs)
    out = OnGpu(np.zeros_like(own), np.s_[:, ::2])
    assert np.array_equal(pass_on(OnGpu(own, columns), out=out).on_host(), theirs[columns])
    assert not out.whole[:, 1::2].any()


def test_a_tensor_is_sent_after_the_work_that_writes_it() -> None:
    source, tensor = OnGpu(of(RANK)), OnGpu(of(7))
    hold_up_the_stream()
    copy(tensor.address, source.address, source.whole.nbytes, own_stream)
    assert np.array_equal(on_host(pass_on(tensor)), of(OTHER))


def test_memory_is_used_again_only_after_the_work_that_reads_it() -> None:
    first, kept = pass_on(of(RANK, 999), like=OnGpu(of(0, 1))), OnGpu(of(7, 999))
    address = address_of(first)
    hold_up_the_stream()
    copy(kept.address, address, kept.whole.nbytes, own_stream)
    del first
    # A `like` of the producer's own would wait for its stream.
    assert (
        address_of(pass_on(of(5, 999), like=_dlpack.Tensor(None, address, _dlpack.DTYPES["uint8"], (1,), 0))) == address
    )
    call("cuStreamSynchronize", own_stream)
    assert np.array_equal(kept.on_host(), of(OTHER, 999))


def test_lists_on_the_gpu_and_the_host() -> None:
    lengths = [3, LARGE, 50]
    tensors = [*(OnGpu(of(RANK, length)) for length in lengths), of(RANK, 2)]
    launches = driver.stand_in_count(b"cuLaunchKernel")
    *totals, on_the_host = verbatim.allreduce(tensors)
    assert driver.stand_in_count(b"cuLaunchKernel") > launches
    assert all(np.array_equal(on_host(total), of(0, n) + of(1, n)) for total, n in zip(totals, lengths, strict=True))
    assert np.array_equal(on_the_host, of(0, 2) + of(1, 2))
    verbatim.broadcast(tensors, 1, out=tensors)
    assert all(np.array_equal(each.on_host(), of(1, n)) for each, n in zip(tensors[:3], lengths, strict=True))
    with pytest.raises(TypeError, match="take the sum"):
        verbatim.allreduce(tensors, "mean")


def test_a_lack_of_gpu_memory_is_an_error_and_keeps_the_order() -> None:
    sends = [verbatim.isend("scarce", np.full(7777, step, np.float32), OTHER) for step in range(2)]
    like = OnGpu(of(0, 1))
    driver.stand_in_fail(b"cuMemAlloc_v2", ctypes.c_long(0))
    with pytest.raises(verbatim.Error, match="cuMemAlloc_v2 failed with CUDA_ERROR_OUT_OF_MEMORY"):
        verbatim.receive("scarce", OTHER, like=like)
    driver.stand_in_fail(b"cuMemAlloc_v2", ctypes.c_long(-1))
    assert on_host(verbatim.receive("scarce", OTHER, like=like))[0] == 1
    assert [sending.wait() for sending in sends] == [None, None]
