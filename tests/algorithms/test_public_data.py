"""Real data, against values from literal implementations, R's remote 1.2.3 and other readers."""

import re

import netCDF4
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from osgeo import gdal

from support import literal
from support.files import box, months, read, write_shapes

PACIFIC = "sst/oisst_pacific_undated.tif"


def correlation(run, result, component, index_file):
    index = run("importindex", "OUTPUT", FILE=index_file, NAME="i")
    by_date = dict(zip(index.texts("OUTPUT", "date"), index.column("OUTPUT", "i")))
    values = [by_date[date] for date in result.texts("COMPONENTS", "date")]
    return np.corrcoef(values, result.column("COMPONENTS", component))[0, 1]


def test_sata_on_the_pacific(run, data):
    result = run("sata", "COMPONENTS", INPUT=data / PACIFIC, FIRST_DATE="1982-01")
    assert "3,941 cells analysed" in result.log and "259 constant" in result.log
    assert correlation(run, result, "SC1", data / "indices/oni.data") == pytest.approx(
        0.970, abs=0.001
    )


def test_sata_on_the_tropics(run, data):
    result = run("sata", "COMPONENTS", INPUT=data / "sst/era5_sst_tropics.nc", START=1982, END=2017)
    pairs = (("SC1", "oni"), ("SC2", "amon.us"), ("SC2", "ammsst"))
    assert "689 cells analysed" in result.log
    assert_allclose(
        [correlation(run, result, c, data / f"indices/{i}.data") for c, i in pairs],
        [0.928, 0.806, 0.654],
        atol=0.001,
    )


def test_eot_base_points_are_those_of_remote(run, data):
    winters = {"INPUT": data / "pressure/ncep_z700_winters_undated.tif", "PREPROCESS": "none"}
    rain = {
        "INPUT": data / PACIFIC,
        "RESPONSE": data / "rain/gpcp_australia_undated.tif",
        "FIRST_DATE": "1982-01",
        "PREPROCESS": "anomalies",
    }
    for options, criterion, expected in (
        (winters, "variance", [(-35, 77.5), (-165, 42.5), (75, 67.5), (-165, 52.5)]),
        (winters, "correlation", [(-25, 82.5), (5, 87.5), (55, 82.5), (135, 77.5)]),
        (rain, "variance", [(185.5, -1.5), (150.5, -12.5), (168.5, -14.5)]),
    ):
        result = run(
            "eot", "SUMMARY", CRITERION=criterion, AREA_WEIGHT=False, COUNT=len(expected), **options
        )
        assert list(zip(result.column("SUMMARY", "x"), result.column("SUMMARY", "y"))) == expected


def test_the_nao_in_a_point_map_and_in_the_som(run, data):
    options = {"INPUT": data / "pressure/ncep_slp_north.nc", "START": 1948, "END": 2008}
    r = read(run("pointcorrelation", "R", POINT="-20,65", **options)["R"])
    assert r.at(-30, 32.5)[0] == r.values.min() == pytest.approx(-0.620, abs=5e-4)
    som = run("correlationsom", "REGIONS PATTERNS", **options)
    regions, patterns = read(som["REGIONS"]), read(som["PATTERNS"])
    iceland, azores, aleutians = (-20, 65), (-25, 37.5), (-165, 47.5)
    for base, opposite in ((iceland, azores), (azores, iceland)):
        cluster = int(regions.at(*base)[0]) - 1
        assert patterns.at(*base)[cluster] > 0.5 and patterns.at(*opposite)[cluster] < -0.3
    assert patterns.at(*aleutians)[int(regions.at(*aleutians)[0]) - 1] > 0.6


def test_models_on_other_calendars_and_periods_compare(run, data):
    som = run(
        "correlationsom",
        "SOM",
        INPUT=data / "model/access_tas_control.nc",
        ROWS=8,
        COLUMNS=10,
        CLUSTERS=8,
    )
    result = run(
        "somcompare", "SUMMARY", SOM=som["SOM"], INPUTS=[data / "model/access_ts_2000-2014.nc"]
    )
    assert result.column("SUMMARY", "frequency_percent").sum() == pytest.approx(100)
    assert np.median(result.column("SUMMARY", "agreement")) > 0.5


