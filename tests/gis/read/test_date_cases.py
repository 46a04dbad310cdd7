"""Synthetic files whose dates are laid out as those of real products."""

import struct
from datetime import date, timedelta

import netCDF4
import numpy as np
import pytest
import rasterio
from numpy.testing import assert_allclose
from osgeo import gdal

from support.files import months, read, write_nc, write_tif

pytestmark = pytest.mark.usefixtures("either_gdal")

EDGES = np.cumsum([0, *[31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31] * 3])
MONTHS = months(36, 2001)
PLACE = (20, 1, 0, 12.5, 0, -1)


def steps(count):
    return np.arange(count, dtype=np.float32)[:, None, None] + np.zeros((3, 4), np.float32)


def built(run, source, **options):
    return read(run("buildstack", "OUTPUT", SOURCE=source, **options)["OUTPUT"])


def cesm(path, time=EDGES[1:], name="time_bnds", bounds=None, **attributes):
    write_nc(path, steps(len(time)), time=time, units="days since 2001-01-01", calendar="noleap")
    with netCDF4.Dataset(path, "a") as file:
        file["time"].setncatts(attributes)
        if name:
            file.createDimension("nb", 2)
            pairs = np.column_stack([EDGES[:-1], EDGES[1:]]) if bounds is None else bounds
            file.createVariable(name, "f8", ("time", "nb"))[:] = pairs
    return path


@pytest.mark.parametrize("name", ["time_bnds", "time_bounds", "meta/time_bnds"])
def test_bounds_that_no_attribute_names(run, tmp_path, name):
    assert built(run, cesm(tmp_path / "a.nc", name=name)).names == MONTHS


def test_a_climatology_stamped_at_the_end_of_its_months(run, tmp_path):
    bounds = np.column_stack([EDGES[:12], EDGES[1:13] + 29 * 365])
    path = cesm(tmp_path / "a.nc", EDGES[1:13], "span", bounds, climatology="span")
    assert built(run, path).names == MONTHS[:12]


def test_stale_bounds_are_not_believed(run, tmp_path):
    result = run("buildstack", "OUTPUT", SOURCE=cesm(tmp_path / "a.nc", EDGES[:-1] + 3650))
    assert read(result["OUTPUT"]).names == months(36, 2011) and "bounds" in result.warnings


@pytest.mark.parametrize("convert", [None, gdal.Translate, gdal.Warp])
def test_lost_bounds_need_a_stamp(run, tmp_path, convert):
    path = cesm(tmp_path / "a.nc", name="", bounds=None)
    with netCDF4.Dataset(path, "a") as file:
        file["time"].bounds = "time_bnds"
    if convert:
        convert(str(tmp_path / "a.tif"), str(path))
        path = tmp_path / "a.tif"
    assert "STAMP" in run.refusal("buildstack", "OUTPUT", SOURCE=path)
    assert built(run, path, STAMP="end").names == MONTHS
    assert built(run, path, STAMP="start").names == months(36, 2001, 2)
    again = run("buildstack", "OUTPUT", SOURCE=path, STAMP="end")["OUTPUT"]
    assert (
        read(
            run("anomalies", "OUTPUT", INPUT=again, STAMP="end", PREPROCESS="none")["OUTPUT"]
        ).names
        == MONTHS
    )


def test_lost_bounds_in_a_file_for_each_month_and_from_january(run, tmp_path):
    (tmp_path / "in").mkdir()
    for path, time in [(f"in/h{n}.nc", EDGES[n + 1 : n + 2]) for n in range(12)] + [
        ("b.nc", EDGES[:-1])
    ]:
        with netCDF4.Dataset(cesm(tmp_path / path, time, name=""), "a") as file:
            file["time"].bounds = "time_bnds"
    assert "STAMP" in run.refusal("buildstack", "OUTPUT", FOLDER=tmp_path / "in")
    assert built(run, tmp_path / "in", STAMP="end").names == MONTHS[:12]
    assert built(run, tmp_path / "b.nc").names == MONTHS


def grib1(issued, unit, first, last, kind, value):
    """One message of a constant field on 4 × 3 cells."""

    def three(*numbers):
        return b"".join(number.to_bytes(3, "big") for number in numbers)

    product = three(28) + bytes(
        [2, 7, 1, 255, 128, 61, 1, 0, 0, issued.year - 2000, issued.month, issued.day]
    )
    product += bytes([0, 0, unit, first, last, kind, 0, 0, 0, 21, 0, 0, 0])
    grid = three(32) + bytes([0, 255, 0, 0, 4, 0, 3]) + three(12_000, 20_000) + b"\x80"
    grid += three(10_000, 23_000) + struct.pack(">HH", 1000, 1000) + bytes(5)
    data = three(24) + bytes([8, 0, 0, 0, 0, 0, 0, 8]) + bytes([value] * 12) + b"\0"
    return b"GRIB" + three(96) + b"\1" + product + grid + data + b"7777"


