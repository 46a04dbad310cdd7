import json
import sys
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from osgeo import ogr
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.stats import rankdata

from support import literal
from support.fields import area_weights, climate
from support.files import read, write_nc, write_tif
from teleconnect.core.methods.som.embedding import Embedding
from teleconnect.core.methods.som.lattice import Lattice
from teleconnect.core.methods.som.maps import CorrelationMaps
from teleconnect.core.methods.som.organise import SomSettings, organise
from teleconnect.core.runtime.progress import SILENT
from teleconnect.core.series import Series

SMALL = {"ROWS": 4, "COLUMNS": 5, "CLUSTERS": 5, "RESAMPLES": 0}
WEIGHTS = area_weights() / area_weights().mean()
PULLS = {
    "epanechnikov": lambda d, radius: np.clip(1 - d**2 / radius**2, 0, None),
    "gaussian": lambda d, radius: np.exp(-(d**2) / (2 * radius**2)),
    "bubble": lambda d, radius: d <= radius,
}


@pytest.mark.parametrize(
    ("topology", "neighbourhood", "method", "lag"),
    [
        ("hexagonal", "epanechnikov", "pearson", 0),
        ("rectangular", "gaussian", "spearman", 0),
        ("hexagonal", "gaussian", "pearson", 2),
        ("rectangular", "bubble", "spearman", -1),
    ],
)
def test_it_matches_a_som_trained_on_every_correlation_map(topology, neighbourhood, method, lag):
    x = literal.prepare(climate(1), "anomalies")
    pair = (x[: 96 - lag], x[lag:]) if lag >= 0 else (x[-lag:], x[:lag])
    full = literal.correlation_maps(
        *(rankdata(v, axis=0) if method == "spearman" else v for v in pair)
    )
    lattice = Lattice(4, 5, topology)
    maps = CorrelationMaps.of(Series.from_array(x, weights=WEIGHTS, width=25), method, lag)
    som = organise(maps, SomSettings(lattice, 5, neighbourhood, epochs=8))
    embedding = Embedding(maps, SILENT)
    start = maps.draw(embedding.vectors(embedding.linear_start(lattice, SILENT))).astype(float)
    radii = [lattice.radius(neighbourhood, epoch / 7) for epoch in range(8)]
    prototypes = literal.batch_som(
        full, start, WEIGHTS, [PULLS[neighbourhood](lattice.distances, r) for r in radii]
    )
    distances = literal.map_distances(full, prototypes, WEIGHTS)
    units, second = np.argsort(distances.round(9), axis=1, kind="stable")[:, :2].T
    clusters = som.assignment.clusters
    assert_allclose(maps.draw(som.prototypes), prototypes, atol=1e-5)
    assert_array_equal(som.assignment.units, units)
    assert_allclose(som.errors, distances.min(axis=1), atol=1e-4)
    assert som.topographic_error == pytest.approx(
        np.average(lattice.distances[units, second] > 1.45, weights=WEIGHTS)
    )
    hit = prototypes[np.unique(units)]
    moved = hit[literal.map_distances(prototypes, hit, WEIGHTS).argmin(axis=1)]
    cut = fcluster(linkage(moved * np.sqrt(WEIGHTS), "ward"), 5, "maxclust")
    assert len(set(zip(cut, som.assignment.unit_clusters))) == 5
    assert_allclose(
        maps.draw(som.unit_means), literal.mean_maps(full, units, 20, WEIGHTS), atol=1e-5
    )
    assert_allclose(
        maps.draw(som.cluster_means), literal.mean_maps(full, clusters, 5, WEIGHTS), atol=1e-5
    )
    assert_allclose(
        som.summary()["quantisation_error"],
        literal.mean_maps(distances.min(axis=1)[:, None], clusters, 5, WEIGHTS)[:, 0],
        atol=1e-4,
    )


def test_the_linear_start_spans_the_first_two_components_of_the_maps():
    x = literal.prepare(climate(2), "anomalies")
    maps = CorrelationMaps.of(Series.from_array(x))
    embedding = Embedding(maps, SILENT)
    start = maps.draw(
        embedding.vectors(embedding.linear_start(Lattice(3, 5, "rectangular"), SILENT))
    )
    full = np.corrcoef(x.T)
    _, sizes, directions = np.linalg.svd(full - full.mean(axis=0))
    corner = np.abs((start[0] - full.mean(axis=0)) @ directions[:3].T)
    assert_allclose(corner, [*sizes[:2] / np.sqrt(72), 0], atol=1e-4)


