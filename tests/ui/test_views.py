"""A short session of the real desktop. Its steps are in sessions/views_session.py."""

import json
import re
import shutil
from pathlib import Path

import desktop
import numpy as np
import pytest

from support.files import write_index, write_nc, write_tif

SESSION = Path(__file__).parent / "sessions" / "views_session.py"
STEPS = re.findall(r"\w+", re.search(r"STEPS = \[(.*?)\]", SESSION.read_text("utf-8"), re.S)[1])


def write_inputs(folder):
    """Synthetic: 20 years on NCEP's kind of grid, where `a` moves 140°E to 140°W and `b` 0°."""
    draws = np.random.default_rng(0)
    lon, lat = np.arange(0.0, 360, 10), np.arange(90.0, -91, -10)
    a, b = np.repeat(draws.standard_normal((2, 80)), 3, axis=1)
    values = 10 + draws.standard_normal((240, len(lat), len(lon)))
    values += np.outer(a, -2.0 * (np.abs(lon - 180) <= 40))[:, None]
    values += np.outer(b, 2.0 * (np.abs(lon - 180) >= 160))[:, None]
    values = values.astype(np.float32)
    write_nc(folder / "rain.nc", values, lon, lat, attributes={"units": "mm/day"})
    write_tif(folder / "pacific.tif", values[:, 6:13, 12:29], (115, 10, 0, 35, 0, -10))
    write_index(folder / "index.csv", {"a": a, "b": b})
    np.savez(folder / "truth.npz", values=values, a=a, b=b)


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    if not shutil.which("xvfb-run"):
        pytest.skip("xvfb-run is not installed")
    write_inputs(folder := tmp_path_factory.mktemp("views"))
    printed, steps = desktop.launch(SESSION, folder), folder / "steps.json"
    return json.loads(steps.read_text()) if steps.exists() else {}, printed


@pytest.mark.parametrize("step", STEPS)
def test_in_the_desktop(session, step):
    outcomes, printed = session
    never = f"It never ran. QGIS said:\n{printed}"
    assert outcomes.get(step) == "passed", outcomes.get(step, never)
