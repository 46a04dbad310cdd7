"""A SOM over several stacks and lags."""

import html
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import rankdata

from support import literal
from support.fields import area_weights, climate
from support.files import read, write_tif
from teleconnect.core.methods.som import thinned
from teleconnect.core.methods.som.embedding import Embedding
from teleconnect.core.methods.som.lattice import Lattice, neighbourhood_function
from teleconnect.core.methods.som.maps import CorrelationMaps
from teleconnect.core.methods.som.organise import SomSettings, organise
from teleconnect.core.runtime.progress import SILENT
from teleconnect.core.series import Series
from teleconnect.results import sidecar

SMALL = {"ROWS": 7, "COLUMNS": 9, "CLUSTERS": 3, "EPOCHS": 8, "RESAMPLES": 0}
WEST, EAST = (-180, 5, 0, 20, 0, -5), (40, 10, 0, 20, 0, -10)


@pytest.mark.parametrize("method, lags", [("pearson", [0, 2]), ("spearman", [3, -1])])
def test_it_matches_a_som_of_the_maps_side_by_side(method, lags):
    stacks = [literal.prepare(climate(*own), "anomalies") for own in ((1,), (1, 96, 4, 5))]
    areas, rows = [area_weights(), area_weights(4, 5)], np.arange(-min(lags), 96 - max(lags))
    rank = (lambda x: rankdata(x, axis=0)) if method == "spearman" else np.asarray
    base = rank(stacks[0][rows])
    full = np.hstack(
        [literal.correlation_maps(base, rank(x[rows + n])) for x in stacks for n in lags]
    )
    weights = np.concatenate([w / w.sum() * 72 / 4 for w in areas for _ in lags])
    series = [Series.from_array(x, weights=w, width=25) for x, w in zip(stacks, areas)]
    maps, lattice = CorrelationMaps.side_by_side(series, method, lags), Lattice(4, 5)
    som, embedding = organise(maps, SomSettings(lattice, 5, epochs=8)), Embedding(maps, SILENT)
    prototypes = maps.draw(embedding.vectors(embedding.linear_start(lattice, SILENT))).astype(float)
    for epoch in range(8):
        radius = lattice.radius("epanechnikov", epoch / 7)
        pulls = neighbourhood_function(lattice.distances, "epanechnikov", radius)
        pulls = pulls[:, literal.map_distances(full, prototypes, weights).argmin(axis=1)] * areas[0]
        for unit in np.flatnonzero(pulls.sum(axis=1)):
            prototypes[unit] = np.average(full, axis=0, weights=pulls[unit])
    distances = literal.map_distances(full, prototypes, weights)
    assert_allclose(maps.draw(som.prototypes), prototypes, atol=1e-5)
    assert_array_equal(som.assignment.units, distances.round(9).argmin(axis=1))
    assert_allclose(som.errors, distances.min(axis=1), atol=1e-4)
    patterns = literal.mean_maps(full, som.assignment.clusters, 5, areas[0])
    assert_allclose(maps.draw(som.cluster_means), patterns, atol=1e-5)


def test_thinning_keeps_each_parts_weight_and_gaps(monkeypatch):
    monkeypatch.setattr(thinned, "CELLS", 30)
    stacks = [climate(0, gaps=0.05).reshape(96, -1), climate(1, 96, 4, 5, 0.05).reshape(96, -1)]
    maps = CorrelationMaps.side_by_side([Series.from_array(x) for x in stacks], "pearson", [0, 2])
    found = organise(maps, SomSettings(Lattice(2, 2), 2, epochs=2)).assignment
    kept = thinned.Thinned.of(maps, found).with_gaps(maps)
    parts = np.repeat(np.arange(4), [72, 72, 20, 20])[kept.target_columns]
    assert_allclose(np.bincount(parts, kept.target_weights), 72 / 4)
    whole = np.hstack([x[lag : 94 + lag] for x in stacks for lag in (0, 2)])
    assert len(parts) <= 100
    assert_array_equal(np.isnan(kept.target), np.isnan(whole[:, kept.target_columns]))


