"""Checks that the generator refuses libraries whose names C or Fortran cannot have.

usage: names.py CMAKE GENERATOR
"""

import subprocess
import sys
import tempfile
from pathlib import Path

PORT = "parameter:x:array:float:1:row_major:in"
CASES = [
    ([f"graph step {PORT}", "store model"], None),
    ([f"graph _step {PORT}"], "must be a letter"),
    ([f"graph caf?? {PORT}"], "must be a letter"),
    ([f"graph {'s' * 41} {PORT}"], "must be a letter"),
    ([f"graph step {PORT}", f"graph Step {PORT}"], "if case is ignored"),
    ([f"graph Some {PORT}"], "the library has a name"),
    (["graph step parameter:p:store:uint8_t:0:any_stride:in"], "need a WEFT_EXPORT_STORE"),
    (["graph step flag:device parameter:p:store:uint8_t:0:any_stride:in", "store model"], "<weft/cuda.hpp> has to be"),
    ([f"graph step {PORT}:q:1:1 {PORT}:q:1:1"], "a struct step_q"),
    ([f"graph step {PORT}:run:1:1"], "a struct step_run"),
    (["store one", "store two"], "one and two"),
    ([], "no WEFT_EXPORT"),
]


def main():
    cmake, generator = sys.argv[1:]
    for manifests, complaint in CASES:
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "graphs.o")
            source.write_text("".join(f"\0[;\nweft-export {each} end\n" for each in manifests))
            command = [cmake, "-Dlibrary=some_run", f"-Dfolder={folder}", f"-Dobjects={source}", "-P", generator]
            result = subprocess.run(command, capture_output=True, text=True)
        said = " ".join(result.stderr.split())
        if (result.returncode != 0) != bool(complaint) or (complaint or "") not in said:
            return f"{manifests}: expected {complaint!r}, but got {said!r}"
    return 0


if __name__ == "__main__":
    sys.exit(main())
