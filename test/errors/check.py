"""Checks that each case of one group in cases.txt is one short compile error, and that its twin compiles.

usage: check.py GROUP FOLDER COMPILER [FLAG...]
"""

import fcntl
import functools
import re
import subprocess
import sys
from pathlib import Path

PORTS = """in<float, n> x, in<float, n, n> a, in<std::int32_t, n> i, scratch<std::uint8_t, n> bytes,
    var<float, n> v, var<float, n, n> s, acc<float, n> total, out<float, n> y, out<float, n> z"""
PRELUDE = """using namespace weft;
constexpr auto n = dim<"n">;
constexpr auto m = dim<"m">;
constexpr void copies(in<float, n> x, out<float, n> y) { y = x; }
struct same_shape { template <class T, auto... Es> static tensor<T, Es...> shape(tensor<T, Es...>) { return {}; } };
template <class... Modes> struct foo_op : same_shape {
    static constexpr const char* name = "foo";
    using modes = mode_list<Modes...>;
    using reads = read_list<same_element>;
    static void run(auto y, auto x) { y(0) = x(0); }
};
constexpr auto foo = op<foo_op<mode::write, mode::add_to, mode::in_place>>;
constexpr auto plain_foo = op<foo_op<mode::write>>;
template <class Op> constexpr void sums(in<float, n> x, acc<float, n> y) { y += op<Op>(x); }
template <class Op> void use(std::vector<float>& v) { program<sums<Op>>()(v, v); }
"""
MARK = re.compile(r"\{\{(.*?)\|(.*?)\}\}")
LIMIT = 3000
# A compiler that rejects an evaluation also lists the calls that it was in, and at its limit those are many.
LIMIT_IF_REJECTED = 4000
LIMIT_AT_LIMIT = 8000
OWN = "(in any form)"
REJECTED = "(rejected by the compiler)"
DROPPED = "(g++ drops the statement)"
STEPS = re.compile(r"\(within (\d+) steps\)")
TAGS = re.compile("|".join([STEPS.pattern, *map(re.escape, [OWN, REJECTED, DROPPED])]))
ROOT = Path(__file__).resolve().parents[2]
# The public headers of each group that needs more than weft.hpp.
HEADERS = {
    "habits": ["inspect", "export"],
    "visitor": ["extend"],
    "partition": ["extend"],
    "mpi": ["mpi"],
    "cuda": ["cuda", "extend", "linalg"],
    "nn": ["nn"],
    "linalg": ["linalg"],
    "fft": ["cuda", "fft"],
}


def source_of(body, name, wrong):
    text = MARK.sub(lambda match: match[1 if wrong else 2], body)
    if text.startswith("file:"):
        return f"namespace {name} {{{text[5:]}\n}}\n"
    if text.startswith("call:"):
        setting = "program<copies> run; std::vector<float> floats; std::vector<double> doubles;"
        return f"void {name}() {{ {setting}\n{text[5:]}\n}}\n"
    graph = f"constexpr void {name}({PORTS}) {{ y = x;\n{text}\n{'' if 'z(' in text else 'z = x;'} }}\n"
    return graph + f"program<{name}> run_{name};\n"


def marked_line(body):
    """The index of the line that the error has to name."""
    lines = body.split("\n")
    for wanted in ("// here", "must<", "{{"):
        for index, line in enumerate(lines):
            if wanted in line:
                return index
    raise ValueError(f"nothing is marked in {body}")


def readable(output):
    """Joins text that clang prints in pieces, or letter by letter."""
    output = re.sub(r"'(.)'(, (?='.'))?", r"\1", output)
    return re.sub(r'"\}, fixed_string<\w+>\{"', "", output)


def size_of(output):
    """In bytes, with paths relative to the project, so that the place of the checkout does not count."""
    return len(output.replace(f"{ROOT}/", "").encode())


def errors_in(output):
    """Splits off a second error, which is always in a header, with the includes and the backtrace ahead of it."""
    if output.count("error:") < 2:
        return [output]
    chains = re.finditer(r"(?:^(?:In file included| +) from .*\n)+", output[: output.rindex("error:")], re.MULTILINE)
    starts = [each.start() for each in chains if each.start() > output.index("error:")]
    return [output[: starts[-1]], output[starts[-1] :]] if starts else [output]


