"""Races Eigen on awkward sizes, with each compiler and level of optimisation."""

import re
import shutil
from math import prod
from pathlib import Path
from statistics import geometric_mean

from programs import BUILD, ROOT, Times, compiler_command, configure, output_of

FLOOR = 0.8
FEWEST_ELEMENTS = 64  # The floor does not apply to smaller calls, whose time goes to checking the arguments.
BUILDS = (("g++", "-O2"), ("g++", "-O3"), ("clang++-19", "-O2"), ("clang++-19", "-O3"))


def largest_operand(point: str) -> int:
    """A point's name has its extents as the third part, such as 17x3."""
    extents = [int(extent) for extent in point.split("/")[2].split("x")]
    return prod(sorted(extents)[-2:])


def measure_points(command: list[str], program: Path) -> dict[str, tuple[float, float]]:
    """Builds the sweep with a compiler's command. Returns weft's and Eigen's times, or nothing if a tool is missing."""
    eigen = re.findall(r"WEFT_EIGEN_INCLUDE_DIR:PATH=(/.*)", configure())
    if not shutil.which(command[0]) or not eigen:
        print(f"  skipped: {command[0] if eigen else 'Eigen'} is missing")
        return {}
    flags = ["-DNDEBUG", "-fopenmp", "-DEIGEN_DONT_PARALLELIZE", "-isystem", eigen[0]]
    output_of(*command, *flags, *sorted((ROOT / "bench" / "sweep").glob("*.cpp")), "-o", program)
    table = output_of(program)
    program.with_suffix(".txt").write_text(table)
    return {name: (float(own), float(peer)) for name, own, peer in map(str.split, table.splitlines())}


def sweep(compiler: str, level: str) -> Times:
    """Prints the points below the floor, and returns the times of the worst."""
    program = BUILD / f"sweep-{compiler}{level}"
    points = measure_points([*compiler_command(compiler), level], program)
    if not points:
        return {}
    ratios = {name: peer / own for name, (own, peer) in points.items()}
    held = {name: ratio for name, ratio in ratios.items() if largest_operand(name) >= FEWEST_ELEMENTS}
    low = {name: ratio for name, ratio in held.items() if ratio < FLOOR}
    for name, ratio in low.items():
        print(f"  {name}: {ratio:.2f} ({points[name][0]:.3g} s)")
    print(f"  {len(low)} of the {len(held)} points with at least {FEWEST_ELEMENTS} elements are below {FLOOR}.")
    print(f"  The geometric mean of all {len(ratios)} is {geometric_mean(ratios.values()):.2f}.")
    print(f"  All points are in {program.with_suffix('.txt')}. The worst:")
    return dict(zip(("weft", "eigen"), points[min(held, key=held.__getitem__)], strict=True))
