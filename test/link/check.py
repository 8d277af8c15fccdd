"""Checks that files built for different instruction sets can be linked together.

The linker keeps one copy of each weak function. So one that holds an instruction beyond baseline x86-64, or calls a
function of one instruction set, needs that set in its name, whether or not a baseline file here happens to call it.

usage: check.py BASELINE_OBJECT AVX2_OBJECT... --programs PROGRAM...
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

BEYOND_BASELINE = re.compile(
    r":\t(v[a-z]|andn |bextr|bls[imr]|bzhi|lzcnt|movbe|mulx|pdep|pext |popcnt|(ror|sar|sh[lr])x)"
)
NAMES_AVX2 = re.compile(r"isa_avx2|5xsimd.*(avx|fma3)")
# A rewrite of a graph is emitted because an operation's table points to it, but it runs only in the compiler.
REWRITE = re.compile(r"^_ZN4weft6detail[0-9]+[a-z_]+ERNS0_(5graph|7builder|6tracer)E")

HANDLES_FILES = re.compile(r"(6detail|_)2io[0-9]|14exported_store.*E4(load|save)E")


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def complete(symbol):
    """One name for the several symbols of a constructor or a destructor."""
    return symbol.replace("C2E", "C1E").replace("D2E", "D1E").replace("C2B", "C1B").replace("D2B", "D1B")


def functions_in(file):
    """The functions that go beyond the baseline, and for each function the symbols that it refers to."""
    advanced, references, name = set(), {}, None
    for line in output_of("objdump", "-d", "--reloc", "--no-show-raw-insn", file).splitlines():
        if line.endswith(">:"):
            name = complete(line[line.index("<") + 1 : -2])
            references.setdefault(name, set())
        elif "R_X86_64_" in line[:40]:
            references[name].add(complete(line.split()[-1].split("-")[0].split("+")[0]))
        elif BEYOND_BASELINE.search(line[:40]):
            advanced.add(name)
    return advanced, references


def symbols(file, kinds):
    lines = map(str.split, output_of("nm", "-P", file).splitlines())
    return {complete(name) for name, kind, *_ in lines if kind in kinds}


def running(callees):
    """The functions that can run. Those of other libraries that only files need are not weft's to name."""
    called = set().union(*(others - {name} for name, others in callees.items()))
    waiting = [name for name in callees if (name not in called or NAMES_AVX2.search(name)) and not REWRITE.search(name)]
    reached = set(waiting)
    while waiting:
        name = waiting.pop()
        fresh = {each for each in callees[name] - reached if "4weft" in each or not HANDLES_FILES.search(name)}
        reached |= fresh
        waiting += fresh
    return reached


def complaint(file, words, names):
    return f"{file}: {words}\n" + output_of("c++filt", *sorted(names)) if names else ""


def check_object(file):
    with tempfile.TemporaryDirectory() as folder:
        # objdump takes minutes over an object that has a section for each function.
        script, merged = Path(folder, "merge.ld"), Path(folder, "merged.o")
        script.write_text("SECTIONS { .text : { *(.text .text.*) } }")
        output_of("ld", "-r", "--force-group-allocation", "-T", script, file, "-o", merged)
        advanced, references = functions_in(merged)
    if not any("isa_avx2" in name for name in advanced):
        return f"{file}: no kernel's symbol names AVX2"
    callees = {name: others & references.keys() for name, others in references.items()}
    shared = {name for name in running(callees) & symbols(file, "W") if not NAMES_AVX2.search(name)}
    wrong = {name for name in shared if name in advanced or any(map(NAMES_AVX2.search, callees[name]))}
    return complaint(file, "these need WEFT_INLINE, WEFT_PER_ISA or the namespace WEFT_ISA:", wrong)


def check_program(program, baseline):
    output_of(program)
    # Whatever the baseline file calls, it names. The linker may have taken that symbol from the other file.
    return complaint(program, "the baseline path runs AVX in", functions_in(program)[0] & symbols(baseline, "TUW"))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("baseline")
    parser.add_argument("objects", nargs="+")
    parser.add_argument("--programs", nargs="+", required=True)
    given = parser.parse_args()
    found = [*map(check_object, given.objects), *(check_program(each, given.baseline) for each in given.programs)]
    return "\n".join(filter(None, found)) or 0


if __name__ == "__main__":
    sys.exit(main())
