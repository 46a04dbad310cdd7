"""The colours of one season's anomalies in the explorer."""

import numpy as np

from support.files import write_nc
from teleconnect.core.runtime.workspace import Workspace
from teleconnect.gis.read.reader import open_raster
from teleconnect.gis.read.stack import RasterSource
from teleconnect.results.description import Description
from teleconnect.results.exploring import ReadyStack
from teleconnect.results.stack_views import StackViews, Switches


def test_a_few_very_wet_years_leave_a_drought_its_colour(tmp_path):
    values = np.random.default_rng(0).normal(200, 20, (40, 12, 4, 4)).astype(np.float32)
    values[[0, 39]] += 900
    values[7] -= 40
    write_nc(tmp_path / "rain.nc", values.reshape(-1, 4, 4), np.arange(4.0), np.arange(4.0))
    stack = open_raster(RasterSource(str(tmp_path / "rain.nc"), "rain", ""))
    views = StackViews(ReadyStack(stack, Workspace()), Workspace(), Description())
    drought = views.view(Switches(True, "SON")).of_date(7)
    edges = np.array(drought.description.looks[0].values)
    assert (drought.values < edges[edges < 0].max()).all()
