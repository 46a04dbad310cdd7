"""The colours of one season's anomalies in the explorer."""

import numpy as np

from support.files import write_nc
from teleconnect.core.runtime.workspace import Workspace
from teleconnect.gis.read.reader import open_raster
from teleconnect.gis.read.stack import RasterSource
from teleconnect.results.description import Description
from teleconnect.results.exploring import ReadyStack
from teleconnect.results.stack_views import StackViews, Switches


def share_in_dry_colours(path, year_number):
    stack = open_raster(RasterSource(str(path), "rain", ""))
    views = StackViews(ReadyStack(stack, Workspace()), Workspace(), Description())
    drought = views.view(Switches(True, "SON")).of_date(year_number)
    edges = np.array(drought.description.looks[0].values)
    return np.mean(drought.values < edges[edges < 0].max())


def test_a_few_very_wet_years_leave_a_drought_its_colour(tmp_path):
    values = np.random.default_rng(0).normal(200, 20, (40, 12, 4, 4)).astype(np.float32)
    values[[0, 39]] += 900
    values[7] -= 40
    write_nc(tmp_path / "rain.nc", values.reshape(-1, 4, 4), np.arange(4.0), np.arange(4.0))
    assert share_in_dry_colours(tmp_path / "rain.nc", 7) == 1


def test_most_of_bali_is_dry_in_1997(data):
    assert share_in_dry_colours(data / "land" / "bali_rain.nc", 1997 - 1958) > 0.5
