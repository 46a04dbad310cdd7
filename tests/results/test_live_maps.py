"""The explorer's series and maps, against plain numpy on the files' own values."""

import netCDF4
import numpy as np
import pytest

from teleconnect.core.field import ArraySource
from teleconnect.core.indices.table import IndexTable
from teleconnect.core.methods.matching.compare import Matching, compare_indices
from teleconnect.core.runtime.progress import SILENT
from teleconnect.core.runtime.workspace import Workspace
from teleconnect.core.timeline import Timeline
from teleconnect.gis.geometry.crs import wgs84
from teleconnect.gis.geometry.shapes import Box
from teleconnect.gis.read.cell_status import cell_status
from teleconnect.gis.read.descriptions import description_of
from teleconnect.gis.read.reader import open_raster
from teleconnect.gis.read.stack import RasterSource
from teleconnect.results.description import DatesUsed, Description
from teleconnect.results.exploring import Area, History, ReadyStack
from teleconnect.results.facts import facts_of
from teleconnect.results.stack_views import StackViews, Switches
from teleconnect.ui.index_matching import match_words
from teleconnect.ui.temporary_map import save_with_test

MONTHS = Timeline.starting("1990-01", "month", 120)
ALL_SWITCHES = [
    Switches(anomalies, season) for season in ("", "DJF") for anomalies in (True, False)
]


def views_of(source):
    return StackViews(ReadyStack(source, Workspace()), Workspace(), Description())


def switched(values, switches):
    """Monthly values from a January on, (dates, ...), under the switches."""
    if switches.season:
        winters = range(11, len(values) - 2, 12)
        values = np.array([values[start : start + 3].mean(axis=0) for start in winters])
    if not switches.anomalies:
        return values
    period = 1 if switches.season else 12
    normals = np.array([np.nanmean(values[month::period], axis=0) for month in range(period)])
    return values - normals[np.arange(len(values)) % period]


def pearson(x, y):
    both = ~np.isnan(x + y)
    return np.corrcoef(x[both], y[both])[0, 1]


@pytest.mark.parametrize("switches", ALL_SWITCHES, ids=str)
def test_the_switches_apply_alike_to_the_series_a_date_and_the_correlations(switches):
    draws = np.random.default_rng(0)
    cycle = 5 * np.cos(np.arange(120) * np.pi / 6)[:, None] * draws.uniform(-1, 1, 30)
    values = 20 + cycle + draws.standard_normal((120, 30))
    values[draws.choice(np.arange(3, 120, 12), 30), np.arange(30)] = np.nan  # an April each
    view = views_of(ArraySource(values, MONTHS, width=7)).view(switches)
    expected = switched(values, switches)
    area = Area(np.array([2, 6, 7, 20]), np.array([1.0, 2, 3, 4]))
    mean = np.ma.average(np.ma.masked_invalid(expected[:, area.cells]), 1, area.weights).data

    mean_values, mean_anomalies = view.ready.mean_history(area)
    assert np.allclose(mean_anomalies if switches.anomalies else mean_values, mean, atol=1e-5)
    for row in range(len(expected)):
        assert np.allclose(view.of_date(row).values, expected[row], atol=1e-5, equal_nan=True)
    r = view.of_correlations(view.correlated_mean(area), "a box", [], False).values
    assert np.allclose(r, [pearson(mean, cell) for cell in expected.T], atol=1e-5)


@pytest.mark.filterwarnings("ignore:Mean of empty slice")  # on land
@pytest.mark.parametrize("switches", ALL_SWITCHES, ids=str)
def test_a_box_of_real_sst_across_the_date_line(data, switches):
    path = str(data / "sst" / "ersst_global_2010-2020.nc")
    with netCDF4.Dataset(path) as file:
        sst = switched(file["sst"][:].filled(np.nan).astype(float), switches)
        lon, lat = np.meshgrid(file["lon"][:].data, file["lat"][:].data)
    in_box = (lon >= 160) & (lon <= 210) & (lat >= -5) & (lat <= 45) & ~np.isnan(sst[0])
    mean = np.average(sst[:, in_box], 1, np.cos(np.radians(lat[in_box])))

    stack = open_raster(RasterSource(path, "ersst"))
    view = views_of(stack).view(switches)
    cells = Box(160, -150, -5, 45, wgs84()).cells(stack.grid)
    area = Area(cells, stack.grid.areas()[cells])
    mean_values, mean_anomalies = view.ready.mean_history(area)
    assert np.allclose(mean_anomalies if switches.anomalies else mean_values, mean, atol=1e-4)
    date_map = view.of_date(5)
    correlations = view.of_correlations(view.correlated_mean(area), "a box", [], False)
    for x, y in ((250, 0), (60, -10), (330, 40), (180, -50)):
        series = sst[:, (lon == x) & (lat == y)][:, 0]
        (cell,) = stack.grid.locate([x], [y], wgs84())
        assert date_map.value_at(cell) == pytest.approx(series[5], abs=1e-4)
        assert correlations.value_at(cell) == pytest.approx(pearson(mean, series), abs=1e-4)


def test_a_saved_live_map_is_the_algorithms_map_with_its_test(run, data, tmp_path):
    path = str(data / "sst" / "era5_sst_tropics.nc")
    stack = open_raster(RasterSource(path, "era5"))
    view = views_of(stack).view(Switches(season="SON"))
    (cell,) = stack.grid.locate([-140], [1], wgs84())
    live_map = view.of_correlations(view.correlated_mean(Area.of_cell(cell)), "here", [], False)
    saved = save_with_test(live_map.tested(SILENT), str(tmp_path))
    outputs = run("pointcorrelation", "R", INPUT=path, POINT="-140,1 [EPSG:4326]", SEASON="SON")

    ours, theirs = (open_raster(RasterSource(file, "r")) for file in (saved, outputs["R"]))
    assert np.allclose(*(r.maps(np.array([0])) for r in (ours, theirs)), atol=1e-4, equal_nan=True)
    passed = cell_status(saved, 0).passed
    assert passed.sum() > 100 and np.array_equal(passed, cell_status(outputs["R"], 0).passed)
    our_facts, their_facts = (facts_of(description_of(r)) for r in (ours, theirs))
    assert (our_facts.dates, our_facts.test) == (their_facts.dates, their_facts.test)


def test_a_history_keeps_only_the_dates_that_the_run_used():
    cell = IndexTable("x", MONTHS, ["anomaly"], np.arange(120.0)[:, None])
    index_values = np.arange(120.0)[:, None]
    index_values[30] = np.nan
    index = IndexTable("i", MONTHS, ["a"], index_values)
    dates = DatesUsed.of(MONTHS.take(np.arange(24, 36)))
    used = History(cell, "", index, np.arange(120)).on_dates_used(dates)
    rows = [*range(24, 30), *range(31, 36)]
    assert used.table().values.T.tolist() == [rows, rows] and used.events.tolist() == rows


@pytest.mark.parametrize("share, is_match", [(0, False), (3, True)])
def test_an_index_that_may_be_chance_is_never_called_a_match(share, is_match):
    noise, index = np.random.default_rng(1).standard_normal((2, 120, 1))
    component = IndexTable("", MONTHS, ["SC1"], noise + share * index)
    indices = [IndexTable("", MONTHS, ["flow"], index)]
    (match,) = compare_indices(component, indices, Matching(resamples=199))
    words = match_words(match)
    assert ("match" in words, "may be chance" in words) == (is_match, not is_match)
