"""Breaks each rule of the planner in a copy of the headers, and checks that the random graphs notice.

usage: mutants.py [PATTERN]
"""

import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INTACT = "nothing"

# The rule, its header, its words, and what takes their place.
MUTANTS = [
    (INTACT, "memory/storage", "#pragma once", "#pragma once"),
    ("add-to", "place_addends", "is_untouched(target, addend.group, sum.group)", "true"),
    ("in-place", "memory/storage", " && operand.scattered != kernel_", ""),
    ("view lifetime", "ownership", "if (!self.copied) when = self.last_use;", ""),
    ("rounding", "multiply_adds", "product.flags.as_written ||", ""),
    ("update order", "fuse", "greater_of(free_from() / 2, gate)", "gate"),
    ("gate", "fuse", "is_state(g, origin) && !before_gate ? gate_ : 0", "0"),
    ("dead stores", "forward_writes", "previous > last_seen.data[chain]", "previous != none"),
    ("dead fills", "forward_writes", " || history_.previous_write(id) != none ? none", " ? none"),
    ("region cycles", "clusters", "|| leads_round(from, to)", ""),
    ("output independence", "memory/storage", "is_copy && memories_.data[id].is_root &&", "is_copy &&"),
    ("tiling: lag of a write", "dependences", ": use.greatest_delay))", ": use.least_delay))"),
    ("tiling: order around a loop", "tile_search", "if (after_.hold_up(each))", "if (false)"),
    ("tiling: uses outside", "passes/schedule/tiling", "use.accesses < accesses_.data[b] ||", ""),
    ("tiling: independent tiles", "passes/schedule/tiling", "!tiles.skewed && !inside_.cross_tiles()", "!tiles.skewed"),
    ("tiling: rows in reverse", "schedule/tiles", "along == buffer_axis && map.step[j] == 1", "along == buffer_axis"),
    ("tiling: sums over rows", "schedule/tiles", "is_summed ? s > 1 :", "is_summed ? false :"),
    ("unrolling: small windows", "small_axes", "!(axes_.data[map.shape].has(a) && is_constant(map.step[a]))", "false"),
    ("unrolling: updates that are read", "graph/unroll", " || (is_update && uses_.data[id] > 1)", ""),
    ("unrolling: order of factors", "graph/unroll", "side == 0 ? batch + rows : batch] = k", "batch] = k"),
    ("recomputation: views", "graph/recompute", "return under(from, view);", "return under(from, entire);"),
    ("scans in kernels: one kernel", "inner_scans", "plan.steps.size != 1", "plan.steps.size < 1"),
    ("strides of joined rows", "loop/nest", "accesses_[s].strided && !joined_", "accesses_[s].strided"),
    ("tiling: period", "backend/folds", "height + memory.fold.overlap;", "height;"),
    ("tiling: across a scan", "schedule/tiles", "axes <= plan.regions.data[each.region].axis", "true"),
    ("borders: ghost cells", "graph/joins", "!shows(i, source, hull, ghost_cells(inside, rule, i, middle))", "false"),
    ("borders: rolled writes", "graph/borders", "start = multiply(start, -1);", "start = multiply(start, 1);"),
    ("gathers in loops", "schedule/tiles", " || it.at_random", ""),
    ("double buffering", "scan_ports", "if (!have_changed_places_) return;", "return;"),
    ("carries in variables", "memory/storage", "!starts_from(origin, id)", "false"),
    ("leapfrog carries", "scan_ports", "if (second.older_carry != none) {", "if (false) {"),
    ("boundary conditions", "boundary_conditions", "return open == 0;", "return true;"),
    ("borders in reductions", "loop/cells", "a < size_.rank && is_on_stack(accesses_[s].kind)", "false"),
    ("scatters in loops", "fuse", " && readers_of(base) == 1;", ";"),
    ("offsets of indices", "lower", "line.literal += addend.literal;", ""),
    ("counting in loops", "loop/nest", "return !accesses_[s].strided;", "return true;"),
    ("guards", "guards", "from.choice = agrees ? choice : none;", "from.choice = choice;"),
    ("early exits", "early_exits", " && !depends_on_slices(found_.mask)", ""),
    ("paired fields", "field_pairs", "!= x.start[axis] + 1", "<= x.start[axis]"),
    ("structs: stores", "schedule/structs", " && found < size) continue;", " && found < 0) continue;"),
    ("structs: places", "struct_code", "own.at == lowest.at + Field * element_bytes && ", ""),
    ("structs: ends", "struct_code", "== none ? columns - 1 : columns", "== none ? columns : columns"),
    ("transposed scans", "transposed_scan", "descends = memory.next_row < 0;", "descends = false;"),
    ("item loops: neighbours", "item_bodies", " && (!is_carry || keeps_to_its_item(it)) &&", " &&"),
    ("item loops: counts", "loop/item_loops", "own.cursors, items, count);", "own.cursors, items, 1);"),
    ("instruction order", "order_instructions", "accesses_[line.access].mode == write_mode && ", ""),
    ("literal divisors", "math/division", "x * vec<T>(low)", "vec<T>(0)"),
    ("literal exponents", "literal_powers", "part.low * (whole % 2 == 0 ? factor + factor : factor)", "vec<T>(0)"),
]


