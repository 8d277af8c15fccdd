"""Graphs that are wrong, unsupported or too large, and what is said of them."""

import time
from pathlib import Path

import numpy as np
import pytest
from nnef_models import graph_text, refusal, write_model
from weft_import import cli
from weft_import.model import Options
from weft_import.nnef import limits

INPUTS = {"x": np.zeros((2, 3), np.float32), "image": np.zeros((1, 2, 4, 4), np.float32)}
V = "v = variable(shape = [2, 3], label = 'v');"
TENSOR = "(a: tensor<scalar>) -> (b: tensor<scalar>)"


def model(folder: Path, body: str, fragments: str = "") -> Path:
    return write_model(folder, graph_text(INPUTS, ["y"], body, fragments), {"v": INPUTS["x"]})


@pytest.mark.parametrize(
    ("body", "line", "cause"),
    [
        (f"{V}\nr = update(v, x);\n# update(v, x);\ny = update(v, r);", 6, "'v' is updated twice, first on line 4"),
        (f"{V}\ny = update(v, x) + update(v, x);", 4, "updated twice"),
        (f"{V}\ny = stack([for i in [1, 2] yield update(v, x)], axis = 0);", 4, "updated twice"),
        (f"{V} {V.replace('v =', 'w =')}\nr = update(v, x);\ny = update(w, x);", 5, "'w' is updated twice"),
        ("\ny = update(x, x);", 4, "must be a variable"),
        ("t = x + x;\ny = update(t, x);", 4, "must be a variable"),
        (f"{V} r = update(v, x);\ny = update(r, x);", 4, "must be a variable"),
        (f"{V} r = update(v, x);\ny = relu(update(r, x));", 4, "only a variable can be updated, and 'r' is none"),
        (f"{V} w = copy(v);\ny = -update(w, x);", 4, "only a variable can be updated"),
        (f"{V}\ny = update(v, image);", 4, "cannot take float32[1, 2, 4, 4]"),
        (f"{V}\ny = update(v, x > 0.0);", 4, "'logical'"),
        (f"{V}\ny = variable(shape = [6], label = 'v');", 4, "has the label of the scalar[2, 3] on line 3"),
        ("y = x +\nconstant(shape = [3], value = [1.0]);", 3, "NNEF aligns their leading axes"),
        ("y = x +\n\nz;", 5, "undeclared identifier 'z'"),
        ("y = x € x;", 3, "the character '€'"),
        ("y = !x;", 3, "needs logical"),
        ("y = x && x;", 3, "needs bool"),
        ("y = constant(shape = [4294967298], value = [1.0]);", 3, "exceeds the limit"),
        ("y = constant(shape = [65536, 65536, 65536], value = [1.0]);", 3, "elements in a tensor exceed"),
        ("y = tile(x, repeats = [1000000, 1000000]);", 3, "elements in a tensor exceed"),
        ("y = variable(shape = [65536, 65536], label = 'v');", 3, "bytes of weights exceed"),
        ("y = constant(shape = [0], value = [1.0]);", 3, "must be positive"),
        ("y = constant(shape = [3], value = [1.0, 2.0]);", 3, "2 values"),
        ("y = constant<string>(shape = [1], value = ['a']);", 3, "strings"),
        ("y = reshape(x, shape = 2 * [1]);", 3, "cannot evaluate its shape"),
        ("y = reshape(x, shape = [4, -1]);", 3, "cannot reshape"),
        ("y = softmax(x, axes = [-1]);", 3, "no axis -1"),
        ("[y, z] = unstack(x, axis = 1);", 3, "3 tensors, not 2"),
        ("y = slice(x, axes = [0], begin = [0], end = [1], stride = [0]);", 3, "no range"),
        ("y = max_pool(image, size = [2, 2]);", 3, "size has 2 items, but needs 4"),
        ("y = max_pool(x, size = [2, 2], border = 'wrap');", 3, "the border 'wrap'"),
        ("y = conv(image, image, x);", 3, "the bias has the shape [2, 3]"),
        ("y = debox(x, size = [1, 2], output_shape = [2, 9]);", 3, "needs an input of [2, 9]"),
    ],
)
def test_a_wrong_statement_is_refused_with_its_line(body: str, line: int, cause: str, tmp_path: Path) -> None:
    message = refusal(model(tmp_path, body))
    assert message.startswith(f"graph.nnef: line {line}: ")
    assert cause in message


