"""From the text of a graph to a `Document`, through Khronos's parser."""

import itertools
import json
import re
from collections.abc import Collection, Iterable
from typing import Any

import nnef

from ..errors import ModelError, located, quoted, require
from ..isolation import Stopped, isolated
from ..limits import NODES, enforce
from . import limits, mends
from .document import Document, Operand, Operation
from .tokens import Token, calls, made, statements, targets, tokenize

# Standard operations that the parser expands by their definitions, which are as good as any lowering.
EXPANDED = frozenset(
    {"separable_conv", "separable_deconv", "nearest_downsample", "area_downsample", "max_pool_with_index", "rms_pool"}
    | {"local_response_normalization", "local_mean_normalization", "local_variance_normalization"}
    | {"local_contrast_normalization", "l1_normalization", "l2_normalization", "moments", "softabs", "copy_n"}
)

_ERROR = re.compile(r"Parse error in '(\w+)' \[(\d+):\d+\] (.*)")
_TENSOR_LOGIC = re.compile(r"invalid operand type.*'tensor<logical>'.* for operation '(&&|\|\||!)'")


def parse(content: bytes, supported: Collection[str]) -> Document:
    """The graph in a file's content, in terms of the `supported` operations. All others are refused in one message."""
    text = content.decode(json.detect_encoding(content), errors="replace")
    try:
        return isolated(lambda: _document(text, supported), limits.PARSER_SECONDS, limits.PARSER_BYTES)
    except Stopped as how:
        raise ModelError(
            f"Khronos's parser {how}. Look for a fragment that recurses without end, for an expansion beyond the "
            f"limit of {NODES:,} operations, or for an expression that is nested too deeply or has no value"
        ) from None


def _document(text: str, supported: Collection[str]) -> Document:
    tokens = tokenize(re.sub(r"\r\n?", "\n", text))
    _check_tokens(tokens)
    fragments = {each.fragment for each in statements(tokens) if each.fragment}
    _check_calls(tokens, {*supported, *EXPANDED, *fragments})
    named = {name for each in statements(tokens) if not each.fragment for name in targets(tokens, each)}
    mark = next(prefix for number in itertools.count() if (prefix := f"weft{number}_") not in text)
    tokens = _marked(mends.mended(tokens), mark)
    graph, tokens = _parsed(tokens, sorted(EXPANDED | fragments))
    mends.refuse_greedy_signs(tokens)
    operations, outputs, line = [], {}, 0
    for native in graph.operations:
        results = [str(name) for value in native.outputs.values() for name in _each(value)]
        if results and results[0].startswith(f"{mark}line_"):
            line = int(results[0].rsplit("_", 1)[1])
        elif results and results[0].startswith(f"{mark}result_"):
            with located(f"line {line}"):
                outputs[results[0].removeprefix(f"{mark}result_")] = _operand(native.inputs["x"])
        else:
            operations.append(_operation(native, results, line))
            enforce("operations", len(operations), NODES)
    _refuse((each.name, each.results, each.line) for each in operations if each.name not in supported)
    return Document(list(graph.inputs), outputs, operations, named)


def _check_tokens(tokens: list[Token]) -> None:
    for text, line in tokens:
        if len(text) == 1 and not " " < text <= "~":
            raise ModelError(f"line {line}: the character {quoted(text)} has no place in an NNEF graph")
        # The parser would wrap it around.
        if text.isdigit() and (len(text.lstrip("0")) > 10 or int(text[-10:]) >= 2**31):
            raise ModelError(f"line {line}: the integer {text[:40]} exceeds the limit of {2**31 - 1:,}")
    words = [token.text for token in tokens]
    require(words, "it is empty or truncated: it has no graph")
    require(
        words[0] == "version", f"line {tokens[0].line}: an NNEF graph starts with `version`, not {quoted(words[0])}"
    )
    is_whole = "graph" in words and "}" in words[words.index("graph") :]
    require(is_whole, f"line {tokens[-1].line}: it is truncated: it ends before the graph's closing brace")


