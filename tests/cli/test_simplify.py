"""`simplify` on small models, judged by the checker and by ONNX Runtime's numbers."""

import numpy as np
import onnx
import pytest

import casefile
from harness import ask, assert_equivalent, call, edit, operators, parse, replies, write_model


@pytest.mark.parametrize("case", casefile.read("simplify.cases"))
def test_case(case, tmp_path):
    """Without a result, the model itself is the equivalent; if `unchanged`, it is the result."""
    wanted = {"result" if "unchanged" in case else "equivalent": case["model"]}
    casefile.check(wanted | case | {"commands": "simplify"}, tmp_path)
    again = ask(tmp_path / "out.onnx", "simplify")
    assert again["nodes_after"] == again["nodes_before"]


def with_weight(text):
    model = parse(text)
    weight = np.random.default_rng(0).standard_normal((64, 64), dtype=np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weight, "w"))
    return model


@pytest.mark.parametrize(
    "nodes, left",
    [
        ("t = Neg(w) y = Add(x, t)", {"Add": 1}),
        ("t = Neg(w) y = Sum(x, t, w)", {"Neg": 1, "Sum": 1}),
        (
            "a, b = Split(w) c = Concat<axis = 0>(b, a) t = Transpose(c) y = Add(x, t)",
            {"Add": 1},
        ),
        ("t = Concat<axis = 0>(w, w) y = Gather(t, i)", {"Concat": 1, "Gather": 1}),
    ],
)
def test_a_large_weight_folds_only_if_the_file_does_not_grow(nodes, left, tmp_path):
    model = with_weight(f"g (float[64,64] x, int64[64] i) => (float[64,64] y) {{ {nodes} }}")
    source, target = write_model(tmp_path, model), tmp_path / "out.onnx"
    assert operators(edit(source, target, "simplify")) == left
    assert target.stat().st_size <= source.stat().st_size
    assert_equivalent(target, model)


def test_weights_that_cannot_be_read_are_left_alone(tmp_path):
    model = with_weight(
        "g (float[64,64] x) => (float[64,64] y) { t = Abs(w) i = Identity(t) y = Add(x, i) }"
    )
    onnx.save(model, tmp_path / "in.onnx", save_as_external_data=True, location="data")
    (tmp_path / "data").unlink()
    assert ask(tmp_path / "in.onnx", "simplify", "info")["ops"] == {"Abs": 1, "Add": 1}


def test_custom_operators_are_not_merged(tmp_path):
    source = write_model(
        tmp_path,
        '<ir_version: 8, opset_import: ["" : 17, "my" : 1]>'
        "g (float[2] x) => (float[2] y) { a = my.Identity(x) b = my.Identity(x) y = Add(a, b) }",
    )
    assert operators(edit(source, tmp_path / "out.onnx", "simplify"))["my.Identity"] == 2


def test_a_node_with_a_diagnostic_stays(tmp_path):
    source = write_model(
        tmp_path,
        "g (float[2] x) => (float[2] y) <float[3] z = {0, 0, 0}, float[2] c = {1, 2}>"
        "{ a = Add(c, z) b = Add(x, z) y = Mul(a, b) }",
    )
    reply = replies(source, "simplify")[0]
    assert (reply["nodes_before"], reply["nodes_after"]) == (3, 3)


def test_undo_restores_the_bytes(tmp_path):
    source = write_model(
        tmp_path,
        "g (float[N,2] x) => (float[N,2] y) { k = Constant<value_float = 1.0>() s = Shape(x)"
        " r = Reshape(x, s) m = Mul(r, k) y = Relu(m) }",
    )
    done = call(source, "-c", "simplify", "-c", "undo", "-o", tmp_path / "out.onnx")
    assert "5 nodes to 1" in done.stderr
    assert (tmp_path / "out.onnx").read_bytes() == source.read_bytes()