def without_quotes(output, text):
    """Leaves out what the compiler quotes of a case's `text`, since that has all of its names."""
    for line in sorted(text.splitlines(), key=len, reverse=True):
        if len(line) > 2:
            output = output.replace(line, "")
    return output


def limit_flags(heading, compiler):
    """Lowers the limit of constant evaluation if the heading says so, since meeting the usual one takes long."""
    flag, operations_per_step = ("steps", 1) if "clang" in version_of(compiler) else ("ops-limit", 4)
    return [f"-fconstexpr-{flag}={int(steps) * operations_per_step}" for steps in STEPS.findall(heading)]


@functools.cache
def version_of(compiler):
    return subprocess.run([compiler, "--version"], capture_output=True, text=True, check=True).stdout


def complaints_about(output, heading, text, line):
    expected = [part.strip() for part in TAGS.sub("", heading).split("|")]
    errors = errors_in(output)
    words = readable(without_quotes(errors[0], text) if REJECTED in heading else output)
    found = [f"it lacks '{part}'" for part in expected if not any(w in words for w in part.split(" OR "))]
    if OWN in heading:
        return found + ([] if "error:" in output else ["it compiles"])
    if not 1 <= output.count("error:") <= (2 if REJECTED in heading else 1):
        found.append(f"it has {output.count('error:')} errors")
    if "static assertion failed" in output and REJECTED in heading and DROPPED not in heading:
        found.append("it has a false sequel")
    limit = LIMIT_AT_LIMIT if STEPS.search(heading) else LIMIT_IF_REJECTED if REJECTED in heading else LIMIT
    found += [f"an error has {size_of(each)} bytes" for each in errors if size_of(each) > limit]
    if not re.search(rf"(wrong\.cpp:|at_line<){line}\b", output):
        found.append(f"it does not name line {line}")
    return found


def precompiled(folder, names, command):
    """A header that makes each case five times as fast. Groups share it, until the command or the library changes."""
    header = folder / f"{'_'.join(names)}.hpp"
    version = version_of(command[0])
    inputs = repr([command, version, [each.stat().st_mtime_ns for each in sorted((ROOT / "include").rglob("*.hpp"))]])
    with header.with_suffix(".inputs").open("a+") as record:
        fcntl.flock(record, fcntl.LOCK_EX)
        record.seek(0)
        if record.read() != inputs:
            record.truncate(0)
            includes = ["algorithm", "cmath", "iostream", "utility", "vector", *(f"weft/{name}.hpp" for name in names)]
            header.write_text("".join(f"#include <{each}>\n" for each in includes))
            arguments = ["-c", "-x", "c++-header", header.name, "-o", f"{header.name}.gch"]
            subprocess.run([*command, *arguments], cwd=folder, check=True)
            record.write(inputs)
    return header


def main():
    group, folder, *command = sys.argv[1:]
    cases = [
        (heading.split(":", 1)[1], body.strip())
        for case in Path(__file__).with_name("cases.txt").read_text().split("\n== ")[1:]
        for heading, body in [case.split("\n", 1)]
        if heading.startswith(group + ":")
    ]
    Path(folder).mkdir(parents=True, exist_ok=True)

    def compile_text(name, text, *flags):
        Path(folder, name).write_text(text)
        return subprocess.run([*command, "-std=c++20", *flags], cwd=folder, capture_output=True, text=True)

    header = precompiled(Path(folder).resolve().parent, ["weft", *HEADERS.get(group, [])], [*command, "-std=c++20"])
    flags = ["-fsyntax-only", "-include", f"../{header.name}"]
    twins = PRELUDE + "".join(source_of(body, f"twin{i}", False) for i, (_, body) in enumerate(cases))
    result = compile_text("twins.cpp", twins, *flags, "twins.cpp")
    failed = int(result.returncode != 0)
    print(result.stderr, end="")
    for heading, body in cases:
        text = PRELUDE + source_of(body, "graph", True)
        line = PRELUDE.count("\n") + {"file:": 1, "call:": 2}.get(body[:5], 3) + marked_line(body)
        output = compile_text("wrong.cpp", text, *flags, *limit_flags(heading, command[0]), "wrong.cpp").stderr
        complaints = complaints_about(output, heading, text, line)
        print(f"{size_of(output):5} bytes:{heading}", *complaints, sep="\n    WRONG: ")
        if complaints:
            failed += 1
            print(output[: 2 * LIMIT])
    return int(failed > 0 or not cases)


if __name__ == "__main__":
    sys.exit(main())
