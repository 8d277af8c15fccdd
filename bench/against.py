"""Races the working tree's headers against those of the commit in WEFT_AGAINST, on the same programs."""

import os
from functools import cache
from pathlib import Path

from awkward import FEWEST_ELEMENTS, largest_operand, measure_points
from programs import BUILD, ROOT, Times, compiler_command, configure, output_of, times_in


@cache
def sides() -> dict[str, Path]:
    """The folder of each side's headers."""
    configure()
    commit = output_of("git", "-C", ROOT, "rev-parse", "--verify", os.environ.get("WEFT_AGAINST", "HEAD")).strip()
    folder = BUILD / commit
    folder.mkdir(exist_ok=True)
    output_of("git", "-C", ROOT, "archive", "-o", folder / "headers.tar", commit, "include")
    output_of("tar", "-xf", folder / "headers.tar", "-C", folder)
    return {"weft": ROOT / "include", "before": folder / "include"}


@cache
def built(source: str, side: str) -> Path:
    program, command = BUILD / f"{source}-{side}", compiler_command("g++", sides()[side])
    flags = ["-O3", "-DNDEBUG", "-fopenmp", f"-I{ROOT / 'examples'}"]
    output_of(*command, *flags, ROOT / "bench" / f"{source}.cpp", "-ldl", "-o", program)
    return program


def row_against(source: str, *arguments: str) -> Times:
    """The least of three runs of each side."""
    rounds = [{side: times_in(output_of(built(source, side), *arguments))["weft"] for side in sides()} for _ in "123"]
    return {side: min(times[side] for times in rounds) for side in sides()}


def small_calls_against() -> Times:
    """Returns the times of the small call that has lost most."""
    own, before = (
        measure_points([*compiler_command("g++", headers), "-O2"], BUILD / f"sweep-{side}")
        for side, headers in sides().items()
    )
    losses = {name: own[name][0] - before[name][0] for name in own if largest_operand(name) < FEWEST_ELEMENTS}
    if not losses:
        return {}
    worst = max(losses, key=losses.__getitem__)
    print(f"  Of {len(losses)} calls, {worst} has lost most: {losses[worst] * 1e9:+.1f} ns.")
    return {"weft": own[worst][0], "before": before[worst][0]}
