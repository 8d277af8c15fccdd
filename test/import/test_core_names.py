"""No name of a model's can mean something else in a header."""

import os
import re
import subprocess
from pathlib import Path

from weft_import.names import RESERVED, identifier

ROOT = Path(__file__).resolve().parents[2]


def test_every_macro_that_a_name_could_be_is_reserved():
    command = [os.environ.get("CXX", "c++"), "-std=gnu++20", f"-I{ROOT / 'include'}", "-dM", "-E", "-xc++", "-"]
    source = "#include <weft/nn.hpp>\n#include <weft/npy.hpp>\n"
    definitions = subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout
    macros = {name for name in re.findall(r"#define (\w+)", definitions) if identifier(name) == name}
    assert "errno" in macros
    assert macros <= RESERVED


def test_every_variable_of_weft_is_reserved():
    headers = "".join(path.read_text() for path in (ROOT / "include").rglob("*.hpp"))
    public = "".join(re.findall(r"^namespace weft \{(.*?)^\}  // namespace weft$", headers, re.DOTALL | re.MULTILINE))
    public = re.sub(r"namespace (detail|border) \{.*?\}  // namespace \1", "", public, flags=re.DOTALL)
    variables = set(re.findall(r"^inline constexpr [^=({]*?(\w+)(?: =|\{)", public, re.MULTILINE))
    assert "whole" in variables
    assert variables <= RESERVED
