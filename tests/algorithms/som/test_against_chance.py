"""What the two SOM algorithms say about chance, in tables, rasters and reports."""

import html
import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.ndimage import gaussian_filter

from support.fields import climate, red_noise
from support.files import read, write_tif
from teleconnect.results import sidecar

BELT = (-180, 10, 0, 40, 0, -10)
SMALL = {"ROWS": 4, "COLUMNS": 6, "CLUSTERS": 8, "EPOCHS": 8, "RESAMPLES": 8}


def belt(path, dipole, dates=240, seed=0):
    """Smooth noise round the equator, with opposite poles at 120°W and 60°E."""
    random = np.random.default_rng(seed)
    values = 3 * gaussian_filter(red_noise(random, 0.4, dates, 8, 36), (0, 0.8, 0.8), mode="wrap")
    signal = dipole * red_noise(random, 0.4, dates, 1, 1)
    values[:, 2:6, 3:9] += signal
    values[:, 2:6, 21:27] -= signal
    return write_tif(path, values.astype(np.float32), BELT)


def page(result):
    return html.unescape(Path(result["REPORT"]).read_text("utf-8"))


def findings(result):
    return re.search('class="findings">(.*?)</section>', page(result))[1]


def verdicts(result):
    """Each dataset, and the start of its verdict, in the order of the report's table."""
    return re.findall(
        r"<tr><td>(\w+)</td><td>(within chance|differs|not tested|lacks)", page(result)
    )


def test_a_dipole_holds_and_is_linked_and_the_noise_around_it_is_set_apart(run, tmp_path):
    outputs = "REGIONS STABILITY SUMMARY REPORT"
    result = run("correlationsom", outputs, INPUT=belt(tmp_path / "a.tif", 2), **SMALL)
    regions, cells = read(result["REGIONS"]), read(result["STABILITY"])
    poles = sorted(int(regions.at(x, 5)[0]) - 1 for x in (-115, 65))
    stable, r, p = (
        result.column("SUMMARY", n) for n in ("stability_percent", "remote_r", "remote_p")
    )
    assert stable[poles].min() > 90 and r[poles].max() < -0.7
    assert np.flatnonzero(p < 0.05).tolist() == poles
    assert np.median(np.delete(stable, poles)) < 60
    assert cells.at(-115, 5)[0] == 100 and np.median(cells.values) < 80
    assert f"beats chance: {poles[0] + 1}, {poles[1] + 1}." in findings(result)
    assert "May be chance" in findings(result) and "Unstable regions</h3>" in page(result)
    assert page(result).count('<tr class="doubtful">') == (stable.round() < 60).sum()
    beside = str(tmp_path / regions.tags["TELECONNECT_EXPLORER"])
    assert sidecar.load(beside, regions.tags["TELECONNECT_RUN"]).stability == pytest.approx(stable)


def test_resampling_follows_the_seed_and_changes_no_region(run, tmp_path):
    given = {**SMALL, "INPUT": belt(tmp_path / "a.tif", 0, 120)}
    one, again, other, none = (
        run("correlationsom", "REGIONS SUMMARY", **{**given, **own})
        for own in ({}, {}, {"SEED": 1}, {"RESAMPLES": 0})
    )
    assert one.rows("SUMMARY") == again.rows("SUMMARY") != other.rows("SUMMARY")
    assert_array_equal(read(one["REGIONS"]).values, read(none["REGIONS"]).values)
    assert set(none.texts("SUMMARY", "stability_percent") + none.texts("SUMMARY", "remote_p")) == {
        ""
    }
    assert none.texts("SUMMARY", "remote_r") == one.texts("SUMMARY", "remote_r")


def test_a_short_record_is_not_tested_and_says_so(run, tmp_path):
    given = {**SMALL, "CLUSTERS": 2, "PREPROCESS": "none"}
    stack = belt(tmp_path / "a.tif", 2, 15)
    result = run("correlationsom", "SUMMARY STABILITY REPORT", INPUT=stack, **given)
    assert "too short to resample" in result.warnings and "not tested" in findings(result)
    assert np.isnan(read(result["STABILITY"]).values).all()
    result = run("correlationsom", "SUMMARY", INPUT=belt(tmp_path / "b.tif", 2, 36), **given)
    assert "too short to test remote links" in result.log
    assert result.texts("SUMMARY", "remote_p") == ["", ""]


