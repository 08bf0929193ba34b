"""The library's calls, through ctypes. Each releases the GIL. The standard ABI fixes the constants."""

import ctypes
import os
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_void_p
from pathlib import Path
from typing import Any

COMM_WORLD, COMM_SELF, INFO_NULL, ERRORS_RETURN, REQUEST_NULL = 0x101, 0x102, 0x130, 0x143, 0x180
ANY_SOURCE, IN_PLACE, COMM_TYPE_SHARED, THREAD_MULTIPLE, LAST_TAG = -1, 1, 221, 4096, 2**31 - 1
SUM, MIN, MAX, PROD, BAND, BOR, BXOR, LAND, LOR, LXOR = 0x21, 0x22, 0x23, 0x24, 0x28, 0x29, 0x2A, 0x30, 0x31, 0x32
BYTE = 0x247
#: MPI_Status, and the places of two of its fields.
Status, SOURCE, ERROR = c_int * 8, 0, 2
#: What `wait` returns.
FAULT, TIME_IS_UP, COMPLETE, OTHER_HAS_ENDED = -1, 0, 1, 2


class Error(RuntimeError):
    """Communication has failed."""


class RankLost(Error):
    """A rank has died, or has left the job without doing its part."""


class Timeout(Error, TimeoutError):
    """An operation has not ended in time. It is still under way."""


def _load() -> ctypes.CDLL:
    try:
        other = ctypes.CDLL("libmpi_abi.so.1", os.RTLD_NOLOAD)
    except OSError:
        return ctypes.CDLL(str(Path(__file__).parent / "lib/libverbatim.so"))
    if not hasattr(other, "verbatim_python_start"):
        raise ImportError("another MPI library is loaded already; import verbatim first, and both will share its job")
    return other


_library = _load()


def _declare(name: str, result: Any, *parameters: Any) -> Any:
    function = getattr(_library, name)
    function.restype, function.argtypes = result, parameters
    return function


fault = _declare("verbatim_python_fault", c_char_p)
_error_string = _declare("MPI_Error_string", c_int, c_int, c_char_p, POINTER(c_int))


def text_of(code: int) -> str:
    text = ctypes.create_string_buffer(512)
    _error_string(code, text, c_int())
    return text.value.decode(errors="replace")


def _check_code(code: int, *_: object) -> None:
    if code != 0:
        raise Error(fault().decode(errors="replace") if fault() else text_of(code))


def _check_fault(result: int, *_: object) -> int:
    if result < 0:
        raise Error(fault().decode(errors="replace"))
    return result


def _standard(name: str, parameters: str) -> Callable[..., None]:
    """A parameter is an (i)nt, a (c)ount, a (h)andle or other pointer, or in capitals a place for a result."""
    kinds = {"i": c_int, "c": c_int64, "h": c_void_p, "I": POINTER(c_int), "H": POINTER(c_void_p)}
    function = _declare("MPI_" + name, c_int, *(kinds[letter] for letter in parameters))
    function.errcheck = _check_code
    return function  # type: ignore[no-any-return]


Exchange = ctypes.CFUNCTYPE(c_void_p, c_char_p)
use_store = _declare("verbatim_python_use_store", None, c_int, c_int, c_void_p, c_int, Exchange)
start = _declare("verbatim_python_start", c_int)
address = _declare("verbatim_python_address", c_int, c_void_p)
wait = _declare("verbatim_python_wait", c_int, POINTER(c_void_p), c_void_p, c_void_p, c_double)
wait_any = _declare("verbatim_python_wait_any", c_int, c_int, c_void_p, c_double, POINTER(c_int))
note_death = _declare("verbatim_python_note_death", None)
end_waits = _declare("verbatim_python_end_waits", c_int)
start.errcheck = address.errcheck = end_waits.errcheck = _check_fault

Finalize = _standard("Finalize", "")
Finalized = _standard("Finalized", "I")
Cancel = _standard("Cancel", "H")
Request_free = _standard("Request_free", "H")

Comm_rank = _standard("Comm_rank", "hI")
Comm_size = _standard("Comm_size", "hI")
Comm_group = _standard("Comm_group", "hH")
Comm_create_group = _standard("Comm_create_group", "hhiH")
Comm_split_type = _standard("Comm_split_type", "hiihH")
Comm_set_errhandler = _standard("Comm_set_errhandler", "hh")
Comm_set_info = _standard("Comm_set_info", "hh")
Comm_get_info = _standard("Comm_get_info", "hH")
Comm_free = _standard("Comm_free", "H")
Group_incl = _standard("Group_incl", "hihH")
Group_free = _standard("Group_free", "H")
Info_create = _standard("Info_create", "H")
Info_set = _standard("Info_set", "hhh")
Info_get_nkeys = _standard("Info_get_nkeys", "hI")
Info_get_nthkey = _standard("Info_get_nthkey", "hih")
Info_get_string = _standard("Info_get_string", "hhIhI")
Info_free = _standard("Info_free", "H")

Type_contiguous = _standard("Type_contiguous_c", "chH")
Type_create_hvector = _standard("Type_create_hvector_c", "ccchH")
Type_commit = _standard("Type_commit", "H")
Type_free = _standard("Type_free", "H")

Bcast = _standard("Bcast", "hihih")
Sendrecv = _standard("Sendrecv_c", "hchiihchiihh")
Isend = _standard("Isend_c", "hchiihH")
Irecv = _standard("Irecv_c", "hchiihH")
Ibarrier = _standard("Ibarrier", "hH")
Ibcast = _standard("Ibcast_c", "hchihH")
Ireduce = _standard("Ireduce_c", "hhchhihH")
Iallreduce = _standard("Iallreduce_c", "hhchhhH")
Iallgather = _standard("Iallgather_c", "hchhchhH")
Ialltoall = _standard("Ialltoall_c", "hchhchhH")
Ireduce_scatter = _standard("Ireduce_scatter_c", "hhhhhhH")


def make(function: Callable[..., None], *arguments: object) -> c_void_p:
    """Calls a function whose last parameter is the handle that it makes."""
    handle = c_void_p()
    function(*arguments, handle)
    return handle


def ask(function: Callable[..., None], *arguments: object) -> int:
    """Calls a function whose last parameter is its answer."""
    answer = c_int()
    function(*arguments, answer)
    return answer.value
