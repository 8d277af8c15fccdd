"""Runs each program, and checks that no AVX instruction can be reached from its function on_baseline.

usage: check.py BASELINE_OBJECT PROGRAM...
"""

import re
import subprocess
import sys


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def main():
    baseline, *programs = sys.argv[1:]
    # Whatever the baseline file calls, it names. The linker may have taken that symbol from the other file.
    named = {line.split()[-1] for line in output_of("nm", "--extern-only", baseline).splitlines()}
    for program in programs:
        output_of(program)
        listing = output_of("objdump", "-d", "--no-show-raw-insn", program)
        functions = re.findall(r"^[0-9a-f]+ <(.*)>:\n((?:.+\n)+)", listing, re.MULTILINE)
        with_avx = {name for name, code in functions if re.search(r":\tv[a-z]", code)}
        if not any("isa_avx2" in name for name in with_avx):
            return f"{program}: no kernel's symbol names AVX2"
        if with_avx & named:
            return f"{program}: the baseline path runs AVX in\n" + output_of("c++filt", *sorted(with_avx & named))
    return 0


if __name__ == "__main__":
    sys.exit(main())
