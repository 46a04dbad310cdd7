"""That sheets of synthetic results neither lose nor misplace what a reader needs."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from support.colour_vision import least_distance
from support.fields import climate
from support.files import write_index, write_tif
from teleconnect.algorithms.framework.sheet_options import SheetOptions
from teleconnect.algorithms.framework.sheets import make_sheet
from teleconnect.core.indices.table import IndexTable
from teleconnect.core.timeline import Timeline
from teleconnect.gis.read.stack import RasterSource
from teleconnect.maps.drawing_parts import Polygons, Text
from teleconnect.maps.page_plan import plan_page
from teleconnect.maps.series_plot import plot_axes
from teleconnect.maps.sheet import SeriesPlot
from teleconnect.maps.time_axis import time_positions
from teleconnect.reports.explorer import series_plot
from teleconnect.reports.figures import new_figure
from teleconnect.reports.lettering import Lettering
from teleconnect.results import colours, sidecar

AUSTRALIA = (110, 5, 0, -10, 0, -5)


def source(path):
    return RasterSource(str(path), Path(path).stem)


def sheet_of(path, **options):
    return make_sheet(source(path), SheetOptions(**options))


@pytest.fixture
def given(tmp_path):
    """Rain of 1990 to 2019, whose north follows an index that peaks in late 1997."""
    rng = np.random.default_rng(0)
    index = np.repeat(rng.permutation([2.0] * 8 + [-2.0] * 6 + [0.0] * 16), 12)
    index += 0.01 * rng.normal(size=360)
    index[7 * 12 + 8 : 8 * 12 + 2] = 4
    values = 20 + rng.normal(size=(360, 6, 9))
    values[:, :2] += index[:, None, None]
    values[:, -1] -= index[:, None]
    stack = write_tif(tmp_path / "rain.tif", values, AUSTRALIA)
    return {"INPUT": stack, "INDEX": write_index(tmp_path / "i.csv", {"wet": index})}


def test_qgis_process_keeps_the_style_of_a_vector_result(run, installed, tmp_path):
    stack = write_tif(tmp_path / "a.tif", climate())
    small = {"ROWS": 2, "COLUMNS": 3, "CLUSTERS": 4, "RESAMPLES": 0}
    regions = tmp_path / "regions.shp"
    run("correlationsom", "REGIONS", INPUT=stack, REGION_POLYGONS=regions, **small)
    centres = tmp_path / "centres.gpkg"
    run("sata", "LOADINGS", INPUT=stack, CENTRES=centres, COUNT=1, RESAMPLES=0)
    installed.run("mapsheet", INPUT=regions, OVERLAY=[centres], OUTPUT=tmp_path / "a.svg")
    page = (tmp_path / "a.svg").read_text("utf-8")
    expected = ("Cluster 1", "Not tested against chance", "in phase")
    assert [words for words in expected if words not in page] == []


@pytest.mark.parametrize(
    ("season", "tick"), [("SON", "1997"), ("NDJ", "1997/98"), ("DJF", "1997/98")]
)
def test_a_seasons_bar_stands_on_the_tick_of_its_year(run, given, season, tick):
    plot = sheet_of(run("composite", "ANOMALY", SEASON=season, **given)["ANOMALY"]).plot
    parts = plot_axes(plot, 40, 2, 8, Lettering([])).parts
    bars = [bar for part in parts if isinstance(part, Polygons) for (bar,) in part.polygons]
    tallest = min(bars, key=lambda bar: bar[:, 1].min())
    places = {part.content: part.box.centre[0] for part in parts if isinstance(part, Text)}
    assert places[tick] == pytest.approx(tallest[:4, 0].mean(), abs=0.05)

    table = IndexTable("i", plot.timeline, ["wet"], plot.values[:, None])
    (trace,) = series_plot(table, "", True, "", new_figure(6, 2), "#000000")
    peak = trace.time[np.nanargmax(plot.values)]
    assert peak == round(peak) and trace.axes.xaxis.get_major_formatter()(peak) == tick


def test_single_months_of_a_season_stand_round_their_year():
    months = Timeline.starting("1990-01", "month", 240)
    autumns = months.take(np.flatnonzero(np.isin(np.arange(240) % 12, (8, 9, 10))))
    assert time_positions(autumns)[1::3] == pytest.approx(np.arange(1990, 2010))


def test_a_match_carries_its_doubt_and_no_match_has_no_line(run, given, monkeypatch):
    loadings = run("eof", "LOADINGS", INPUT=given["INPUT"], INDICES=[given["INDEX"]], COUNT=2)
    sheet = sheet_of(loadings["LOADINGS"])
    matched, unmatched = (panel.plot for panel in sheet.panels)
    assert matched.index is not None and "chance" not in matched.index_label
    assert unmatched.index is None and "No index matches" in sheet.texts
    assert "Index: wet" in sheet.notes
    assert any(note.startswith("Test: The components, not the cells") for note in sheet.notes)

    read_matches = sidecar.read_matches
    for change, words in (({"lag_in_doubt": True}, "may be chance"), ({"r": 0.3}, "weak")):

        def doubtful(*arguments, change=change):
            return [replace(match, **change) for match in read_matches(*arguments)]

        monkeypatch.setattr(sidecar, "read_matches", doubtful)
        assert words in sheet_of(loadings["LOADINGS"]).panels[0].plot.index_label


def test_the_key_of_a_series_ends_within_its_plot(given):
    sheet = sheet_of(given["INPUT"])
    values = np.sin(np.arange(120.0))
    timeline = Timeline.starting("1990-01", "month", 120)
    plot = SeriesPlot("a", timeline, values, index=values, index_label="i " * 200)
    sheet = replace(sheet, panels=[replace(sheet.panels[0], plot=plot)])
    plan = plan_page(sheet, "one column", Lettering(sheet.texts))
    (series,) = [group for group in plan.groups if group.name == "Series 1"]
    keys = [part for part in series.parts if isinstance(part, Text) and "i i" in part.content]
    assert max(key.box.right for key in keys) <= plan.panels[0].box.right + 0.02


@pytest.mark.parametrize(
    ("text", "words"),
    [("0,5", "decimal comma"), ("50", "one colour"), ("0, 0.5", "below 0"), ("-1, 0", "above 0")],
)
def test_a_range_that_hides_the_map_is_refused(run, given, text, words):
    correlations = run("correlate", "R", **given)["R"]
    assert words in run.refusal("mapsheet", "OUTPUT", INPUT=correlations, RANGE=text)
    assert sheet_of(correlations, range="-1,1").look.values[-1] == 1


def test_captions_with_only_commas_between_them_are_refused(run, given):
    options = {"INPUT": given["INPUT"], "BANDS": "1-3", "CAPTIONS": "El Niño, La Niña, Diff"}
    assert "; between them" in run.refusal("mapsheet", "OUTPUT", **options)
    first, _ = sheet_of(given["INPUT"], bands="1-2", captions="wet, warm;").panels
    assert first.caption == "(a) wet, warm"


@pytest.mark.parametrize("option", [{"CONTOUR_BAND": "1"}, {"CONTOUR_INTERVAL": 2}])
def test_options_of_contours_warn_without_contours(installed, given, tmp_path, option):
    process = installed.attempt(
        "mapsheet", INPUT=given["INPUT"], OUTPUT=tmp_path / "a.svg", **option
    )
    assert "no contours are drawn" in process.stdout + process.stderr


@pytest.mark.parametrize("size", ["A4", "one column", "two columns"])
def test_each_colour_bar_lies_directly_under_its_own_maps(run, given, size):
    sheet = sheet_of(run("composite", "ANOMALY", SEASON="SON", **given)["ANOMALY"])
    plan = plan_page(sheet, size, Lettering(sheet.texts))
    maps = dict(zip("abc", (panel.box for panel in plan.panels)))
    bars = [group for group in plan.groups if group.name.startswith("Colour bar")]
    assert len(bars) == 2
    for bar, letters in zip(bars, ("ab", "c")):
        steps = [part.polygons[0][0] for part in bar.parts if isinstance(part, Polygons)]
        x, y = np.vstack(steps).T
        boxes = [maps[letter] for letter in letters]
        assert 0 < y.min() - max(box.bottom for box in boxes) < 0.35
        assert x.mean() == pytest.approx(np.mean([box.centre[0] for box in boxes]), abs=0.1)


def test_an_outlook_states_its_skill_and_its_dates_once(run, given):
    options = {"PREDICTOR_SEASON": "JJA", "TARGET_SEASON": "SON", "INDEX": given["INDEX"]}
    made = run("outlook", "LIKELIEST SUMMARY", TARGET=given["INPUT"], START="1991", **options)
    sheet = sheet_of(made["LIKELIEST"])
    (rpss,) = made.column("SUMMARY", "retroactive_rpss")
    (note,) = [note for note in sheet.notes if "better than guessing" in note]
    assert f"(rpss) is {rpss:.2f}" in note
    assert "from" not in sheet.title and "1991–2019" in sheet.period


def test_a_map_of_significance_keys_it_once(run, given):
    sheet = sheet_of(run("correlate", "SIGNIFICANT", **given)["SIGNIFICANT"])
    assert sheet.texts.count("significant") == 1


def test_no_result_is_far_darker_than_outside():
    assert least_distance(colours.NO_RESULT, colours.NO_DATA) > 22


def test_contours_give_their_own_threshold(run, given):
    shading = run("composite", "ANOMALY", SEASON="SON", THRESHOLD=1, **given)["ANOMALY"]
    lines = run.folder / "lines.tif"
    run("composite", ANOMALY=lines, SEASON="SON", THRESHOLD=0.5, **given)
    notes = sheet_of(shading, contours=source(lines)).notes
    assert notes[-1].startswith("Contours:") and "at or above 0.5" in notes[-1]
    assert "at or above" not in sheet_of(shading, contours=source(shading)).notes[-1]
