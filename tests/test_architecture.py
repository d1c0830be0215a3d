"""The rules of CONTRIBUTING.md that a machine can check."""

import re
import subprocess
import sys

from support import EXAMPLES, ROOT

LAYERS = re.findall(r"^\| `(\w+)/` \|", (ROOT / "CONTRIBUTING.md").read_text(), re.M)[1:]


def test_imports_point_down():
    assert set(LAYERS) == {path.parent.name for path in ROOT.glob("scd_ray/*/__init__.py")}
    upward = [
        (str(path.relative_to(ROOT)), imported)
        for depth, layer in enumerate(LAYERS)
        for path in (ROOT / "scd_ray" / layer).rglob("*.py")
        for imported in re.findall(r"^ *(?:from|import) scd_ray\.(\w+)", path.read_text(), re.M)
        if imported in LAYERS[:depth]
    ]
    assert upward == []


def test_scoring_imports_neither_tensorflow_nor_ray():
    program = f"""
import sys, scd_ray
for name in ("general", "pan21"):
    scd_ray.load(name).analyze(scd_ray.read({str(EXAMPLES / "two-authors.txt")!r}))
print(sorted({{"keras", "onnxruntime", "ray", "tensorflow"}} & set(sys.modules)))
"""
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert printed.stdout == "['onnxruntime']\n", printed.stderr
