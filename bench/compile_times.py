"""Times the compiler, against a file that only includes xsimd."""

import os
import shlex
import shutil
import subprocess
import time
from functools import cache
from pathlib import Path

from programs import BUILD, ROOT, Times, compiler_command, configure, output_of

COMPILERS = ("g++", "clang++-14", "clang++-19")
SUBJECTS = (
    {"example": ("examples/adam.cpp",)}
    | {name: (f"examples/{name}/main.cpp", "-isystem/usr/include/stb") for name in ("resnet", "minilm", "gpt2")}
    | {str(nodes): ("bench/layers.cpp", f"-DNODES={nodes}") for nodes in (10, 100, 1000, 5000)}
    | {f"reactions-{count}": ("bench/reactions.cpp", f"-DREACTIONS={count}") for count in (300, 1000)}
    | {"weno": ("bench/weno_adjoint.cpp",)}
)
WITH_LIBRARY = ("example", "100", "1000", "resnet")
RUNS = 3
LONG_SECONDS = 30  # a build that takes longer is not repeated


def compile_once(compiler: str, source: Path, *flags: str) -> tuple[float, int] | None:
    """Returns the seconds and the peak memory in MB, unless it fails. The limits are those that weft::weft sets."""
    limits = ["-fconstexpr-steps=2000000000"] if "clang" in compiler else []
    command = [*compiler_command(compiler), "-O2", *limits, *flags]
    start = time.perf_counter()
    process = subprocess.Popen([*command, "-c", str(source), "-o", os.devnull])
    _, failure, usage = os.wait4(process.pid, 0)
    return None if failure else (time.perf_counter() - start, usage.ru_maxrss // 1024)


@cache
def precompiled_flags(compiler: str) -> tuple[str, ...]:
    """Builds weft::precompiled with the flags of the rows, and returns those that it adds to what links it."""
    folder = BUILD / f"precompiled-{compiler}"
    settings = [f"-DCMAKE_CXX_COMPILER={compiler}", "-DCMAKE_CXX_EXTENSIONS=OFF", "-DCMAKE_BUILD_TYPE="]
    settings += [f"-DCMAKE_CXX_FLAGS={shlex.join([*compiler_command(compiler)[1:], '-O2'])}"]
    output_of(
        "cmake", "-S", ROOT, "-B", folder, "-GNinja", "-DWEFT_BUILD_TESTS=OFF", "-DWEFT_BUILD_EXAMPLES=OFF", *settings
    )
    start = time.perf_counter()
    output_of("cmake", "--build", folder, "--target", "weft_precompiled", "--clean-first", "-j1")
    print(f"  the library and its header, once: {time.perf_counter() - start:.0f} s")
    return f"-include{folder / 'weft_precompiled_files' / 'header.hpp'}", "-Werror=invalid-pch"


def compile_time(compiler: str, precompiled: bool, source: str, *flags: str) -> Times:
    if not shutil.which(compiler):
        print(f"  skipped: {compiler} is missing")
        return {}
    configure()
    baseline = BUILD / "xsimd_only.cpp"
    baseline.write_text("#include <xsimd/xsimd.hpp>\nint main() {}\n")
    flags += precompiled_flags(compiler) if precompiled else ()
    own: list[tuple[float, int]] = []
    peer: list[tuple[float, int]] = []
    for _ in range(RUNS):
        for runs, file, arguments in ((own, ROOT / source, flags), (peer, baseline, ())):
            if runs and runs[0][0] > LONG_SECONDS:
                continue
            if (run := compile_once(compiler, file, *arguments)) is None:
                print(f"  skipped: {compiler} fails")
                return {}
            runs.append(run)
    seconds, unit = min(own)[0], min(peer)[0]
    print(f"  {seconds / unit:.2f} times xsimd alone, in at most {max(memory for _, memory in own)} MB")
    return {"weft": seconds, "xsimd-only": unit}
