import re
import sys
from pathlib import Path

import numpy as np
import pytest
import reference
from headless import ROOT
from qgis.core import QgsApplication

from support import jobs
from support.files import read
from teleconnect.core.runtime import limits
from teleconnect.results.declaration import declared_statistics


@pytest.mark.parametrize("algorithm_id", jobs.ALL_IDS)
def test_every_parameter_has_help_and_dialogs_stay_short(qgis, algorithm_id):
    algorithm = QgsApplication.processingRegistry().algorithmById(f"teleconnect:{algorithm_id}")
    parameters = algorithm.parameterDefinitions()
    assert all(one.help().endswith(".") for one in parameters)
    assert (
        sum(not (one.isDestination() or one.flags() & one.Flag.FlagAdvanced) for one in parameters)
        <= 11
    )
    statistic = declared_statistics().get(algorithm_id)
    is_uncited_statistic = statistic is not None and not statistic.citation
    if algorithm.groupId() != "prepare" and not is_uncited_statistic:
        assert re.search(r"\(\d{4}\)", algorithm.shortHelpString())


def test_the_reference_is_current(qgis):
    assert reference.page() == reference.PAGE.read_text("utf-8"), "run: make docs"


def test_the_docs_state_the_limits_and_link_to_what_exists():
    stated = (ROOT / "docs" / "limits.md").read_text("utf-8")
    assert [
        name
        for name, value in vars(limits).items()
        if name.isupper() and f" {value:,} " not in stated
    ] == []
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


@pytest.mark.skipif(sys.version_info < (3, 10), reason="the check lists the standard library")
@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("core/methods/som/a.py", "from ...gis import grid"),
        ("core/a.py", "import osgeo.gdal"),
        ("core/stats/a.py", "from ..methods.som import maps"),
        ("core/a.py", "from scipy import linalg"),
        ("gis/a.py", "from qgis.core import Qgis"),
        ("algorithms/a.py", "from qgis.PyQt import QtWidgets"),
        ("ui/a.py", "import PyQt5"),
        ("plugin.py", "from .ui.desktop import Desktop"),
    ],
)
def test_the_import_check_catches_a_breach(path, line):
    from check_imports import faults

    assert list(faults(Path(path), line))


def test_the_sample_shows_off_the_methods_and_says_it_is_synthetic(run):
    sample = run("sampledata", "SST RAIN INDEX OTHER_INDICES")
    assert "Synthetic" in read(sample["SST"]).tags["TITLE"]
    assert np.isnan(read(sample["SST"]).at(20, 5)).all()  # Africa
    found = run(
        "sata",
        "SUMMARY",
        INPUT=sample["SST"],
        COUNT=3,
        INDICES=[sample["INDEX"], sample["OTHER_INDICES"]],
    )
    assert re.search(r"SC1 .* robust.* matches synthetic ENSO, r = (0.9|1)", found.log)
    dipole = int(re.search(r"SC(\d) .* matches synthetic_DIPOLE, r = −?(0.9|1)", found.log)[1])
    assert found.column("SUMMARY", "opposite_percent")[dipole - 1] > 10
    patterns = run(
        "eomsap",
        "PATTERNS",
        INPUTS=[sample["SST"], sample["RAIN"]],
        NAMES="sst,rain",
        INDEX=sample["INDEX"],
    )
    assert "sst[-1] rain[-1]" in patterns.texts("PATTERNS", "pattern")


def test_the_import_check_catches_a_circle():
    from check_imports import circle

    sources = {
        Path("core/a.py"): "from . import b",
        Path("core/b.py"): "def f():\n from .a import g",
    }
    assert set(circle(sources)) == {"core.a", "core.b"}
    assert circle({**sources, Path("core/a.py"): ""}) == []
