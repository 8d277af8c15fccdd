"""Types that weft holds in wider ones, brought back to the values that they can have."""

import numpy as np

from ..graph.elements import held_as
from ..graph.value import Value
from .pointwise import apply

# The bits of the significand after the point, and the least and the greatest exponent.
_FORMATS = {"float16": "10, -14, 15", "bfloat16": "7, -126, 127"}


def rounded(x: Value) -> Value:
    """`x`, rounded to the nearest number of its type if that is a floating-point one of 16 bits."""
    if x.dtype.name not in _FORMATS or x.known is not None:
        return x
    return apply(f"ops::rounded_to<{_FORMATS[x.dtype.name]}>", x)


def wrapped(x: Value) -> Value:
    """`x`, modulo the range of its type if that is an integer one that weft lacks."""
    if x.dtype.name == "uint64" and x.known is None:
        return apply("ops::within_int64", x)
    if x.dtype.kind not in "iu" or held_as(x.dtype).itemsize == x.dtype.itemsize or x.known is not None:
        return x
    return apply(f"ops::wrapped_into<{np.iinfo(x.dtype).min}, {np.iinfo(x.dtype).max}>", x)
