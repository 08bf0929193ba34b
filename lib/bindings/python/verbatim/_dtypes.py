"""The types of element that a tensor can have."""

from typing import NamedTuple

from . import _mpi as mpi


class DType(NamedTuple):
    #: As NumPy, PyTorch, TensorFlow and JAX all spell it.
    name: str
    size: int
    dlpack_code: int
    #: The MPI datatype that reduces it, if there is one.
    mpi_type: int | None


DTYPES = {
    dtype.name: dtype
    for dtype in (
        DType("int8", 1, 0, 0x240),
        DType("int16", 2, 0, 0x248),
        DType("int32", 4, 0, 0x250),
        DType("int64", 8, 0, 0x258),
        DType("uint8", 1, 1, 0x241),
        DType("uint16", 2, 1, 0x249),
        DType("uint32", 4, 1, 0x251),
        DType("uint64", 8, 1, 0x259),
        DType("float16", 2, 2, 0x2FE),
        DType("float32", 4, 2, 0x210),
        DType("float64", 8, 2, 0x214),
        DType("bfloat16", 2, 4, 0x2FF),
        DType("complex32", 4, 5, 0x2CB),
        DType("complex64", 8, 5, 0x212),
        DType("complex128", 16, 5, 0x216),
        DType("bool", 1, 6, 0x238),
        DType("float8_e4m3fn", 1, 10, None),
        DType("float8_e4m3fnuz", 1, 11, None),
        DType("float8_e5m2", 1, 12, None),
        DType("float8_e5m2fnuz", 1, 13, None),
        DType("float8_e8m0fnu", 1, 14, None),
    )
}

_BITWISE = (mpi.BAND, mpi.BOR, mpi.BXOR)
_ON_BOOLS = {mpi.SUM: mpi.LOR, mpi.MAX: mpi.LOR, mpi.BOR: mpi.LOR, mpi.BXOR: mpi.LXOR}


def dtype_named(name: str) -> DType:
    if name not in DTYPES:
        raise TypeError(f"a tensor of {name} cannot travel; convert it to one of {', '.join(DTYPES)}")
    return DTYPES[name]


def reduction(dtype: DType, op: int) -> tuple[int, int]:
    """The MPI datatype and operator that reduce such elements. A sum of bools is their `or`."""
    if dtype.mpi_type is None:
        raise TypeError(f"{dtype.name} cannot be reduced; convert the tensor to a wider type")
    if dtype.name == "bool":
        return dtype.mpi_type, _ON_BOOLS.get(op, mpi.LAND)
    if op in _BITWISE and "int" not in dtype.name:
        raise TypeError(f"a bitwise reduction needs integers, not {dtype.name}")
    if op in (mpi.MIN, mpi.MAX) and "complex" in dtype.name:
        raise TypeError(f"{dtype.name} has no order, and so no minimum or maximum; reduce its parts or its magnitude")
    return dtype.mpi_type, op
