"""Values that are not data, and packing: the same answer from every format."""

import netCDF4
import numpy as np
import pytest
import rasterio
from numpy.testing import assert_allclose, assert_array_equal
from osgeo import gdal

from support.files import read, write_nc, write_tif, write_zarr
from teleconnect.gis.read.reader import open_raster
from teleconnect.gis.read.stack import RasterSource

pytestmark = pytest.mark.usefixtures("either_gdal")

STEPS = np.arange(36.0)[:, None, None] + np.arange(3)[:, None] / 10 + np.arange(4) / 100
COUNTS = (np.arange(432) % 101).reshape(STEPS.shape)


def tagged(path, values, attributes, band=False, **options):
    write_tif(path, values, **options)
    texts = {key: ", ".join(map(str, np.ravel(value))) for key, value in attributes.items()}
    with rasterio.open(path, "r+") as file:
        for number in file.indexes if band else [0]:
            file.update_tags(number, **texts)
    return path


def converted(folder, values, attributes, **options):
    fill = 255 if "valid_range" in attributes else None  # or GDAL would put 0 outside the range
    source = write_nc(folder / "a.nc", values, attributes=attributes, fill=fill)
    gdal.Translate(str(folder / "a.tif"), str(source), **options)
    return folder / "a.tif"


FORMATS = {
    "NetCDF": lambda f, values, facts: write_nc(f / "a.nc", values, attributes=facts),
    "NetCDF with text": lambda f, values, facts: write_nc(
        f / "a.nc",
        values,
        attributes={k: " ".join(map(str, np.ravel(v))) for k, v in facts.items()},
    ),
    "Zarr": lambda f, values, facts: write_zarr(f / "a.zarr", values, facts),
    "file metadata": lambda f, values, facts: tagged(f / "a.tif", values, facts),
    "band metadata": lambda f, values, facts: tagged(f / "a.tif", values, facts, True),
    "converted": converted,
}


@pytest.fixture(params=FORMATS)
def saved(request, tmp_path):
    return lambda values, **facts: FORMATS[request.param](tmp_path, values, facts)


def opened(path):
    stack = open_raster(RasterSource(str(path), "a"))
    return stack.maps(np.arange(len(stack.bands))), stack


def with_codes(values, dtype, *codes):
    """The values with codes in one cell, and what is left of them."""
    stored, clean = values.astype(dtype), values.astype(dtype).astype(float)
    stored[:, 0, 0], clean[:, 0, 0] = np.resize(codes, len(values)), np.nan
    return stored, clean


def test_hadissts_ice_is_missing_and_logged(run, tmp_path):
    stored, clean = with_codes(STEPS, "f4", -1000, -1e30)
    source = write_nc(tmp_path / "a.nc", stored, fill=-1e30, attributes={"units": "C"})
    result = run("buildstack", "OUTPUT", SOURCE=source)
    assert_array_equal(read(result["OUTPUT"]).values, clean)
    assert "-1000 (undeclared)" in result.log and "-1000 is taken as missing" in result.warnings


@pytest.mark.parametrize(
    ("dtype", "code"),
    [("f4", -1000), ("f4", -99.9), ("f8", -999), ("f4", 9999), ("i2", -32768), ("u2", 65535)],
)
def test_undeclared_codes_are_missing(saved, dtype, code):
    stored, clean = with_codes(STEPS, dtype, code)
    assert_array_equal(opened(saved(stored))[0], clean)


@pytest.mark.parametrize(
    ("values", "facts"),
    [
        (COUNTS * -50.0, {}),
        (COUNTS * -10.0, {}),
        (np.where(COUNTS < 9, -1000.0, -COUNTS / 4), {}),
        (np.where(COUNTS < 9, -1000.0, STEPS), {"units": "m"}),
        (COUNTS * -101.0, {"long_name": "elevation"}),
        (np.where(COUNTS < 9, 999.0, 1010 + STEPS / 10), {}),
        (np.where(COUNTS < 9, 999, COUNTS % 5).astype("i2"), {}),
        (np.where(COUNTS < 9, 255, 0).astype("u1"), {}),
        ((COUNTS % 4).astype("u1"), {"flag_values": [1, 2, 3], "flag_meanings": "crop wood town"}),
        (COUNTS.astype("u1"), {"flag_values": [1, 2], "flag_masks": [1, 2]}),
    ],
)
def test_depths_pressures_and_classes_are_data(saved, values, facts):
    assert_array_equal(opened(saved(values, **facts))[0], values)


def test_whole_numbers_that_pass_through_a_code_are_data(tmp_path):
    values = np.random.default_rng(0).integers(0, 3000, (120, 3, 4)).astype("i2")
    values[30, 0] = -98, -99, -999, -1000  # one cold month, in hundredths of a degree
    assert_array_equal(opened(write_nc(tmp_path / "a.nc", values))[0], values)


