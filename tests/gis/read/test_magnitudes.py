"""The size of the numbers must not change a result, and fills must not pass for numbers."""

import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from qgis.core import QgsRasterLayer

from support import jobs
from support.fields import climate
from support.files import months, read, write_index, write_nc, write_tif
from teleconnect.core.eof import eof
from teleconnect.core.field import ArraySource
from teleconnect.core.io.tables.reading import read_index
from teleconnect.core.runtime.workspace import Workspace
from teleconnect.core.series import Series
from teleconnect.core.timeline import Timeline
from teleconnect.results.exploring import ReadyStack

FACTORS = [1e-60, 1e-30, 1e19, 1e25, 1e60]
FILLS = [1e20, -1e20, 9.999e20, 1e30, -9.99e33, 1e35, 9.96921e36, 1.70141e38, -3.4e38, np.inf]
FIELD = climate(0, 60, 18, 36, gaps=0.01).astype(float)
WITH_UNITS = {
    **dict.fromkeys(("buildstack", "aggregate", "regrid", "profile", "fillgaps"), "OUTPUT"),
    **dict.fromkeys(("sata", "extendedsata", "eot"), "COMPONENTS RESIDUALS"),
    "anomalies": "OUTPUT CLIMATOLOGY",
    "correlate": "SLOPE INTERCEPT RESIDUALS",
    "eof": "RESIDUALS",
    "partialr": "COEFFICIENTS RESIDUALS",
    "composite": "ANOMALY",
    "trend": "SLOPE",
}


def numbers(result, name):
    if result[name].endswith(".tif"):
        return read(result[name]).values
    cells = [cell for row in result.rows(name) for cell in row.values()]
    return np.array([float(cell) for cell in cells if re.fullmatch(r"-?[\d.]+(e.\d+)?", cell)])


def assert_scaled(found, expected, factor):
    reach = np.nanmax(np.abs(expected), initial=0)
    assert_allclose(found / factor, expected, rtol=1e-4, atol=1e-5 * reach)


@pytest.mark.parametrize("algorithm", jobs.IDS)
def test_a_stack_in_other_units_gives_the_same_results(run, tmp_path, algorithm):
    def results(factor):
        stack = write_tif(
            tmp_path / "in.tif", jobs.values_for(algorithm).astype(float) * factor, jobs.GRID
        )
        outputs, parameters = jobs.job(run, algorithm, stack, reports=False)
        if algorithm in ("sata", "extendedsata", "eot"):
            parameters["PREPROCESS"] = "anomalies"
        result = run(algorithm, outputs, **parameters)
        written = [
            name for name in outputs.split() if result.get(name, "").endswith((".tif", ".csv"))
        ]
        return {name: numbers(result, name) for name in written}, result.warnings

    expected, warnings = results(1)
    for factor in FACTORS:
        found = results(factor)
        assert found[1] == warnings
        for name, values in found[0].items():
            with_units = name in WITH_UNITS.get(algorithm, "").split()
            assert_scaled(values, expected[name], factor if with_units else 1)


@pytest.mark.parametrize("factor", FACTORS)
def test_an_index_in_other_units_gives_the_same_results(run, tmp_path, factor):
    stack = write_tif(tmp_path / "in.tif", FIELD.astype(np.float32), jobs.GRID)
    series = np.nanmean(FIELD[:, :3], axis=(1, 2)) - 279
    other = write_index(tmp_path / "other.csv", {"B": FIELD[:, 0, 1]})

    def results(factor):
        index = write_index(tmp_path / "index.csv", {"A": series * factor})
        maps = run("correlate", "R SLOPE", INPUT=stack, INDEX=index)
        tables = [
            run("partialr", "OUTPUT", INPUT=stack, INDEX=index),
            run("compareindices", "OUTPUT REPORT", SERIES=index, INDICES=[other]),
            run("classifyevents", "OUTPUT REPORT", INDEX=index),
            run("classifyevents", "OUTPUT", INDEX=index, THRESHOLD=1.5 * factor),
        ]
        scaled = [numbers(maps, "R"), numbers(maps, "SLOPE") * factor]
        return scaled + [numbers(table, "OUTPUT") for table in tables]

    for found, expected in zip(results(factor), results(1)):
        assert_scaled(found, expected, 1)


@pytest.mark.parametrize("suffix", [".csv", ".gpkg", ".xlsx", ".geojson"])
def test_tables_hold_any_size(run, tmp_path, suffix):
    values = np.outer(FIELD[:24, 0, 1] - 280, FACTORS)
    index = write_index(tmp_path / "index.csv", dict(zip("ABCDE", values.T)))
    written = run("importindex", FILE=index, OUTPUT=tmp_path / f"out{suffix}")["OUTPUT"]
    assert_allclose(run("importindex", "OUTPUT", FILE=written).series("OUTPUT"), values, 1e-12)