@pytest.mark.parametrize("lag", [0, 3])
def test_a_link_with_another_variable_gets_its_own_region(run, tmp_path, lag):
    """Six cells that are only noise in their own stack drive all of the other."""
    random = np.random.default_rng(0)
    base, rain = random.standard_normal((360, 8, 12)), random.standard_normal((360, 4, 5))
    base[:, :, :3] += random.standard_normal((360, 1, 1))
    base[:, :, 3:6] += random.standard_normal((360, 1, 1))
    rain += 2 * np.roll(base[:, 2:4, 8:11].sum(axis=(1, 2), keepdims=True), lag, axis=0)
    patch = np.zeros((8, 12), bool)
    patch[2:4, 8:11] = True
    given = {**SMALL, "CLUSTERS": 4, "INPUT": write_tif(tmp_path / "sst.tif", base, WEST)}
    other = {"TARGETS": [write_tif(tmp_path / "b.tif", rain, EAST)], "NAMES": "<b>$rain$"}

    def own_region(result):
        regions = read(result["REGIONS"]).values[0]
        own = regions == regions[2, 8]
        return own[patch].all() and own[~patch].sum() <= 1 and int(regions[2, 8])

    assert not own_region(run("correlationsom", "REGIONS", **given, **(other if lag else {})))
    outputs, given["RESAMPLES"] = "REGIONS PATTERNS SUMMARY STABILITY" + " REPORT" * bool(lag), 4
    result = run("correlationsom", outputs, LAG=f"0,{lag}", **given, **other)
    assert (region := own_region(result))
    row, strongest = result.rows("SUMMARY")[region - 1], read(result["ALL_PATTERNS"][-1])
    assert float(row["stability_percent"]) > 60 and float(row["remote_p"]) < 1e-6
    assert float(row["remote_r"]) == pytest.approx(strongest.values[region - 1].max())
    assert strongest.values[region - 1].min() > 0.3
    if lag:
        page = Path(result["REPORT"]).read_text("utf-8")
        assert "E in <b>$rain$ 3 months later" in html.unescape(page) and "<b>$" not in page


def test_a_link_at_a_lag_within_one_stack_gets_its_own_region(run, tmp_path):
    random = np.random.default_rng(1)
    values = random.standard_normal((360, 8, 12))
    values[:, :, :4] += 2 * np.roll(values[:, 2:4, 8:10].mean(axis=(1, 2), keepdims=True), 2, 0)
    given = {**SMALL, "INPUT": write_tif(tmp_path / "a.tif", values, WEST)}
    for lags, size in (("0,2", True), (0, False)):
        regions = read(run("correlationsom", "REGIONS", LAG=lags, **given)["REGIONS"]).values[0]
        assert ((regions == regions[2, 8]).sum() == 4 and np.ptp(regions[2:4, 8:10]) == 0) == size


def test_layers_and_the_explorers_file_have_every_stack_and_lag(run, tmp_path):
    """In a season, on the common dates, and within an extent that only INPUT has."""
    one, other = climate(0, 120), climate(0, 96, 4, 8)
    stacks = (
        write_tif(tmp_path / "a.tif", one),
        write_tif(tmp_path / "b.tif", other, (-180, 45, 0, 90, 0, -45)),
    )
    given = {"INPUT": stacks[0], "TARGETS": list(stacks), "LAG": "1,0", "MONTHS": "6-9", **SMALL}
    result = run(
        "correlationsom", "REGIONS PATTERNS UNIT_PATTERNS", EXTENT="-180,180,0,90", **given
    )
    regions, rows = read(result["REGIONS"]), np.flatnonzero(np.isin(np.arange(96) % 12, [5, 6, 7]))
    clusters = regions.flat[0, :36].astype(int) - 1
    x = [literal.prepare(v, "anomalies") for v in (one[:96, :3], other)]
    beside = str(tmp_path / regions.tags["TELECONNECT_EXPLORER"])
    view = sidecar.load(beside, regions.tags["TELECONNECT_RUN"])
    assert [part.label for part in view.parts] == [
        f"{name} {when}" for name in "ab" for when in ("1 month later", "at the same time")
    ]
    assert result["ALL_PATTERNS"][2].endswith("patterns_b_lag1.tif") and "once" in result.log
    assert len(list(tmp_path.glob("*unit_patterns*.tif"))) == 4
    targets = [own[rows + lag] for own in x for lag in (1, 0)]
    for path, part, target in zip(result["ALL_PATTERNS"], view.parts, targets):
        full = literal.correlation_maps(x[0][rows], target)
        wanted = literal.mean_maps(full, clusters, 3, area_weights()[:36])
        assert_allclose(read(path).flat[:, part.cells], wanted, atol=1e-4)
        units = np.flatnonzero(view.assignment.unit_clusters == 1)
        assert_allclose(view.pattern(units, part), wanted[1], atol=2e-4)


def test_bad_input_names_its_cause(run, tmp_path):
    stack = write_tif(tmp_path / "a.tif", climate())
    for options, words in (
        ({"LAG": "0,x"}, "whole numbers"),
        ({"LAG": "0,6", "MONTHS": "DJF"}, "only 0 pairs"),
        ({"LAG": list(range(25))}, "limit of 24"),
        ({"TARGETS": [stack], "NAMES": "a,b"}, "Give 1 names"),
    ):
        assert words in run.refusal("correlationsom", "PATTERNS", INPUT=stack, **options)
    som = run("correlationsom", "SOM", INPUT=stack, LAG="0,1", **SMALL)["SOM"]
    assert "no TARGETS and a single LAG" in run.refusal(
        "somcompare", "SUMMARY", SOM=som, INPUTS=[stack]
    )
