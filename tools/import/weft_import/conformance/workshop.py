"""Compiling many imported models into one program."""

import os
import re
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..emit import program
from ..errors import ModelError, require

_WARNINGS = ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror"]
_COMPILE_SECONDS = 1800


def compiler() -> tuple[list[str], bool]:
    """The command that builds a model quickly, and whether it is clang. That is $CXX, with $CXXFLAGS last."""
    command = shlex.split(os.environ.get("CXX", "c++"))
    is_clang = b"clang" in subprocess.run([*command, "--version"], capture_output=True, check=True).stdout
    limit = "-fconstexpr-steps=2000000000" if is_clang else "-fconstexpr-ops-limit=4000000000"
    command += ["-std=c++20", "-O0", "-DWEFT_DETAIL_ONE_INSTRUCTION_SET", "-march=native", limit, *_WARNINGS]
    if not is_clang:  # Collect less garbage, and emit no unused constants.
        command += ["--param=ggc-min-heapsize=1000000", "-ftoplevel-reorder"]
    if checkout := program.checkout():
        command.append(f"-I{checkout / 'include'}")
    return command + shlex.split(os.environ.get("CXXFLAGS", "")), is_clang


class Workshop:
    """A folder with a precompiled header."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._command, is_clang = compiler()
        (folder / "driver.hpp").write_text(program.template("driver.hpp"))
        (folder / "common.hpp").write_text('#include <weft/nn.hpp>\n#include "driver.hpp"\n')
        precompiled = f"common.hpp.{'pch' if is_clang else 'gch'}"
        complaint = self._compile("-c", "-xc++-header", "common.hpp", "-o", precompiled)
        require(not complaint, f"cannot compile weft's headers:\n{complaint}")

    def build(self, sources: Mapping[str, str]) -> dict[str, Path | ModelError]:
        """For each model's name, the program that runs it when that is its first argument, or why there is none.

        A source defines the class `name_runner`. If some do not compile, the others are compiled without them.
        """
        names = list(sources)
        if not names:
            return {}
        for name in names:
            (self.folder / f"{name}.hpp").write_text(sources[name])
        unit = f"{names[0]}_and_{len(names) - 1}_more"
        (self.folder / f"{unit}.cpp").write_text(_main(names))
        complaint = self._compile("-include", "common.hpp", f"{unit}.cpp", "-o", unit)
        if not complaint:
            return dict.fromkeys(names, self.folder / unit)
        if len(names) == 1:
            errors = re.findall(r"(?:weft: |error: ).*", complaint) or [complaint]
            return {names[0]: ModelError(f"it does not compile: {errors[0][:300]}")}
        suspects = [[name] for name in names if f"{name}.hpp:" in complaint] or [names[: len(names) // 2]]
        others = [name for name in names if not any(name in group for group in suspects)]
        groups = [self.build({name: sources[name] for name in group}) for group in (*suspects, others)]
        return {name: outcome for group in groups for name, outcome in group.items()}

    def _compile(self, *arguments: str) -> str:
        """The compiler's complaint, or nothing."""
        command = [*self._command, *arguments]
        try:
            done = subprocess.run(command, cwd=self.folder, capture_output=True, timeout=_COMPILE_SECONDS, check=False)
        except subprocess.TimeoutExpired:
            return "the compiler ran out of time"
        return (done.stderr.decode(errors="replace") or "the compiler was killed") if done.returncode else ""


def _main(names: Sequence[str]) -> str:
    includes = "".join(f'#include "{name}.hpp"\n' for name in names)
    choices = "".join(
        f'    if (words[0] == "{name}") return driver::run<{name}_runner>(words, ".");\n' for name in names
    )
    return (
        f"{includes}\nint main(int count, char** arguments) {{\n"
        f"    const std::vector<std::string> words(arguments + 1, arguments + count);\n{choices}    return 2;\n}}\n"
    )
