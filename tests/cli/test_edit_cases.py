"""Runs the before-and-after cases of the editing commands."""

import pytest

import casefile

TOPICS = ["editor", "surgery", "cut", "delete", "patch", "wiring", "interface", "combine"]


@pytest.mark.parametrize("case", [c for name in TOPICS for c in casefile.read(f"{name}.cases")])
def test_case(case, tmp_path):
    casefile.check(case, tmp_path)
