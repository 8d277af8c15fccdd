"""Activation functions."""

from ...graph.extents import product
from ...graph.value import Value
from ...lower.checks import floating, numeric, same_shape
from ...lower.narrow import wrapped
from ...lower.pointwise import apply, as_floating, cast
from ...lower.reductions import over_axis
from ...lower.views import reshape
from ..node import Node, lowers

FUNCTIONS: dict[str, tuple[str, ...]] = {
    "Celu": ("ops::celu", "alpha"),
    "Elu": ("nn::elu", "alpha"),
    "HardSigmoid": ("ops::hard_sigmoid", "alpha", "beta"),
    "HardSwish": ("ops::hard_swish",),
    "LeakyRelu": ("nn::leaky_relu", "alpha"),
    "Mish": ("ops::mish",),
    "Selu": ("ops::selu", "alpha", "gamma"),
    "Softplus": ("nn::softplus",),
    "Softsign": ("ops::softsign",),
    "ThresholdedRelu": ("ops::thresholded_relu", "alpha"),
}
"""The function of each operator, and the attributes that it takes."""


@lowers(*FUNCTIONS)
def _activation(node: Node) -> Value:
    floating(node[0])
    function, *attributes = FUNCTIONS[node.kind]
    return apply(function, node[0], settings=[node.attribute(name) for name in attributes])


@lowers("Relu")
def _relu(node: Node) -> Value:
    numeric(node[0])
    return apply("relu", node[0])


@lowers("PRelu")
def _parametric_relu(node: Node) -> Value:
    numeric(node[0])
    result = apply("ops::parametric_relu", node[0], node[1])
    same_shape(result.shape, node[0].shape, "the input times the slope")
    return result


@lowers("Shrink")
def _shrink(node: Node) -> Value:
    x = node[0]
    numeric(x)
    shrunk = apply("ops::shrink", as_floating(x), settings=[node.attribute("lambd"), node.attribute("bias")])
    return wrapped(cast(shrunk, x.dtype))


@lowers("Gelu")
def _gelu(node: Node) -> Value:
    floating(node[0])
    is_exact = node.choice("approximate", "none", "tanh") == "none"
    return apply("ops::gelu_by_erf" if is_exact else "ops::gelu_by_tanh", node[0])


@lowers("Softmax", "LogSoftmax")
def _softmax(node: Node) -> Value:
    x, axis = node[0], node.axis()
    floating(x)
    # Until opset 13, the axis stands for itself and all that follow.
    rows = x if node.version >= 13 else reshape(x, (*x.shape[:axis], product(x.shape[axis:])))
    return reshape(over_axis("softmax" if node.kind == "Softmax" else "log_softmax", rows, axis), x.shape)
