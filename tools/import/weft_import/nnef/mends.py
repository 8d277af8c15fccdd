"""Expressions of NNEF that Khronos's parser refuses or reads in its own way. A mend respells one, on the same line."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ..errors import ModelError, quoted
from .tokens import CLOSING, Token, made, reach, starts_generic_call

_BELOW_LOGIC = frozenset({",", "=", ":", "if", "else", "in", "yield"})
_BELOW_COMPARISON = _BELOW_LOGIC | {"&&", "||"}
_FUNCTIONS = {"&&": "and", "||": "or", "!": "not"}


def mended(tokens: Sequence[Token]) -> list[Token]:
    """The tokens after all the mends that do not depend on types."""
    return _with_texts_compared(_with_calls_enclosed(_with_extensions_separated(tokens)))


def _with_extensions_separated(tokens: Sequence[Token]) -> list[Token]:
    """`extension a b;` as `extension a, b;`."""
    result = list(tokens[:1])
    for before, token in pairwise(tokens):
        if before.text.startswith("KHR_") and token.text.startswith("KHR_"):
            result.append(Token(",", token.line))
        result.append(token)
    return result


def _with_calls_enclosed(tokens: Sequence[Token]) -> list[Token]:
    """`f(g<scalar>(x))` as `f((g<scalar>(x)))`: the parser takes an argument's `<` for a comparison."""
    result = list(tokens)
    for at in range(len(tokens) - 5, 0, -1):
        if tokens[at - 1].text in ("(", ",") and starts_generic_call(tokens, at):
            result.insert(reach(result, at + 5, 1, frozenset()), Token(")", tokens[at].line))
            result.insert(at, Token("(", tokens[at].line))
    return result


def _with_texts_compared(tokens: Sequence[Token]) -> list[Token]:
    """`a == 'text'` as `a in ['text']`, and likewise `!=`: the parser compares only numbers."""
    result = list(tokens)
    for at in range(len(tokens) - 2, 0, -1):
        if result[at].text in ("==", "!=") and any(result[at + side].text[0] in "'\"" for side in (-1, 1)):
            opening = "(((" if result[at].text == "==" else "(!(("
            result = _joined(result, at, _BELOW_COMPARISON, _BELOW_COMPARISON, (opening, ") in [", "]))"))
    return result


def with_logic_called(tokens: Sequence[Token], start: int, sign: str) -> list[Token]:
    """The first `&&`, `||` or `!` from `start` on as a call: the parser takes them only for attributes."""
    at = next(at for at in range(start, len(tokens)) if tokens[at].text == sign)
    if sign != "!":
        return _joined(tokens, at, _BELOW_LOGIC, _BELOW_COMPARISON, (f"{_FUNCTIONS[sign]}(", ",", ")"))
    end, line = reach(tokens, at + 1, 1, _BELOW_COMPARISON), tokens[at].line
    return [*tokens[:at], *made("not(", line), *tokens[at + 1 : end], *made(")", line), *tokens[end:]]


def refuse_greedy_signs(tokens: Sequence[Token]) -> None:
    """Refuses a unary sign whose value depends on the reader. Khronos's parser applies it to all that follows."""
    for at in range(1, len(tokens) - 1):
        stops = _outranked(tokens, at)
        near = reach(tokens, at + 1 + (tokens[at + 1].text == "-"), 1, _BELOW_LOGIC | stops) if stops else at
        if not stops or near >= len(tokens) or tokens[near].text not in stops:
            continue
        first, end = reach(tokens, at - 1, -1, _BELOW_LOGIC) + 1, reach(tokens, at + 1, 1, frozenset({",", ":"}))
        start, sign = _shown(tokens[first:at]), tokens[at].text
        operand, rest = _shown(tokens[at + 1 : near]), _shown(tokens[near:end])
        tight, greedy = f"{start} ({sign}{operand}) {rest}".strip(), f"{start} {sign}({operand} {rest})".strip()
        raise ModelError(
            f"line {tokens[at].line}: readers of NNEF disagree on how far a leading {sign} reaches. "
            f"Write {quoted(tight)}, or {quoted(greedy)} for the reading of Khronos's tools"
        )


def _outranked(tokens: Sequence[Token], at: int) -> set[str]:
    """If the token is a unary sign, the operators after it that change its value when they are applied first."""
    before, sign = tokens[at - 1], tokens[at].text
    if sign == "!":
        return {"&&", "||", "if"}
    if sign != "-" or before.is_name or before.text in CLOSING or before.text[0].isdigit():
        return set()
    # Only integers mind whether a product or a quotient comes first.
    after_product = {"/"} if tokens[at + 1].text.isdigit() else set()
    return {"+", "-", "if"} | {"*": after_product, "/": {"*", "/"}, "^": {"*", "/", "^"}}.get(before.text, set())


def _shown(tokens: Sequence[Token]) -> str:
    text = " ".join(token.text for token in tokens)
    return re.sub(r"(?<=[(\[]) | (?=[)\],])|(?<=\w) (?=[(\[])", "", text)


def _joined(
    tokens: Sequence[Token], at: int, left: frozenset[str], right: frozenset[str], parts: tuple[str, str, str]
) -> list[Token]:
    """The operator `at` replaced by `parts` around its operands, which reach as far as `left` and `right` allow."""
    first, end = reach(tokens, at - 1, -1, left) + 1, reach(tokens, at + 1, 1, right)
    before, between, after = (made(part, tokens[at].line) for part in parts)
    return [*tokens[:first], *before, *tokens[first:at], *between, *tokens[at + 1 : end], *after, *tokens[end:]]
