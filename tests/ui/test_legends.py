"""What the Layers panel says, in the real desktop. Its steps are in sessions/legends_session.py."""

import json
import re
import shutil
from pathlib import Path

import desktop
import netCDF4
import numpy as np
import pytest

from support.files import write_index, write_nc

SESSION = Path(__file__).parent / "sessions" / "legends_session.py"
STEPS = re.findall(r"\w+", re.search(r"STEPS = \[(.*?)\]", SESSION.read_text("utf-8"), re.S)[1])


def write_inputs(folder):
    """Synthetic: 30 years of rain that is noise, and an index that is unrelated to it."""
    draws = np.random.default_rng(0)
    lon, lat = np.arange(70.0, 100, 5), np.arange(30.0, 5, -5)
    values = 10 + draws.standard_normal((360, len(lat), len(lon))).astype(np.float32)
    write_nc(folder / "rain.nc", values, lon, lat, attributes={"units": "mm/day"})
    write_index(folder / "index.csv", {"a": draws.standard_normal(360)})
    axes = {
        "time": ([59, 89], {"units": "days since 2000-01-01", "calendar": "360_day"}),
        "level": ([500, 850], {"units": "hPa"}),
        "lat": ([0, 1], {"units": "degrees_north"}),
        "lon": ([0, 1], {"units": "degrees_east"}),
    }
    with netCDF4.Dataset(folder / "levels.nc", "w") as file:
        for name, (places, attributes) in axes.items():
            file.createDimension(name, len(places))
            file.createVariable(name, "f8", (name,))[:] = places
            file[name].setncatts(attributes)
        file.createVariable("z", "f4", tuple(axes))[:] = draws.random((2, 2, 2, 2))


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    if not shutil.which("xvfb-run"):
        pytest.skip("xvfb-run is not installed")
    write_inputs(folder := tmp_path_factory.mktemp("legends"))
    printed, steps = desktop.launch(SESSION, folder), folder / "steps.json"
    return json.loads(steps.read_text()) if steps.exists() else {}, printed


@pytest.mark.parametrize("step", STEPS)
def test_in_the_layers_panel(session, step):
    outcomes, printed = session
    never = f"It never ran. QGIS said:\n{printed}"
    assert outcomes.get(step) == "passed", outcomes.get(step, never)
