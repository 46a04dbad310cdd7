"""The list of results in the real desktop, on synthetic data.

One session makes runs and keeps them. The project's folder then moves, QGIS's temporary folder is
deleted, and a second session opens the project.
"""

import json
import re
import shutil
from pathlib import Path

import desktop
import numpy as np
import pytest

from support import files

SESSIONS = Path(__file__).parent / "sessions"
FIRST = SESSIONS / "runs_session.py"
SECOND = SESSIONS / "runs_reopened_session.py"


def steps_of(session):
    return re.findall(r"\w+", re.search(r"STEPS = \[(.*?)\]", session.read_text("utf-8"), re.S)[1])


def write_users_data(folder):
    """A stack from 0 to 360°, an index that half of it follows, a basemap and stations."""
    folder.mkdir(parents=True)
    random = np.random.default_rng(0)
    index = random.normal(size=144)
    values = random.normal(size=(144, 12, 24)).astype("f4")
    values[:, 3:9, 6:18] += 2 * index[:, None, None]
    files.write_nc(folder / "ocean.nc", values, lon=7.5 + 15 * np.arange(24))
    files.write_index(folder / "index.csv", {"planted": index})
    picture = np.full((3, 6, 12), 200, "u1")
    files.write_tif(folder / "basemap.tif", picture, (-180, 30, 0, 90, 0, -30), names=None)
    files.write_shapes(folder / "stations.gpkg", {"Suva": "POINT(178 -18)"})
    files.write_shapes(folder / "towns.gpkg", {"Darwin": "POINT(131 -12)"})


def outcomes_of(session, folder):
    printed = desktop.launch(session, folder, seconds=300)
    steps = folder / "steps.json"
    outcomes = json.loads(steps.read_text()) if steps.exists() else {}
    never = f"It never ran. QGIS said:\n{printed}"
    return {step: outcomes.get(step, never) for step in steps_of(session)}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    if not shutil.which("xvfb-run"):
        pytest.skip("xvfb-run is not installed")
    first = tmp_path_factory.mktemp("runs")
    write_users_data(first / "work")
    outcomes = outcomes_of(FIRST, first)

    second = tmp_path_factory.mktemp("reopened")
    (second / "deeper").mkdir()
    (first / "work").rename(second / "deeper" / "moved")
    shutil.copy(first / "saved.json", second)
    shutil.rmtree(json.loads((first / "saved.json").read_text())["temporary folder"])
    return {**outcomes, **outcomes_of(SECOND, second)}


@pytest.mark.parametrize("step", steps_of(FIRST) + steps_of(SECOND))
def test_the_list_of_results(outcomes, step):
    assert outcomes[step] == "passed", outcomes[step]
