"""Runs each program on this CPU and on emulated ones, and checks which instruction set it picks.

usage: dispatch.py PROGRAM...
"""

import shutil
import subprocess
import sys
from pathlib import Path

PICKS = {
    "qemu64": "sse2",
    "SandyBridge": "sse2",
    "Haswell": "avx2_fma",
    "Haswell,-bmi2": "sse2",
    "Haswell,-xsave": "sse2",  # The CPU has AVX2, but the system does not save its registers.
}


def native_pick():
    flags = set(Path("/proc/cpuinfo").read_text().split())
    if {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"} <= flags:
        return "avx512bw_fma"
    return "avx2_fma" if {"avx2", "fma", "bmi2"} <= flags else "sse2"


def main():
    emulator = shutil.which("qemu-x86_64")
    runs = [([], native_pick())] + [([emulator, "-cpu", cpu], pick) for cpu, pick in PICKS.items() if emulator]
    for program in sys.argv[1:]:
        for prefix, wanted in runs:
            result = subprocess.run([*prefix, program], capture_output=True, text=True)
            if result.returncode != 0 or result.stdout.strip() != wanted:
                return f"{wanted} was expected of {result}"
    if not emulator:
        print("skipped: qemu-x86_64 is missing (Debian: qemu-user)")
    return 0


if __name__ == "__main__":
    sys.exit(main())
