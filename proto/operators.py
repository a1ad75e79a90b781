"""Writes the operator table, operators.inc, from the installed onnx and onnxruntime packages.

Run it as `python proto/operators.py > proto/operators.inc`. src/schema/schema.h describes the
entries. They refer to each other by index, so the compiled table needs no relocation.
"""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np
import onnx

WIDTH = 100
PARAMETER_LIMIT = 8
UNBOUNDED = 2**31 - 1
RUNTIME_DOMAINS = ("", "com.microsoft")
# The Python bindings do not expose this property of a schema.
ANY_ATTRIBUTE = ("LayerNormalization", "SimplifiedLayerNormalization", "EPContext", "Snpe")
OPTIONS = {"Single": "ONE", "Optional": "MAYBE", "Variadic": "MANY"}
FORMS = {
    "tensor": "TENSOR",
    "seq tensor": "SEQUENCE",
    "optional tensor": "OPTIONAL",
    "optional seq tensor": "OPTIONAL_SEQUENCE",
    "sparse_tensor": "SPARSE",
    "map int64": "INT_MAP",
    "map string": "STRING_MAP",
    "seq map int64": "INT_MAP_SEQUENCE",
    "seq map string": "STRING_MAP_SEQUENCE",
}


@dataclass(frozen=True)
class Operator:
    """One version of an operator. `schema` comes from either package's bindings."""

    schema: Any
    runtime_only: bool

    @property
    def key(self) -> tuple[str, str, int]:
        return self.schema.domain, self.schema.name, self.schema.since_version


def wrap(items: Iterable[str], separator: str = " ") -> list[str]:
    """Fills indented lines with the items."""
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1]) + len(separator) + len(item) <= WIDTH:
            lines[-1] += separator + item
        else:
            lines.append(("        " if lines else "    ") + item)
    return lines


class Pool:
    """A C array of runs of entries, in which equal runs are stored once."""

    def __init__(self) -> None:
        self.starts: dict[tuple[str, ...], int] = {(): 0}
        self.lines: list[str] = []
        self.size = 0

    def add(self, run: Iterable[str], first_user: str) -> int:
        entries = tuple(run)
        if entries not in self.starts:
            self.starts[entries] = self.size
            self.lines += wrap([f"/* {first_user} */ [{self.size}] =", *(e + "," for e in entries)])
            self.size += len(entries)
        return self.starts[entries]


def type_set(types: Iterable[str]) -> str:
    """Turns names such as seq(tensor(float)) into a mask of element types for each form."""
    masks = dict.fromkeys(FORMS.values(), 0)
    for text in types:
        *form, elem = re.findall(r"\w+", text)
        if "map" in form and form[-1] == "tensor":
            form.pop()
        masks[FORMS[" ".join(form)]] |= 1 << onnx.TensorProto.DataType.Value(elem.upper())
    return "{{" + ", ".join(f"[FORM_{f}] = {m:#x}" for f, m in masks.items() if m) + "}}"


def default_text(default: onnx.AttributeProto) -> str:
    value = onnx.helper.get_attribute_value(default)
    items = value if isinstance(value, list) else [value]

    def spell(item: bytes | float | int) -> str:
        if isinstance(item, bytes):
            return item.decode()
        return str(np.float32(item) if isinstance(item, float) else item)

    return ",".join(map(spell, items))


def attribute_entry(attribute: Any, runtime_only: bool) -> str:
    kind = attribute.type.name.replace("TYPE_PROTO", "TYPE")
    if runtime_only:
        default = onnx.AttributeProto.FromString(attribute._default_value)
    else:
        default = attribute.default_value
    if default.type:
        return f'DEFAULT("{attribute.name}", {kind}, "{default_text(default)}")'
    return f'{"REQUIRED" if attribute.required else "OPTIONAL"}("{attribute.name}", {kind})'