def test_a_short_record_of_the_same_climate_is_listed_before_a_long_one_of_another(run, tmp_path):
    given = {**SMALL, "CLUSTERS": 3, "RESAMPLES": 0}
    som = run("correlationsom", "SOM", INPUT=belt(tmp_path / "a.tif", 1, 480), **given)["SOM"]
    stacks = [
        belt(tmp_path / f"{name}.tif", dipole, dates, seed)
        for seed, (name, dipole, dates) in enumerate(
            [("weak", 0.6, 480), ("short", 1, 72), ("brief", 1, 36)], 1
        )
    ]
    result = run("somcompare", "SUMMARY REPORT", SOM=som, INPUTS=stacks, RESAMPLES=49)
    p, low, high = (
        result.column("SUMMARY", n).reshape(3, 3) for n in ("p", "chance_low", "chance_high")
    )
    assert p[0].min() == 1 / 50 and p[1].min() > 0.05 and np.isnan([p[2], low[2], high[2]]).all()
    assert (low[:2] <= 0).all() and (high[:2] >= 0).all()
    assert verdicts(result) == [
        ("short", "within chance"),
        ("weak", "differs"),
        ("brief", "not tested"),
    ]
    assert "linked differently in weak than in a" in findings(result)
    assert "brief can't be tested against chance: a record is too short" in findings(result)
    assert "brief can't be tested" in result.warnings


def test_a_comparison_in_part_of_the_area_and_without_the_test(run, tmp_path):
    stack = write_tif(tmp_path / "a.tif", climate(0, 120))
    given = {"SOM": run("correlationsom", "SOM", INPUT=stack, **SMALL)["SOM"], "INPUTS": [stack]}
    part = run("somcompare", "SUMMARY", EXTENT="0,60,0,60", RESAMPLES=20, **given)
    assert 1 <= (~np.isnan(part.column("SUMMARY", "p"))).sum() <= 4
    none = run("somcompare", "SUMMARY", RESAMPLES=0, **given)
    assert set(none.texts("SUMMARY", "p")) == {""} and not none.warnings
    assert "at least 20 resamples" in run("somcompare", "SUMMARY", RESAMPLES=5, **given).warnings


def test_the_tropics_hold_and_are_linked_in_real_heights(run, data):
    given = {"INPUT": data / "pressure/z500_global.nc", "RESAMPLES": 8}
    result = run("correlationsom", "REGIONS SUMMARY", **given)
    row = result.rows("SUMMARY")[int(read(result["REGIONS"]).at(0, 0)[0]) - 1]
    assert float(row["stability_percent"]) > 60 and float(row["remote_r"]) > 0.7
    assert float(row["remote_p"]) < 0.001


def test_a_control_run_is_within_chance_of_itself_at_any_length(run, data):
    stack = data / "model/access_tas_control.nc"
    first = int(read(run("anomalies", "OUTPUT", INPUT=stack)["OUTPUT"]).names[0][:4])
    som = run("correlationsom", "SOM", INPUT=stack, END=f"{first + 39:04}", RESAMPLES=0)["SOM"]
    for years in (40, 20, 10):
        period = {"START": f"{first + 40:04}", "END": f"{first + 39 + years:04}"}
        result = run("somcompare", "SUMMARY", SOM=som, INPUTS=[stack], RESAMPLES=39, **period)
        assert result.column("SUMMARY", "p").min() > 0.1


