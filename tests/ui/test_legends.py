"""What the Layers panel says, in the real desktop. Its steps are in sessions/legends_session.py."""

import netCDF4
import numpy as np
import pytest

from support.files import write_index, write_nc
from support.sessions import Session

SESSION = Session("legends_session.py")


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
    write_inputs(folder := tmp_path_factory.mktemp("legends"))
    return SESSION.play(folder)


@pytest.mark.parametrize("step", SESSION.steps)
def test_in_the_layers_panel(session, step):
    session.require_passed(step)
