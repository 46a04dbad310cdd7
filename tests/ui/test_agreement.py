"""The list, the panel, the canvas and the sheet agree. The steps: sessions/agreement_session.py."""

import numpy as np
import pytest

from support.files import write_index, write_nc
from support.sessions import Session

SESSION = Session("agreement_session.py")
MONTHS = 120


def write_inputs(folder):
    """Synthetic: a global ocean whose Pacific is moved by `a`, and an island."""
    draws = np.random.default_rng(0)
    a, unrelated = draws.standard_normal((2, MONTHS))
    write_index(folder / "index.csv", {"a": a})
    write_index(folder / "indices.csv", {"z": unrelated, "a": a})
    lon, lat = np.arange(0.0, 360, 10), np.arange(80.0, -81, -10)
    values = draws.standard_normal((MONTHS, len(lat), len(lon))).astype(np.float32)
    values += np.outer(a, 2.0 * (np.abs(lon - 180) <= 40))[:, None]
    write_nc(folder / "ocean.nc", values, lon, lat)
    steps = np.arange(6) / 2
    write_nc(folder / "island.nc", values[:, :6, 15:21].copy(), 114 + steps, steps - 10)


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    folder = tmp_path_factory.mktemp("agreement")
    write_inputs(folder)
    return SESSION.play(folder)


@pytest.mark.parametrize("step", SESSION.steps)
def test_in_the_desktop(session, step):
    session.require_passed(step)