def _check_calls(tokens: list[Token], known: set[str]) -> None:
    """The parser stops at the first operation that has no declaration. This lists it with all the others."""
    declared = {tokens[at + 1].text for at, token in enumerate(tokens[:-1]) if token.text == "fragment"}
    unknown = [
        (call.text, targets(tokens, statement), call.line)
        for statement in statements(tokens)
        for call in calls(tokens, statement)
        if call.text not in known
    ]
    declared |= nnef.StandardOperations - {"max_unpool", "avg_unpool"}
    if any(name not in declared for name, _, _ in unknown):
        _refuse(unknown)


def _refuse(unsupported: Iterable[tuple[str, list[str], int]]) -> None:
    uses: dict[str, list[str]] = {}
    for name, results, line in unsupported:
        uses.setdefault(name, []).append(f"{', '.join(map(quoted, results))} on line {line}")
    rows = [f"\n  {name}: {'; '.join(places)}" for name, places in uses.items()]
    require(not rows, "these operations are unsupported:" + "".join(rows))


def _marked(tokens: list[Token], mark: str) -> list[Token]:
    """Adds statements that show in the parser's result: it gives no lines, and loses a result such as `y = x;`."""
    body = [statement for statement in statements(tokens) if statement.fragment is None]
    if not body:
        return tokens
    result = tokens[: body[0].span.start]
    words = [token.text for token in result]
    arrow = len(words) - words[::-1].index("->") if "->" in words else len(words)
    assigned = {}
    for number, statement in enumerate(body):
        line = tokens[statement.span.start].line
        result += made(f"{mark}line_{number}_{line} = copy(0);", line)
        result += tokens[statement.span.start : statement.span.stop]
        assigned.update(dict.fromkeys(targets(tokens, statement), line))
    for name in dict.fromkeys(words[arrow:]):
        if name in assigned:
            result += made(f"{mark}result_{name} = copy({name});", assigned[name])
    return result + tokens[body[-1].span.stop :]


def _parsed(tokens: list[Token], expanded: list[str]) -> tuple[Any, list[Token]]:
    """The parser's graph, and the tokens as they had to be mended for it."""
    while True:
        try:
            # With a line for each token, an error's line number tells the token.
            return nnef.parse_string("\n".join(token.text for token in tokens), lowered=expanded), tokens
        except nnef.Error as error:
            found = _ERROR.match(str(error))
            if not found or found[1] != "input":
                raise ModelError(quoted(str(error))) from None
            at, complaint = min(int(found[2]), len(tokens)) - 1, found[3]
        if not (logic := _TENSOR_LOGIC.match(complaint)):
            raise ModelError(f"line {tokens[at].line}: {complaint if complaint.isprintable() else quoted(complaint)}")
        tokens = mends.with_logic_called(tokens, at, logic[1])


def _each(value: Any) -> list[Any]:
    return [item for part in value for item in _each(part)] if isinstance(value, list | tuple) else [value]


def _operand(value: Any) -> Operand:
    if isinstance(value, nnef.Identifier):
        return str(value)
    require(not isinstance(value, str), "tensors of strings are unsupported")
    if not isinstance(value, float | int):
        raise ModelError("Khronos's parser cannot evaluate an argument")
    return value


def _operation(native: Any, results: list[str], line: int) -> Operation:
    with located(f"line {line}: {native.name}"):
        require(native.dtype != "string", "tensors of strings are unsupported")
        for name, value in native.attribs.items():
            require(None not in _each(value), f"Khronos's parser cannot evaluate its {name}")
        inputs: dict[str, Operand | list[Operand]] = {
            name: [_operand(item) for item in _each(value)] if isinstance(value, list | tuple) else _operand(value)
            for name, value in native.inputs.items()
        }
    return Operation(native.name, inputs, dict(native.attribs), results, native.dtype or "", line)
