"""Map sheets of synthetic rasters, judged by their pixels and their text."""

import os
import re
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import netCDF4
import numpy as np
import pytest
from matplotlib.image import imread
from qgis.core import QgsRasterLayer

from support import outlooks
from support.fields import climate
from support.files import box, read, write_index, write_nc, write_shapes, write_tif
from teleconnect.algorithms.framework import settings
from teleconnect.algorithms.framework.sheet_options import SheetOptions
from teleconnect.algorithms.framework.sheets import make_sheet
from teleconnect.gis.read.stack import RasterSource
from teleconnect.results.colours import NO_DATA, NO_DATA_WORDS, NO_RESULT, category

TYPED = "<b>a</b> & $5 $\\bad{$ \"q\" 'q' [% 1+1 %] \\$"
STORED = Path(__file__).parents[2] / "stored"


def pixels(run, raster, **options):
    path = run.folder / "sheet.png"
    run("mapsheet", INPUT=raster, OUTPUT=path, **{"SIZE": "one column", **options})
    return np.rint(255 * imread(path)[..., :3]).astype(int)


def texts(run, raster, **options):
    run("mapsheet", INPUT=raster, OUTPUT=(path := run.folder / "sheet.svg"), **options)
    return [one.text for one in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


def painted(image, colour):
    return (image == list(bytes.fromhex(colour[1:]))).all(axis=2)


def on_the_map(found):
    """Without the legend or the colour bar, which lie below a gap."""
    rows = np.flatnonzero(found.any(axis=1))
    last = rows[np.argmax(np.diff(rows, append=10**6) > 12)]
    return found & (np.arange(len(found)) <= last)[:, None]


def sheet_of(path, *options, **more):
    return make_sheet(RasterSource(str(path), "a"), SheetOptions(*options, **more))


@pytest.fixture
def linked(run, tmp_path):
    """r of rain with two indices: `wet` holds in the north-west, and `noise` nowhere."""
    values, (wet, noise) = (
        np.random.default_rng(0).normal(size=(60, 4, 6)),
        np.split(np.random.default_rng(1).normal(size=120), 2),
    )
    values[:, :2, :3] += 9 * wet[:, None, None]
    stack = write_tif(tmp_path / "rain.tif", values, (200, 5, 0, -30, 0, -5))
    index = write_index(tmp_path / "i.csv", {"wet": wet, "noise": noise})
    return run("correlate", "R SIGNIFICANT", INPUT=stack, INDEX=index)


@pytest.mark.parametrize("west", [-180, -5, 0])
@pytest.mark.parametrize("projection", ["pacific", "atlantic", "north polar", "south polar"])
def test_there_is_no_seam(run, tmp_path, monkeypatch, west, projection):
    monkeypatch.setattr(settings, "world_map", str)  # no coasts, as they have a pale edge
    raster = write_tif(tmp_path / "a.tif", np.ones((18, 36)), (west, 10, 0, 90, 0, -10), None)
    image = pixels(run, raster, PROJECTION=projection)
    blue = on_the_map(painted(image, category(0)))
    assert painted(image, NO_DATA).sum() < 0.002 * blue.sum()
    within = (blue.cumsum(axis=1) > 5) & (blue[:, ::-1].cumsum(axis=1)[:, ::-1] > 5)
    rows = np.flatnonzero(within.any(axis=1))[8:-8]
    # The graticule is dark. Only a polar map's labels of latitude are pale.
    pale = (within & (image[..., 0] > 110))[rows].any(axis=1)
    assert len(rows) > 350 and pale.mean() <= 0.08 * ("polar" in projection)


@pytest.mark.parametrize("west", [-180, 0])
@pytest.mark.parametrize(
    ("projection", "across", "down"),
    [("atlantic", 0.23, 0.32), ("pacific", 0.8, 0.32), ("north polar", 0.18, 0.56)],
)
def test_a_cell_lies_where_it_belongs(run, tmp_path, west, projection, across, down):
    values, lon = np.ones((18, 36)), 260 if projection != "north polar" else 280
    values[6, (lon - west) % 360 // 10] = 2  # 20 to 30°N, and from `lon` to 10° east of it
    raster = write_tif(tmp_path / "a.tif", values, (west, 10, 0, 90, 0, -10), None)
    image = pixels(run, raster, PROJECTION=projection)
    whole, cell = (np.argwhere(on_the_map(painted(image, category(n)))) for n in (0, 1))
    place = (cell.mean(axis=0) - whole.min(axis=0)) / np.ptp(whole, axis=0)
    assert place == pytest.approx((down, across), abs=0.03)


def test_significant_cells_get_dots_and_keep_their_colour(run, linked):
    dotted, bare = (pixels(run, linked["R"], BANDS="wet", STIPPLE=on) for on in (True, False))
    colour = sheet_of(linked["R"]).look.colours[-1]
    red, green, _ = bytes.fromhex(colour[1:])
    assert green > red  # wet
    before, after = (on_the_map(painted(image, colour)) for image in (bare, dotted))
    assert 0.8 < after.sum() / before.sum() < 0.99
    (top, left), (bottom, right) = np.argwhere(before).min(0), np.argwhere(before).max(0)
    changed = np.abs(dotted[: len(bare)] - bare).max(axis=2) > 100
    assert changed[top:bottom, left:right].sum() > 200
    assert not changed[top:bottom, right + 3 :].any()


def test_panels_take_the_test_of_their_own_band(run, linked):
    sheet, flags = sheet_of(linked["R"], "NOISE, 1"), read(linked["SIGNIFICANT"]).values
    assert [one.caption for one in sheet.panels] == ["(a) noise", "(b) wet"]
    assert [one.dots.sum() for one in sheet.panels] == [0, 6] == list(flags.sum((1, 2))[::-1])
    assert "No cell is significant" in sheet_of(linked["R"], "2").notes[0]
    written = texts(run, linked["R"])
    assert {sheet.title, "correlation", "Data: rain", "150°W"} <= set(written)
    assert sheet.period.endswith("1990–1994") and "significant" in written
    assert written.count("−1") == 1 and any(one.startswith("Method: Corr") for one in written)


def test_dots_need_no_named_output_and_their_loss_is_told(run, linked, tmp_path):
    alone = run("correlate", "R", INPUT=tmp_path / "rain.tif", INDEX=tmp_path / "i.csv")["R"]
    assert sheet_of(alone).panels[0].dots.sum() == 6
    sidecars = [Path(path).with_suffix(".explorer.npz") for path in (linked["R"], alone)]
    os.replace(*sidecars)
    sheet = sheet_of(alone)
    assert sheet.panels[0].dots is None and "cannot be shown" in sheet.warnings[-1]
    assert "cannot be shown" in run("mapsheet", "OUTPUT", INPUT=alone).warnings


def test_typed_text_stays_text(run, tmp_path):
    before = dict(matplotlib.rcParams)
    raster = write_tif(tmp_path / "a.tif", climate(dates=2), names=[TYPED, "b\x01"])
    written = texts(run, raster, TITLE=TYPED, CREDIT=TYPED)
    assert {TYPED, f"(a) {TYPED}", f"Data: {TYPED}", "(b) b"} <= set(written)
    pdf = Path(run("mapsheet", "OUTPUT", INPUT=raster, TITLE=TYPED)["OUTPUT"]).read_bytes()
    assert b"/FontFile2" in pdf and b"/ToUnicode" in pdf and b"/Type3" not in pdf
    sides = map(float, re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+)", pdf).groups())
    assert sorted(sides) == pytest.approx([595.3, 841.9], abs=0.1)
    assert dict(matplotlib.rcParams) == before


def test_the_colour_bar_takes_a_label_and_r_is_spelt_out(run, linked):
    found = texts(run, linked["R"], LABEL="rain's $r$ <b>")
    assert "rain's $r$ <b>" in found and "correlation" not in found
    assert any(text.startswith("Correlation of rain with") for text in found)


def test_three_panels_fill_a_journals_width(run, tmp_path):
    values = np.random.default_rng(0).normal(size=(3, 12, 20))
    raster = write_tif(tmp_path / "a.tif", values, (110, 2.5, 0, -10, 0, -2.5))
    height, width, _ = pixels(run, raster, SIZE="two columns").shape
    assert height < width / 2


def numbered_cells(sheet):
    grid = sheet.grid
    return [
        (text, grid.locate(np.array([x]), np.array([y]), grid.crs)[0])
        for text, x, y, _ in sheet.panels[0].places
    ]


def test_each_region_has_its_number_within_it(run, tmp_path):
    small = {"ROWS": 2, "COLUMNS": 3, "CLUSTERS": 4, "RESAMPLES": 0}
    stack = write_tif(tmp_path / "a.tif", climate())
    regions = run("correlationsom", "REGIONS", INPUT=stack, **small)["REGIONS"]
    sheet, clusters = sheet_of(regions), read(regions).flat[0]
    found = numbered_cells(sheet)
    assert [text for text, _ in found] == [f"{clusters[cell]:g}" for _, cell in found] == [*"1234"]
    assert {*"1234"} <= set(texts(run, regions))
    for projection, rows in (("north polar", range(3)), ("south polar", range(3, 6))):
        sheet = sheet_of(regions, projection=projection)
        found = numbered_cells(sheet)
        assert found and all(cell // 12 in rows for _, cell in found)


@pytest.fixture
def outlook(run, tmp_path):
    """The target has a lake, and only its northern half has a link."""
    x, y = outlooks.linked(cells=72, targets=72)
    y[:, 36:], y[:, 30:34] = np.random.default_rng(1).normal(5, 1, (30, 36)), np.nan
    grid = (110, 2, 0, -10, 0, -2)
    given = {
        name: write_tif(tmp_path / f"{name}.tif", values.repeat(12, 0).reshape(-1, 6, 12), grid)
        for name, values in (("PREDICTOR", x), ("TARGET", y))
    }
    outputs = "LIKELIEST FORECAST SKILL"
    return run("outlook", outputs, PREDICTOR_SEASON="JJA", TARGET_SEASON="SON", **given)


def test_an_outlook_tells_no_skill_from_outside_and_has_three_ramps(run, outlook):
    image = pixels(run, outlook["LIKELIEST"])
    lake = on_the_map(painted(image, NO_DATA)).sum()
    no_skill = on_the_map(painted(image, NO_RESULT)).sum()
    (panel,) = sheet_of(outlook["LIKELIEST"]).panels
    unskilled = np.compress(np.array(panel.look.colours) == NO_RESULT, panel.look.values)
    assert no_skill / lake == pytest.approx(np.isin(panel.values, unskilled).sum() / 4, rel=0.2)
    assert {NO_DATA_WORDS, "no skill, so no forecast"} <= set(texts(run, outlook["LIKELIEST"]))
    assert len(panel.colour_bars) == 3


def test_a_forecast_shows_the_whole_target_and_no_skill_is_neutral(outlook):
    forecast = sheet_of(outlook["FORECAST"])
    assert forecast.frame == sheet_of(outlook["SKILL"]).frame
    assert forecast.colour_bars[0][1].startswith("forecast anomaly")
    middles = {
        label: np.median(look.values) for look, label in sheet_of(outlook["SKILL"]).colour_bars
    }
    assert middles == {"(a) score": 0, "(b, c) score": 0, "(d, e) ROC area": 0.5}


def test_empty_bands_are_drawn_only_if_asked_for(run, tmp_path):
    stack = write_tif(tmp_path / "a.tif", climate(dates=240))
    given = {"INPUT": stack, "SEASON": "JJA", "POSITIVE_YEARS": "1992,1997,2001,2004"}
    found = run("composite", "ANOMALY", **given)["ANOMALY"]
    assert [len(sheet_of(found, bands).panels) for bands in ("", "1-3")] == [1, 3]


def test_a_long_title_is_wrapped_within_a_journal_column(run, tmp_path):
    image = pixels(run, write_tif(tmp_path / "a.tif", climate(dates=1)), TITLE="Wide words " * 14)
    assert abs(image.shape[1] - 89 / 25.4 * 300) < 1
    assert (image[:, :5] == 255).all() and (image[:, -5:] == 255).all()


def test_a_netcdf_credits_itself_through_a_run(run, tmp_path):
    stack = write_nc(tmp_path / "a.nc", climate(dates=60))
    with netCDF4.Dataset(stack, "a") as file:
        file.title, file.institution = "Synthetic heat", "Nobody"
    for raster in (stack, run("eof", "LOADINGS", INPUT=stack, COUNT=1)["LOADINGS"]):
        assert "Data: Synthetic heat, Nobody" in sheet_of(raster).notes
    sheet = sheet_of(stack, "1991-03, Feb 1990, 4-5")
    assert [one.band for one in sheet.panels] == [15, 2, 4, 5]


def test_results_of_version_1(run):
    assert {"1", "2", "Data: stack"} <= set(texts(run, STORED / "v1" / "regions.tif"))
    look = sheet_of(STORED / "v1" / "loadings.tif").look
    assert (look.values[0], look.values[-1]) == (-1, 1)


def test_classes_without_a_stored_look_take_the_labels_of_their_style(run, tmp_path):
    flags = run("toprank", "OUTPUT", INPUT=write_tif(tmp_path / "a.tif", climate()), COUNT=2)
    own = sheet_of(flags["OUTPUT"]).class_keys
    write_tif(tmp_path / "b.tif", read(flags["OUTPUT"]).values, names=None)
    Path(flags["OUTPUT"]).with_suffix(".qml").rename(tmp_path / "b.qml")
    labels = [label for _, label in own]
    assert labels and labels == [label for _, label in sheet_of(tmp_path / "b.tif").class_keys]
    assert set(labels) <= set(texts(run, tmp_path / "b.tif"))


def test_overlays_cross_the_date_line(run, tmp_path):
    raster = write_tif(tmp_path / "a.tif", np.ones((4, 8)), (160, 10, 0, 0, 0, -10), None)
    shapes = write_shapes(tmp_path / "s.gpkg", {"box": box(-150, -130, -35, -25)})
    spots = write_shapes(tmp_path / "t.gpkg", {"spot": "POINT(-15584729 -1118890)"}, 3857)
    bare, drawn = pixels(run, raster), pixels(run, raster, OVERLAY=[shapes, spots])
    whole = np.argwhere(on_the_map(painted(bare, category(0))))
    first, size = whole.min(axis=0), np.ptp(whole, axis=0)
    changed = (drawn[: first[0] + size[0]] != bare[: first[0] + size[0]]).any(axis=2)
    lower = np.argwhere(changed[first[0] + size[0] // 2 :]) + (size[0] // 2, -first[1])
    assert [*lower.min(0) / size, *lower.max(0) / size] == pytest.approx(
        [0.625, 0.625, 0.875, 0.875], abs=0.015
    )
    spot = np.argwhere(on_the_map(painted(drawn, "#cc79a7"))).mean(axis=0)  # 140°W, 10°S
    assert (spot - first) / size == pytest.approx((0.25, 0.75), abs=0.01)


def test_a_projected_grid_has_a_graticule_and_takes_another_projection(run, tmp_path):
    place = (-2e6, 4e5, 0, -1e6, 0, -4e5)
    raster = write_tif(tmp_path / "a.tif", np.arange(90.0).reshape(9, 10), place, None, "EPSG:3577")
    assert {"130°E", "20°S"} <= set(texts(run, raster))
    sheet = sheet_of(raster, projection="pacific")
    cell = sheet.grid.locate(np.array([2e5]), np.array([-2.8e6]), sheet_of(raster).grid.crs)
    assert sheet.frame.kind == "flat" and sheet.panels[0].values[cell] == 45


def test_a_raster_without_a_place_on_earth(run, tmp_path):
    raster = write_tif(tmp_path / "a.tif", climate(dates=1), (0, 999, 0, 0, 0, -999), None, None)
    assert not [one for one in texts(run, QgsRasterLayer(str(raster), "a")) if "°" in one]
    assert "no coordinate" in run.refusal("mapsheet", "OUTPUT", INPUT=raster, PROJECTION="pacific")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"BANDS": "dry"}, "numbers from 1 to 2, or names: wet"),
        ({"BANDS": "2-1"}, "'2-1'"),
        ({"BANDS": "1," * 25}, "Give 1 to 24"),
        ({"PROJECTION": "north polar"}, "no data in that hemisphere"),
        ({"TITLE": "word " * 500, "SIZE": "one column"}, "no room"),
        ({"RANGE": "1, -1"}, "lowest and then the highest"),
        ({"RANGE": "0,5; 1,5"}, "with a point for decimals"),
        ({"RANGE": "nan, 1"}, "lowest and then the highest"),
        ({"RANGE": "0, inf"}, "lowest and then the highest"),
        ({"CAPTIONS": "a; b; c"}, "3 captions for 2 panels"),
        ({"FIELD": "name"}, "is a raster"),
        ({"OUTPUT": "a.jpg"}, ".pdf, .svg or .png"),
        ({"OVERLAY": "rain.tif"}, "points, lines or polygons"),
    ],
)
def test_refusals(run, linked, tmp_path, options, words):
    options = {"OUTPUT": "a.pdf", **options}
    options.update({key: tmp_path / options[key] for key in {"OUTPUT", "OVERLAY"} & {*options}})
    assert words in run.refusal("mapsheet", INPUT=linked["R"], **options)
