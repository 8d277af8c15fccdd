"""Element types, and their literals. A type that weft lacks is held in a wider one."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..errors import require

Array: TypeAlias = NDArray[Any]
DType: TypeAlias = np.dtype[Any]

FLOAT: DType = np.dtype("float32")
DOUBLE: DType = np.dtype("float64")
INT32: DType = np.dtype("int32")
INT64: DType = np.dtype("int64")
UINT8: DType = np.dtype("uint8")
BOOL: DType = np.dtype("bool")

_SPELLINGS = {
    FLOAT: "float",
    DOUBLE: "double",
    INT32: "std::int32_t",
    INT64: "std::int64_t",
    UINT8: "std::uint8_t",
    BOOL: "bool",
}
_WIDER = {
    "float16": FLOAT,
    "bfloat16": FLOAT,
    "int8": INT32,
    "int16": INT32,
    "uint16": INT32,
    "uint32": INT64,
    "uint64": INT64,
}


def held_as(dtype: DType) -> DType:
    """The type of weft's that holds elements of `dtype`."""
    held = _WIDER.get(dtype.name, dtype)
    require(held in _SPELLINGS, f"the element type {'string' if dtype.kind in 'OSU' else dtype.name} is not supported")
    return held


def widened(array: Array) -> Array:
    """The same numbers in the type that weft holds them in, packed in row-major order."""
    require(array.dtype.name != "uint64" or (array < 2**63).all(), "uint64 elements must be below 2^63")
    return np.asarray(array, held_as(array.dtype), order="C")


def is_floating(dtype: DType) -> bool:
    """Whether the elements are floating-point numbers of any width."""
    return held_as(dtype).kind == "f"


def is_integer(dtype: DType) -> bool:
    """Whether the elements are integers of any width, and not `bool`."""
    return held_as(dtype).kind in "iu"


def cpp_type(dtype: DType) -> str:
    """The C++ spelling of the type that holds `dtype`."""
    return _SPELLINGS[held_as(dtype)]


def literal(number: Any, dtype: DType) -> str:
    """C++ for exactly this element. The header defines `infinity` and `not_a_number`."""
    held = held_as(dtype)
    if held == BOOL:
        return "true" if number else "false"
    if held.kind != "f":
        require(int(number) < 2**63, "uint64 elements must be below 2^63")
        return "INT64_MIN" if int(number) == -(2**63) else str(int(number))
    with np.errstate(over="ignore"):
        element = held.type(number)
    if not np.isfinite(element):
        return "not_a_number" if np.isnan(element) else "infinity" if element > 0 else "-infinity"
    return str(element) + ("f" if held == FLOAT else "")