def test_a_code_is_judged_alike_in_every_window(tmp_path):
    values = np.random.default_rng(0).normal(15, 5, (120, 30, 40)).astype("f4")
    values[30, :10], values[31, 0, :2] = -1000, (-1000, -1500)  # not on the sampled dates
    path = str(write_nc(tmp_path / "a.nc", values))
    for dates, rows in ((np.arange(120), 30), (np.array([30]), 5), (np.array([31]), 1)):
        stack = open_raster(RasterSource(path, "a"))
        found = stack.reader.read(dates, slice(0, rows), slice(0, 40))
        assert_array_equal(found, np.where(values == -1000, np.nan, values)[dates, :rows])
        assert stack.notes.facts["Taken as missing"] == "-1000 (undeclared)"


@pytest.mark.parametrize(
    "facts",
    [
        {"valid_range": np.uint8([0, 100])},
        {"valid_range": np.float32([0, 100])},
        {"valid_max": np.uint8(100)},
        {"flag_values": np.uint8([251, 254]), "flag_meanings": "pole_hole land"},
        {"missing_value": np.uint8([251, 254])},
    ],
)
def test_whatever_is_declared_is_missing(saved, facts):
    stored, clean = with_codes(COUNTS, "u1", 251, 254)
    values, stack = opened(saved(stored, scale_factor=0.1, **facts))
    assert_allclose(values, clean / 10)
    assert stack.notes.facts["Conversion"] == "times 0.1" and stack.notes.facts["Taken as missing"]


@pytest.mark.parametrize("form", [form for form in FORMATS if form != "converted"])
def test_a_valid_range_may_be_in_physical_units(tmp_path, form):
    stored, clean = with_codes(COUNTS, "u1", 251, 254)
    path = FORMATS[form](tmp_path, stored, {"scale_factor": 0.1, "valid_range": [0.0, 10.0]})
    assert_allclose(opened(path)[0], clean / 10)


def test_flags_among_plain_measurements_are_missing(saved):
    stored, clean = with_codes(COUNTS, "u1", 110, 120)
    assert_array_equal(opened(saved(stored, flag_values=np.uint8([110, 120])))[0], clean)


def test_a_code_of_another_precision_is_missing(saved):
    stored, clean = with_codes(STEPS, "f8", -7.7)
    assert_array_equal(opened(saved(stored, FillValue=np.float32(-7.7)))[0], clean)


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "f4", "f8"])
def test_a_types_default_fill_is_missing(tmp_path, dtype):
    stored, clean = with_codes(COUNTS, dtype, netCDF4.default_fillvals[dtype])
    assert_array_equal(opened(write_nc(tmp_path / "a.nc", stored))[0], clean)


@pytest.mark.parametrize("dtype", ["i1", "i2"])
def test_unsigned_numbers_kept_in_a_signed_type(tmp_path, dtype):
    values = COUNTS * (2 if dtype == "i1" else 600)
    stored, clean = with_codes(values, dtype.replace("i", "u"), 256 ** int(dtype[1]) - 1)
    path = write_zarr(tmp_path / "a.zarr", stored.view(dtype), {"_Unsigned": "true"}, fill=-1)
    assert_array_equal(opened(path)[0], clean)


def test_a_tile_with_nothing_but_codes_is_empty(tmp_path):
    facts = {"valid_range": [0, 100], "scale_factor": 0.1}
    assert np.isnan(opened(tagged(tmp_path / "a.tif", np.full((3, 4), 254, "u1"), facts))[0]).all()


@pytest.mark.parametrize("facts", [{"valid_range": [0, 100]}, {"flag_values": [251, 254]}])
def test_a_conversion_that_unpacked_is_not_unpacked_again(tmp_path, facts):
    stored, clean = with_codes(COUNTS, "u1", 251, 254)
    facts = {**facts, "scale_factor": 0.01}
    path = converted(tmp_path, stored, facts, unscale=True, outputType=gdal.GDT_Float32)
    assert_allclose(opened(path)[0], clean / 100, rtol=1e-6)


def test_a_scale_that_may_have_been_applied_is_refused(run, tmp_path):
    path = tagged(tmp_path / "a.tif", COUNTS * 25.0, {"scale_factor": 25})
    assert "whether they were applied" in run.refusal("buildstack", "OUTPUT", SOURCE=path)