def first_of(count):
    return date(2001 + count // 12, count % 12 + 1, 1)


def forecast(start, lead):
    hours = (first_of(start + lead) - first_of(start)).days * 24
    return grib1(first_of(start), 1, *divmod(hours, 256), 10, 10 * lead + start)


@pytest.mark.parametrize(
    ("message", "names"),
    [
        (
            lambda n: grib1(first_of(n), 2, 0, (first_of(n + 1) - first_of(n)).days, 3, n),
            MONTHS[:6],
        ),
        (lambda n: forecast(0, n + 1), MONTHS[:6]),
        (lambda n: grib1(first_of(n), 1, 0, 0, 0, n), MONTHS[:6]),
        (
            lambda n: grib1(date(2001, 1, n + 1), 1, 0, 24, 4, n),
            [f"2001-01-0{n}" for n in range(1, 7)],
        ),
    ],
    ids=["means", "forecast", "instants", "daily totals"],
)
def test_grib_1(run, tmp_path, message, names):
    (tmp_path / "a.grib").write_bytes(b"".join(map(message, range(6))))
    assert built(run, tmp_path / "a.grib").names == names


def test_forecasts_at_several_leads_need_a_choice(run, tmp_path):
    (path := tmp_path / "a.grib").write_bytes(
        b"".join(forecast(n, lead) for n in range(4) for lead in (1, 2))
    )
    assert "lead = 1, 2" in run.refusal("buildstack", "OUTPUT", SOURCE=path)
    stack = built(run, path, SELECT="lead=2")
    assert (stack.names, stack.values[:, 0, 0].tolist()) == (MONTHS[1:5], [20, 21, 22, 23])


@pytest.mark.parametrize("product", ["1 7", "1 8"], ids=["mean rate", "total"])
def test_grib_2_over_months(run, tmp_path, product):
    source, whole = (
        write_tif(tmp_path / "a.tif", steps(1) + np.arange(4, dtype=np.float32), PLACE),
        b"",
    )
    for n in range(12):
        end, hours = first_of(n + 1), (first_of(n + 1) - first_of(n)).days * 24
        period = f"{end.year} {end.month} 1 0 0 0 1 0 {int(product == '1 8')} 2 1 {hours} 255 0"
        values = f"{product} 0 255 128 0 0 1 0 1 0 0 255 0 0 {period}"
        options = [
            "PDS_PDTN=8",
            f"PDS_TEMPLATE_ASSEMBLED_VALUES={values}",
            f"IDS=CENTER=7 MASTER_TABLE=2 REF_TIME={first_of(n)}T00:00:00Z",
            "DISCIPLINE=0",
        ]
        gdal.Translate(
            str(tmp_path / "one.grb2"), str(source), format="GRIB", creationOptions=options
        )
        whole += (tmp_path / "one.grb2").read_bytes()
    (tmp_path / "all.grib2").write_bytes(whole)
    assert built(run, tmp_path / "all.grib2").names == MONTHS[:12]


def folder(tmp_path, names):
    (tmp_path / "in").mkdir()
    for number, name in enumerate(names):
        write_tif(tmp_path / "in" / f"{name}.tif", steps(1) + number, PLACE, names=None)
    return tmp_path / "in"


@pytest.mark.parametrize(
    ("pattern", "days"),
    [
        ("chirps-v2.0.2001.{month:02d}.{part}", (1, 11, 21)),
        ("chirps-v2.0.2001.{month:02d}.{part}", (1, 6, 11, 16, 21, 26)),
        ("ndvi_2001_{month:02d}_{part}", (1, 16)),
        ("ndvi2001{month:02d}{letter}", (1, 16)),
        ("rfe2001_{month:02d}-dk{part}.v3", (1, 11, 21)),
        ("rain2001{month:02d}{part}", (1, 11, 21)),
        ("rain_2001_{running:02d}", (1, 11, 21)),
    ],
)
def test_parts_of_months_numbered_in_names(run, tmp_path, pattern, days):
    parts = [(month, part) for month in range(1, 13) for part in range(1, len(days) + 1)]
    names = [
        pattern.format(month=m, part=p, letter=" abcdef"[p], running=n)
        for n, (m, p) in enumerate(parts, 1)
    ]
    stack = built(run, folder(tmp_path, names))
    assert stack.names == [f"2001-{month:02d}-{days[part - 1]:02d}" for month, part in parts]
    assert_allclose(stack.values[:, 0, 0], np.arange(len(parts)))


def test_the_first_three_days_of_each_month_may_be_dekads(run, tmp_path):
    given = folder(
        tmp_path, [f"r_2001_0{month}_0{day}" for month in (1, 2, 3) for day in (1, 2, 3)]
    )
    assert "STEP" in run.refusal("buildstack", "OUTPUT", FOLDER=given)
    assert [built(run, given, STEP=step).names[1] for step in ("day", "dekad")] == [
        "2001-01-02",
        "2001-01-11",
    ]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("rain_DJF_{year}", "Dec 2000-Feb 2001"),
        ("rain_{year}0601-{year}0930", "Jun-Sep 2001"),
        ("rain_{year}", "Jan-Dec 2001"),
    ],
)
def test_seasons_in_names(run, tmp_path, name, words):
    given = folder(tmp_path, [name.format(year=year) for year in (2001, 2002, 2003)])
    assert words in run("buildstack", "OUTPUT", FOLDER=given).log


