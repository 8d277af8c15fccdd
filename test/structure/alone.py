"""Checks that every header compiles alone.

A header starts with the precompiled form of another that it includes anyway, so it sees nothing that it would not.

usage: alone.py FOLDER COMPILER [FLAG...]
"""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[2] / "include"
HEADERS = sorted(str(each.relative_to(INCLUDE)) for each in INCLUDE.rglob("*.hpp"))
FOLDER, *COMMAND = sys.argv[1:]
# Costs are in bytes of weft's own text that take as long to compile.
XSIMD_COST, OTHER_LIBRARY_COST, LOADING_COST = 500_000, 15_000, 30_000


@cache
def closure(header):
    """The header, and all that it includes outside of any `#if`."""
    found, depth = {header}, 0
    if header.startswith("weft/"):
        for directive, name in re.findall(r"^#(if|endif|include <(.*)>)", (INCLUDE / header).read_text(), re.MULTILINE):
            depth += {"if": 1, "endif": -1}.get(directive, 0)
            if name and depth == 0:
                found |= closure(name)
    return frozenset(found)


@cache
def own_cost(header):
    if header.startswith("weft/"):
        return (INCLUDE / header).stat().st_size
    return XSIMD_COST if header.startswith("xsimd/") else OTHER_LIBRARY_COST


def choose_starts():
    """For each header, the one to start with, if any. It greedily precompiles whichever saves most, while that pays."""
    cost = {header: sum(map(own_cost, closure(header))) for header in HEADERS}
    users = {header: [each for each in HEADERS if header in closure(each) and each != header] for header in HEADERS}
    starts, saved = {}, dict.fromkeys(HEADERS, LOADING_COST)

    def gain(start):
        return sum(max(cost[start] - saved[each], 0) for each in users[start]) - 2 * cost[start] - 10 * LOADING_COST

    while gain(best := max(HEADERS, key=gain)) > 0:
        for each in users[best]:
            if cost[best] > saved[each]:
                starts[each], saved[each] = best, cost[best]
    return starts


def wrapper_of(start):
    return Path(FOLDER, start.replace("/", "-"))


def compiles(header, *arguments):
    command = [*COMMAND, f"-I{INCLUDE}", *arguments]
    done = subprocess.run(command, input=f"#include <{header}>\n", capture_output=True, text=True)
    if done.returncode != 0:
        print(f"{header} does not compile alone:\n{done.stderr}", flush=True)
    return done.returncode == 0


def precompiles(start):
    wrapper = wrapper_of(start)
    wrapper.write_text(f"#include <{start}>\n")
    return compiles(start, "-xc++-header", wrapper, "-o", f"{wrapper}.gch")


def main():
    starts = choose_starts()
    Path(FOLDER).mkdir(parents=True, exist_ok=True)

    def is_sound(header):
        start = ["-Winvalid-pch", "-include", wrapper_of(starts[header])] if header in starts else []
        return compiles(header, *start, "-fsyntax-only", "-xc++", "-")

    with ThreadPoolExecutor(int(os.environ.get("WEFT_JOBS", "2"))) as pool:
        if not all(list(pool.map(precompiles, set(starts.values())))):
            return 1
        passed = sum(pool.map(is_sound, HEADERS))
    for each in Path(FOLDER).glob("*.gch"):
        each.unlink()
    print(f"{passed} passed, {len(HEADERS) - passed} failed")
    return int(passed < len(HEADERS) or not HEADERS)


if __name__ == "__main__":
    sys.exit(main())
