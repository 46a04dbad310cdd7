"""The explorer's way from a result back to the series that the run analysed."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.fields import climate
from support.files import read, write_index, write_tif
from teleconnect.core.errors import TeleconnectError
from teleconnect.gis.read.linked import open_link
from teleconnect.results import sidecar, stored
from teleconnect.results.exploring import history

CELL = 27


def provenance_of(raster):
    tags = read(raster).tags
    path = Path(raster).parent / tags["TELECONNECT_EXPLORER"]
    return sidecar.load(str(path), tags["TELECONNECT_RUN"]), str(path.parent)


def history_of(raster, band=""):
    provenance, folder = provenance_of(raster)
    link = provenance.stacks[provenance.rasters[read(raster).tags["TELECONNECT_OUTPUT"]][1]]
    return history(provenance, link, open_link(link, folder), CELL, band)


@pytest.fixture
def given(tmp_path):
    a, b = np.random.default_rng(0).standard_normal((2, 240))
    stack = write_tif(tmp_path / "stack.tif", climate(dates=240), names=None)
    index = write_index(tmp_path / "index.csv", {"a": a, "b": b})
    return {"INPUT": stack, "INDEX": index, "FIRST_DATE": "1990-01"}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"LAG": 3, "MONTHS": "12,1,2", "DETREND": True},
        {"PREPROCESS": "zscore", "START": "1995", "BASE_START": "1990", "BASE_END": "1999"},
    ],
)
def test_the_series_give_the_maps_r(run, given, options):
    raster = run("correlate", "R", **given, **options)["R"]
    both = history_of(raster, "b").table().values
    r = np.corrcoef(both[~np.isnan(both).any(axis=1)].T)[0, 1]
    assert r == pytest.approx(read(raster).values[1].ravel()[CELL], abs=1e-5)


def test_the_events_give_the_composite(run, given):
    options = {"INDEX_FIELDS": ["a"], "SEASON": "DJF", "LAG": 4, "RESAMPLES": 0}
    raster = run("composite", "ANOMALY", **given, **options)["ANOMALY"]
    found = history_of(raster)
    values = found.cell.values[:, 0]
    anomaly = values[found.events == 1].mean() - values.mean()
    assert anomaly == pytest.approx(read(raster).values[0].ravel()[CELL], abs=1e-4)


def test_an_outlook_leads_to_its_target_on_the_predictors_grid(run, given, tmp_path):
    target = climate(1, 240)
    sides = {"PREDICTOR": given["INPUT"], "TARGET": write_tif(tmp_path / "target.tif", target)}
    seasons = {"PREDICTOR_SEASON": "JFM", "TARGET_SEASON": "JAS", "FIRST_DATE": "1990-01"}
    found = history_of(run("outlook", "SKILL", **sides, **seasons)["SKILL"])
    means = target.reshape(20, 4, 3, -1)[:, 2, :, CELL].mean(axis=1)
    assert found.cell.names == ["JAS mean"]
    assert_allclose(found.cell.values[:, 0], means, atol=1e-4)


def test_a_stack_that_was_replaced_is_not_shown(run, given, tmp_path):
    provenance, folder = provenance_of(run("correlate", "R", **given)["R"])
    copy = shutil.copy(given["INPUT"], str(tmp_path / "copy.tif"))
    write_tif(given["INPUT"], climate(1, 240), names=None)
    with pytest.raises(TeleconnectError, match="has changed since the run"):
        open_link(provenance.stacks[0], folder)
    assert open_link(provenance.stacks[0], folder, [copy]).timeline.labels[0] == "1990-01-01"


def test_a_stored_provenance():
    found = history_of(Path(__file__).parents[2] / "stored" / "v2" / "correlation.tif", "SC1")
    assert found.table().names == ["anomaly", "SC1"] and len(found.cell.values) == 36


@pytest.mark.parametrize("algorithm", ["eot", "coupled"])
def test_a_lagged_response_and_its_component_give_its_loading(run, given, algorithm):
    stacks = {"INPUT": given["INPUT"], "RESPONSE": given["INPUT"], "FIRST_DATE": "1990-01"}
    options = {"LAG": 5, "COUNT": 1, "RESAMPLES": 0, "DETREND": True}
    raster = run(algorithm, "LOADINGS RESPONSE_LOADINGS", **stacks, **options)["RESPONSE_LOADINGS"]
    path = Path(raster).parent / read(raster).tags["TELECONNECT_EXPLORER"]
    provenance = sidecar.added_provenance(str(path))
    link = provenance.stacks[stored.read_description(read(raster).tags).stack(0)]
    both = history(provenance, link, open_link(link, str(path.parent)), CELL, "").table()
    assert both.timeline.labels[0] == "1990-06-01"
    r = np.corrcoef(both.values.T)[0, 1]
    assert r == pytest.approx(read(raster).values[0].ravel()[CELL], abs=1e-5)