def test_appeears_names(run, tmp_path):
    days = [(year, day) for year in (2001, 2002) for day in range(1, 366, 16)]
    result = run(
        "buildstack",
        "OUTPUT",
        FOLDER=folder(
            tmp_path,
            [f"MOD13Q1.061__250m_16_days_NDVI_doy{y}{d:03d}000000_aid0001" for y, d in days],
        ),
    )
    assert read(result["OUTPUT"]).names == [str(date(y, 1, 1) + timedelta(d - 1)) for y, d in days]
    assert "16-day" in result.log


@pytest.mark.parametrize(
    ("time", "units", "calendar"),
    [
        (2001 + (np.arange(36) + 0.5) / 12, "year A.D.", ""),
        ((2001 + np.arange(36) / 12).round(2), "years", ""),
        (2001 + np.arange(36) // 12 + (np.arange(36) % 12 + 1) / 100, "", ""),
        *[
            (EDGES[:-1], "days since 2001-01-01", name)
            for name in ("365_days", "NO_LEAP", "utc", "tai")
        ],
        (30 * np.arange(36), "days since 2001-01-01", "360 days"),
    ],
)
def test_other_time_axes(run, tmp_path, time, units, calendar):
    path = write_nc(tmp_path / "a.nc", steps(36), time=time, units=units, calendar=calendar)
    assert built(run, path).names == MONTHS


def test_dates_that_r_leaves_on_each_band(run, tmp_path):
    path = write_tif(tmp_path / "a.tif", steps(36), PLACE, [f"tas_{n}" for n in range(1, 37)])
    with rasterio.open(path, "r+") as file:
        for band, text in enumerate(MONTHS, 1):
            file.update_tags(band, DATE_TIME=text)
    assert built(run, path).names == MONTHS


@pytest.mark.parametrize(
    "prefixes", [[text[:7].replace("-", "") for text in MONTHS[:24]], range(24)]
)
def test_two_variables_in_one_geotiff(run, tmp_path, prefixes):
    path = write_tif(
        tmp_path / "a.tif", steps(48), PLACE, [f"{p}_{v}" for p in prefixes for v in ("pr", "tmmx")]
    )
    assert "pr, tmmx" in run.refusal("buildstack", "OUTPUT", SOURCE=path)
    stack = built(run, path, VARIABLE="pr", FIRST_DATE="2001-01")
    assert (stack.names, stack.values[:, 0, 0].tolist()) == (MONTHS[:24], list(range(0, 48, 2)))


def test_files_that_overlap_in_an_identical_month(run, tmp_path):
    (given := tmp_path / "in").mkdir()
    options = {"units": "days since 2001-01-01"}
    write_nc(given / "a.nc", steps(36)[:19], time=EDGES[:19], **options)
    write_nc(given / "b.nc", steps(36)[18:], time=EDGES[18:36], **options)
    stack = built(run, given)
    assert (stack.names, stack.values[:, 0, 0].tolist()) == (MONTHS, list(range(36)))
    write_nc(given / "b.nc", steps(36)[18:] + 1, time=EDGES[18:36], **options)
    assert "with different values" in run.refusal("buildstack", "OUTPUT", FOLDER=given)


@pytest.mark.parametrize("kind", ["NETCDF3_64BIT_OFFSET", "NETCDF4"])
@pytest.mark.parametrize(
    "times",
    [
        [f"2001-01-{day}T{hour}:00:00" for day in ("30", "31") for hour in ("00", "12")],
        [f"2001-01-0{day}" for day in (1, 2, 3)],
        MONTHS[:4],
        ["2001-01-02T06:00:00"],
    ],
)
def test_wrf_has_its_times_as_text(run, tmp_path, kind, times):
    sizes = {"Time": None, "south_north": 3, "west_east": 4}
    lon, lat = np.meshgrid(20.0 + np.arange(4), 10.0 + np.arange(3))
    with netCDF4.Dataset(tmp_path / "wrfout_d01", "w", format=kind) as file:
        for name, size in {**sizes, "DateStrLen": 19}.items():
            file.createDimension(name, size)
        texts = [list(f"{time}T00:00:00"[:19].replace("T", "_")) for time in times]
        file.createVariable("Times", "S1", ("Time", "DateStrLen"))[:] = np.array(texts, "S1")
        for name, values, units in (
            ("XLONG", lon + 0 * steps(len(times)), "degree_east"),
            ("XLAT", lat + 0 * steps(len(times)), "degree_north"),
            ("T2", steps(len(times)), "K"),
        ):
            file.createVariable(name, "f4", tuple(sizes))[:] = values
            file[name].units = units
        file["T2"].coordinates = "XLONG XLAT XTIME"
    out = built(run, tmp_path / "wrfout_d01")
    assert out.names == times
    assert_allclose(out.at(21, 11), np.arange(len(times)))
