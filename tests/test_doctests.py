"""The examples in docstrings."""

import doctest
import importlib

import pytest
from headless import ROOT

NAMES = [
    ".".join(["teleconnect", *path.relative_to(ROOT).with_suffix("").parts])
    for folder in ("algorithms", "core", "gis", "maps", "reports", "results", "ui")
    for path in sorted((ROOT / folder).rglob("*.py"))
    if ">>>" in path.read_text("utf-8")
]


@pytest.mark.parametrize("name", NAMES)
def test_the_examples_hold(qgis, name):
    outcome = doctest.testmod(importlib.import_module(name))
    assert outcome.attempted and not outcome.failed