def test_eomsap_on_the_tropics(run, data):
    options = {
        "INPUTS": [data / "sst/era5_sst_tropics.nc"],
        "NAMES": "sst",
        "START": 1998,
        "END": 2012,
    }
    result = run("eomsap", "PATTERNS NEGATIVE_MAP", INDEX=data / "indices/mei.data", **options)
    assert re.search(r"32 dates at or above .* and 29 at or below", result.log)
    assert [(r["event"], r["pattern"], r["cells"]) for r in result.rows("PATTERNS")] == [
        ("-1", "sst[-1]", "7"),
        ("1", "sst[+1]", "7"),
    ]
    assert read(result["NEGATIVE_MAP"]).at(-150, 5)[0] == 1


@pytest.mark.parametrize("months", ["", "DJF"])
def test_el_nino_and_la_nina_beat_chance(run, data, months):
    options = {"INPUTS": [data / PACIFIC], "FIRST_DATE": "1982-01", "MONTHS": months}
    result = run("eomsap", "POSITIVE_MAP NEGATIVE_MAP", INDEX=data / "indices/oni.data", **options)
    assert all(read(result[f"{sign}_MAP"]).at(-150, 0)[0] > 0 for sign in ("POSITIVE", "NEGATIVE"))


def test_the_events_of_a_raw_index_are_not_its_seasons(run, data):
    index = {"INDEX": data / "indices/sstoi.indices.txt", "INDEX_FIELDS": ["NINO1+2"]}
    result = run("classifyevents", "OUTPUT", **index)
    events = dict(zip(result.texts("OUTPUT", "date"), result.column("OUTPUT", "NINO1+2")))
    assert events["1997-09-01"] == 1  # the coolest season, in the strongest El Niño
    assert len({date[5:7] for date, level in events.items() if level == 1}) == 12


def test_a_models_el_nino_is_warm_and_wet_in_the_central_pacific(run, data, tmp_path):
    stacks = [data / f"model/access_{name}_2000-2014.nc" for name in ("ts", "pr", "rlut")]
    sites = write_shapes(tmp_path / "box.gpkg", {"nino34": box(-170, -120, -5, 5)})
    index = run("profile", "OUTPUT", INPUT=stacks[0], SITES=sites, PREPROCESS="anomalies")["OUTPUT"]
    result = run(
        "eomsap",
        "PATTERNS POSITIVE_MAP",
        INPUTS=stacks,
        NAMES="ts,pr,rlut",
        INDEX=index,
        CONFIDENCE=50,
    )
    value = int(read(result["POSITIVE_MAP"]).at(180, 0)[0])
    assert value and result.texts("PATTERNS", "pattern")[value - 1].startswith("ts[+1] pr[+1]")


NETCDF = """sst/era5_sst_tropics pressure/ncep_slp_north pressure/z500_global pressure/z200_global
model/access_pr_2000-2014 model/access_rlut_2000-2014 model/access_ts_2000-2014
model/access_tas_control formats/calendar_360_day formats/era5_rain_valid_time
formats/era5_t2m_valid_time formats/gaussian_grid formats/months_since_uneven"""


@pytest.mark.parametrize("name", NETCDF.split())
def test_netcdf_samples_give_the_anomalies_of_another_reader(run, data, name):
    method = "none" if "gaussian" in name else "anomalies"  # it holds one year
    out = read(run("anomalies", "OUTPUT", INPUT=data / f"{name}.nc", PREPROCESS=method)["OUTPUT"])
    with netCDF4.Dataset(data / f"{name}.nc") as file:
        (variable,) = [v for v in file.variables.values() if v.ndim == 3]
        time, lat, lon = (file[dimension] for dimension in variable.dimensions)
        if time.units.startswith("months"):
            counts = 1958 * 12 + np.array(time[:])
        else:
            counts = np.array(
                [
                    d.year * 12 + d.month - 1
                    for d in netCDF4.num2date(time[:], time.units, time.calendar)
                ]
            )
        expected = literal.prepare(
            np.ma.filled(variable[:].astype(float), np.nan), method, time=counts
        )
        found = np.array([out.at(x, y) for y in lat[:].tolist() for x in lon[:].tolist()]).T
        assert_allclose(sorted(out.x % 360), sorted(lon[:] % 360), atol=1e-4)
    assert out.names == [f"{n // 12:04d}-{n % 12 + 1:02d}-01" for n in counts]
    assert_allclose(found, expected, atol=1e-6 * np.nanmax(np.abs(expected)))


