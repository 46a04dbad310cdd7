"""SEASON gives one value a year in every algorithm that offers MONTHS."""

from functools import partial
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.files import read, write_index, write_tif
from support.jobs import definition
from teleconnect.algorithms.framework.parameters import declared
from teleconnect.algorithms.provider import algorithm_classes
from teleconnect.gis.read.linked import open_link
from teleconnect.results import sidecar
from teleconnect.results.exploring import history

YEARS = 24
WITH_MONTHS = [one().name() for one in algorithm_classes() if "MONTHS" in declared(one)]


@pytest.fixture
def record(tmp_path):
    """Months from 1990: an index, and a field that follows it three months later."""
    random = np.random.default_rng(0)
    index = random.standard_normal(12 * YEARS)
    values = np.roll(index, 3)[:, None, None] + random.standard_normal((12 * YEARS, 4, 6))
    files = {
        "INPUT": write_tif(tmp_path / "field.tif", values),
        "INDEX": write_index(tmp_path / "index.csv", {"A": index}),
    }
    return values.reshape(len(index), -1), index, files


def means(values, first, years=slice(None)):
    """Of three months from `first`, which is 0 for January."""
    starts = np.arange(first, len(values) - 2, 12)[years]
    return np.array([values[start : start + 3].mean(axis=0) for start in starts])


def correlations(cells, series):
    return np.corrcoef(series, cells.T)[0, 1:]


@pytest.mark.parametrize("algorithm", ["correlate", "partialr"])
@pytest.mark.parametrize("lag", [0, 3, 10])
def test_the_lag_counts_months(run, record, algorithm, lag):
    values, index, files = record
    output = "R" if algorithm == "correlate" else "OUTPUT"
    result = run(algorithm, output, SEASON="SON", LAG=lag, **files)
    cells = means(values, 8, slice(int(lag > 8), None))
    expected = correlations(cells, means(index, (8 - lag) % 12)[: len(cells)])
    assert_allclose(read(result[output]).flat[0], expected, atol=1e-5)
    assert not lag or f"a lag of {lag} months" in result.log


def test_a_base_point_leads_by_months(run, record):
    values, _, files = record
    given = {"INPUT": files["INPUT"], "POINT": "-165,75", "SEASON": "SON", "LAG": 1}
    expected = correlations(means(values, 8), means(values[:, 0], 7))
    assert_allclose(read(run("pointcorrelation", "R", **given)["R"]).flat[0], expected, atol=1e-5)


def test_bare_years_are_of_the_season(run, record, tmp_path):
    values, index, files = record
    rows = [f"{1990 + year},{value}" for year, value in enumerate(means(index, 8))]
    (table := tmp_path / "years.csv").write_text("\n".join(["year,A", *rows]))
    autumns = means(values, 8)
    names = [str(1990 + year) for year in range(YEARS)]
    stack = write_tif(tmp_path / "years.tif", autumns.reshape(-1, 4, 6), names=names)
    expected = correlations(autumns, means(index, 8))
    for given in ({"INDEX": table}, {"INPUT": stack}, {"INDEX": table, "INPUT": stack}):
        result = run("correlate", "R", SEASON="SON", **{**files, **given})
        assert_allclose(read(result["R"]).flat[0], expected, atol=1e-5)
    whole_years = run("aggregate", "OUTPUT", INPUT=files["INPUT"], PERIOD="year")["OUTPUT"]
    given = {**files, "INPUT": whole_years, "SEASON": "SON"}
    assert "means of Jan-Dec" in run.refusal("correlate", "R", **given)


def test_a_search_over_lags_counts_months(run, record):
    values, index, files = record
    series = write_index(run.folder / "series.csv", {"B": values.mean(axis=1)})
    given = {"SERIES": series, "INDICES": [files["INDEX"]], "SEASON": "SON"}
    (row,) = run("compareindices", "OUTPUT", **given).rows("OUTPUT")
    r = np.corrcoef(means(values.mean(axis=1), 8), means(index, 5))[0, 1]
    assert (int(row["lag"]), int(row["n"]), float(row["r"])) == (3, YEARS, pytest.approx(r))
    given = {"INPUT": files["INPUT"], "INDICES": [files["INDEX"]], "SEASON": "SON", "COUNT": 1}
    assert run("eof", "SUMMARY", RESAMPLES=0, **given).column("SUMMARY", "match_lag") == [3]


