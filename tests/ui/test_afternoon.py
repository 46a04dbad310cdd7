"""An afternoon's work on real data, with no tidying, and the next morning in another QGIS."""

import json
import shutil

import pytest

from support.sessions import Session

AFTERNOON = Session("afternoon_session.py")
MORNING = Session("morning_session.py")
FILES = (
    "sst/ersst_global_2010-2020.nc",
    "land/bali_rain.nc",
    "indices/oni.data",
    "outlook/monsoon_model.nc",
    "outlook/monsoon_observed.nc",
)


@pytest.fixture(scope="module")
def afternoon_folder(tmp_path_factory, data):
    folder = tmp_path_factory.mktemp("afternoon")
    (folder / "study").mkdir()
    for file in FILES:
        shutil.copyfile(data / file, folder / "study" / file.split("/")[1])
    AFTERNOON.play(folder)
    return folder


@pytest.fixture(scope="module")
def morning(tmp_path_factory, afternoon_folder):
    """The study's folder has moved, and QGIS's temporary files are gone."""
    folder = tmp_path_factory.mktemp("morning")
    shutil.move(afternoon_folder / "study", folder / "moved study")
    notes = afternoon_folder / "notes.json"
    if notes.exists():
        shutil.rmtree(json.loads(notes.read_text())["temporary folder"])
        shutil.copy(notes, folder)
    return MORNING.play(folder)


@pytest.mark.parametrize("step", AFTERNOON.steps)
def test_in_the_afternoon(afternoon_folder, step):
    AFTERNOON.require_passed(step)


@pytest.mark.parametrize("step", MORNING.steps)
def test_the_next_morning(morning, step):
    morning.require_passed(step)
