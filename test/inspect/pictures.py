"""Checks that the pictures which the program in the first argument saves are well formed, and keep names as text."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree


def texts_in(svg):
    return [node.text for node in ElementTree.fromstring(svg).iter() if node.tag.endswith(("}text", "}title"))]


def main():
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.argv[1]], cwd=folder, check=True)
        timeline = "\n".join(texts_in(Path(folder, "awkward.svg").read_bytes()))
        assert 'float[a<b&"c, a<b&"c]' in timeline, timeline
        assert "<we&ird>.cpp:201" in timeline, timeline
        if not shutil.which("dot"):
            print("skipped: Graphviz is missing")
            return
        drawn = subprocess.run(["dot", "-Tsvg", "awkward.dot"], cwd=folder, check=True, capture_output=True)
        assert not drawn.stderr, drawn.stderr
        labels = texts_in(drawn.stdout)
        assert '"];}<b>&amp;\\N??\u00e9' in labels, labels
        assert any(label.endswith("region of </text>\\") for label in labels), labels
        keys = [label for label in labels if re.fullmatch(r"[no][0-9_]+", label)]
        assert len(keys) == len(set(keys)), "an edge leads to a node that was never declared"


if __name__ == "__main__":
    main()
