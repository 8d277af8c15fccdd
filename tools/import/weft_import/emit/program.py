"""The program that runs a model on .npy files, and its CMake project."""

import json
import re
from importlib import metadata, resources
from pathlib import Path
from urllib.parse import unquote, urlparse

from ..graph.builder import Graph
from ..graph.elements import cpp_type, is_floating
from ..graph.extents import Extent, dim, multiple_of, substituted
from ..graph.spelling import spell_for_integers
from ..graph.value import Value
from .header import dims_of
from .layout import wrapped
from .statements import Body

_TOLERANCES = {"bfloat16": "5e-2", "float16": "1e-2", "float32": "1e-4", "float64": "1e-10"}
_JSON = """
find_path(WEFT_JSON_INCLUDE_DIR nlohmann/json.hpp)
if(NOT WEFT_JSON_INCLUDE_DIR)
    message(FATAL_ERROR "Reading safetensors needs nlohmann-json (Debian: nlohmann-json3-dev). Install it, set "
                        "WEFT_JSON_INCLUDE_DIR, or import the model with --embed.")
endif()
target_include_directories(run_@name@ SYSTEM PRIVATE ${WEFT_JSON_INCLUDE_DIR})
"""
_TEST = """
enable_testing()
add_test(NAME recording COMMAND run_@name@ --folder ${CMAKE_CURRENT_SOURCE_DIR} --check)
"""


def template(name: str) -> str:
    """A file of the folder `templates`."""
    return resources.files("weft_import").joinpath("templates", name).read_text(encoding="ascii")


def runner(graph: Graph, body: Body, name: str, embed: bool) -> str:
    """The class `name_runner`, which `driver::run` takes."""
    loads = bool(body.weights) and not embed
    start = f"explicit {name}_runner(const driver::path&{' folder' * loads}) {{"
    ports = ", ".join(f'"{port}"' for port in body.inputs + body.outputs)
    lines = [
        f"class {name}_runner {{\npublic:",
        f'    {start}\n        weft::load_safetensors(store_, folder / "{name}.safetensors");\n    }}'
        if loads
        else f"    {start}}}",
        f"\n    static std::vector<std::string> ports() {{\n{wrapped(f'return {{{ports}}};', 8)}\n    }}",
        "\n    void operator()(driver::files& files) {",
        *(wrapped(statement, 8) for statement in _call(graph, bool(body.weights))),
        "    }\n\nprivate:",
        *[f"    weft::weights store_{f' = models::{name}::load_weights()' * embed};"] * bool(body.weights),
        f"    weft::program<models::{name}::graph> program_;\n}};\n",
    ]
    return "\n".join(lines)


def _call(graph: Graph, has_store: bool) -> list[str]:
    """Its names are numbered, so that none of the model's can meet one of the program's."""
    inputs = [f"input_{i}" for i in range(len(graph.inputs))]
    outputs = [f"output_{i}" for i in range(len(graph.outputs))]
    sizes = {name: dim(_size_of(graph, name)) for name in dims_of(graph)}

    def formula(extent: Extent) -> str:
        return spell_for_integers(substituted(extent, sizes))

    return [
        *(
            f"const auto {inputs[i]} = driver::array<{cpp_type(x.dtype)}, {len(x.held_shape)}>::load(files.paths[{i}]);"
            for i, x in enumerate(graph.inputs)
        ),
        *(
            f"const driver::array<{cpp_type(y.dtype)}, {len(y.held_shape)}> {output}"
            f"(driver::shape{{{', '.join(map(formula, y.held_shape))}}});"
            for output, (_, y) in zip(outputs, graph.outputs, strict=True)
        ),
        f"program_({', '.join(['store_'] * has_store + [f'{port}.port()' for port in inputs + outputs])});",
        *(
            f"files.deliver({index}, {output}, {_tolerance(y)});"
            for index, (output, (_, y)) in enumerate(zip(outputs, graph.outputs, strict=True), len(inputs))
        ),
    ]


def _tolerance(output: Value) -> str:
    """By the coarsest type in which a step towards the output rounds. weft rounds 16-bit steps to `float` only."""
    steps = {output}
    for value in reversed(output.graph.values):
        if value in steps:
            steps.update(each for each in value.operands if each.parts or is_floating(each.dtype))
    types = {output.dtype.name, *(value.dtype.name for value in steps if value.code and value.known is None)}
    return next((tolerance for name, tolerance in _TOLERANCES.items() if name in types), "0")


def _size_of(graph: Graph, name: str) -> str:
    """C++ for the value of a dim, from the first axis that is a multiple of it."""
    for index, x in enumerate(graph.inputs):
        for axis, extent in enumerate(x.shape):
            if times := multiple_of(extent, name):
                size = f"input_{index}.extents[{axis}]"
                return size if times == 1 else f"({size} / {times})"
    raise AssertionError(f"no input has the dim {name}")


def main_file(graph: Graph, body: Body, name: str, embed: bool) -> str:
    """main.cpp."""
    loads = bool(body.weights) and not embed
    return (
        "// Runs the model on .npy files, or checks it against its recording. Try --help.\n"
        + "#include <weft/io.hpp>\n" * loads
        + f'\n#include "driver.hpp"\n#include "{name}.hpp"\n\n{runner(graph, body, name, embed)}\n'
        + "int main(int count, char** words) {\n"
        + wrapped(f"return driver::run<{name}_runner>({{words, words + count}}, driver::path(__FILE__).parent_path());")
        + "\n}\n"
    )


def cmake_file(name: str, loads_safetensors: bool, has_recording: bool) -> str:
    """CMakeLists.txt."""
    text = template("CMakeLists.txt.in").rstrip().replace("@safetensors@", _JSON * loads_safetensors)
    text = text.replace("@test@", _TEST * has_recording).replace("@name@", name)
    return text.replace("@checkout@", re.sub(r'[\\"$;]', r"\\\g<0>", str(checkout() or "")))


def checkout() -> Path | None:
    """The checkout of weft that this package lies in, or that pip installed it from."""
    places = [Path(__file__).resolve()]
    for package in metadata.distributions(name="weft-import"):
        origin = json.loads(package.read_text("direct_url.json") or "{}").get("url", "")
        if origin.startswith("file:"):
            places.append(Path(unquote(urlparse(origin).path)))
    folders = (folder for place in places for folder in place.parents)
    return next((folder for folder in folders if (folder / "include/weft/weft.hpp").is_file()), None)
