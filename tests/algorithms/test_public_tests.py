"""The tests against chance, on real data whose answers are known."""

from functools import partial

import netCDF4
import numpy as np
import pytest

from support.arrays import monthly
from support.files import box, read, write_shapes
from teleconnect.core.field import ArraySource, Field
from teleconnect.core.methods.links.maps import correlation_maps, lagged_index, prepared_index
from teleconnect.core.prepare import Preparation
from teleconnect.core.stats.multiple_testing import benjamini_hochberg
from teleconnect.core.stats.significance import CorrelationTests
from teleconnect.gis.read.tables import TableSource, read_table


@pytest.fixture
def tropics(data):
    return {"INPUT": data / "sst/era5_sst_tropics.nc", "START": 1982, "END": 2017}


def test_winter_sst_follows_the_oni_in_half_the_tropics(run, data, tropics):
    oni = data / "indices/oni.data"
    result = run("correlate", "R SIGNIFICANT", INDEX=oni, MONTHS="DJF", **tropics)
    r, passed = (read(result[one]).flat[0] for one in ("R", "SIGNIFICANT"))
    assert np.nanmean(passed) == pytest.approx(0.48, abs=0.03)
    assert passed[np.abs(r) > 0.9].tolist() == [1] * 27


def test_a_raw_index_and_a_profile_lose_their_cycle_and_trend(run, data, tropics):
    raw = {"INDEX": data / "indices/sstoi.indices.txt", "INDEX_FIELDS": "NINO1+2"}
    highest = np.nanmax(read(run("correlate", "R", **raw, **tropics)["R"]).flat)
    assert highest == pytest.approx(0.96, abs=0.005)
    site = write_shapes(run.folder / "tropics.gpkg", {"all": box(-180, 180, -35, 35)})
    mean = run("profile", "OUTPUT", SITES=site, **tropics)["OUTPUT"]
    slopes = read(run("correlate", "SLOPE", INDEX=mean, DETREND=True, **tropics)["SLOPE"])
    weights = np.cos(np.radians(slopes.y)).reshape(-1, 1) * np.isfinite(slopes.values[0])
    assert np.nansum(slopes.values[0] * weights) / weights.sum() == pytest.approx(1, abs=0.002)


def test_the_oni_matches_the_soi(run, data):
    pair = {"SERIES": data / "indices/oni.data", "INDICES": [data / "indices/soi.data"]}
    assert run("compareindices", "OUTPUT", **pair).column("OUTPUT", "p_adjusted") <= 0.001


@pytest.mark.parametrize("algorithm", ["sata", "eot", "eof"])
@pytest.mark.parametrize(
    "file", ["ersst_global_2010-2020.nc", "era5_sst_tropics.nc", "oisst_pacific_undated.tif"]
)
def test_enso_is_robust_and_named(run, data, algorithm, file):
    dates = {"FIRST_DATE": "1982-01"} if "undated" in file else {"START": 1982}
    given = {"INPUT": data / "sst" / file, "INDICES": [data / "indices/oni.data"], **dates}
    rows = run(algorithm, "SUMMARY", COUNT=4, **given).rows("SUMMARY")
    enso = max(rows, key=lambda row: abs(float(row["match_r"])))
    assert enso["robust"] == "1" and float(enso["match_p"]) <= 0.001


def test_a_free_running_model_does_not_follow_the_observed_amo_and_pdo(qgis, data):
    with netCDF4.Dataset(data / "model/access_tas_control.nc") as file:
        values = file["tas"][:].filled(np.nan)
    found = []
    for name in ("amon.us.data", "ersst.v5.pdo.dat"):
        index = read_table(TableSource(name, str(data / "indices" / name)))
        for start, year in np.ndindex(12, 5):
            source = ArraySource(values[48 * start :][:432], monthly(432, f"{1950 + 9 * year}-01"))
            field = Field(source, Preparation())
            series = prepared_index(field, lagged_index(field, index, [0])).values
            tests = CorrelationTests(series, field.timeline)
            (maps,) = field.map(partial(correlation_maps, series, "pearson", tests, None))
            found.append(benjamini_hochberg(maps["p_value"], 0.05).any())
    assert np.mean(found) <= 0.07
