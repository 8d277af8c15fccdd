"""Checks that each block of code in the docs that a comment ascribes to an example is a passage of it."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def squeezed(code):
    return " ".join(code.split())


def main():
    quotes = [
        (page, example, code)
        for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
        for example, code in re.findall(r"<!-- from (\S+) -->\n```cpp\n(.*?)```", page.read_text(), re.DOTALL)
    ]
    stale = [
        f"{page.name} misquotes {example}: {code.splitlines()[0]}"
        for page, example, code in quotes
        if squeezed(code) not in squeezed((ROOT / example).read_text())
    ]
    return "\n".join(stale) or int(not quotes)


if __name__ == "__main__":
    sys.exit(main())
