import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from rasterio.warp import transform

from support.fields import climate
from support.files import months, read, write_index, write_nc, write_tif

pytestmark = pytest.mark.usefixtures("either_gdal")


@pytest.mark.parametrize("statistic", ["mean", "sum", "minimum", "maximum"])
def test_days_become_whole_months(run, tmp_path, statistic):
    values = climate(dates=80).astype(float)
    values[20, 0, 0] = values[12:25, 0, 1] = np.nan
    stack = write_nc(tmp_path / "a.nc", values, time=np.arange(80), units="days since 2000-01-20")
    out = read(run("aggregate", "OUTPUT", INPUT=stack, STATISTIC=statistic)["OUTPUT"])
    summary = {"mean": np.nanmean, "sum": np.sum, "minimum": np.nanmin, "maximum": np.nanmax}[
        statistic
    ]
    expected = np.array([summary(values[12:41], axis=0), summary(values[41:72], axis=0)])
    expected[0, 0, 1] = np.nan
    assert out.names == ["2000-02-01", "2000-03-01"]
    assert_allclose(out.values, expected)


@pytest.mark.parametrize(
    ("period", "chosen", "first_rows", "labels"),
    [
        ("season", "12,1,2", [11, 12, 13], months(96)[12::12]),
        ("season", "1,2,12", [11, 12, 13], months(96)[12::12]),
        ("year", "DJF", [11, 12, 13], months(96)[12::12]),
        ("season", "6,7,8", [5, 6, 7], months(96)[6::12]),
        ("season", "", [2, 3, 4], months(96)[3::3]),
        ("year", "", range(12), months(96)[::12]),
    ],
)
def test_seasons_and_years_of_a_stack_and_of_an_index_match(
    run, tmp_path, period, chosen, first_rows, labels
):
    values, options = climate(), {"PERIOD": period, "MONTHS": chosen}
    stack = run("aggregate", "OUTPUT", INPUT=write_tif(tmp_path / "a.tif", values), **options)[
        "OUTPUT"
    ]
    assert read(stack).names == labels
    assert_allclose(read(stack).values[0], values[list(first_rows)].mean(axis=0), rtol=1e-6)
    index = run(
        "importindex",
        "OUTPUT",
        FILE=write_index(tmp_path / "i.csv", {"A": values[:, 0, 0]}),
        **options,
    )
    r = run("correlate", "R", INPUT=stack, INDEX=index["OUTPUT"], PREPROCESS="none")["R"]
    assert read(r).values[0, 0, 0] == pytest.approx(1)


def smooth(lon, lat):
    return 10 + np.cos(np.radians(lat)) * np.sin(np.radians(lon + 40)) + np.sin(np.radians(lat))


def smooth_stack(path, lon, lat):
    return write_nc(path, smooth(*np.meshgrid(lon, lat)) + np.arange(3)[:, None, None], lon, lat)


def test_coarsening_averages_the_cells_that_exist(run, tmp_path):
    values = climate(dates=3, rows=12, columns=24).astype(float)
    values[1, 0, 0] = values[2, 2:4, 2:4] = np.nan
    stack = write_tif(tmp_path / "a.tif", values, (-180, 15, 0, 90, 0, -15))
    out = read(run("regrid", "OUTPUT", INPUT=stack, CELL_SIZE=30)["OUTPUT"])
    blocks = np.ma.masked_invalid(values).reshape(3, 6, 2, 12, 2)
    assert_allclose(out.values, blocks.mean(axis=(2, 4)).filled(np.nan), rtol=1e-6)


@pytest.mark.parametrize("resampling", ["auto", "bilinear", "cubic", "average"])
@pytest.mark.parametrize(
    "target",
    [
        {"CELL_SIZE": 1},
        {"CELL_SIZE": 6},
        {"CELL_SIZE": 5e5, "CRS": "ESRI:54009"},
        {"CELL_SIZE": 1e5, "CRS": "ESRI:54009"},
    ],
)
def test_there_is_no_seam_at_0_or_180(run, tmp_path, target, resampling):
    stack = smooth_stack(tmp_path / "a.nc", np.arange(0, 360, 2), np.arange(-89, 90, 2))
    out = read(run("regrid", "OUTPUT", INPUT=stack, RESAMPLING=resampling, **target)["OUTPUT"])
    x, y = np.meshgrid(out.x, out.y)
    on_globe = (x / 18040096) ** 2 + (y / 9020048) ** 2 < 1
    assert_array_equal(np.isfinite(out.values[2]), on_globe)
    lon, lat = np.array(transform(out.profile["crs"], "EPSG:4326", x[on_globe], y[on_globe]))
    assert_allclose(
        out.values[2][on_globe], 2 + smooth(lon, lat), atol=0.07 if "CRS" in target else 0.03
    )


def test_regions_across_the_date_line_go_to_and_from_a_global_grid(run, tmp_path):
    pacific = smooth_stack(tmp_path / "p.nc", np.arange(150.5, 290), np.arange(-14.5, 15))
    world = smooth_stack(tmp_path / "w.nc", np.arange(-177.5, 180, 5), np.arange(-87.5, 90, 5))
    for stack, reference, cells in ((pacific, world, 28 * 6), (world, pacific, 140 * 30)):
        out = read(run("regrid", "OUTPUT", INPUT=stack, REFERENCE=reference)["OUTPUT"])
        errors = np.abs(out.values[0] - smooth(*np.meshgrid(out.x, out.y)))
        assert np.isfinite(errors).sum() == cells and np.nanmax(errors) < 0.005
    out = read(run("regrid", "OUTPUT", INPUT=pacific, CELL_SIZE=2e5, CRS="ESRI:54009")["OUTPUT"])
    assert (
        np.isfinite(out.values[0][:, out.x > 1.6e7]).any()
        and np.isfinite(out.values[0][:, out.x < -1e7]).any()
    )


def test_a_grid_past_the_limit_is_refused(run, tmp_path):
    stack = write_tif(tmp_path / "a.tif", climate())
    assert "past the limit" in run.refusal(
        "regrid", "OUTPUT", INPUT=stack, CELL_SIZE=1, CRS="ESRI:54009"
    )
    assert "CELL_SIZE" in run.refusal("regrid", "OUTPUT", INPUT=stack)