class Table:
    def __init__(self) -> None:
        self.type_sets = Pool()
        self.formals = Pool()
        self.attributes = Pool()
        self.schemas: list[str] = []

    def formal_entries(self, operator: Operator, label: str) -> Iterable[str]:
        schema = operator.schema
        parameters = [constraint.type_param_str for constraint in schema.type_constraints]
        if len(parameters) >= PARAMETER_LIMIT:
            raise ValueError(f"{label} needs a higher SCHEMA_PARAMETER_LIMIT")
        for formal in [*schema.inputs, *schema.outputs]:
            if operator.runtime_only:
                name, uniform = formal.typeStr, formal.isHomogeneous
            else:
                name, uniform = formal.type_str, formal.is_homogeneous
            parameter = parameters.index(name) + 1 if uniform and name in parameters else 0
            types = self.type_sets.add([type_set(formal.types)], label)
            yield f'{OPTIONS[formal.option.name]}("{formal.name}", {parameter}, {types})'

    def add(self, operator: Operator) -> None:
        schema = operator.schema
        label = f"{schema.name} {schema.since_version}"
        flags = {
            "SCHEMA_DEPRECATED": schema.deprecated,
            "SCHEMA_RUNTIME_ONLY": operator.runtime_only,
            "SCHEMA_ANY_ATTRIBUTE": schema.name in ANY_ATTRIBUTE,
        }
        arities = schema.min_input, schema.max_input, schema.min_output, schema.max_output
        attributes = [
            attribute_entry(attribute, operator.runtime_only)
            for _, attribute in sorted(schema.attributes.items())
        ]
        fields = [
            f'"{schema.name}"',
            schema.since_version,
            " | ".join(flag for flag, is_set in flags.items() if is_set) or 0,
            *("SCHEMA_UNBOUNDED" if arity == UNBOUNDED else arity for arity in arities),
            len(schema.inputs),
            len(schema.outputs),
            len(attributes),
            self.formals.add(self.formal_entries(operator, label), label),
            self.attributes.add(attributes, label),
        ]
        self.schemas.append("    {" + ", ".join(map(str, fields)) + "},")


def collect() -> list[Operator]:
    """The standard's operators, and the runtime's where the standard has no such version."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from onnxruntime.capi import _pybind_state as runtime

    operators = [
        Operator(schema, True)
        for schema in runtime.get_all_operator_schema()
        if schema.domain in RUNTIME_DOMAINS
    ]
    operators += [Operator(schema, False) for schema in onnx.defs.get_all_schemas_with_history()]
    by_key = {operator.key: operator for operator in operators}
    return [by_key[key] for key in sorted(by_key)]


def domain_entries(operators: list[Operator]) -> Iterable[str]:
    domains = [operator.schema.domain for operator in operators]
    ranges = onnx.defs.C.schema_version_map()
    for domain in sorted(set(domains)):
        newest = ranges[domain][1] if domain in ranges else 1
        standard = str(domain in ranges).lower()
        place = f"{domains.index(domain)}, {domains.count(domain)}"
        yield f'    {{"{domain}", {standard}, {newest}, {place}}},'


def array(declaration: str, lines: Iterable[str]) -> str:
    return "\n".join([f"static const {declaration}[] = {{", *lines, "};", ""])


def main() -> None:
    operators = collect()
    table = Table()
    for operator in operators:
        table.add(operator)
    print(
        f"/* Written by operators.py from onnx {version('onnx')} and ONNX Runtime"
        f" {version('onnxruntime')}. Do not edit. */\n",
        f"enum {{ NEWEST_IR = {onnx.IR_VERSION} }};\n",
        array("Domain domains", domain_entries(operators)),
        array("Schema schemas", table.schemas),
        array("Formal formals", table.formals.lines),
        array("AttributeSchema attributes", table.attributes.lines),
        array("TypeSet type_sets", table.type_sets.lines),
        sep="\n",
        end="",
    )


if __name__ == "__main__":
    main()
