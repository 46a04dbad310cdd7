"""Exporting what is on screen, in the real desktop. Its steps: sessions/export_session.py."""

import json
import re
import shutil
from pathlib import Path

import desktop
import numpy as np
import pytest

from support.files import write_nc

SESSION = Path(__file__).parent / "sessions" / "export_session.py"
STEPS = re.findall(r"\w+", re.search(r"STEPS = \[(.*?)\]", SESSION.read_text("utf-8"), re.S)[1])


def write_inputs(folder):
    """Synthetic: 10 years from 0 to 360°, in which 140°E to 140°W moves as one."""
    draws = np.random.default_rng(0)
    lon, lat = np.arange(0.0, 360, 10), np.arange(40.0, -41, -10)
    values = 20 + draws.standard_normal((120, len(lat), len(lon)))
    values += np.outer(draws.standard_normal(120), 2.0 * (np.abs(lon - 180) <= 40))[:, None]
    values = values.astype(np.float32)
    write_nc(folder / "sst.nc", values, lon, lat, attributes={"units": "degC"})
    np.savez(folder / "truth.npz", values=values)


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    if not shutil.which("xvfb-run"):
        pytest.skip("xvfb-run is not installed")
    write_inputs(folder := tmp_path_factory.mktemp("export"))
    printed, steps = desktop.launch(SESSION, folder), folder / "steps.json"
    return json.loads(steps.read_text()) if steps.exists() else {}, printed


@pytest.mark.parametrize("step", STEPS)
def test_in_the_desktop(session, step):
    outcomes, printed = session
    never = f"It never ran. QGIS said:\n{printed}"
    assert outcomes.get(step) == "passed", outcomes.get(step, never)
