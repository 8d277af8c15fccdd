"""Tensors that come from attributes and shapes."""

import math
from typing import Any

import numpy as np

from ...errors import require
from ...graph.bounds import Bounds
from ...graph.elements import FLOAT, INT64, is_floating
from ...graph.extents import Extent, Form, product
from ...graph.value import Value
from ...lower.checks import numeric, static
from ...lower.constants import constant, folded, full
from ...lower.pointwise import add, cast, iota, multiply
from ...lower.slices import Span
from ..node import Node, lowers


@lowers("Constant")
def _constant(node: Node) -> Value:
    require(len(node.attributes) == 1, "it needs exactly one attribute")
    (name,) = node.attributes
    return constant(
        node.graph, np.asarray(node.attribute(name), FLOAT if "float" in name else INT64 if "int" in name else None)
    )


@lowers("ConstantOfShape")
def _constant_of_shape(node: Node) -> Value:
    value = node.attribute("value", np.zeros(1, FLOAT))
    require(value.size == 1, "its value must have one element")
    return full(node.graph, value.flat[0], value.dtype, node.extents("input") or ())


@lowers("Shape")
def _shape(node: Node) -> Value:
    return constant(node.graph, np.array(node[0].shape[node.attribute("start") : node.attribute("end")], object))


@lowers("Size")
def _size(node: Node) -> Value:
    return full(node.graph, product(node[0].shape), INT64)


@lowers("Range")
def _range(node: Node) -> Value:
    numeric(*node.all_inputs())
    require(all(node.known(index).size == 1 for index in range(3)), "each input must have one element")
    start, limit, step = (node.known(index).item() for index in range(3))
    require(step != 0, "its delta is 0")
    steps = cast(iota(node[0], _count(node.graph.bounds, start, limit, step)), node[0].dtype)
    steps = steps if step == 1 else multiply(steps, step)
    result = steps if start == 0 else add(steps, start)
    if not is_floating(result.dtype):
        # The code stays, since it reads better than a table.
        count = result.shape[0]
        result.known = folded(
            result, [], lambda: np.arange(static(count, "the length"), dtype=object) * step + start
        ).known
    return result


def _count(bounds: Bounds, start: Any, limit: Any, step: Any) -> Extent:
    require(not isinstance(step, Form), "its delta depends on a named axis: fix that with --dim")
    require(all(isinstance(each, Form) or math.isfinite(each) for each in (start, limit, step)), "it has no end")
    if all(isinstance(each, Form) or each == int(each) for each in (start, limit, step)):
        first, last = (each if isinstance(each, Form) else int(each) for each in (start, limit))
        return bounds.maximum(Span(first, last, int(step)).length, 0)
    require(
        not isinstance(start, Form) and not isinstance(limit, Form), "a range over a named axis needs whole numbers"
    )
    count: int = math.ceil(min(max((limit - start) / step, 0), 2.0**62))
    return count
