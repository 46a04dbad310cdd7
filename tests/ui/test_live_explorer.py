"""The explorer under the pointer, in the real desktop. Its steps: sessions/live_session.py."""

import numpy as np
import pytest

from support.files import months, write_index, write_nc
from support.sessions import Session

SESSION = Session("live_session.py")


def write_inputs(folder):
    """Synthetic: 20 years from 0 to 360°, where `a` moves the Pacific, and one cell is constant."""
    draws = np.random.default_rng(0)
    lon, lat = np.arange(0.0, 360, 10), np.arange(80.0, -81, -10)
    a, unrelated = draws.standard_normal((2, 240))
    values = 20 + draws.standard_normal((240, len(lat), len(lon)))
    values += 3 * np.cos(np.arange(240) * np.pi / 6)[:, None, None]
    values += np.outer(a, 2.0 * (np.abs(lon - 180) <= 40))[:, None]
    values[:, 2, 6] = 19
    values = values.astype(np.float32)
    write_nc(folder / "sst.nc", values, lon, lat, attributes={"units": "degC"})
    write_index(folder / "index.csv", {"a": a})
    write_index(folder / "unrelated.csv", {"z": unrelated})
    write_index(folder / "short.csv", {"a": a[60:156]}, months(96, 1995))
    np.savez(folder / "truth.npz", values=values, lon=lon, lat=lat, a=a)


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    write_inputs(folder := tmp_path_factory.mktemp("live"))
    return SESSION.play(folder)


@pytest.mark.parametrize("step", SESSION.steps)
def test_in_the_desktop(session, step):
    session.require_passed(step)
