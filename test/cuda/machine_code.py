"""Checks that every kernel which nvcc has built stores something, and neither traps, spills nor fuses unasked.

usage: machine_code.py FOLDER, which holds nvcc's .ptx files, its .o files, and its output with -Xptxas -v as .log files
"""

import re
import subprocess
import sys
from pathlib import Path

ENTRY = re.compile(r"\.entry\s+(\w+)(.*?)^}", re.DOTALL | re.MULTILINE)
STORE = re.compile(r"\b(st|atom|red)\.(?!local|shared|param)")
SPILLS = re.compile(
    r"Function properties for (\w+)\s+\d+ bytes stack frame, (\d+) bytes spill stores.*\n.*Used (\d+) reg"
)
HELD_REGISTERS = (*range(73, 81), *range(121, 129))  # of a kernel that has to fit three or two times
MOST_HELD_SPILL = 128


def flaws_in_ptx(text):
    found = ["it traps"] if re.search(r"\btrap;", text) else []
    # The assembler may still fuse a sum that has no rounding mode.
    if any(name == "never_fused" and body.count("add.rn.f32") != 2 for name, body in ENTRY.findall(text)):
        found.append("never_fused fuses")
    return found + [f"{name} stores nothing" for name, body in ENTRY.findall(text) if not STORE.search(body)]


def is_held(name, registers):
    """Loops with borders and reductions with several sweeps give up a few registers, so that more blocks run."""
    return registers in HELD_REGISTERS and ("4edgeI" in name or "16reduction_kernelI" in name)


def flaws_in_log(text):
    missing = [f"nothing is built for {target}" for target in ("sm_80", "sm_90") if f"for '{target}'" not in text]
    return missing + [
        f"{name} spills {size} bytes"
        for name, size, registers in SPILLS.findall(text)
        if int(size) > (MOST_HELD_SPILL if is_held(name, int(registers)) else 0)
    ]


def kernels_missing_in(text, built):
    """Those that the host's code launches, though nvcc has not built them, because the two have planned differently."""

    def output(*command, given=None):
        return subprocess.run(command, input=given, capture_output=True, text=True, check=True).stdout

    def plain(names):
        return set(output("c++filt", "--no-recurse-limit", given="\n".join(names)).splitlines())

    launched = re.findall(r" (_ZN4weft\w*?5entryI\w+)$", output("nm", built), re.MULTILINE)
    return [f"only the host has {name}" for name in plain(launched) - plain(name for name, _ in ENTRY.findall(text))]


def main():
    assert flaws_in_ptx(".entry idle()\n{\n st.local.u32 [%rd1], 0;\n trap;\n}") == ["it traps", "idle stores nothing"]
    assert flaws_in_ptx(".entry never_fused()\n{\n add.f32 a, b, c;\n st.global.f32 d, a;\n}") == ["never_fused fuses"]
    assert (
        len(flaws_in_log("Function properties for f\n    8 bytes stack frame, 8 bytes spill stores\nUsed 80 reg")) == 3
    )
    folder = Path(sys.argv[1])
    kernels, flaws = 0, []
    for path in sorted(folder.glob("*.ptx")):
        text = path.read_text()
        # Thrust has a kernel that is meant to be empty.
        kernels += sum("weft" in name for name, _ in ENTRY.findall(text))
        found = flaws_in_ptx(text) + (flaws_in_log(path.with_suffix(".log").read_text()) if "weft" in text else [])
        found += kernels_missing_in(text, path.with_suffix(".o"))
        flaws += [f"{path.stem}: {flaw}" for flaw in found if "EmptyKernel" not in flaw]
    print(*flaws, f"{kernels} kernels, {len(flaws)} flaws", sep="\n")
    return int(bool(flaws) or kernels == 0)


if __name__ == "__main__":
    sys.exit(main())
