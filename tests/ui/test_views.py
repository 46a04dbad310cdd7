"""A short session of the real desktop. Its steps are in sessions/views_session.py."""

import numpy as np
import pytest

from support.files import write_index, write_nc, write_tif
from support.sessions import Session

SESSION = Session("views_session.py")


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
    write_inputs(folder := tmp_path_factory.mktemp("views"))
    return SESSION.play(folder)


@pytest.mark.parametrize("step", SESSION.steps)
def test_in_the_desktop(session, step):
    session.require_passed(step)
