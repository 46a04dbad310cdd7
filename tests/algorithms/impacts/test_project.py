"""Saved components in new months, other data and damaged files."""

import json
import random
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from qgis.core import QgsProcessingException

from support.fields import area_weights, climate
from support.files import months, write_nc, write_tif

VALUES = climate(0, 180)
QUICK = {"COUNT": 3, "RESAMPLES": 0}
STORED = Path(__file__).parents[2] / "stored"


@pytest.fixture
def trained(run, tmp_path):
    """train(method, ...) gives the modes of VALUES, in kelvin, and its components."""

    def train(method="eof", values=VALUES, units="K", **options):
        stack = write_nc(tmp_path / "train.nc", values, attributes={"units": units})
        result = run(method, "MODES COMPONENTS", INPUT=stack, **{**QUICK, **options})
        return result["MODES"], result.series("COMPONENTS")

    return train


def projected(run, modes, values, name="new.tif", names="monthly", **options):
    stack = write_tif(run.folder / name, values, names=names)
    return run("project", "OUTPUT", MODES=modes, INPUT=stack, **options)


def refusal(run, modes, values, name="new.tif", names="monthly", **options):
    stack = write_tif(run.folder / name, values, names=names)
    return run.refusal("project", "OUTPUT", MODES=modes, INPUT=stack, **options)


@pytest.mark.parametrize(
    ("method", "gaps", "options"),
    [
        ("sata", 0, {"TOP_PERCENT": 10}),
        ("sata", 0.2, {"TOP_PERCENT": 10, "PREPROCESS": "zscore", "DETREND": True}),
        ("eot", 0.05, {"MONTHS": "DJF"}),
        ("eof", 0.01, {"ROTATION": "varimax", "DETREND": True, "EXTENT": "-100,100,-60,60"}),
        ("eof", 0.01, {"PREPROCESS": "none", "MONTHS": "7"}),
        ("eof", 0.003, {"PREPROCESS": "zscore", "STEP": "day"}),
    ],
)
def test_the_training_stack_gives_back_the_components(run, tmp_path, method, gaps, options):
    daily = "STEP" in options
    values = climate(1, 800 if daily else 120, gaps=gaps)
    values[::12, 0, 0] = np.nan  # a time of year that the cell never has
    given = {"INPUT": write_tif(tmp_path / "a.tif", values, names=None), "FIRST_DATE": "1990-01-01"}
    made = run(method, "MODES COMPONENTS", **given, **options, **QUICK)
    found, wanted = (
        run("project", "OUTPUT", MODES=made["MODES"], **given),
        made.series("COMPONENTS"),
    )
    assert found.texts("OUTPUT", "date") == made.texts("COMPONENTS", "date")
    assert_allclose(found.series("OUTPUT"), wanted, atol=1e-4)
    assert not found.warnings


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("sst_1997-11.tif", {}),
        ("sst.19971116.tif", {}),
        ("sst_1997-12.tif", {"STAMP": "end"}),
        ("map.tif", {"FIRST_DATE": "1997-11"}),
    ],
)
def test_one_map_gives_that_months_values(run, trained, name, options):
    modes, wanted = trained("sata", DETREND=True)
    found = projected(run, modes, VALUES[94], name, None, **options)
    assert found.texts("OUTPUT", "date") == ["1997-11-01"]
    assert_allclose(found.series("OUTPUT"), wanted[94:95], atol=1e-4)


def test_new_months_and_their_gaps_equal_least_squares_on_the_patterns(run, trained):
    modes, old = trained(END="1999")
    x = VALUES.reshape(15, 12, -1).astype(float)
    x = (x - x[:10].mean(axis=0)).reshape(180, -1)
    patterns, new = np.linalg.lstsq(old, x[:120], rcond=None)[0], VALUES.copy()
    new[150:][np.random.default_rng(0).random(new[150:].shape) < 0.08] = np.nan
    wanted = []
    for row, seen in zip(x[120:], ~np.isnan(new[120:].reshape(60, -1))):
        roots = np.sqrt(area_weights()) * seen
        wanted.append(np.linalg.lstsq((patterns * roots).T, row * roots, rcond=None)[0])
    found = projected(run, modes, new, START="2000", MIN_COVER=50)
    assert_allclose(found.series("OUTPUT"), wanted, atol=1e-4)
    assert "estimate from part" in found.warnings