def scenario(tmp_path, walk):
    time = np.arange(200.0)[:, None, None]
    values = np.empty((200, 10, 14))
    values[:, :5, :7], values[:, :5, 7:] = (
        np.sin(time) - np.sin(time / 2),
        np.sin(time) + np.sin(time / 2),
    )
    values[:, 5:] = -np.sin(time)
    values += walk * np.random.default_rng(0).standard_normal(values.shape).cumsum(axis=0)
    stack = write_tif(tmp_path / "in.tif", values, (0, 1, 0, 5, 0, -1), names=None)
    sizes = {"ROWS": 4, "COLUMNS": 4, "CLUSTERS": 3, "RESAMPLES": 2}
    return {"INPUT": stack, "PREPROCESS": "none", **sizes}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"TOPOLOGY": "rectangular"},
        {"NEIGHBOURHOOD": "gaussian"},
        {"NEIGHBOURHOOD": "bubble"},
        {"INITIALISATION": "random"},
    ],
)
def test_scenario_1_gives_three_units_half_a_quarter_and_a_quarter(run, tmp_path, options):
    result = run(
        "correlationsom", "UNIT_SUMMARY SUMMARY REPORT", **scenario(tmp_path, 0), **options
    )
    shares = result.column("UNIT_SUMMARY", "frequency_percent")
    assert_allclose(sorted(shares[shares > 0]), [25, 25, 50])
    assert_allclose(result.column("SUMMARY", "frequency_percent"), [50, 25, 25])


@pytest.mark.parametrize("engine", ["batch", "minisom"])
def test_scenario_2_recovers_the_three_regions(run, tmp_path, engine):
    result = run(
        "correlationsom",
        "REGIONS",
        ENGINE=engine,
        REGION_POLYGONS=tmp_path / "p.gpkg",
        **scenario(tmp_path, 0.1),
    )
    regions = read(result["REGIONS"]).values[0]
    parts = [regions[5:], regions[:5, :7], regions[:5, 7:]]
    assert len({np.median(part) for part in parts}) == 3
    assert min(np.mean(part == np.median(part)) for part in parts) > 0.9
    polygons = ogr.Open(result["REGION_POLYGONS"])
    areas = {
        feature["cluster"]: feature.GetGeometryRef().GetArea() for feature in polygons.GetLayer()
    }
    assert areas == {cluster: (regions == cluster).sum() for cluster in (1, 2, 3)}


@pytest.mark.parametrize("engine", ["batch", "minisom"])
def test_the_seed_decides_the_result(run, tmp_path, engine):
    options = {
        "INPUT": write_tif(tmp_path / "in.tif", climate(3)),
        "INITIALISATION": "random",
        "ENGINE": engine,
        **SMALL,
    }
    one, again, other = (
        read(run("correlationsom", "UNITS", SEED=seed, **options)["UNITS"]).values
        for seed in (1, 1, 2)
    )
    assert (one == again).all() and (one != other).any()


@pytest.fixture
def reference(run, tmp_path):
    stack = write_tif(tmp_path / "reference.tif", climate(4))
    return stack, run("correlationsom", "SOM REGIONS PATTERNS", INPUT=stack, **SMALL)


def test_a_stack_shows_no_change_against_its_own_som(run, tmp_path):
    stack = write_tif(tmp_path / "in.tif", climate(4, gaps=0.03))
    som = run(
        "correlationsom",
        "SOM",
        INPUT=stack,
        METHOD="spearman",
        LAG=1,
        MONTHS="10-4",
        DETREND=True,
        **SMALL,
    )
    result = run("somcompare", "SUMMARY DIFFERENCES", SOM=som["SOM"], INPUTS=[stack])
    for column, value in (
        ("frequency_change_percent", 0),
        ("rmse", 0),
        ("agreement", 1),
        ("outside", 0),
        ("p", 1),
    ):
        assert_allclose(result.column("SUMMARY", column), value, atol=1e-6)


