"""The command line of bench/run: chooses rows, runs them, and prints their ratios."""

import sys
from fnmatch import fnmatchcase
from statistics import geometric_mean

from chart import as_svg, as_text, caption_without
from programs import BUILD, race
from rows import HEADLINE, OTHERS, Row


def choose(names: list[str]) -> dict[str, Row]:
    """A name stands for its row, or for all rows that start with it and a dash. It may hold `*`."""
    everything = HEADLINE | OTHERS
    chosen = {} if names else HEADLINE
    for name in names:
        matching = {key: row for key, row in everything.items() if fnmatchcase(f"{key}-", f"{name}-*")}
        if not matching:
            sys.exit(
                f"usage: bench/run [--install] [NAME...]\nThere is no row {name}. The rows are: {' '.join(everything)}"
            )
        chosen |= matching
    return chosen


def share_of_peak(row: Row, seconds: float) -> str:
    if row.traffic is not None:
        moved, size = row.traffic
        peak = race("peaks", str(size))["bytes"]
        return f"{moved / seconds / peak:.0%} of {peak / 1e9:.0f} GB/s"
    peak = race("peaks")["flops"]
    return f"{row.flops / seconds / peak:.0%} of {peak / 1e9:.0f} GFLOP/s"


def main() -> None:
    ratios, lines = {}, []
    ratios_beside: dict[str, list[float]] = {}
    for name, row in choose(sys.argv[1:]).items():
        print(name, flush=True)
        times = row.measure()
        for contestant, seconds in times.items():
            print(f"  {contestant}: {seconds:.4g} s")
        if not times:
            lines.append(f"{name} skipped")
            continue
        own = times.pop("weft")
        if row.flops or row.traffic:
            print(f"  weft reaches {share_of_peak(row, own)}")
        for missing in (peer for peer in row.peers if not any(found.startswith(peer) for found in times)):
            print(f"  {missing}: missing")
        if not times:
            lines.append(f"{name} weft={own:.4g} peer={row.peers[0]}:missing ratio=nan")
            continue
        beside = ""
        if row.beside in times:
            seconds = times.pop(row.beside)
            ratios_beside.setdefault(row.beside, []).append(seconds / own)
            beside = f" {row.beside}={seconds:.4g} {row.beside}-ratio={seconds / own:.3f}"
        peer = min(times, key=times.__getitem__)
        ratios[name] = times[peer] / own
        lines.append(f"{name} weft={own:.4g} peer={peer}:{times[peer]:.4g} ratio={ratios[name]:.3f}{beside}")
    if ratios:
        caption = caption_without(list(ratios_beside))
        (BUILD / "speed.svg").write_text(as_svg(ratios, caption))
        print(f"\n{as_text(ratios, caption)}\nThe chart is also in {BUILD / 'speed.svg'}.\n")
    for peer, found in ratios_beside.items():
        print(f"Against {peer}, the geometric mean is {geometric_mean(found):.2f}, over {len(found)} of the rows.\n")
    print(*lines, sep="\n")


if __name__ == "__main__":
    main()
