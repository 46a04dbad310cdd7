"""The list of results in the real desktop, on synthetic data.

One session makes runs and keeps them. The project's folder then moves, QGIS's temporary folder is
deleted, and a second session opens the project.
"""

import json
import shutil

import numpy as np
import pytest

from support import files
from support.sessions import Session

FIRST = Session("runs_session.py")
SECOND = Session("runs_reopened_session.py")


def write_users_data(folder):
    """A stack from 0 to 360°, an index that half of it follows, a basemap and stations."""
    folder.mkdir(parents=True)
    random = np.random.default_rng(0)
    index = random.normal(size=144)
    values = random.normal(size=(144, 12, 24)).astype("f4")
    values[:, 3:9, 6:18] += 2 * index[:, None, None]
    files.write_nc(folder / "ocean.nc", values, lon=7.5 + 15 * np.arange(24))
    files.write_index(folder / "index.csv", {"planted": index})
    picture = random.integers(150, 250, (3, 6, 12), "u1")
    files.write_tif(folder / "basemap.tif", picture, (-180, 30, 0, 90, 0, -30), names=None)
    files.write_shapes(folder / "stations.gpkg", {"Suva": "POINT(178 -18)"})
    files.write_shapes(folder / "towns.gpkg", {"Darwin": "POINT(131 -12)"})


@pytest.fixture(scope="module")
def first_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    write_users_data(folder / "work")
    FIRST.play(folder)
    return folder


@pytest.fixture(scope="module")
def reopened(first_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reopened")
    (folder / "deeper").mkdir()
    (first_folder / "work").rename(folder / "deeper" / "moved")
    shutil.copy(first_folder / "saved.json", folder)
    shutil.rmtree(json.loads((folder / "saved.json").read_text())["temporary folder"])
    return SECOND.play(folder)


@pytest.mark.parametrize("step", FIRST.steps)
def test_making_and_keeping_runs(first_folder, step):
    FIRST.require_passed(step)


@pytest.mark.parametrize("step", SECOND.steps)
def test_the_moved_project(reopened, step):
    reopened.require_passed(step)