def test_an_update_inside_a_fragment_is_refused_with_its_line(tmp_path: Path) -> None:
    message = refusal(model(tmp_path, f"{V} y = f(v);", f"fragment f{TENSOR} {{\n\nb = update(a, a);\n}}\n"))
    assert message == "graph.nnef: line 4: operation 'update' not allowed inside fragments"


@pytest.mark.parametrize("is_declared", [False, True])
def test_unsupported_operations_are_listed_together_and_nothing_is_written(
    is_declared: bool, tmp_path: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    body = """q = linear_quantize(x, 0.0, 1.0, bits = 8);
        r = max_roi_pool(image, x, 0, output_size = [1, 1]);
        s = mine(q);
        y = mine(s);"""
    folder = model(tmp_path / "model", body, f"fragment mine{TENSOR};" * is_declared)
    assert cli.main([str(folder), "-o", str(tmp_path / "out")]) == 1
    assert capsys.readouterr().err.splitlines()[1:] == [
        "  linear_quantize: 'q' on line 3",
        "  max_roi_pool: 'r' on line 4",
        "  mine: 's' on line 5; 'y' on line 6",
    ]
    assert not (tmp_path / "out").exists()


def test_an_unsupported_operation_that_is_never_reached_does_no_harm(tmp_path: Path) -> None:
    folder = model(tmp_path, "y = linear_quantize(x, 0.0, 1.0, bits = 8) if 1 > 2 else x;")
    assert cli.read(folder, Options()).recording


@pytest.mark.parametrize(
    ("definition", "cause"),
    [
        ("b = f(a, n = n + 1);", "parser crashed"),
        ("b = a * scalar(1 / (n - n));", "divided an integer by zero"),
        ("b = f(f(a, n = n - 1), n = n - 1) if n > 45 else a + a;", "operations exceed the limit"),
        ("b = add_n([a] * 2000000000);", "limit of 20,000 operations"),
        (f"b = {'(' * 100_000}a{')' * 100_000};", "nested too deeply"),
    ],
    ids=range(5),
)
def test_a_runaway_fragment_is_an_error(definition: str, cause: str, tmp_path: Path) -> None:
    fragment = f"fragment f(a: tensor<scalar>, n: integer) -> (b: tensor<scalar>) {{ {definition} }}"
    assert cause in refusal(model(tmp_path, "y = f(x, n = 60);", fragment))


def test_a_parser_that_hangs_is_stopped(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(limits, "PARSER_SECONDS", 0.3)
    fragment = "fragment f(n: integer) -> (m: integer) { m = f(n = n - 1) * f(n = n - 1) if n > 0 else 1; }"
    start = time.monotonic()
    assert "took more than 0.3 seconds" in refusal(model(tmp_path, "y = x * scalar(f(n = 60));", fragment))
    assert time.monotonic() - start < 5


@pytest.mark.parametrize(
    ("expression", "tight", "greedy"),
    [
        ("-x + 1.0", "(-x) + 1.0", "-(x + 1.0)"),
        ("x * -2.0 - x", "x * (-2.0) - x", "x * -(2.0 - x)"),
        ("x / -2.0 * x", "x / (-2.0) * x", "x / -(2.0 * x)"),
        ("x ^ -x ^ x", "x ^ (-x) ^ x", "x ^ -(x ^ x)"),
        ("-exp(x) if 1 > 2 else x", "(-exp(x)) if 1 > 2 else x", "-(exp(x) if 1 > 2 else x)"),
    ],
)
def test_a_sign_of_unclear_reach_is_refused(expression: str, tight: str, greedy: str, tmp_path: Path) -> None:
    message = refusal(model(tmp_path, f"y = {expression};"))
    assert "line 3: " in message
    assert f"Write '{tight}', or '{greedy}'" in message


@pytest.mark.parametrize("expression", ["(-x) + x", "-(x + x)", "-x * x", "x - x + x", "clamp(x, -1.0, 1.0) + x"])
def test_a_sign_of_clear_reach_is_taken(expression: str, tmp_path: Path) -> None:
    assert cli.read(model(tmp_path, f"y = {expression};"), Options(record=False)).notes == []
