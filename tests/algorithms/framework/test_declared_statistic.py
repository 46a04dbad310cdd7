"""A declared statistic, as an algorithm and as a function. The data are synthetic."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose
from qgis.core import QgsProcessingException

from support.fields import climate
from support.files import read, write_index, write_nc
from teleconnect.algorithms import provider
from teleconnect.results import looks
from teleconnect.results.declaration import CellMap, CellStatistic


def lowest(block):
    return {"lowest": block.values.min(axis=0, keepdims=True)}


def never_tested(block):
    return {**lowest(block), "p_value": np.full((1, len(block.cells)), np.nan)}


def first_series_tested(block, index):
    p_value = np.full((index.shape[1], len(block.cells)), np.nan)
    p_value[0] = 0.5
    return {"lowest": np.ones_like(p_value), "p_value": p_value}


def flat(block):
    return {"lowest": block.values.min(axis=0)}


MAP = CellMap("lowest", "Lowest", "Help.", "Lowest of {subject}", looks.diverging(), units="mm")
LOWEST = CellStatistic("Lowest value", "Maps it.", lowest, [MAP])
NEVER_TESTED = replace(LOWEST, function=never_tested, test="t test")
WITH_INDEX = replace(NEVER_TESTED, function=first_series_tested, takes_index=True)
BROKEN = [
    (replace(LOWEST, function=flat), r"'lowest' .* shape \(1, \d+\), but gave one of \(\d+,\)"),
    (replace(LOWEST, test="t test"), "'p_value' .* but gave none"),
]


@pytest.fixture
def run_declared(qgis, run, tmp_path, monkeypatch):
    """Runs a statistic as the provider's algorithm `low_value`."""
    teleconnect = qgis.processingRegistry().providerById("teleconnect")
    stack = write_nc(tmp_path / "sst.nc", climate())

    def run_statistic(statistic, outputs, **parameters):
        monkeypatch.setattr(provider, "declared_statistics", lambda: {"low_value": statistic})
        teleconnect.refreshAlgorithms()
        return run("low_value", outputs, INPUT=stack, **parameters)

    yield run_statistic
    monkeypatch.undo()
    teleconnect.refreshAlgorithms()


@pytest.fixture
def call():
    """Calls a statistic as a function of `api`."""
    pytest.importorskip("xarray", reason="teleconnect.api needs xarray")
    from support.labelled import index_of, labelled
    from teleconnect.api.declared import _public_function

    def call_statistic(statistic, **keywords):
        data = labelled(name="sst")
        if statistic.takes_index:
            keywords["index"] = index_of(data)
        return _public_function("low_value", statistic)(data, **keywords)

    return call_statistic


def test_a_test_that_gives_no_p_is_a_stored_warning(run_declared):
    result = run_declared(NEVER_TESTED, "LOWEST SIGNIFICANT REPORT")
    assert "There is no p for any cell" in result.warnings
    assert "There is no p for any cell" in str(read(result["LOWEST"]).tags)
    title = read(result["SIGNIFICANT"]).tags["TELECONNECT_TITLE"]
    assert title == "Significance of sea surface temperature: Lowest value"
    report = Path(result["REPORT"]).read_text("utf-8")
    assert "It was not tested" in report and "The test was" not in report


def test_the_warning_names_only_the_series_without_p(run_declared, tmp_path):
    series = {"A": climate()[:, 2, 2], "B": climate()[:, 1, 1]}
    result = run_declared(WITH_INDEX, "LOWEST", INDEX=write_index(tmp_path / "i.csv", series))
    assert "There is no p for B:" in result.warnings


def test_the_function_warns_of_no_p(call):
    with pytest.warns(UserWarning, match="There is no p for any cell"):
        result = call(NEVER_TESTED)
    assert "There is no p" in result.lowest.attrs["warnings"]


def test_the_function_names_the_index_and_the_lag(call):
    assert (
        call(WITH_INDEX, lag=3).lowest.attrs["long_name"]
        == "Lowest of sea surface temperature with ONI 3 months earlier"
    )


@pytest.mark.parametrize(("statistic", "message"), BROKEN)
def test_the_algorithm_states_the_rule_for_maps(run_declared, statistic, message):
    with pytest.raises(QgsProcessingException, match=message):
        run_declared(statistic, "LOWEST")


@pytest.mark.parametrize(("statistic", "message"), BROKEN)
def test_the_function_states_the_rule_for_maps(call, statistic, message):
    with pytest.raises(Exception, match=message):
        call(statistic)


def test_the_summary_has_units_true_minus_signs_and_no_empty_column(run_declared):
    result = run_declared(LOWEST, "LOWEST REPORT")
    report = Path(result["REPORT"]).read_text("utf-8")
    table = report.partition(">Summary<")[2].partition("</table>")[0]
    assert "Lowest of sea surface temperature, in mm" in table and "Significant" not in table
    assert f">\N{MINUS SIGN}{-read(result['LOWEST']).flat.min():.3g}<" in table


def test_the_reference_has_one_heading_for_the_group(run_declared):
    run_declared(LOWEST, "LOWEST")
    page = reference.page()
    assert "(`low_value`)" in page and page.count("## Series and maps\n") == 1


def test_the_algorithm_takes_the_declared_preparation(run_declared):
    result = run_declared(replace(LOWEST, preprocess="none"), "LOWEST")
    assert_allclose(read(result["LOWEST"]).values[0], climate().min(axis=0), 1e-5)


def test_the_function_takes_the_declared_preparation(call):
    raw = call(LOWEST, preprocess="none").lowest
    assert not np.allclose(raw, call(LOWEST).lowest)
    assert_allclose(call(replace(LOWEST, preprocess="none")).lowest, raw)