def test_named_groups_are_measured_and_tested(run, tmp_path):
    given = {**SMALL, "RESAMPLES": 0, "INPUT": belt(tmp_path / "a.tif", 2)}
    som = run("correlationsom", "SOM REGIONS", **given)
    before = read(som["REGIONS"])
    poles = [int(before.at(x, 5)[0]) for x in (-115, 65)]
    sets = [poles, [n for n in range(1, 9) if n not in poles][:2]]
    names = ["<b>$See, saw_$", "@Niño"]
    text = "{}={},{} ; {} = {} {};".format(names[0], *sets[0], names[1], *sets[1])
    stacks = [belt(tmp_path / "weak.tif", 0.8, seed=1), belt(tmp_path / "same.tif", 2, seed=2)]
    outputs = "REGIONS SUMMARY GROUP_SUMMARY GROUP_REGIONS REPORT"
    result = run("somcompare", outputs, SOM=som["SOM"], INPUTS=stacks, GROUPS=text, RESAMPLES=49)
    rows, weights = (
        result.rows("GROUP_SUMMARY"),
        np.cos(np.radians(np.arange(35, -40, -10))).repeat(36),
    )
    after, errors = read(result["REGIONS"]).flat[0], result.column("SUMMARY", "rmse")
    for number, (row, own) in enumerate(zip(rows, sets), 1):
        was, now = np.isin(before.flat[0], own), np.isin(after, own)
        squares = errors[before.flat[0, was].astype(int) - 1] ** 2
        expected = {
            "reference_percent": 100 * weights[was].sum() / weights.sum(),
            "frequency_percent": 100 * weights[now].sum() / weights.sum(),
            "frequency_change_percent": 100 * (weights[now].sum() / weights[was].sum() - 1),
            "rmse": np.ma.average(np.ma.masked_invalid(squares), weights=weights[was]) ** 0.5,
            "agreement": weights[was & now].sum() / weights[was].sum(),
            "outside": weights[~was & now].sum() / weights[was].sum(),
            "hits": now.sum(),
        }
        assert {name: float(row[name]) for name in expected} == pytest.approx(expected, abs=0.01)
        assert_array_equal(read(result["GROUP_REGIONS"]).flat[:2] == number, [was, now])
    assert [row["group"] for row in rows] == [names[0], f"'{names[1]}"] * 2
    assert (result.column("GROUP_SUMMARY", "p") < 0.05).tolist() == [True, False, False, False]
    assert f"in weak. Beyond chance: {names[0]}. Within chance: {names[1]}." in findings(result)
    assert "<b>$" not in Path(result["REPORT"]).read_text("utf-8")


def test_groups_of_one_cluster_repeat_the_summary_and_bad_ones_are_refused(run, tmp_path):
    stack, other = (write_tif(tmp_path / f"{n}.tif", climate(n, 120)) for n in (0, 1))
    som = run("correlationsom", "SOM", INPUT=stack, **{**SMALL, "CLUSTERS": 3, "RESAMPLES": 0})
    given = {"SOM": som["SOM"], "INPUTS": [other], "RESAMPLES": 20}
    result = run("somcompare", "SUMMARY GROUP_SUMMARY", GROUPS="a=1;b=2;c=3", **given)
    for name in list(result.rows("SUMMARY")[0])[2:]:
        wanted = result.column("SUMMARY", name)
        assert result.column("GROUP_SUMMARY", name) == pytest.approx(wanted, nan_ok=True)
    assert "GROUPS is empty" in run("somcompare", "GROUP_REGIONS", **given).warnings
    for text, words in (
        *((bad, "Write it as ENSO=3,7") for bad in ("1,2", "=1", "a=", "a=1.5", "a=1, b=2")),
        ("a=0", "clusters 1 to 3"),
        ("a=4", "clusters 1 to 3"),
        ("a=1; A=2", "twice"),
        ("a=1,2; b=2", "in both 'a' and 'b'"),
    ):
        assert words in run.refusal("somcompare", "SUMMARY", GROUPS=text, **given)


def test_one_model_has_one_verdict_at_any_length(run, tmp_path):
    given = {**SMALL, "CLUSTERS": 3, "RESAMPLES": 0}
    som = run("correlationsom", "SOM", INPUT=belt(tmp_path / "a.tif", 2, 432), **given)["SOM"]
    stacks = [
        belt(tmp_path / f"{name}{years}.tif", dipole, 12 * years, years)
        for name, dipole in (("none", 0), ("same", 2))
        for years in (5, 8, 36)
    ]
    result = run("somcompare", "REPORT", SOM=som, INPUTS=stacks, RESAMPLES=20)
    said = [(name[:4], verdict) for name, verdict in verdicts(result)]
    assert said == [("same", "within chance")] * 3 + [("none", "differs")] * 3