def test_a_finer_grid_with_land_as_zero_gives_the_same(run, trained, tmp_path):
    modes, wanted = trained()
    fine = VALUES.repeat(2, axis=1).repeat(2, axis=2)
    fine[:, ::2, ::4] = 0
    for dates in (180, 1):
        stack = write_tif(tmp_path / f"{dates}.tif", fine[:dates], (-180, 15, 0, 90, 0, -15))
        found = run("project", "OUTPUT", MODES=modes, INPUT=stack)
        assert_allclose(found.series("OUTPUT"), wanted[:dates], atol=1e-3)


def test_stated_units_are_converted_and_others_refused(run, trained, tmp_path):
    modes, wanted = trained()
    stack = write_nc(tmp_path / "c.nc", VALUES - 273.15, attributes={"units": "degC"})
    assert_allclose(
        run("project", "OUTPUT", MODES=modes, INPUT=stack).series("OUTPUT"), wanted, atol=1e-3
    )
    for wrong in (VALUES - 273.15, VALUES[:1] - 273.15, VALUES * 30):
        assert "other units" in refusal(run, modes, wrong)
    assert "other units" in refusal(run, modes, VALUES / 30, CLIMATOLOGY="own")
    found = projected(run, modes, VALUES / 30, CLIMATOLOGY="own, rescaled")
    assert_allclose(found.series("OUTPUT"), wanted, atol=1e-3)


def test_rain_in_smaller_numbers_is_refused(run, trained):
    rain = np.random.default_rng(0).gamma(3, 30, VALUES.shape).astype(np.float32)
    assert "times as large" in refusal(run, trained(values=rain, units="")[0], rain[:1] / 30)


def test_a_bias_is_named_and_the_own_climatology_removes_it(run, trained):
    modes, wanted = trained("sata", DETREND=True)
    biased = VALUES + np.random.default_rng(0).normal(3, 5, (6, 12)).astype(np.float32)
    assert "bias" in projected(run, modes, biased).warnings
    found = projected(run, modes, biased, CLIMATOLOGY="own")
    assert_allclose(found.series("OUTPUT"), wanted, atol=1e-3)
    assert not found.warnings
    assert "Too few dates" in refusal(run, modes, biased[:1], CLIMATOLOGY="own")


