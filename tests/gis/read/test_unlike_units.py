"""Files and bands in unlike units are converted or refused, and never joined as they are."""

import calendar

import numpy as np
import pytest
import rasterio
from numpy.testing import assert_allclose

from support.files import read, write_nc, write_tif
from teleconnect.core.units.conversions import unit_conversion

VALUES = np.random.default_rng(0).uniform(10, 30, (24, 3, 4))


def folder_of(tmp_path, *parts):
    """Each part is a year's values and their unit."""
    folder = tmp_path / "in"
    folder.mkdir()
    for year, (values, units) in enumerate(parts):
        time = np.arange(12) + 12 * year
        facts = {"units": units} if units else {}
        write_nc(
            folder / f"{year}.nc",
            values,
            time=time,
            units="months since 1990-01-01",
            attributes=facts,
        )
    return folder


@pytest.mark.parametrize(
    ("first", "second", "level", "scale", "shift"),
    [
        ("degC", "K", 0, 1, 273.15),
        ("K", "°C", 273.15, 1, -273.15),
        ("degrees Celsius", "degF", 0, 1.8, 32),
        ("K", "degC", -20, 1, 0),  # anomalies, of the same size in both
        ("hPa", "Pa", 990, 100, 0),
        ("mm/day", "kg m**-2 s**-1", 0, 1 / 86400, 0),
        ("mm", "m", 0, 0.001, 0),
        ("mm", "kg m-2", 0, 1, 0),
        ("mm/month", "mm month-1", 0, 1, 0),
        ("%", "1", 0, 0.01, 0),
    ],
)
def test_files_take_the_unit_of_the_first(run, tmp_path, first, second, level, scale, shift):
    values = VALUES + level
    folder = folder_of(tmp_path, (values[:12], first), (values[12:] * scale + shift, second))
    result = run("buildstack", "OUTPUT", FOLDER=folder)
    assert_allclose(read(result["OUTPUT"]).values, values, atol=1e-4)
    assert (f"converted to {first}" in result.warnings) == ((scale, shift) != (1, 0))


@pytest.mark.parametrize(
    ("first", "second", "words"), [("mm", "mm/day", "No conversion"), ("degC", "", "in K")]
)
def test_files_that_cannot_be_converted_are_refused(run, tmp_path, first, second, words):
    folder = folder_of(tmp_path, (VALUES[:12], first), (VALUES[12:] + 273.15, second))
    message = run.refusal("buildstack", "OUTPUT", FOLDER=folder)
    assert words in message and "'1.nc'" in message


def test_the_bands_of_one_file_take_the_unit_of_the_first(run, tmp_path):
    path = write_tif(tmp_path / "a.tif", np.concatenate([VALUES[:12], VALUES[12:] + 273.15]))
    with rasterio.open(path, "r+") as file:
        file.units = ["degC"] * 12 + ["K"] * 12
    result = run("anomalies", "OUTPUT", INPUT=path, PREPROCESS="none")
    assert_allclose(read(result["OUTPUT"]).values, VALUES, atol=1e-4)


@pytest.mark.parametrize("units", ["Deg C", "degree_Celsius", "ºC", "℃", "degreesC", "celsius"])
def test_spellings_of_one_unit(units):
    assert unit_conversion(units, "degrees_K") == (1, 273.15)


@pytest.mark.parametrize(
    ("first", "units", "second"),
    [
        ((VALUES[:12] + 990) * 100, "Pa", VALUES[12:] + 990),
        ((VALUES[:12] + 990) * 100, "", VALUES[12:] + 990),
        (VALUES[:12] + 273.15, "", VALUES[12:]),
        (VALUES[:12] - 20, "", VALUES[12:] + 253.15),
        ((VALUES[:12] + 5500) * 9.80665, "", VALUES[12:] + 5500),
        (VALUES[:12] / 40, "", VALUES[12:] * 250),
    ],
)
def test_files_without_a_unit_that_cannot_share_one_are_refused(
    run, tmp_path, first, units, second
):
    folder = folder_of(tmp_path, (first, units), (second, ""))
    message = run.refusal("buildstack", "OUTPUT", FOLDER=folder)
    assert "one unit" in message and "'0.nc'" in message and "'1.nc'" in message


def monthly_files(tmp_path, values):
    """Named so that the same months of different years are neighbours in the alphabet."""
    folder = tmp_path / "in"
    folder.mkdir()
    for number, image in enumerate(values):
        name = f"{calendar.month_abbr[number % 12 + 1]}_{1990 + number // 12}.tif"
        write_tif(folder / name, image[None], names=None)
    return folder


def test_one_map_in_kelvin_among_celsius_is_refused(run, tmp_path):
    values = VALUES.copy()
    values[14] += 273.15
    message = run.refusal("buildstack", "OUTPUT", FOLDER=monthly_files(tmp_path, values))
    assert "'Mar_1991.tif'" in message


@pytest.mark.parametrize("wet", [np.arange(24) % 12 < 4, np.arange(24) == 14])
@pytest.mark.parametrize("factor", [14.5, 100])
def test_a_wet_season_or_month_is_no_change_of_unit(run, tmp_path, wet, factor):
    values = VALUES * np.where(wet, factor, 1)[:, None, None]
    result = run("buildstack", "OUTPUT", FOLDER=monthly_files(tmp_path, values))
    assert_allclose(read(result["OUTPUT"]).values, values, rtol=1e-6)


def test_files_of_one_name_in_several_folders_are_told_apart(run, tmp_path):
    layers = []
    for year, shift in enumerate((0, 273.15)):
        (tmp_path / str(year)).mkdir()
        path = tmp_path / str(year) / "temperature.nc"
        time = np.arange(12) + 12 * year
        write_nc(path, VALUES[:12] + shift, time=time, units="months since 1990-01-01")
        layers.append(str(path))
    assert "one unit" in run.refusal("buildstack", "OUTPUT", LAYERS=layers)
