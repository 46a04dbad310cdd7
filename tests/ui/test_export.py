"""Exporting what is on screen, in the real desktop. Its steps: sessions/export_session.py."""

import numpy as np
import pytest

from support.files import write_nc
from support.sessions import Session

SESSION = Session("export_session.py")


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
    write_inputs(folder := tmp_path_factory.mktemp("export"))
    return SESSION.play(folder)


@pytest.mark.parametrize("step", SESSION.steps)
def test_in_the_desktop(session, step):
    session.require_passed(step)
