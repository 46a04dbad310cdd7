"""What runs on synthetic data store in their rasters' descriptions."""

import re

import numpy as np
import pytest

from support import jobs
from support.fields import climate
from support.files import read, write_index, write_tif
from teleconnect.algorithms.framework.sheet_options import SheetOptions
from teleconnect.algorithms.framework.sheets import make_sheet
from teleconnect.gis.read.stack import RasterSource
from teleconnect.results import keys, stored


def description(path):
    return stored.from_json(read(path).tags[keys.DESCRIPTION_KEY])


def period(path, bands=""):
    """The dates on a sheet, without any pairing that comes before them."""
    words = make_sheet(RasterSource(str(path), "a"), SheetOptions(bands)).period
    return words[re.search(r"(\(a\) )?\d{4}–", words).start() :]


@pytest.fixture
def given(tmp_path):
    """Twenty years from 1990. The series 'short' has 1993 to 2006 only."""
    long, short = np.random.default_rng(0).standard_normal((2, 240))
    short[:36] = short[204:] = np.nan
    return {
        "INPUT": write_tif(tmp_path / "stack.tif", climate(dates=240)),
        "INDEX": write_index(tmp_path / "index.csv", {"long": long, "short": short}),
    }


def test_the_period_is_that_of_the_dates_that_were_used(run, given):
    raster = run("correlate", "R", INDEX_FIELDS=["short"], LAG=2, **given)["R"]
    (dates,) = description(raster).dates
    assert (dates.first, dates.last, dates.count) == ("1993-03-01", "2007-02-28", 168)
    assert period(raster) == "1993–2007"


def test_series_of_different_lengths_each_have_their_period(run, given):
    raster = run("correlate", "R", **given)["R"]
    assert period(raster) == "(a) 1990–2009; (b) 1993–2006"
    assert period(raster, "short") == "1993–2006"


def test_leads_reach_past_the_end_of_the_index(run, given):
    raster = run("leadlag", "R", INDEX_FIELDS=["short"], MAX_LAG=1, **given)["R"]
    assert period(raster) == "1993–2007"


def test_stacks_that_are_joined_have_their_common_dates(run, given, tmp_path):
    shorter = write_tif(tmp_path / "shorter.tif", climate(1, 60))
    stacks = {"INPUT": given["INPUT"], "RESPONSE": shorter}
    assert period(run("coupled", "LOADINGS", RESAMPLES=0, **stacks)["LOADINGS"]) == "1990–1994"


def test_a_climatology_has_its_base_period(run, given):
    base = {"BASE_START": "1991", "BASE_END": "2000"}
    raster = run("anomalies", "CLIMATOLOGY", INPUT=given["INPUT"], **base)["CLIMATOLOGY"]
    assert period(raster) == "1991–2000"


@pytest.mark.usefixtures("either_gdal")
def test_a_warning_that_follows_the_values_is_stored(run, given, tmp_path):
    rain = 50 + climate(dates=240)
    rain[:, 0, 0] -= 1000  # where a percent of normal means nothing
    given.update(INPUT=write_tif(tmp_path / "rain.tif", rain), INDEX_FIELDS=["long"])
    result = run("composite", "ANOMALY PERCENT_OF_NORMAL", SEASON="SON", RESAMPLES=0, **given)
    assert "PERCENT_OF_NORMAL is nodata" in result.warnings
    warning = result.warnings.replace("PERCENT_OF_NORMAL", "'Percent of normal'")
    warning = warning.replace("ANOMALY", "'Anomaly'")
    assert warning in description(result["PERCENT_OF_NORMAL"]).warnings
    assert np.isfinite(read(result["ANOMALY"]).values).all()


def test_the_test_is_named_whichever_outputs_were(run, given, tmp_path):
    alone = description(run("trend", "SLOPE", INPUT=given["INPUT"])["SLOPE"]).test
    assert alone.name and (alone.level, alone.significance_map, alone.p_map) == (0.05, "", "")
    (tmp_path / "tests").mkdir()
    maps = {"P_VALUE": tmp_path / "tests" / "p.tif", "SIGNIFICANT": tmp_path / "s.tif"}
    test = description(run("trend", "SLOPE", INPUT=given["INPUT"], **maps)["SLOPE"]).test
    assert (test.significance_map, test.p_map) == ("s.tif", "tests/p.tif")
    assert description(maps["P_VALUE"]).test.p_map == ""


@pytest.mark.parametrize("algorithm", [*jobs.IDS, "outlook"])
def test_every_raster_of_every_algorithm_is_described(run, algorithm):
    outputs, parameters = jobs.job(run, algorithm, reports=False)
    result = run(algorithm, outputs, **parameters)
    for path in (value for value in result.values() if str(value).endswith(".tif")):
        described = description(path)
        assert described.title and described.looks and described.credit
        assert described.method.startswith(jobs.definition(algorithm).displayName())
        assert set(result.warnings.splitlines()) <= set(described.warnings)
        assert described.dates or algorithm == "toprank"  # whose input is a map
