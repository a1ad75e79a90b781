"""The onnx package's operator cases, joined into a few models so that few processes run them."""

from __future__ import annotations

import functools
import warnings
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx

from harness import without_shapes

FUNCTIONS = {"min": min, "max": max, "broadcast": lambda *d: next((n for n in d if n != 1), 1)}


@dataclass
class Batch:
    """Cases that import the same opsets, side by side. Names start with the case's."""

    model: onnx.ModelProto
    expected: dict[str, np.ndarray] = field(default_factory=dict)
    operator: dict[str, str] = field(default_factory=dict)
    binding: dict[str, int] = field(default_factory=dict)


def judge(shape: list[Any] | None, actual: tuple[int, ...], binding: dict[str, int]) -> str:
    """Says whether an inferred shape is `exact`, `unknown` or `wrong`."""
    if shape is None:
        return "unknown"
    sizes = [None if "?" in str(dim) else eval(str(dim), dict(FUNCTIONS), binding) for dim in shape]
    if len(sizes) != len(actual) or any(s not in (None, a) for s, a in zip(sizes, actual)):
        return "wrong"
    return "unknown" if None in sizes else "exact"


@functools.cache
def all_cases() -> list[Any]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from onnx.backend.test.case.node import collect_testcases

        return collect_testcases(None)


def as_array(data: Any) -> np.ndarray | None:
    if isinstance(data, onnx.TensorProto):
        return onnx.numpy_helper.to_array(data)
    return np.asarray(data) if isinstance(data, (np.ndarray, np.generic)) else None


def add_prefix(graph: onnx.GraphProto, prefix: str) -> None:
    for named in (*graph.input, *graph.output, *graph.initializer):
        named.name = prefix + named.name
    for node in graph.node:
        node.name = ""
        node.input[:] = [name and prefix + name for name in node.input]
        node.output[:] = [name and prefix + name for name in node.output]
        for attribute in node.attribute:
            if attribute.HasField("g"):
                add_prefix(attribute.g, prefix)


def add_case(batch: Batch, case: Any, symbolic: bool) -> None:
    model = onnx.ModelProto()
    model.CopyFrom(case.model)
    graph, whole = without_shapes(model).graph, batch.model.graph
    add_prefix(graph, case.name + "/")
    inputs, outputs = case.data_sets[0]
    for value, data in zip(graph.input, map(as_array, inputs)):
        if data is None or not value.type.HasField("tensor_type"):
            whole.input.append(value)
        elif symbolic and data.ndim > 1:
            for dim in value.type.tensor_type.shape.dim:
                batch.binding[f"s{len(batch.binding)}"] = dim.dim_value
                dim.dim_param = f"s{len(batch.binding) - 1}"
            whole.input.append(value)
        else:
            whole.initializer.append(onnx.numpy_helper.from_array(data, value.name))
    for value, data in zip(graph.output, map(as_array, outputs)):
        if data is not None and value.type.HasField("tensor_type"):
            batch.expected[value.name] = data
            batch.operator[value.name] = graph.node[0].op_type if len(graph.node) == 1 else ""
    whole.node.extend(graph.node)
    whole.initializer.extend(graph.initializer)
    whole.output.extend(graph.output)


def batches(symbolic: bool) -> list[Batch]:
    """The inputs are constants; if `symbolic`, those of rank 2 and up have symbols for sizes."""
    groups = defaultdict(list)
    for case in all_cases():
        groups[tuple((entry.domain, entry.version) for entry in case.model.opset_import)].append(
            case
        )
    found = []
    for imports, cases in groups.items():
        opsets = [onnx.helper.make_opsetid(*entry) for entry in imports]
        batch = Batch(onnx.helper.make_model(onnx.GraphProto(name="cases"), opset_imports=opsets))
        for case in cases:
            add_case(batch, case, symbolic)
        found.append(batch)
    return found
