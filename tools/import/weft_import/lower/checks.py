"""The checks that keep a wrong model from becoming a header that does not compile."""

from collections.abc import Iterable, Sequence

from ..errors import ModelError, require
from ..graph.elements import BOOL, is_floating, is_integer
from ..graph.extents import Extent, Shape
from ..graph.spelling import show
from ..graph.value import Value


class ExtentsDifferError(ModelError):
    """Two extents have to be the same. If they have dims, a front end may choose those so that they are."""

    def __init__(self, complaint: str, first: Extent, second: Extent) -> None:
        super().__init__(complaint)
        self.difference = first - second


def same_extent(first: Extent, second: Extent, complaint: str) -> None:
    """Refuses extents that differ."""
    if first != second:
        raise ExtentsDifferError(complaint, first, second)


def same_shape(first: Sequence[Extent], second: Sequence[Extent], what: str) -> None:
    """Refuses shapes that differ. The first is that of `what`."""
    complaint = f"{what} has the shape {show(first)}, but needs {show(second)}"
    require(len(first) == len(second), complaint)
    for a, b in zip(first, second, strict=True):
        same_extent(a, b, complaint)


def same_type(first: Value, *others: Value) -> None:
    """Refuses values whose element types differ."""
    for other in others:
        require(other.dtype == first.dtype, f"the element types differ: {first.dtype} and {other.dtype}")


def floating(first: Value, *others: Value) -> None:
    """Refuses values that are not of one floating-point type."""
    require(is_floating(first.dtype), f"it needs floating-point elements, not {first.dtype}")
    same_type(first, *others)


def numeric(first: Value, *others: Value) -> None:
    """Refuses values that are not numbers of one type."""
    require(first.dtype != BOOL, "it needs numbers, not bool")
    same_type(first, *others)


def integer_indices(indices: Value) -> None:
    """Refuses indices that are not integers."""
    require(is_integer(indices.dtype), f"the indices are {indices.dtype}, not integers")


def static(extent: Extent, what: str) -> int:
    """An extent that must not depend on a dim."""
    if not isinstance(extent, int):
        raise ModelError(f"{what} must be known at import, but is {show([extent])[1:-1]}: fix that with --dim")
    return extent


def checked_axis(axis: int, rank: int) -> int:
    """The axis, counted from the front."""
    require(-rank <= axis < rank, f"there is no axis {axis} in a tensor of rank {rank}")
    return axis % rank


def checked_axes(axes: Iterable[int], rank: int) -> list[int]:
    """Several axes that differ, counted from the front."""
    result = [checked_axis(axis, rank) for axis in axes]
    require(len(set(result)) == len(result), f"the axes {result} repeat")
    return result


def broadcast_shapes(*shapes: Sequence[Extent]) -> Shape:
    """The shape that NumPy's broadcasting gives."""
    result: list[Extent] = [1] * max(map(len, shapes))
    for shape in shapes:
        for axis, extent in enumerate(shape, len(result) - len(shape)):
            if result[axis] == 1:
                result[axis] = extent
            elif extent not in (1, result[axis]):
                complaint = f"the shapes {' and '.join(map(show, shapes))} do not broadcast"
                raise ExtentsDifferError(complaint, result[axis], extent)
    return tuple(result)
