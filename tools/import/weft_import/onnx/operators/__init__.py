"""The lowerings of ONNX's operators. Importing a module registers those that it has."""

from ..node import LOWERINGS
from . import (
    activations,
    arithmetic,
    einsum,
    indexing,
    normalization,
    products,
    recurrent,
    reductions,
    resizing,
    shapes,
    slicing,
    sources,
    windows,
)

EXPANDED = frozenset(["Attention", "CenterCropPad", "RotaryEmbedding", "Swish"])
"""Operators that are imported as the functions that define them."""

__all__ = [
    "EXPANDED",
    "LOWERINGS",
    "activations",
    "arithmetic",
    "einsum",
    "indexing",
    "normalization",
    "products",
    "recurrent",
    "reductions",
    "resizing",
    "shapes",
    "slicing",
    "sources",
    "windows",
]
