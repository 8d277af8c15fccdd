"""Races Eigen on awkward sizes, with each compiler and level of optimisation."""

import re
import shutil
from math import prod
from statistics import geometric_mean

from programs import BUILD, ROOT, Times, compiler_command, configure, output_of

FLOOR = 0.8
FEWEST_ELEMENTS = 64  # The floor does not apply to smaller calls, whose time goes to checking the arguments.
BUILDS = (("g++", "-O2"), ("g++", "-O3"), ("clang++-19", "-O2"), ("clang++-19", "-O3"))


def largest_operand(point: str) -> int:
    """A point's name has its extents as the third part, such as 17x3."""
    extents = [int(extent) for extent in point.split("/")[2].split("x")]
    return prod(sorted(extents)[-2:])


def sweep(compiler: str, level: str) -> Times:
    """Prints the points below the floor, and returns the times of the worst."""
    eigen = re.findall(r"WEFT_EIGEN_INCLUDE_DIR:PATH=(/.*)", configure())
    if not shutil.which(compiler) or not eigen:
        print(f"  skipped: {compiler if eigen else 'Eigen'} is missing")
        return {}
    program, sources = BUILD / f"sweep-{compiler}{level}", sorted((ROOT / "bench" / "sweep").glob("*.cpp"))
    flags = [level, "-DNDEBUG", "-fopenmp", "-DEIGEN_DONT_PARALLELIZE", "-isystem", eigen[0]]
    output_of(*compiler_command(compiler), *flags, *sources, "-o", program)
    table = output_of(program)
    program.with_suffix(".txt").write_text(table)
    points = {name: (float(own), float(peer)) for name, own, peer in map(str.split, table.splitlines())}
    ratios = {name: peer / own for name, (own, peer) in points.items()}
    held = {name: ratio for name, ratio in ratios.items() if largest_operand(name) >= FEWEST_ELEMENTS}
    low = {name: ratio for name, ratio in held.items() if ratio < FLOOR}
    for name, ratio in low.items():
        print(f"  {name}: {ratio:.2f} ({points[name][0]:.3g} s)")
    print(f"  {len(low)} of the {len(held)} points with at least {FEWEST_ELEMENTS} elements are below {FLOOR}.")
    print(f"  The geometric mean of all {len(ratios)} is {geometric_mean(ratios.values()):.2f}.")
    print(f"  All points are in {program.with_suffix('.txt')}. The worst:")
    return dict(zip(("weft", "eigen"), points[min(held, key=held.__getitem__)], strict=True))