@pytest.mark.parametrize("factor", FACTORS)
def test_styles_and_reports_follow_the_size(run, tmp_path, factor):
    def drawn(factor):
        stack = write_tif(tmp_path / "in.tif", FIELD * factor, jobs.GRID)
        result = run("sata", "RESIDUALS REPORT", INPUT=stack, COUNT=1, PREPROCESS="anomalies")
        layer = QgsRasterLayer(result["RESIDUALS"], "residuals")
        image = layer.renderer().block(1, layer.extent(), 36, 18)
        shares = re.findall(r"[\d.]+% of the variance", Path(result["REPORT"]).read_text("utf-8"))
        return np.frombuffer(bytes(image.data()), np.uint8).astype(int), shares

    found, expected = drawn(factor), drawn(1)
    assert_allclose(found[0], expected[0], atol=2 if 1e-36 < factor < 1e36 else 40)  # in steps
    assert found[1] == expected[1] != []


def test_ordinary_results_stay_in_single_precision(run, tmp_path):
    result = run("anomalies", "OUTPUT", INPUT=write_tif(tmp_path / "in.tif", FIELD, jobs.GRID))
    assert read(result["OUTPUT"]).profile["dtype"] == "float32"


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("factor", [1, 1e19 / 280])
@pytest.mark.parametrize("form", ["tif", "nc", "nc with a minimum"])
def test_fills_are_missing_and_ozone_is_not(run, tmp_path, form, factor, dtype):
    values = (climate().astype(float) * factor).astype(dtype)
    values[: len(FILLS), 1, 1] = FILLS
    values[: len(FILLS), 2, 2] = np.float32(FILLS)
    values[20] = 1e20
    if form == "tif":
        stack = write_tif(tmp_path / "in.tif", values)
    else:
        attributes = {"valid_min": dtype(0)} if "minimum" in form else {}
        stack = write_nc(tmp_path / "in.nc", values, attributes=attributes)
    found = read(run("buildstack", "OUTPUT", LAYERS=[stack])["OUTPUT"]).values
    assert_array_equal(found, np.where(np.abs(values) < 9e19, values, np.nan))


@pytest.mark.parametrize("write", [write_tif, write_nc])
def test_any_huge_value_among_ordinary_ones_is_missing(run, tmp_path, write):
    values = climate()
    values[[0, 7], 1, 1] = -4.321e27
    stack = write(tmp_path / f"a.{write.__name__[6:]}", values)
    out = read(run("buildstack", "OUTPUT", SOURCE=stack)["OUTPUT"])
    assert_array_equal(out.values, np.where(values < 0, np.nan, values))


@pytest.mark.parametrize("factor", [1, 1e-60, 1e19 / 3, 1e25])
@pytest.mark.parametrize("fill", [1e20, -9.99e33, 9.96921e36, -4.321e47, -999.0])
def test_fills_in_a_table_are_missing_among_values_of_any_size(factor, fill):
    values = np.random.default_rng(0).uniform(2, 4, 24) * factor
    values[[3, 9]] = fill
    text = "\n".join(["date,A", *map("{},{!r}".format, months(24), values.tolist())])
    found = read_index(text, "a").values[:, 0]
    assert_array_equal(found, np.where(values == fill, np.nan, values))


def test_cells_of_very_different_sizes_keep_their_own_series():
    values, timeline = climate().reshape(96, -1).astype(float), Timeline.undated(96)
    sizes = np.resize([1e-60, 1, 1e60], 72)

    def ready(values):
        return ReadyStack(ArraySource(values, timeline), Workspace())

    plain, mixed = ready(values), ready(values * sizes)
    for column in range(3):
        assert_allclose(mixed.correlation_map(column), plain.correlation_map(column), atol=1e-5)
        assert_allclose(mixed.history(column)[0], values[:, column] * sizes[column], 1e-6)
    largest = eof(Series.from_array(values[:, 2::3]), 2).variance_percent
    assert_allclose(eof(Series.from_array(values * sizes), 2).variance_percent, largest, 1e-5)


def test_a_format_that_would_lose_the_digits_is_refused(run, tmp_path):
    index = write_index(tmp_path / "index.csv", {"A": FIELD[:24, 0, 1] * 1e-30})
    assert ".xlsx" in run.refusal("importindex", FILE=index, OUTPUT=tmp_path / "out.ods")