def test_comparison_measures_match_the_literal_ones(run, tmp_path, reference):
    som, values = reference[1], climate(4) + 0.8 * climate(5)
    values[:, 0, :5] = np.nan
    model = write_nc(
        tmp_path / "model.nc",
        np.roll(values, 6, axis=2),
        np.arange(15, 360, 30),
        calendar="360_day",
    )
    result = run(
        "somcompare",
        "REGIONS PATTERNS DIFFERENCES AGREEMENT SUMMARY REPORT",
        SOM=som["SOM"],
        INPUTS=[model],
    )
    stored, weights = np.load(som["SOM"]), WEIGHTS[5:]
    maps = np.corrcoef(literal.prepare(values.reshape(96, -1)[:, 5:], "anomalies").T)
    after = stored["unit_clusters"][
        literal.map_distances(maps, stored["prototypes"].T[:, 5:], weights).argmin(axis=1)
    ]
    before = read(som["REGIONS"]).flat[0, 5:] - 1
    patterns = literal.mean_maps(maps, after, 5, weights)
    differences = patterns - read(som["PATTERNS"]).flat[:, 5:]
    assert_array_equal(read(result["REGIONS"]).flat[0, 5:], after + 1)
    assert_allclose(read(result["PATTERNS"]).flat[:, 5:], patterns, atol=1e-5)
    assert_allclose(read(result["DIFFERENCES"]).flat[:, 5:], differences, atol=1e-5)
    for cluster, row in enumerate(result.rows("SUMMARY")):
        was, now = before == cluster, after == cluster
        expected = {
            "frequency_percent": 100 * weights[now].sum() / weights.sum(),
            "frequency_change_percent": 100 * (weights[now].sum() / weights[was].sum() - 1),
            "rmse": np.average(differences[cluster] ** 2, weights=weights) ** 0.5,
            "agreement": weights[was & now].sum() / weights[was].sum(),
            "outside": weights[~was & now].sum() / weights[was].sum(),
        }
        assert {name: float(row[name]) for name in expected} == pytest.approx(expected, abs=1e-5)
        assert_array_equal(
            read(result["AGREEMENT"]).flat[cluster, 5:],
            1 * (was & now) + 2 * (was & ~now) + 3 * (~was & now),
        )


def test_a_cluster_with_no_hits_is_reported_as_such(run, tmp_path, reference):
    uniform = climate(6, rows=1, columns=1) + climate(7, 96, 12, 24) / 100
    model = write_tif(tmp_path / "model.tif", uniform, (-180, 15, 0, 90, 0, -15))
    result = run("somcompare", "SUMMARY REPORT", SOM=reference[1]["SOM"], INPUTS=[model])
    empty = [row for row in result.rows("SUMMARY") if row["hits"] == "0"]
    assert [(float(row["frequency_change_percent"]), row["rmse"]) for row in empty] == [
        (-100, "")
    ] * 4
    assert "no hits" in result.log


def test_bad_som_input_names_its_cause(run, tmp_path, reference, monkeypatch):
    stack, som = reference
    assert "has 16 units" in run.refusal(
        "correlationsom", "REGIONS", INPUT=stack, ROWS=4, COLUMNS=4
    )
    assert "limit of 2,500" in run.refusal(
        "correlationsom", "REGIONS", INPUT=stack, ROWS=99, COLUMNS=99
    )
    monkeypatch.setitem(sys.modules, "minisom", None)
    assert "pip install minisom" in run.refusal(
        "correlationsom", "REGIONS", INPUT=stack, ENGINE="minisom"
    )
    with zipfile.ZipFile(som["SOM"]) as old, zipfile.ZipFile(tmp_path / "newer.som", "w") as new:
        new.writestr(
            "header.json", json.dumps({**json.loads(old.read("header.json")), "version": 4})
        )
    with open(som["SOM"], "rb") as file:
        content = bytearray(file.read())
    content[-1500] ^= 1
    (tmp_path / "flipped.som").write_bytes(content)
    for file, words in (
        ("newer.som", "Update the plugin"),
        ("flipped.som", "damaged"),
        (stack, "not a Teleconnect SOM"),
        ("none.som", "does not exist"),
    ):
        assert words in run.refusal("somcompare", "SUMMARY", SOM=tmp_path / file, INPUTS=[stack])
    here, there = (
        write_tif(tmp_path / f"{x}.tif", climate(), (x, 1, 0, 9, 0, -1)) for x in (0, 100)
    )
    local = run("correlationsom", "SOM", INPUT=here, **SMALL)["SOM"]
    assert "do not overlap" in run.refusal("somcompare", "SUMMARY", SOM=local, INPUTS=[there])


def test_two_periods_of_one_stack_are_named_by_their_years(run, tmp_path):
    stack, small = (
        write_tif(tmp_path / "slp.tif", climate()),
        {"ROWS": 2, "COLUMNS": 3, "CLUSTERS": 2},
    )
    som = run("correlationsom", "SOM", INPUT=stack, END=1993, RESAMPLES=0, **small)["SOM"]
    result = run("somcompare", "SUMMARY REPORT", SOM=som, INPUTS=[stack], START=1994, RESAMPLES=0)
    assert set(result.texts("SUMMARY", "dataset")) == {"slp 1994–1997"}
    assert "slp 1990–1993" in (tmp_path / result["REPORT"]).read_text("utf-8")
