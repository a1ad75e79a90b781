"""The README's batch examples run as written."""

import os
import re
import subprocess
from pathlib import Path

import onnx

from harness import PROGRAM, ROOT, validate


def test_the_examples_run(tmp_path):
    blocks = re.findall(r"```sh\n(onnxed .*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    path = f"{Path(PROGRAM).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", "-ec", "".join(blocks)],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    for name, opset in (("backbone", 17), ("small", 13), ("older", 16)):
        validate(tmp_path / f"{name}.onnx")
        assert onnx.load(tmp_path / f"{name}.onnx").opset_import[0].version == opset
