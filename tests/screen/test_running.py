"""The runtime commands on the screen: a hang can be cancelled, and a crash costs no edit."""

import onnx
import pytest

from harness import write_model
from terminal import Terminal

pytestmark = pytest.mark.runtime

MODEL = """<ir_version: 8, opset_import: ["" : 17, "test" : 1]>
    g (float[3] x) => (float[3] y) { a = Abs(x)  b = test.Hang(a)  y = Neg(b) }"""


@pytest.mark.parametrize("key", ["Escape", "C-c"])
def test_edits_outlive_a_hang_and_a_crash(tmp_path, custom_ops, key):
    (tmp_path / "ops.so").symlink_to(custom_ops)
    with Terminal(tmp_path, write_model(tmp_path, MODEL)) as terminal:
        terminal.expect("Hang")
        terminal.enter(":rename value x image")
        terminal.enter(":run --custom-ops ops.so")
        terminal.expect("running the model")
        terminal.press(key)
        terminal.expect("ancelled")
        terminal.enter(":optype b Crash")
        terminal.enter(":run --custom-ops ops.so")
        terminal.expect("crashed")
        terminal.press("Escape")
        saved = onnx.load(terminal.save(tmp_path / "out.onnx"))
    assert (saved.graph.input[0].name, saved.graph.node[1].op_type) == ("image", "Crash")


def test_probe_shows_what_it_saw(tmp_path):
    with Terminal(tmp_path, write_model(tmp_path, MODEL)) as terminal:
        terminal.expect("Hang")
        terminal.enter(":probe a")
        terminal.expect("float[3]", "min ", "max ")
