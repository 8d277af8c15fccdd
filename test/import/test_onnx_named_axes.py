"""What an import works out about named axes holds at every size that it admits. Nothing here is compiled."""

import itertools
import re

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx_models import Input, floats, model, weights
from weft_import import cli
from weft_import.emit.project import project
from weft_import.errors import ModelError
from weft_import.graph.extents import substituted
from weft_import.model import Options

END = 2**63 - 1


@pytest.fixture
def read(tmp_path):
    def function(made, record=False):
        onnx.save(made, tmp_path / "net.onnx")
        return cli.read(tmp_path / "net.onnx", Options(record=record))

    return function


def refused_sizes(made, graph, sizes=range(12)):
    """The values of n that the graph refuses. At all others, its shapes and known values are ONNX Runtime's."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(made.SerializeToString(), options)
    admitted = [n for n in sizes if graph.bounds.admits({"n": n})]
    for n in admitted:
        inputs = {x.name: np.zeros([substituted(each, {"n": n}) for each in x.shape], x.dtype) for x in graph.inputs}
        for (name, y), expected in zip(graph.outputs, session.run(None, inputs), strict=True):
            assert tuple(substituted(extent, {"n": n}) for extent in y.shape) == expected.shape, (name, n)
            if y.known is not None:
                values = [substituted(each, {"n": n}) if y.known.dtype == object else each for each in y.known.flat]
                assert values == expected.ravel().tolist(), (name, n)
    return [n for n in sizes if n not in admitted]


@pytest.mark.parametrize("step", [1, 3, -1, -2])
def test_a_slice_clamps_to_an_axis_of_any_length(read, step):
    bounds = {"far_back": -END, "back": -5, "last": -1, "zero": 0, "near": 2, "on": 7, "far": END - 1}
    pairs = itertools.product(bounds, bounds)
    nodes = " ".join(f"y_{start}_{end} = Slice(x, {start}, {end}, zero, step)" for start, end in pairs)
    made = model(nodes, x=floats("n"), step=[step], **{name: [bound] for name, bound in bounds.items()})
    assert refused_sizes(made, read(made).graph) == []


@pytest.mark.parametrize(
    "node",
    [
        *("Div(down, two)", "Div(up, two)", "Div(up, minus)", "Mod(up, two)", "Mod(up, minus)", "Abs(up)"),
        *("Min(n, five)", "Max(down, two)", "Range(five, n, two)", "Range(five, n, minus)"),
    ],
)
def test_arithmetic_on_an_extent_is_folded_for_either_sign(read, node):
    nodes = f"n = Size(x) up = Sub(n, five) down = Sub(five, n) y = {node}"
    made = model(nodes, x=floats("n"), five=5, two=2, minus=-3)
    graph = read(made).graph
    assert graph.outputs[0][1].known is not None or "Range" in node
    assert refused_sizes(made, graph) == []


@pytest.mark.parametrize(
    "nodes",
    [
        "up = Sub(n, five) y = Equal(up, minus)",
        "c = Cast<to=3>(n) y = Cast<to=7>(c)",
        "c = Cast<to=10>(n) y = Cast<to=7>(c)",
        "f = Cast<to=1>(n) c = Concat<axis=0>(f, half) y = Floor(c)",
    ],
)
def test_what_no_formula_expresses_is_left_to_the_call(read, nodes):
    made = model(f"n = Shape(x) {nodes}", x=floats("n"), five=[5], minus=[-1], half=np.array(0.5, "f").reshape(1))
    assert read(made).graph.outputs[0][1].known is None


@pytest.mark.parametrize(
    ("nodes", "note", "refused"),
    [
        ("p = Slice(table, zero, n) y = Add(x, p)", "n <= 9", [10, 11]),
        ("p = Slice(x, minus, end) y = Add(x, p)", "n >= 1", [0]),
        ("s = Sub(n, two) e = Equal(s, minus) k = Where(e, two, s) y = Expand(one, k)", "n >= 2", [0, 1]),
        ("s = Sub(n, two) p = Slice(x, zero, s) y = Shape(p)", "n >= 2", [0, 1]),
        ("s = Neg(n) y = Slice(table, s, end)", "n >= 1", [0]),
    ],
)
def test_an_assumption_about_a_size_is_noted_and_checked(read, nodes, note, refused):
    operands = {"table": weights(9), "zero": [0], "two": [2], "minus": [-1], "end": [END], "one": 1.0}
    made = model(f"n = Shape(x) {nodes}", x=floats("n"), **operands)
    imported = read(made)
    assert imported.notes == [f"a call is refused unless {note}"]
    assert refused_sizes(made, imported.graph) == refused
    assert f"// Refuses a call unless {note}." in project(imported, "net", "net", embed=False)["net.hpp"].decode()


def test_a_size_of_zero_that_reshape_would_replace_is_refused(read):
    made = model("n = Shape<start=1>(x) s = Concat<axis=0>(n, rest) y = Reshape(x, s)", x=floats(2, "n"), rest=[-1])
    assert refused_sizes(made, read(made).graph) == [0]


def test_padding_to_a_fixed_length_may_cut(read):
    made = model("n = Shape(x) d = Sub(k, n) p = Concat<axis=0>(z, d) y = Pad(x, p)", x=floats("n"), k=[5], z=[0])
    graph = read(made).graph
    assert graph.outputs[0][1].shape == (5,)
    assert refused_sizes(made, graph) == []


def test_squeeze_without_axes_needs_to_know_which_are_one(read):
    with pytest.raises(ModelError, match="whether batch is 1: fix that with --dim"):
        read(model("y = Squeeze(x)", x=floats("batch", 3)))
    assert read(model("c = Concat<axis=0>(x, x) y = Squeeze(c)", x=floats("n", 1))).graph.outputs[0][1].rank == 1


@pytest.mark.parametrize("scale", [0.2, 0.33333, 1 / 3, 0.7, 1.4])
def test_a_scale_gives_the_extent_that_it_gives_in_float(read, scale):
    made = model("y = Resize(x, , s)", x=floats("n"), s=np.array([scale], "f"))
    assert refused_sizes(made, read(made).graph, range(5, 40)) == []


def test_the_recording_has_a_call_with_each_axis_at_one_that_can_be(read):
    made = model(
        "y = Conv(x, w) y1 = Gather(x, i)", x=floats("n", 1, "m"), w=weights(1, 1, 3), i=Input("int64", ("k",))
    )
    assert [[list(x.shape) for x in call.inputs] for call in read(made, record=True).recording] == [
        [[2, 1, 3], [4]],
        [[1, 1, 3], [1]],
    ]


def test_the_check_has_the_tolerance_of_the_coarsest_step_towards_each_output(read):
    nodes = "y0 = Exp(x) f = Cast<to=1>(x) y1 = Cast<to=11>(f) h = Cast<to=10>(x) y2 = Cast<to=1>(h)"
    program = project(read(model(nodes, x=Input("float64", (3,)))), "net", "net", embed=False)["main.cpp"].decode()
    assert re.findall(r"deliver\(.*, (\S+)\);", program) == ["1e-10", "1e-4", "1e-2"]


def test_a_double_model_gets_its_attributes_exactly(read):
    imported = read(model("y = LeakyRelu<alpha=0.1>(x)", x=Input("float64", (3,))))
    assert "0.10000000149011612" in project(imported, "net", "net", embed=False)["net.hpp"].decode()
