"""Checks that docs/reference.md lists the names that clang finds outside `weft::detail`, and no others.

usage: names.py [FLAG...]
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SPACES = ("border", "debug", "fft", "init", "ir", "linalg", "mode", "mpi", "nn", "sparse")
PARAMETERS = {"f", "pool"}  # of the concept `executor`, which clang lists too


def main():
    clang = next(filter(shutil.which, ("clang++-19", "clang++")), None)
    if clang is None:
        return print("skipped: clang is missing")
    source = "".join(f"#include <weft/{each.name}>\n" for each in (ROOT / "include/weft").glob("*.hpp"))
    flags = ["-std=c++20", "-fsyntax-only", f"-I{ROOT}/include", f"-I{ROOT}/test/cuda/emulated", *sys.argv[1:]]
    command = [clang, *flags, "-fopenmp", "-Xclang", "-ast-list", "-xc++", "-"]
    done = subprocess.run(command, input=source, capture_output=True, text=True)
    if missing := re.search(r"'(?!weft)(.*)' file not found", done.stderr):
        return print(f"skipped: {missing[1]} is missing")
    if done.returncode != 0:
        return done.stderr
    pattern = rf"^weft::((?:(?:{'|'.join(SPACES)})::)?[a-z][a-z0-9_]*)$"
    found = re.findall(pattern, re.sub(r"::isa_\w+", "", done.stdout), re.MULTILINE)
    declared = {name for name in found if not name.endswith("detail")} - {*SPACES, *PARAMETERS}
    page = (ROOT / "docs/reference.md").read_text()
    listed = set(re.findall(r"`([a-z][\w:]*)`", " ".join(re.findall(r"^\|(.*?)\|", page, re.MULTILINE))))
    faults = [f"{name} is not listed" for name in declared - listed]
    return "\n".join(faults + [f"{name} does not exist" for name in listed - declared]) or 0


if __name__ == "__main__":
    sys.exit(main())
