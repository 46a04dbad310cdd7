"""The rules that the statistics kit keeps."""

import ast
import importlib
import inspect
import runpy
from pathlib import Path

from headless import ROOT

# The seasonal cycle has its twin in `literal.prepare`, and is tested through the preparation.
MODULES = [path for path in (ROOT / "core" / "stats").glob("*.py") if "cycle" not in path.stem]


def public_definitions():
    """Functions and classes, but not the named tuples that only carry results."""
    for path in MODULES:
        module = importlib.import_module(f"teleconnect.core.stats.{path.stem}")
        for name, value in vars(module).items():
            if name.startswith("_") or getattr(value, "__module__", "") != module.__name__:
                continue
            if callable(value) and not (inspect.isclass(value) and issubclass(value, tuple)):
                yield value


def test_every_public_function_has_a_slow_twin():
    twinned = set()
    for path in Path(__file__).parent.glob("test_*.py"):
        for test in runpy.run_path(str(path)).values():
            if inspect.isfunction(test):
                twinned.update(getattr(test, "twin_of", ()))
    definitions = list(public_definitions())
    assert len(definitions) > 50
    assert [value.__name__ for value in definitions if value not in twinned] == []


def test_the_kit_knows_nothing_of_fields_or_methods():
    imported = {
        node.module.split(".")[0]
        for path in MODULES
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.ImportFrom) and node.level == 2
    }
    assert imported <= {"errors", "runtime", "space", "time", "timeline"}