@pytest.mark.parametrize(
    ("algorithm", "lag", "pair"),
    [
        ("coupled", 3, "Jun-Aug 1990 with Sep-Nov 1990"),
        ("coupled", 9, "Dec 1990-Feb 1991 with Sep-Nov 1991"),
        ("eot", 6, "Sep-Nov 1990 with Mar-May 1991"),
        ("eot", 7, "Sep-Nov 1990 with Apr-Jun 1991"),
    ],
)
def test_two_stacks_lie_so_many_months_apart(run, record, algorithm, lag, pair):
    stacks = dict.fromkeys(("INPUT", "RESPONSE"), record[2]["INPUT"])
    given = {"SEASON": "SON", "LAG": lag, "COUNT": 1, "RESAMPLES": 0, **stacks}
    assert pair in run(algorithm, "LOADINGS", **given).log


def test_single_months_are_named_so_and_both_are_refused(run, record):
    files = record[2]
    page = Path(run("correlate", "REPORT", MONTHS="SON", **files)["REPORT"]).read_text("utf-8")
    assert "single months Sep-Nov" in page and "season's mean" not in page
    assert "not both" in run.refusal("correlate", "R", MONTHS="SON", SEASON="SON", **files)


@pytest.mark.parametrize(("algorithm", "output"), [("correlate", "R"), ("eof", "LOADINGS")])
def test_the_explorer_shows_the_seasons(run, record, algorithm, output):
    values, _, files = record
    given = files if algorithm == "correlate" else {"INPUT": files["INPUT"], "RESAMPLES": 0}
    path = run(algorithm, output, SEASON="SON", **given)[output]
    tags = read(path).tags
    beside = str(run.folder / tags["TELECONNECT_EXPLORER"])
    load = partial(sidecar.load, run=tags["TELECONNECT_RUN"])
    provenance = load(beside) if algorithm == "correlate" else sidecar.added_provenance(beside)
    stack = open_link(provenance.stacks[0], str(run.folder))
    shown = history(provenance, provenance.stacks[0], stack, 5, "A").cell
    autumns = means(values, 8)[:, 5]
    assert_allclose(shown.values[:, 0], autumns - autumns.mean(), atol=1e-5)


@pytest.mark.parametrize("algorithm", WITH_MONTHS)
def test_every_algorithm_with_months_takes_a_season(run, record, algorithm):
    files = record[2]
    stack, index = files["INPUT"], files["INDEX"]
    sites = write_tif(run.folder / "sites.tif", np.ones((1, 4, 6), np.int16), names=None)
    offered = {
        **files, "INPUTS": [stack], "LAYERS": [stack], "SITES": sites, "POINT": "-165,75",
        "FILE": index, "SERIES": index, "INDICES": [index], "CELL_SIZE": 20, "COUNT": 2,
        "RESPONSE": stack, "ROWS": 2, "COLUMNS": 2, "CLUSTERS": 2, "EPOCHS": 2, "RESAMPLES": 20,
        "SEASON": "SON",
    }  # fmt: skip
    parameters = definition(algorithm)
    taken = {one.name() for one in parameters.parameterDefinitions()}
    outputs = [one.name() for one in parameters.destinationParameterDefinitions()]
    given = {name: value for name, value in offered.items() if name in taken - set(outputs)}
    result = run(algorithm, " ".join(one for one in outputs if one != "REPORT"), **given)
    assert "Sep-Nov 1990" in result.log
    if algorithm in ("anomalies", "buildstack", "regrid", "fillgaps", "aggregate", "quantize"):
        assert len(read(result["OUTPUT"]).values) == YEARS
    if algorithm in ("profile", "importindex"):
        assert len(result.rows("OUTPUT")) == YEARS
    if algorithm == "correlationsom":
        compared = run("somcompare", "SUMMARY", SOM=result["SOM"], INPUTS=[stack], RESAMPLES=0)
        assert "means of 24 seasons" in compared.log