def test_missing_centres_and_wild_maps_give_no_value(run, tmp_path):
    made = run("eot", "MODES CENTRES", INPUT=write_tif(tmp_path / "a.tif", VALUES), **QUICK)
    x, y = (made.column("CENTRES", axis)[2] for axis in "xy")
    new = VALUES.copy()
    new[5, int((90 - y) // 30), int((x + 180) // 30)], new[7], new[9] = np.nan, np.nan, 2 * new[9]
    found = projected(run, made["MODES"], new)
    empty = np.argwhere(np.isnan(found.series("OUTPUT"))).tolist()
    assert empty == [[5, 2], [7, 0], [7, 1], [7, 2], [9, 0], [9, 1], [9, 2]]
    assert "EOT3 on 2 dates" in found.warnings and "1990-10-01" in found.warnings


def test_part_of_the_area_another_step_or_another_season_is_refused(run, trained, tmp_path):
    modes, _ = trained(MONTHS="DJF")
    assert "cover at most" in refusal(run, modes, VALUES[:, :, :4])
    assert "are for Jan, Feb, Dec" in refusal(run, modes, VALUES[6], "a_2001-07.tif", None)
    assert "looks like a day's" in refusal(run, modes, VALUES[0], "a_2001-01-09.tif", None)
    assert "no dates" in refusal(run, modes, VALUES[0], "a.tif", None)
    assert "steps differ" in refusal(run, modes, VALUES, names=None, FIRST_DATE="2001", STEP="day")
    winters = {"INPUT": write_tif(tmp_path / "w.tif", VALUES[::12], names=None), "STEP": "year"}
    made = run("eof", "MODES COMPONENTS", **winters, FIRST_DATE="DJF 1991", **QUICK)
    assert "steps differ" in refusal(run, made["MODES"], VALUES)
    assert "Jun-Aug" in refusal(run, made["MODES"], VALUES[::12], names=None, FIRST_DATE="JJA 1991")
    found = projected(run, made["MODES"], VALUES[24], "sst_DJF_1993.tif", None)
    assert_allclose(found.series("OUTPUT"), made.series("COMPONENTS")[2:3], atol=1e-4)


def test_extended_sata_needs_each_of_its_stacks(run, tmp_path):
    first = write_tif(tmp_path / "sst.tif", VALUES)
    second = write_tif(tmp_path / "z.tif", 9 * climate(3, 100, 4, 8), names=months(100, 1992))
    made = run("extendedsata", "MODES COMPONENTS", INPUTS=[first, second], TOP_PERCENT=30, **QUICK)
    given = {"MODES": made["MODES"], "INPUT": first}
    found = run("project", "OUTPUT", **given, FURTHER_INPUTS=[second])
    assert_allclose(found.series("OUTPUT"), made.series("COMPONENTS"), atol=1e-4)
    assert "'sst', 'z'" in run.refusal("project", "OUTPUT", **given)
    run.refusal("project", "OUTPUT", MODES=made["MODES"], INPUT=second, FURTHER_INPUTS=[first])


def test_the_report_says_how_unusual_the_latest_value_is(run, trained, tmp_path):
    modes, old = trained()
    row = int(np.argsort(old[:, 0])[-4])
    stack = write_tif(tmp_path / "a.tif", VALUES[row], names=[months(180)[row]])
    found = run("project", "SUMMARY REPORT", MODES=modes, INPUT=stack)
    assert found.column("SUMMARY", "percentile")[0] == pytest.approx(100 * 176.5 / 180)
    assert "unusually high: above 98%" in Path(found["REPORT"]).read_text("utf-8")


def test_a_stored_file_still_gives_its_components(run):
    path = STORED / "v2" / "sata.modes"
    found = run("project", "OUTPUT", MODES=path, INPUT=STORED / "v1" / "stack.tif")
    with np.load(path, allow_pickle=False) as file:
        assert_allclose(found.series("OUTPUT"), file["components"], atol=1e-4)


def test_a_damaged_file_is_refused_or_gives_the_same(run, tmp_path):
    original, path = (STORED / "v2" / "sata.modes").read_bytes(), tmp_path / "a.modes"
    chance = random.Random(0)

    def outcome():
        try:
            given = {"MODES": path, "INPUT": STORED / "v1" / "stack.tif"}
            return run("project", "OUTPUT", **given).rows("OUTPUT")
        except QgsProcessingException as error:
            assert "Traceback" not in str(error), str(error)
            return None

    path.write_bytes(original)
    expected = outcome()
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    for _ in range(60):
        content = bytearray(original)
        content[chance.randrange(len(content))] ^= 1 << chance.randrange(8)
        path.write_bytes(content[: chance.choice([None, None, chance.randrange(len(content))])])
        assert outcome() in (expected, None)
    for _ in range(150):  # edited by hand, so the checksums are right
        header = json.loads(members["header.json"])
        field = header["fields"][0]
        parts = field["grid"], field["preparation"], field["timeline"], header["timeline"]
        part = chance.choice([header, field, *parts])
        part[chance.choice(list(part))] = chance.choice([None, "x", -1, 0, 2.5, [], 10**12, np.nan])
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in {**members, "header.json": json.dumps(header)}.items():
                archive.writestr(name, content)
        rows = outcome()
        assert rows is None or len(rows) == len(expected)
