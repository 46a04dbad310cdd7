"""Synthetic xarray inputs. Importing this skips a module of tests where xarray is absent."""

import numpy as np
import pytest

from support.fields import climate
from support.files import months

xr = pytest.importorskip("xarray", reason="teleconnect.api needs xarray, which the plugin does not")
if not hasattr(xr, "NamedArray"):  # Debian 12's older one gives its version as 999
    pytest.skip("teleconnect.api needs xarray 2024.2 or later", allow_module_level=True)


def labelled(values=None, name="v", **options):
    """On the grid and the dates of `write_nc`."""
    values = climate(**options) if values is None else values
    dates, rows, columns = values.shape
    coordinates = {
        "time": np.array(months(dates), "M8[ns]"),
        "lat": 90 - (np.arange(rows) + 0.5) * 180 / rows,
        "lon": (np.arange(columns) + 0.5) * 360 / columns - 180,
    }
    return xr.DataArray(values, coordinates, name=name, attrs={"units": "K"})


def index_of(data):
    return data[:, 2, 2].drop_vars(["lat", "lon"]).astype(float).rename("ONI")
