"""Imported models compute what ONNX Runtime does."""

import os

import numpy as np
import onnx
import pytest
from onnx_cases import CASES
from onnx_models import Input, floats, model, write_case, write_data_set
from weft_import.conformance.running import verdicts
from weft_import.conformance.workshop import Workshop

REFUSED = {
    "index_beyond_its_row": (
        model("y = GatherND(x, i)", x=floats(3, 3), i=Input("int64", (1, 2))),
        [np.zeros((3, 3), "f"), np.array([[0, 4]])],
        "index",
    ),
    "uint64_beyond_int64": (
        model("d = Sub(a, b) y = Less(d, a)", a=Input("uint64", (1,)), b=Input("uint64", (1,))),
        [np.array([1], "uint64"), np.array([2], "uint64")],
        "index",
    ),
    "assumed_size": (
        model("s = Shape(x) p = Slice(t, z, s) a = Add(x, p) y = Shape(a)", x=floats("n"), t=floats(2), z=[0]),
        [np.zeros(3, "f"), np.zeros(2, "f")],
        "3 is beyond 2",
    ),
    "scale_that_rounds_to_another_extent": (
        model("y = Resize(x, , s)", x=floats("n"), s=np.array([1.3], "f")),
        [np.zeros(90, "f")],
        "index",
    ),
}
"""A model, the inputs of a call that it refuses, and a part of the message."""


@pytest.fixture(scope="module")
def failures(request, tmp_path_factory):
    """Of the cases that this run selects, which share their translation units."""
    root = tmp_path_factory.mktemp("cases")
    names = [item.callspec.id for item in request.session.items if "failures" in item.fixturenames]
    folders = {name: write_case(root / name, CASES[name][0], **CASES[name][1]) for name in names if name in CASES}
    for name in REFUSED.keys() & set(names):
        made, inputs, _ = REFUSED[name]
        (root / name).mkdir()
        onnx.save(made, root / name / "model.onnx")
        write_data_set(root / name / "test_data_set_0", inputs, inputs[:1])
        folders[name] = root / name
    return dict(verdicts(folders, Workshop(root), int(os.environ.get("WEFT_JOBS", "1"))))


@pytest.mark.parametrize("name", CASES)
def test_agrees_with_onnx_runtime(failures, name):
    assert failures[name] is None


@pytest.mark.parametrize("name", REFUSED)
def test_a_call_that_cannot_agree_is_refused(failures, name):
    assert REFUSED[name][2] in failures[name]
