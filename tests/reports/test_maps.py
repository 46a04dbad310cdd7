"""The frames, colours, series and tables that all reports share, on synthetic data."""

import base64
import csv
import io
import re
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread
from numpy.testing import assert_allclose
from osgeo import osr

from support.fields import climate
from support.files import box, months, write_index, write_shapes, write_tif
from teleconnect.core.runtime.progress import SILENT
from teleconnect.core.timeline import Timeline
from teleconnect.gis.geometry.crs import wgs84
from teleconnect.gis.geometry.grid import Grid
from teleconnect.maps.frames import Frame, frame_around
from teleconnect.reports import figures
from teleconnect.reports.atlas import Atlas
from teleconnect.reports.page import About, Page
from teleconnect.reports.ramps import Stepped
from teleconnect.results import looks


def embedded(text, kind):
    found = re.findall(rf'data:{re.escape(kind)};base64,([^"]+)', text)
    return [base64.b64decode(data) for data in found]


def first_map(report):
    drawings = embedded(Path(report).read_text("utf-8"), "image/svg+xml")
    drawing = next(one.decode() for one in drawings if b"image/png" in one)
    assert "</text>" in drawing
    return imread(io.BytesIO(embedded(drawing, "image/png")[0]))[..., :3]


@pytest.mark.parametrize(
    ("frame", "system", "scale"),
    [
        (Frame("world", -30, 330, -90, 90), "+proj=eqearth +lon_0=150", 1),
        (Frame("north polar", -180, 180, 0, 90), "+proj=stere +lat_0=90", 2),
        (Frame("south polar", -180, 180, -90, 0), "+proj=stere +lat_0=-90", 2),
    ],
)
def test_projections_agree_with_proj(frame, system, scale):
    lon, lat = np.random.default_rng(0).uniform(frame[1::2], frame[2::2], (200, 2)).T
    source, target = osr.SpatialReference(), osr.SpatialReference()
    source.ImportFromProj4("+proj=longlat +R=6371000")
    target.ImportFromProj4(f"{system} +R=6371000")
    moved = osr.CoordinateTransformation(source, target).TransformPoints(list(zip(lon, lat)))
    x, y = frame.project(lon, lat)
    assert_allclose([x, y], np.transpose(moved)[:2] / 6371000 / scale, atol=1e-8)
    assert_allclose(frame.unproject(x, y), [lon, lat], atol=1e-2)


@pytest.mark.parametrize("west", [-180, 0])
@pytest.mark.parametrize(
    ("kept", "kind", "cut", "width"),
    [
        (lambda lon, lat: lat > -99, "world", 330, 360),
        (lambda lon, lat: (lon > 40) | (abs(lat) > 30), "world", 20, 360),  # no Africa
        (lambda lon, lat: (abs(lon - 220) > 40) | (lat > 50), "world", 180, 360),  # no Pacific
        (lambda lon, lat: abs(lat) < 30, "flat", 330, 360),
        (lambda lon, lat: lat > 20, "north polar", 180, 360),
        (lambda lon, lat: lat < -40, "south polar", 180, 360),
        (lambda lon, lat: (abs(lon - 200) < 80) & (lat > 20), "flat", 120, 160),
        (lambda lon, lat: (abs(lon - 180) > 140) & (lat > 20), "flat", 320, 80),
    ],
)
def test_the_frame_fits_the_cells(west, kept, kind, cut, width):
    grid = Grid(west, 90, 10, 10, 18, 36, wgs84())
    lon, lat = grid.centres(np.arange(grid.size))
    frame = frame_around(grid, np.flatnonzero(kept(lon % 360, lat)))
    assert (frame.kind, frame.west % 360, frame.east - frame.west) == (kind, cut, width)


@pytest.mark.parametrize("west", [-180, -5, 0])
def test_a_polar_cap_is_outlined_by_its_circle_alone(west):
    grid = Grid(west, 90, 10, 10, 7, 36, wgs84())
    atlas = Atlas(grid, cells := np.arange(grid.size), np.empty((0, 2)))
    radii = np.hypot(*atlas.outline(cells < 3 * 36)).reshape(-1, 3)[:, :2]
    assert_allclose(radii[radii.max(axis=1) > 1e-9], np.tan(np.radians(15)))


def test_a_value_on_an_edge_takes_the_step_below_as_on_the_canvas():
    ramp = Stepped(looks.Look("steps", [0, 50, 100], ["#ff0000", "#0000ff"]))
    reds, _, _, cover = ramp.paint(np.array([-9, 50, 50.1, 200, np.nan])).T
    assert reds.tolist() == [255, 255, 0, 0, 0] and cover.tolist() == [255] * 4 + [0]


