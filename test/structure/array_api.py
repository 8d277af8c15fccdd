"""Checks that the phrasebook accounts for all 174 functions of the array API standard, and spells at least 150."""

import re
import sys
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs" / "phrasebook.md"


def main():
    section = PAGE.read_text().split("## The array API standard")[1].split("\n## ")[0]
    spelled, lacking = (
        re.findall(r"^\| (`.*?) \| (.*) \|$", part, re.MULTILINE) for part in section.split("Without a")
    )
    faults = [f"{names} lack spellings" for names, code in spelled if names.count("`, `") != code.count("`, `")]
    have, lack = (re.findall(r"`(.*?)`", " ".join(names for names, _ in rows)) for rows in (spelled, lacking))
    if len(set(have + lack)) != 174 or len(have + lack) != 174:
        faults.append(f"it lists {len(have + lack)} functions, of which {len(set(have + lack))} differ")
    if len(have) < 150 or f"these {len(have)} have" not in section:
        faults.append(f"{len(have)} have a spelling")
    return "\n".join(faults) or 0


if __name__ == "__main__":
    sys.exit(main())
