"""No surface may decide anything by which algorithm or output made a result."""

import ast
import re

import pytest
from headless import ROOT

from teleconnect.algorithms.framework.parameters import declared
from teleconnect.algorithms.provider import algorithm_classes

IDS = {algorithm().name() for algorithm in algorithm_classes()}
OUTPUTS = {
    name
    for algorithm in algorithm_classes()
    for name, parameter in declared(algorithm).items()
    if parameter.definition().isDestination()
}
ORIGIN = re.compile(r"(ALGORITHM|OUTPUT|PARAMETERS)_KEY|TELECONNECT_(ALGORITHM|OUTPUT|PARAMETERS)")
ORDINARY_WORDS = {"trend", "anomalies"}  # also a kind of slow change, and a preparation
SHEET_MODULES = ["sheets.py", "sheet_bands.py", "guessed_looks.py", "styles.py"]
# The last of these opens the dialog that made a file, and shows nothing of what the file means.
MAY_KNOW_IDS = ("results/migration.py", "results/keys.py", "ui/runs/intake.py")
MODULES = [
    path
    for folder in ("ui", "reports", "maps", "results")
    for path in sorted((ROOT / folder).rglob("*.py"))
    if path.relative_to(ROOT).as_posix() not in MAY_KNOW_IDS
] + [ROOT / "algorithms" / "framework" / name for name in SHEET_MODULES]


def texts_in(node):
    constants = (part.value for part in ast.walk(node) if isinstance(part, ast.Constant))
    return {value for value in constants if isinstance(value, str)}


def faults(source):
    """Where a module could learn a result's origin, and the ids and outputs that it looks for."""
    faulty = {match[0] for match in ORIGIN.finditer(source)}
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare):
            faulty |= texts_in(node) & (IDS - ORDINARY_WORDS | OUTPUTS)
    for text in texts_in(tree):
        algorithm, _, output = text.partition(" ")
        if algorithm in IDS and output in OUTPUTS:
            faulty.add(text)
    return faulty


@pytest.mark.parametrize("path", MODULES, ids=lambda path: path.relative_to(ROOT).as_posix())
def test_a_module_knows_no_id(path):
    assert faults(path.read_text("utf-8")) == set()


@pytest.mark.parametrize(
    "source",
    [
        "name = metadata.get(keys.ALGORITHM_KEY)",
        "name = metadata['TELECONNECT_OUTPUT']",
        "grey = name == 'outlook'",
        "tested = name in ('P_VALUE', 'other')",
        "WORDS = {'outlook LIKELIEST': 1}",
    ],
)
def test_the_check_finds_each_kind_of_fault(source):
    assert faults(source)
