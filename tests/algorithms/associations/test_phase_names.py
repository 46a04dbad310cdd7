"""What the high and the low events of an index are called, wherever they are named."""

import html
from pathlib import Path

import numpy as np
import pytest

from support.fields import red_noise
from support.files import read, write_index, write_tif
from teleconnect.results import sidecar

INDEX = red_noise(np.random.default_rng(0), 0.5, 240)
PHASES = {
    "oni": ("El Niño", "La Niña"),
    "soi": ("La Niña", "El Niño"),
    "NAO": ("positive NAO", "negative NAO"),
    "flow": ("high flow", "low flow"),
}


def page(result):
    return html.unescape(Path(result["REPORT"]).read_text("utf-8"))


@pytest.fixture
def stack(tmp_path):
    """It rises with the index."""
    noise = np.random.default_rng(1).standard_normal((240, 3, 4))
    return write_tif(tmp_path / "sst.tif", INDEX[:, None, None] + noise / 10)


def band_names(result):
    return tuple(read(result[name]).names[0] for name in ("POSITIVE_MAP", "NEGATIVE_MAP"))


@pytest.mark.parametrize("name", ["soi", "flow"])
def test_every_output_of_eomsap_has_the_index_own_phases(run, tmp_path, stack, name):
    high, low = PHASES[name]
    index = write_index(tmp_path / "i.csv", {name: INDEX})
    outputs = "POSITIVE_MAP NEGATIVE_MAP CONFIDENCE_MAPS PATTERNS REPORT"
    result = run("eomsap", outputs, INPUTS=[stack], INDEX=index, RESAMPLES=49)
    assert f"During {high}, sea surface temperature rises" in page(result)
    assert f"During {low}, sea surface temperature drops" in page(result)
    assert band_names(result) == (high, low)
    assert set(read(result["CONFIDENCE_MAPS"]).names) == {f"{high}: sst rises", f"{low}: sst drops"}
    rows = {(row["event"], row["phase"]) for row in result.rows("PATTERNS")}
    assert rows == {("1", high), ("-1", low)}
    tags = read(result["POSITIVE_MAP"]).tags
    assert tags["TELECONNECT_TITLE"].endswith(f"during {high}")
    rules = sidecar.load(str(tmp_path / tags["TELECONNECT_EXPLORER"]), tags["TELECONNECT_RUN"])
    assert rules.phases == (high, low) and (high, "sst rises") in map(tuple, rules.patterns)


def test_each_column_is_classified_under_its_own_names(run, tmp_path):
    index = write_index(tmp_path / "i.csv", dict.fromkeys(PHASES, INDEX))
    said = page(run("classifyevents", "REPORT", INDEX=index, THRESHOLD=1))
    above, below = (INDEX >= 1).sum(), (INDEX <= -1).sum()
    for name, (high, low) in PHASES.items():
        label = name.upper() if name in ("oni", "soi") else name
        assert f"{label} has {above} dates of {high}, marked +1, and {below} of {low}," in said


def test_classified_events_keep_their_names_in_eomsap(run, tmp_path, stack):
    index = write_index(tmp_path / "soi.csv", {"value": INDEX})
    events = run("classifyevents", "OUTPUT", INDEX=index)["OUTPUT"]
    result = run("eomsap", "POSITIVE_MAP NEGATIVE_MAP", INPUTS=[stack], INDEX=events, RESAMPLES=0)
    assert band_names(result) == PHASES["soi"]


@pytest.mark.parametrize("name", PHASES)
def test_a_table_names_the_phases_of_its_events(run, tmp_path, name):
    table = write_index(tmp_path / "t.csv", {"rain": 2 * INDEX, name: INDEX})
    result = run("eomsaptable", "PATTERNS", TABLE=table, CORE_FIELD=name, RESAMPLES=0)
    rows = {(row["phase"], row["pattern"]) for row in result.rows("PATTERNS")}
    assert rows == set(zip(PHASES[name], ("rain[+1]", "rain[-1]")))


@pytest.mark.parametrize(
    "name, typed, wanted",
    [
        ("soi", ("El Niño", "La Niña"), PHASES["soi"]),  # what saved models hold
        ("NAO", ("El Niño", "La Niña"), PHASES["NAO"]),
        ("soi", ("La Niña", "El Niño"), PHASES["soi"]),
        ("SC1", ("El Niño", "La Niña"), PHASES["oni"]),
        ("oni", ("warm", ""), ("warm", "La Niña")),
    ],
)
def test_typed_names_count_unless_they_are_known_to_be_wrong(
    run, tmp_path, stack, name, typed, wanted
):
    given = {"INPUTS": [stack], "INDEX": write_index(tmp_path / "i.csv", {name: INDEX})}
    given.update(zip(("POSITIVE_NAME", "NEGATIVE_NAME"), typed))
    result = run("eomsap", "POSITIVE_MAP NEGATIVE_MAP", RESAMPLES=0, **given)
    assert band_names(result) == wanted
    assert ("and not El Niño" in result.warnings) == (typed[0] != wanted[0])


def test_the_central_pacific_warms_in_el_nino_by_the_soi(run, data):
    given = {"INPUTS": [data / "sst/era5_sst_tropics.nc"], "INDEX": data / "indices/soi.data"}
    result = run("eomsap", "PATTERNS", CONFIDENCE=50, REGION="170W,120W,5S,5N", **given)
    signs = {(row["phase"], row["pattern"][-4:]) for row in result.rows("PATTERNS")}
    assert signs == {("El Niño", "[+1]"), ("La Niña", "[-1]")}
