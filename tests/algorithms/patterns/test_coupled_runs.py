from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.files import months, read, write_tif
from teleconnect.results import sidecar
from teleconnect.results.keys import RUN_KEY, SIDECAR_KEY


@pytest.fixture
def stacks(run):
    """The response's northern half follows the first stack by three months, on a finer grid."""
    random = np.random.default_rng(0)
    signal = random.standard_normal((123, 1, 1))
    x = signal[3:] + random.standard_normal((120, 6, 12))
    y = random.standard_normal((120, 12, 24)) - signal[:-3] * (np.arange(12) < 6)[:, None]
    x[random.random(x.shape) < 0.05] = x[40] = y[70] = np.nan
    return {
        "INPUT": write_tif(run.folder / "x.tif", x),
        "RESPONSE": write_tif(run.folder / "y.tif", y, (-180, 15, 0, 90, 0, -15)),
    }


def test_a_link_shows_only_at_its_lag_and_reaches_the_explorer(run, stacks):
    outputs = "LOADINGS RESPONSE_LOADINGS COMPONENTS SUMMARY REPORT"
    found = run("coupled", outputs, LAG=3, COUNT=2, RESPONSE_EXTENT="0,180,-90,90", **stacks)
    assert (found.column("SUMMARY", "p") < 0.05).tolist() == [True, False]
    assert found.texts("COMPONENTS", "date") == [
        date for row, date in enumerate(months(117)) if row not in (40, 67)
    ]
    first, response = read(found["LOADINGS"]), read(found["RESPONSE_LOADINGS"]).values[0]
    assert first.values[0].min() > 0.5 and response[:6, 12:].max() < -0.5
    assert np.isnan(response[:, :12]).all()
    view = sidecar.load(str(run.folder / first.tags[SIDECAR_KEY]), first.tags[RUN_KEY])
    assert_allclose(view.components.values, found.series("COMPONENTS")[:, :2], atol=1e-9)
    assert [title for title, *_ in view.verdicts] == ["MCA1", "MCA2 (may be chance)"]
    assert "MCA2 (may be chance)" in Path(found["REPORT"]).read_text("utf-8")
    assert run("coupled", "SUMMARY", LAG=-3, **stacks).column("SUMMARY", "p")[0] > 0.05


def test_months_are_those_of_the_response(run, stacks):
    found = run("coupled", "COMPONENTS SUMMARY", LAG=3, MONTHS="SON", METHOD="cca", **stacks)
    assert {date[5:7] for date in found.texts("COMPONENTS", "date")} == {"06", "07", "08"}
    assert found.column("SUMMARY", "correlation")[0] > 0.9 and "no p" in found.warnings


def test_bad_input_gets_its_cause_and_remedy(run, stacks):
    for changes, words in (
        ({"LAG": 200}, "no date in common at this lag"),
        ({"METHOD": "cca", "EOFS": 60, "RESPONSE_EOFS": 60}, "Lower EOFS and RESPONSE_EOFS"),
        ({"RESPONSE_EXTENT": "1,2,1,2"}, "lies in the RESPONSE_EXTENT"),
        ({"RESPONSE": write_tif(run.folder / "flat.tif", np.ones((120, 6, 12)))}, "72 constant"),
    ):
        assert words in run.refusal("coupled", "SUMMARY", **{**stacks, **changes})


def test_the_canonical_correlations_of_the_climate_predictability_tool(run, data):
    model, observed = (data / f"outlook/monsoon_{name}.nc" for name in ("model", "observed"))
    options = {"METHOD": "cca", "COUNT": 4, "EOFS": 5, "RESPONSE_EOFS": 4}
    found = run("coupled", "SUMMARY", INPUT=model, RESPONSE=observed, **options)
    expected = [0.673513, 0.501840, 0.292512, 0.094636]
    assert_allclose(found.column("SUMMARY", "correlation"), expected, atol=1e-5)


def test_enso_is_found_in_records_that_also_warm(run, data):
    stacks = {
        "INPUT": data / "sst/era5_sst_tropics.nc",
        "RESPONSE": data / "pressure/ncep_slp_north.nc",
    }
    found = run("coupled", "SUMMARY REPORT", START=1950, END=2023, COUNT=1, **stacks)
    assert found.column("SUMMARY", "p")[0] < 0.01
    assert "tick Remove trends" in Path(found["REPORT"]).read_text("utf-8")


def test_a_season_is_the_responses_and_the_lag_counts_months(run):
    signal, *noise = np.random.default_rng(1).standard_normal((3, 363, 3, 4))
    signal = signal[:, :1, :1]
    stacks = {
        "INPUT": write_tif(run.folder / "x.tif", (2 * signal + noise[0])[3:]),
        "RESPONSE": write_tif(run.folder / "y.tif", (2 * signal + noise[1])[:-3]),
    }
    found = run("coupled", "COMPONENTS SUMMARY", SEASON="FMA", LAG=3, COUNT=1, **stacks)
    assert len(found.rows("COMPONENTS")) == 29  # November to January, before February to April
    assert found.column("SUMMARY", "correlation")[0] > 0.95 and found.column("SUMMARY", "p") < 0.05
