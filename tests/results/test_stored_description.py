"""Descriptions as they are stored: sound, damaged, hostile, newer, and absent."""

import json
from pathlib import Path

import numpy as np
import pytest

from teleconnect.core.errors import TeleconnectError
from teleconnect.core.indices.table import IndexTable
from teleconnect.core.timeline import Timeline
from teleconnect.gis.read.descriptions import description_of
from teleconnect.gis.read.reader import open_raster
from teleconnect.gis.read.stack import RasterSource
from teleconnect.results import keys, stored
from teleconnect.results.declared import links, outlook, patterns
from teleconnect.results.migration import RasterFacts
from teleconnect.results.provenance import Provenance
from teleconnect.results.sentences import Reading, explain

STORED = Path(__file__).parents[1] / "stored"
OLD_ITEMS = {keys.ALGORITHM_KEY: "trend", keys.OUTPUT_KEY: "TAU", keys.TITLE_KEY: "Tau of rain"}


def stored_description(name):
    return description_of(open_raster(RasterSource(str(STORED / name), "a")))


def migrated(algorithm, output, facts=None, **settings):
    metadata = {
        keys.ALGORITHM_KEY: algorithm,
        keys.OUTPUT_KEY: output,
        keys.PARAMETERS_KEY: json.dumps(settings),
        keys.SIDECAR_KEY: "../r.explorer.npz",
        keys.PERIOD_KEY: "1990–2019",
    }
    return stored.read_description(metadata, facts)


def test_a_description_of_version_1():
    """Of `correlate` at lag 2, on the synthetic stack in v1 and a synthetic index named ONI."""
    description = stored_description("description_v1/correlation.tif")
    assert description.heading == "Correlation of stack with oni (lag 2)"
    assert description.measures == ("correlation",) and description.look(0).values[-1] == 1
    assert (description.dates[0].first, description.dates[0].count) == ("1990-03-01", 28)
    assert description.phases == ("high ONI", "low ONI")
    assert (description.test.level, description.test.over_map) == (0.05, True)
    assert "There is no p for ONI" in description.warnings[0]
    sentence = explain(Reading(description, ["ONI"], [0.5]))
    assert sentence == "r = 0.50: this cell tends to be higher 2 months after ONI is high."


def test_it_is_read_as_it_was_written():
    description = stored_description("description_v1/correlation.tif")
    assert stored.from_json(stored.as_json(description)) == description


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        "[" * 100_000,
        '{"title": "no version"}',
        '{"version": true}',
        '{"version": 1, "title": 3}',
        '{"version": 1, "warnings": "one"}',
        '{"version": 1, "phases": ["only one"]}',
        '{"version": 1, "stacks": [0.5]}',
        '{"version": 1, "dates": [{"first": "1990"}]}',
        '{"version": 1, "test": {"level": NaN}}',
        '{"version": 1, "test": {"level": 2}}',
        '{"version": 1, "test": {"level": 1' + "0" * 400 + "}}",
        '{"version": 1, "pairing": {"band_lags": {"a": 99999999999}}}',
        '{"version": 1, "sentence": {"template": "' + "{band}" * 500 + '"}}',
        '{"version": 1, "looks": [{"kind": "steps", "values": [0], "colours": []}]}',
        '{"version": 1, "looks": [{"kind": "steps", "values": [0, 1], "colours": ["url(x)"]}]}',
        '{"version": 1, "looks": [{"kind": "classes", "values": [0], "colours": ["#000000"]}]}',
    ],
    ids=lambda text: text[:60],
)
def test_a_damaged_one_gives_way_to_the_other_items_and_says_so(text):
    description = stored.read_description({**OLD_ITEMS, keys.DESCRIPTION_KEY: text})
    assert description.title == "Tau of rain" and description.warnings == [stored.DAMAGED]


def test_what_is_unknown_or_cannot_be_written_is_left_out():
    description = stored.from_json(r'{"version": 1, "new": 1, "meaning": "x", "note": "a\ud800"}')
    assert (description.meaning, description.note) == ("", "a?")


def test_a_newer_one_is_refused():
    with pytest.raises(TeleconnectError, match="'r' was written by a newer"):
        stored.read_description({keys.DESCRIPTION_KEY: '{"version": 2}'}, RasterFacts("r"))


def test_results_of_release_1():
    loadings = stored_description("v1/loadings.tif")
    assert loadings.sentence == patterns.LOADINGS.sentence and not loadings.categorical
    assert loadings.method.endswith("with Teleconnect 1.0.0.")
    assert stored_description("v1/regions.tif").categorical


def test_a_result_of_release_2():
    description = stored_description("v2/correlation.tif")
    assert description.heading.startswith("Correlation of") and description.period == "1990–1992"
    assert description.measures == ["correlation"] and description.looks
    assert description.sentence == links.R.description.sentence


def test_old_lags_and_the_map_of_p_come_from_the_settings_and_the_provenance():
    index = IndexTable("i", Timeline.starting("1990", "year", 3), ["a", "b"], np.eye(3)[:, :2])
    provenance = Provenance(rasters={"OUTPUT": ("r.tif", 0), "P_VALUE": ("p.tif", 0)}, index=index)
    facts = RasterFacts(band_names=["a", "b"], provenance=provenance)
    description = migrated("partialr", "OUTPUT", facts, LAG="0,2", FALSE_DISCOVERY_RATE="0.1")
    assert description.pairing.band_lags == {"a": 0, "b": 2}
    assert description.pairing.lag_step == "year"
    assert (description.test.p_map, description.test.level) == ("../p.tif", 0.1)


def test_old_bands_keep_their_seasons_and_stacks():
    by_season = migrated("leadlag", "R", RasterFacts(band_names=["SON lag 3"]))
    assert Reading(by_season, ["SON lag 3"], [0.5]).season_and_lag == ("SON", 3)
    groups = migrated("somcompare", "GROUP_REGIONS", RasterFacts(band_names=["reference", "model"]))
    assert groups.stacks == [-1, 0]


@pytest.mark.parametrize(
    ("file_name", "stack"), [("r.tif", 0), ("r_b.tif", 1), ("renamed.tif", -1)]
)
def test_the_files_of_one_old_output_are_told_apart_by_name(file_name, stack):
    provenance = Provenance(rasters={"LOADINGS": ("r.tif", 0), "LOADINGS (b)": ("r_b.tif", 1)})
    facts = RasterFacts(file_name=file_name, provenance=provenance)
    assert migrated("extendedsata", "LOADINGS", facts).stack(0) == stack


def test_other_old_outputs():
    assert migrated("outlook", "LIKELIEST").blank_as_zero
    assert migrated("outlook", "SKILL").test == outlook.TEST
    assert migrated("eomsap", "LIFT_MAPS").sparse
    assert migrated("coupled", "RESPONSE_LOADINGS").of_response
    assert migrated("aggregate", "OUTPUT", STATISTIC="sum").aggregation == "sum"
    assert "(base period 1990–2019)" in migrated("anomalies", "OUTPUT").method