def test_modis_land_products_divide_by_their_scale(run, tmp_path):
    (tmp_path / "in").mkdir()
    facts = {"scale_factor": 10000, "valid_range": [-2000, 10000], "SHORTNAME": "MOD13A3"}
    for day, value in (("001", 7000), ("032", 6000)):
        values = np.int16([[value, -3000, -2500]] * 2)
        options = {"names": None, "nodata": -3000, "scales": [10000], "offsets": [0]}
        tagged(tmp_path / "in" / f"x.A2001{day}.tif", values, facts, **options)
    result = run("buildstack", "OUTPUT", SOURCE=tmp_path / "in")
    expected = [[0.7, np.nan, np.nan], [0.6, np.nan, np.nan]]
    assert_allclose(read(result["OUTPUT"]).values[:, 0], expected, rtol=1e-6)
    assert "divided by 10000" in result.log


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ({"scale_factor": 1e4, "long_name": "1 km monthly NDVI"}, COUNTS / 1e4),
        ({"scale_factor": 1e-4, "ShortName": "MOD13A3"}, COUNTS / 1e4),
        ({"scale_factor": 1e4}, COUNTS * 1e4),
        ({"scale_factor": 25.0, "ShortName": "MOD09GA"}, COUNTS * 25),
        ({"scale_factor": 0.5, "add_offset": 0.49, "ShortName": "MOD11C3"}, COUNTS / 2 + 0.49),
        ({"scale_factor": 0.5, "add_offset": -300.0, "ShortName": "MOD08_M3"}, COUNTS / 2 + 150),
    ],
)
def test_each_product_is_unpacked_as_it_means(saved, facts, expected):
    assert_allclose(opened(saved(COUNTS.astype("i2"), **facts))[0], expected)


@pytest.mark.parametrize(
    ("given", "expected", "units"), [(20, 20, "°C"), (290, 290, "K"), (-272.15, 1, "K")]
)
def test_a_grib_temperature_has_its_true_unit(tmp_path, given, expected, units):
    facts = {"GRIB_UNIT": "[C]", "GRIB_ELEMENT": "TMP", "GRIB_COMMENT": "Temperature [C]"}
    values, stack = opened(tagged(tmp_path / "a.tif", STEPS / 9 + given, facts, True))
    assert_allclose(values, STEPS / 9 + expected)
    assert (stack.units, stack.notes.facts["Variable"]) == (units, "TMP (Temperature)")
    assert ("Conversion" in stack.notes.facts) == (units == "°C")


def test_era5s_two_versions_are_merged(run, tmp_path):
    both = np.stack([STEPS + 100, STEPS], axis=1)
    both[:32, 0], both[33:, 1] = -32767, -32767
    with netCDF4.Dataset(path := write_nc(tmp_path / "a.nc", STEPS), "a") as file:
        file.createDimension("expver", 2)
        file.createVariable("expver", "i4", ("expver",))[:] = [5, 1]
        file.createVariable("t", "f8", ("time", "expver", "lat", "lon"), fill_value=-32767)[:] = (
            both
        )
    merged = run("buildstack", "OUTPUT", SOURCE=path, VARIABLE="t")
    assert_allclose(read(merged["OUTPUT"]).values, [*STEPS[:33], *STEPS[33:] + 100], rtol=1e-6)
    assert "merged from expver 1 then 5" in merged.log
    final = run("buildstack", "OUTPUT", SOURCE=path, VARIABLE="t", SELECT="expver=1")
    assert np.isnan(read(final["OUTPUT"]).values[33:]).all()


def test_the_valid_range_is_in_stored_units_and_includes_its_ends(tmp_path):
    stored, clean = with_codes(COUNTS, "i2", -1, 101)
    facts = {"scale_factor": 0.5, "add_offset": 10.0, "valid_range": np.int16([0, 100])}
    path = write_nc(tmp_path / "a.nc", stored, attributes=facts)
    assert_array_equal(opened(path)[0], clean / 2 + 10)


def test_numbers_packed_with_an_offset_hold_no_undeclared_code(tmp_path):
    stored = (COUNTS * 200 - 9999).astype("i2")
    path = write_tif(tmp_path / "a.tif", stored, scales=[0.5] * 36, offsets=[280] * 36)
    assert_array_equal(opened(path)[0], stored / 2 + 280)


@pytest.mark.parametrize("folder", [False, True])
def test_a_code_that_turns_up_late_is_logged(run, tmp_path, folder):
    values = np.random.default_rng(0).normal(15, 5, (12, 100, 100)).astype("f4")
    values[7, :10] = -1000
    (source := tmp_path / "in").mkdir()
    for month, image in enumerate(values if folder else (), 1):
        write_tif(source / f"2001-{month:02d}.tif", image, (0, 0.1, 0, 10, 0, -0.1), names=None)
    result = run(
        "buildstack", "OUTPUT", SOURCE=source if folder else write_nc(source / "a.nc", values)
    )
    assert_array_equal(np.isnan(read(result["OUTPUT"]).values), values == -1000)
    assert result.log.count("-1000 (undeclared)") == 1
    assert result.warnings.count("-1000 is taken as missing") == 1
