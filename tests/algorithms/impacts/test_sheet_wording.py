"""What the sheets of synthetic results say of themselves, and how they are laid out."""

import csv
from pathlib import Path

import numpy as np
import pytest

from support.files import read, write_index, write_tif
from teleconnect.algorithms.framework.sheet_options import SheetOptions
from teleconnect.algorithms.framework.sheets import make_sheet
from teleconnect.gis.read.stack import RasterSource
from teleconnect.maps.page_plan import plan_page
from teleconnect.reports.lettering import Lettering
from teleconnect.reports.sheet_drawing import draw_sheet
from teleconnect.results.colours import NO_RESULT


def sheet_of(path, *options, **more):
    return make_sheet(RasterSource(str(path), "a"), SheetOptions(*options, **more))


def table(path):
    rows = list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))
    return {
        key: [float(row[key] or "nan") for row in rows] for key in rows[0] if key != "component"
    }


def drawn(sheet, size):
    return draw_sheet(sheet, size, Lettering(sheet.texts))


@pytest.fixture
def given(tmp_path):
    """Thirty years of rain, whose north follows an index that is high in 8 years and low in 6."""
    rng = np.random.default_rng(0)
    index = np.repeat(rng.permutation([2.0] * 8 + [-2.0] * 6 + [0.0] * 16), 12)
    index += 0.01 * rng.normal(size=360)
    values = 20 + rng.normal(size=(360, 8, 12))
    values[:, :2] += index[:, None, None]
    stack = write_tif(tmp_path / "rain.tif", values, (200, 2, 0, -30, 0, -2))
    return {"INPUT": stack, "INDEX": write_index(tmp_path / "i.csv", {"wet": index})}


def test_a_typed_title_keeps_the_season_lag_and_index(run, given):
    sheet = sheet_of(run("correlate", "R", MONTHS="DJF", LAG=3, **given)["R"], title="Mine")
    assert sheet.title == "Mine" and sheet.period.startswith("Correlation of rain")
    assert sheet.period.endswith("December-February, with wet 3 months earlier; 1990–2019")
    assert any(note.startswith("Index: wet") for note in sheet.notes)


def test_a_composite_counts_its_events_and_has_bars_by_meaning(run, given):
    made = run("composite", "ANOMALY TERCILES", SEASON="SON", THRESHOLD=1, **given)
    sheet = sheet_of(made["ANOMALY"])
    captions = [one.caption for one in sheet.panels[:2]]
    assert captions == ["(a) high wet, 8 events", "(b) low wet, 6 events"]
    (phases, first), (difference, second) = sheet.colour_bars
    assert first.startswith("(a, b) anomaly") and second.startswith("(c) difference")
    events = {key.label: len(rows) for key, rows in sheet.plot.events}
    assert events == {"high wet": 8, "low wet": 6}
    assert phases.values[-1] <= 3 and difference.values[-1] >= 4
    for panel, dry in zip(sheet_of(made["TERCILES"], "1, 3, 4, 6").panels, (True, False) * 2):
        red, green, _ = bytes.fromhex(panel.look.colours[-1][1:])
        assert (red > green) == dry


def test_an_outlook_names_its_predictor_and_years(run, given):
    options = {"PREDICTOR_SEASON": "JJA", "TARGET_SEASON": "SON", "INDEX": given["INDEX"]}
    made = run("outlook", "PROBABILITIES", TARGET=given["INPUT"], **options)
    sheet = sheet_of(made["PROBABILITIES"])
    assert sheet.period == "September-November, with wet of June-August; 1990–2019"
    assert len(sheet.colour_bars) == 3 and "no forecast" in sheet.keys[-1].label


@pytest.mark.parametrize(
    ("options", "base"),
    [({}, "1990–2019"), ({"BASE_START": "1991", "BASE_END": "2000"}, "from 1991 to 2000")],
)
def test_anomalies_give_their_base_period(run, given, options, base):
    made = run("anomalies", "OUTPUT", INPUT=given["INPUT"], **options)
    assert f"Method: Anomalies (base period {base})" in " ".join(sheet_of(made["OUTPUT"]).notes)


@pytest.mark.parametrize(("method", "measure"), [("sata", "partial r"), ("eof", "correlation")])
def test_components_have_their_variance_and_verdict(run, given, method, measure):
    made = run(method, "LOADINGS SUMMARY", INPUT=given["INPUT"], COUNT=6)
    sheet, summary = sheet_of(made["LOADINGS"]), table(made["SUMMARY"])
    assert {0, 1} == set(summary["robust"]) and sheet.colour_bars[0][1] == measure
    for panel, share, robust in zip(sheet.panels, summary["variance_percent"], summary["robust"]):
        assert f"{share:.1f}% of variance" in panel.caption
        assert ("unstable" in panel.caption or "no distant link" in panel.caption) != bool(robust)
    written = " ".join(one.get_text() for one in drawn(sheet, "one column").texts)
    assert all(panel.caption in written for panel in sheet.panels)  # wrapped, and not cut


def test_coupled_pairs_are_judged_by_their_p(run, given, tmp_path):
    values = read(given["INPUT"]).values
    noise = np.random.default_rng(1).normal(size=values.shape)
    other = write_tif(
        tmp_path / "b.tif", noise + values.mean(axis=(1, 2), keepdims=True), (0, 2, 0, 0, 0, -2)
    )
    made = run("coupled", "LOADINGS SUMMARY", INPUT=given["INPUT"], RESPONSE=other, COUNT=3)
    marked = ["may be chance" in one.caption for one in sheet_of(made["LOADINGS"]).panels]
    assert marked == [p >= 0.05 for p in table(made["SUMMARY"])["p"]] and any(marked)


def test_unstable_regions_are_named(run, given):
    made = run("correlationsom", "REGIONS SUMMARY", INPUT=given["INPUT"], RESAMPLES=5)
    summary = table(made["SUMMARY"])
    pairs = zip(summary["cluster"], summary["stability_percent"])
    weak = {f"Cluster {number:.0f} (unstable)" for number, held in pairs if held and held < 59.5}
    keys = {label for _, label in sheet_of(made["REGIONS"]).class_keys}
    assert weak and weak == {label for label in keys if "unstable" in label}


def test_the_strongest_link_has_its_season_and_lead_beside_it(run, given):
    sheet = sheet_of(run("leadlag", "BEST", MAX_LAG=1, **given)["BEST"])
    plan = plan_page(sheet, "two columns", Lettering(sheet.texts))
    assert [panel.look.kind for panel in sheet.panels] == ["steps", "classes", "classes"]
    assert len({placed.box.top for placed in plan.panels}) == 1
    assert {"Colour bar", "Legend 2", "Legend 3"} <= {group.name for group in plan.groups}
    (key,) = [key for key in sheet.keys if key.label == "no significant link"]
    assert key.sample.fill == NO_RESULT
    assert not sheet_of(given["INPUT"]).keys


def test_four_globes_fill_two_columns(tmp_path):
    values = np.random.default_rng(0).normal(size=(4, 18, 36))
    raster = write_tif(tmp_path / "a.tif", values, (0, 10, 0, 90, 0, -10))
    maps = drawn(sheet_of(raster), "two columns").axes[:4]
    assert len({one.get_position().x0 for one in maps}) == 2