@pytest.mark.parametrize(
    ("name", "step"),
    [
        (PACIFIC, "month"),
        ("rain/gpcp_australia_undated.tif", "month"),
        ("pressure/ncep_z700_winters_undated.tif", "year"),
    ],
)
def test_undated_samples_take_a_first_date(run, data, name, step):
    assert "FIRST_DATE" in run.refusal("anomalies", "OUTPUT", INPUT=data / name)
    out, source = (
        read(run("anomalies", "OUTPUT", INPUT=data / name, FIRST_DATE="1982", STEP=step)["OUTPUT"]),
        read(data / name),
    )
    time = np.arange(len(out.names)) * (12 if step == "year" else 1)
    expected = literal.prepare(source.values, "anomalies", time=time)
    assert_allclose(out.flat, np.where(source.flat.any(axis=0), expected, np.nan), atol=1e-4)
    assert out.names == [months(time[-1] + 1, 1982)[n] for n in time] and (out.x == source.x).all()


@pytest.mark.parametrize(
    ("file", "words"),
    [
        ("era5_two_levels.nc", ["u, v", "VARIABLE"]),
        ("oisst_packed_zlev.nc", ["sst, anom, err, ice"]),
        ("era5_levels_members.grib", ["level = 500, 850", "member = 0, 1", "SELECT"]),
    ],
)
def test_samples_that_need_a_choice_say_so(run, data, file, words):
    message = run.refusal("anomalies", "OUTPUT", INPUT=data / "formats" / file)
    assert all(word in message for word in words), message


def test_samples_that_need_building(run, data):
    def built(name, **options):
        return read(
            run("buildstack", "OUTPUT", SOURCE=data / "formats" / name, **options)["OUTPUT"]
        )

    with netCDF4.Dataset(data / "formats/era5_two_levels.nc") as file:
        out = built("era5_two_levels.nc", VARIABLE="v", SELECT="level=850")
        assert_allclose(out.values, file["v"][:, 1])
        assert out.names == [
            d.isoformat() for d in netCDF4.num2date(file["time"][:], file["time"].units)
        ]
    with netCDF4.Dataset(data / "formats/oisst_packed_zlev.nc") as file:
        out = built("oisst_packed_zlev.nc", VARIABLE="sst")
        assert_allclose(
            out.values[0], np.roll(file["sst"][0, 0, ::-1].filled(np.nan), 90, axis=1), rtol=1e-6
        )
        assert out.names == ["1981-12-31"]
    out = built("era5_levels_members.grib", VARIABLE="z", SELECT="level=850, member=3")
    assert_array_equal(
        out.values, gdal.Open(str(data / "formats/era5_levels_members.grib")).ReadAsArray()[23::40]
    )
    assert out.names[1] == "2017-01-01T12:00:00"
    for folder, source, pattern, options in (
        ("chirps", "", "*.tif", {}),
        ("idrisi", "n0vxl000.ts", "*.rst", {"FIRST_DATE": "1995"}),
    ):
        images = [
            read(path).values[0] for path in sorted((data / "formats" / folder).glob(pattern))
        ]
        out = built(f"{folder}/{source}", **options)
        assert_array_equal(out.values, images)
        assert out.names == months(len(images), 1995)


BY_YEAR = """ammsst.data amon.us.data ao.data mei.data meiv2.data nao.data oni.data pna.data
soi.data ersst.v5.pdo.dat mei_bimonthly.txt JMA_IOD_Data.csv SOI_NOAA.txt"""
# The first year, the lines before the values, and the columns before them.
BY_MONTH = {
    "dmi.had.long.csv": (1870, 1, 1),
    "nino34.long.anom.csv": (1870, 1, 1),
    "oni.ascii.txt": (1950, 1, 2),
    "sstoi.indices.txt": (1982, 1, 2),
    "EMI_JAMSTEC.txt": (1870, 5, 1),
}


@pytest.mark.parametrize("file", [*BY_YEAR.split(), *BY_MONTH])
def test_index_samples_have_the_values_and_dates_of_their_files(run, data, file):
    rows = [
        line.replace(",", " ").replace("-999.9", " -999.9").split()
        for line in (data / "indices" / file).read_text("utf-8").splitlines()
    ]
    if file in BY_MONTH:
        year, lines, columns = BY_MONTH[file]
        values = np.array([row[columns:] for row in rows[lines:] if row], float)
    else:
        table = np.array([row for row in rows if len(row) == 13 and row[0].isdigit()], float)
        year, values = (
            int(table[0, 0]),
            table[:, 1:].reshape((table[:, 0] == table[0, 0]).sum(), -1).T,
        )
    present = np.flatnonzero(np.abs(values[:, 0]) < 90)
    result = run("importindex", "OUTPUT", FILE=data / "indices" / file)
    assert result.texts("OUTPUT", "date") == months(len(present), year, present[0] + 1)
    assert_array_equal(result.series("OUTPUT"), values[present])