# The random graphs interpret their bodies, so a rule of the generated code has another test. So have item loops.
TESTS = {
    "literal divisors": "backend/cpu/math/literals",
    "literal exponents": "backend/cpu/math/literals",
    "structs: places": "backend/cpu/loop/structs",
    "structs: ends": "backend/cpu/loop/structs",
    "item loops: neighbours": "passes/schedule/item_loops",
    "item loops: counts": "passes/random_item_loops",
    "transposed scans": "passes/schedule/inner_scans",
}

# Few graphs need these rules, so it takes more seeds to meet one.
SEEDS = {"add-to": "10000"}


def limit():
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (600, 600))


def complaint_about(mutant):
    """What the test says, or None if it passes."""
    rule, name, words, replacement = mutant
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "include", f"{folder}/include")
        (header,) = Path(folder, "include/weft").rglob(f"{name}.hpp")
        text = header.read_text()
        if text.count(words) != 1:
            sys.exit(f"{rule}: {name}.hpp has `{words}` {text.count(words)} times")
        header.write_text(text.replace(words, replacement))
        sources = [ROOT / f"test/{TESTS.get(rule, 'passes/random_graphs')}.cpp", ROOT / "test/harness/main.cpp"]
        flags = ["-std=c++20", "-march=native", f"-I{folder}/include", f"-I{ROOT}/test", "-o", f"{folder}/test"]
        built = subprocess.run([os.environ.get("CXX", "g++"), *flags, *sources], capture_output=True, text=True)
        if refused := re.search(r"test/(\S+) error: static assertion failed", built.stderr):
            return f"the static assertion at {refused[1].rstrip(':')}"
        if built.returncode != 0:
            sys.exit(built.stderr)
        command = [f"{folder}/test", "-tc=*" if rule in TESTS else "-tc=*the plans*", "--abort-after=1"]
        seeds = {"WEFT_TEST_GRAPHS": SEEDS[rule]} if rule in SEEDS else {}
        done = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit, env=os.environ | seeds)
    found = re.findall(r"(?:values: CHECK\( |THREW exception: |CRASHED: |(?=seed := ))(.*)", done.stdout)
    return None if done.returncode == 0 else "; ".join(found) or f"status {done.returncode}"


def main():
    chosen = [each for each in MUTANTS if re.search(sys.argv[1] if sys.argv[1:] else "", each[0])]
    wrong = 0
    with ThreadPoolExecutor(2) as pool:
        for (rule, *_), complaint in zip(chosen, pool.map(complaint_about, chosen), strict=True):
            print(f"With {rule} broken, the test {f'fails: {complaint}' if complaint else 'passes'}", flush=True)
            wrong += (complaint is None) != (rule == INTACT)
    return int(wrong > 0 or not chosen)


if __name__ == "__main__":
    sys.exit(main())
