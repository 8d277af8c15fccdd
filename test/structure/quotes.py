"""Checks that the code in the docs comes from files that are compiled: each block, and the marked columns."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def squeezed(code):
    return " ".join(code.split())


def quotes_in(page):
    """Pairs of a file and a passage. A block that names no file has an empty one."""
    yield from re.findall(r"(?:<!-- from (\S+) -->\n *)?```cpp\n(.*?)```", page, re.DOTALL)
    for which, source, table in re.findall(r"<!-- (first|last) column from (\S+) -->\n((?:\|.*\n)+)", page):
        for row in table.splitlines():
            cell = re.split(r"(?<!\\)\|", row)[1 if which == "first" else -2].replace("\\|", "|")
            yield from ((source, code) for code in re.findall(r"`(.*?)`", cell))


def main():
    pages = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    quotes = [(page, *quote) for page in pages for quote in quotes_in(page.read_text())]
    stale = [
        f"{page.name} {f'misquotes {source}' if source else 'names no source for'}: {code.splitlines()[0]}"
        for page, source, code in quotes
        if not source or squeezed(code) not in squeezed((ROOT / source).read_text())
    ]
    return "\n".join(stale) or int(not quotes)


if __name__ == "__main__":
    sys.exit(main())