@pytest.mark.parametrize("name", ["rain", "height"])
@pytest.mark.parametrize("algorithm", ["trend", "correlate", "eof"])
def test_less_rain_is_brown(run, tmp_path, name, algorithm):
    rising = np.arange(156.0)
    values = np.random.default_rng(0).normal(size=(156, 4, 6)) - rising[:, None, None]
    values[:, :3] *= -1
    given = {"INPUT": write_tif(tmp_path / f"{name}.tif", values, (0, 5, 0, 20, 0, -5))}
    own = {"correlate": {"INDEX": write_index(tmp_path / "i.csv", {"i": rising})}}
    own["eof"] = {"COUNT": 1}
    image = first_map(run(algorithm, "REPORT", **given, **own.get(algorithm, {}))["REPORT"])
    shades, counts = np.unique(image.reshape(-1, 3), axis=0, return_counts=True)
    most, least = (shades[place].argmax() for place in (counts.argmax(), counts.argmin()))
    assert (most, least) == ((1, 0) if name == "rain" else (0, 2))  # red, green, blue


def test_warm_water_is_red(run, tmp_path):
    values = np.tile([0.0, 29, 29, 29, 29, 29], (2, 4, 1))
    stack = write_tif(tmp_path / "sst.tif", values, (0, 5, 0, 20, 0, -5))
    red, _, blue = first_map(run("buildstack", "REPORT", SOURCE=stack)["REPORT"])[0].T
    assert red[-1] > 2 * blue[-1] and blue[0] > red[0]


def test_a_table_comes_as_csv_with_all_its_digits(tmp_path):
    page = Page(SILENT)
    page.heading('"Sites" <b>')
    page.table({"=Name": ["-x", 'é, "b"'], "r": np.array([-0.00012345, np.nan])}, {"r": ".2f"})
    page.write(tmp_path / "r.html", About("t", "1", "m", "c", [("a", "b", "c")], [], []))
    text = (tmp_path / "r.html").read_text("utf-8")
    rows = csv.reader(embedded(text, "text/csv")[0].decode("utf-8-sig").splitlines())
    assert list(rows) == [["'=Name", "r"], ["'-x", "-0.00012345"], ['é, "b"', ""]]
    assert 'download="sites_b.csv"' in text and ">0.00<" in text


def test_single_winter_months_are_a_bar_each():
    whole = Timeline.starting("1950-12", "month", 12 * 30)
    winters = whole.take(np.flatnonzero(np.arange(len(whole)) % 12 < 3))
    values = np.random.default_rng(0).normal(size=90)
    figures.draw_anomalies(
        axes := figures.add_axes(figures.new_figure(6, 2), 0, 0, 6, 2), winters, values
    )
    corners = np.array(
        [path.vertices[2] - path.vertices[0] for path in axes.collections[0].get_paths()]
    )
    assert_allclose(corners[:, 1], values)
    assert (corners[:, 0] > 0.2).all()
    spread = figures.time_positions(winters).reshape(30, 3)
    assert (np.ptp(spread, axis=1) > 0.5).all() and (np.diff(spread.ravel()) > 0).all()
    assert_allclose(spread.mean(axis=1), winters.axis().reshape(30, 3).mean(axis=1))
    assert_allclose(figures.time_positions(whole), whole.axis())


def test_a_profile_of_anomalies_has_a_mean_of_zero(run, tmp_path):
    values = climate(dates=60).astype(float)
    stack = write_tif(tmp_path / "a.tif", values - values.mean(axis=0), names=months(60))
    sites = write_shapes(tmp_path / "s.gpkg", {"a": box(0, 90, 0, 60)})
    text = Path(run("profile", "REPORT", INPUT=stack, SITES=sites)["REPORT"]).read_text("utf-8")
    assert re.findall(r'<td class="number">(.*?)<', text)[2] == "0"


def drawings(report):
    return [one.decode() for one in embedded(Path(report).read_text("utf-8"), "image/svg+xml")]


@pytest.mark.parametrize("lag", ["0", "0,2"])
def test_rain_beside_temperature_has_a_colour_bar_of_its_own(run, tmp_path, lag):
    stacks = [write_tif(tmp_path / f"{name}.tif", climate()) for name in ("sst", "rain")]
    found = run("extendedsata", "REPORT", INPUTS=stacks, COUNT=1, RESAMPLES=0, LAG=lag)
    for meaning in ("rain", ""):
        shades = looks.diverging(1)(np.empty(0), meaning).colours
        assert all(f"fill: {one}" in drawings(found["REPORT"])[0] for one in shades)


def test_eofs_of_equal_variance_are_called_mixtures_and_the_method_is_as_run(run, tmp_path):
    random = np.random.default_rng(0)
    series, maps = (np.linalg.qr(random.standard_normal((n, 4)))[0] for n in (600, 72))
    stack = write_tif(tmp_path / "a.tif", (series * [9, 4, 4, 1] @ maps.T).reshape(-1, 6, 12))
    found = run("eof", "REPORT", INPUT=stack, COUNT=4, RESAMPLES=0, AREA_WEIGHT=False)
    text = Path(found["REPORT"]).read_text("utf-8")
    assert "mixtures of one another: EOF2 and EOF3." in text
    assert not re.search("In T-mode|With lags|For stability", text)
