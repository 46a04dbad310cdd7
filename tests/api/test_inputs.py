"""Time, place and indices as xarray and pandas have them; and bad input."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.labelled import index_of, labelled, xr

api = pytest.importorskip("teleconnect.api")
pd = pytest.importorskip("pandas")
DATA = labelled()
INDEX = index_of(DATA)
pytestmark = pytest.mark.filterwarnings("error::teleconnect.api.TeleconnectWarning")


def eof(data, **options):
    return api.eof(data, 3, resamples=0, **options)


BASE = eof(DATA)


def shares(data, areas):
    """The variance of the leading EOFs, by SVD."""
    values = data.values.reshape(-1, 12, data[0].size).astype(float)
    anomalies = (values - values.mean(axis=0)).reshape(len(data), -1)
    squares = np.linalg.svd(anomalies * np.sqrt(np.ravel(areas)), compute_uv=False) ** 2
    return 100 * squares[:3] / squares.sum()


def test_any_order_and_names_of_dimensions():
    turned = DATA[::-1, ::-1].transpose("lon", "time", "lat").rename(time="when", lat="y", lon="x")
    turned.y.attrs["units"], turned.x.attrs["standard_name"] = "degrees_north", "longitude"
    found = eof(turned)
    assert found.loadings.dims == ("component", "x", "y") and found.components.dims == (
        "time",
        "component",
    )
    xr.testing.assert_allclose(
        found.rename(y="lat", x="lon").sortby("lat", False).transpose(*BASE.dims),
        BASE.transpose(*BASE.dims),
    )


@pytest.mark.parametrize("calendar", ["360_day", "noleap", "julian"])
def test_calendars(tmp_path, calendar):
    time = xr.date_range("1990-01-01", periods=96, freq="ME", calendar=calendar, use_cftime=True)
    found = eof(DATA.assign_coords(time=time))
    assert_allclose(found.components, BASE.components, atol=1e-5)
    found.to_netcdf(tmp_path / "a.nc")
    assert xr.load_dataset(tmp_path / "a.nc").time.values.tolist() == list(time)
    assert_allclose(api.correlate(DATA.assign_coords(time=time), INDEX).r[0, 2, 2], 1, atol=1e-5)


@pytest.mark.parametrize("decoded", [True, False])
def test_means_stamped_at_the_end_of_their_bounds(tmp_path, decoded):
    edges = np.arange("1990-01", "1998-02", dtype="M8[M]").astype("M8[ns]")
    late = DATA.assign_coords(time=("time", edges[1:], {"bounds": "edges"})).to_dataset()
    late["edges"] = ("time", "two"), np.column_stack([edges[:-1], edges[1:]])
    late.to_netcdf(tmp_path / "a.nc", encoding={"time": {"units": "days since 1990-01-01"}})
    late = xr.load_dataset(tmp_path / "a.nc", decode_times=decoded, mask_and_scale=decoded)
    assert_allclose(api.correlate(late, INDEX).r[0, 2, 2], 1, atol=1e-5)
    assert (eof(late).time == BASE.time).all()
    with pytest.raises(api.TeleconnectError, match="`stamp`.*Dataset that has the bounds"):
        eof(late.v)
    assert (eof(late.v, stamp="end").time == BASE.time).all()


def test_components_of_seasons_keep_their_months():
    seasons = DATA.resample(time="QS-DEC").mean()[1:-1]
    found = eof(seasons)
    assert str(found.time_end.values[0])[:7] == "1990-06"
    assert_allclose(api.correlate(seasons, found.components).r, found.loadings, atol=1e-4)


def test_an_undated_array():
    bare = DATA.drop_vars("time")
    xr.testing.assert_allclose(eof(bare, first_date="1990-01"), BASE)
    assert eof(bare, preprocess="none").time.values.tolist() == list(range(96))


def test_uneven_grids_and_bounds():
    lat, lon = (
        [80, 70, 50, 20, 0, -10],
        np.array([330, 335, 345, 355, 0, 5, 15, 25, 30, 35, 45, 55]),
    )
    data = DATA.assign_coords(lat=lat, lon=lon)
    rows = -np.diff(np.sin(np.radians([85, 75, 60, 35, 10, -5, -15])))
    areas = np.outer(rows, [5, 7.5, 10, 7.5, 5, 7.5, 10, 7.5, 5, 7.5, 10, 10])
    for own in (data, data.sortby("lon")):
        assert_allclose(eof(own).variance_percent, shares(data, areas), 1e-5)
    edges = np.array([90, 72, 65, 25, 5, -2, -60])
    bounded = DATA.assign_coords(lat=("lat", lat, {"bounds": "b"})).to_dataset()
    bounded["b"] = ("lat", "two"), np.column_stack([edges[:-1], edges[1:]])
    areas = np.repeat(-np.diff(np.sin(np.radians(edges))), 12)
    assert_allclose(eof(bounded).variance_percent, shares(DATA, areas), 1e-5)


def test_two_dimensional_coordinates(tmp_path):
    plain = DATA.assign_coords(lat=np.linspace(70, 50, 6), lon=np.linspace(170, 192, 12))
    lon, lat = np.meshgrid((plain.lon + 180) % 360 - 180, plain.lat)
    places = {"nav_lon": (("j", "i"), lon), "nav_lat": (("j", "i"), lat), "time": DATA.time}
    found = eof(xr.DataArray(DATA.values, places, ("time", "j", "i")).transpose("i", "j", "time"))
    for name in ("variance_percent", "area_km2"):
        assert_allclose(found[name], eof(plain)[name], 5e-3)
    found.to_netcdf(tmp_path / "a.nc")
    assert found.loadings.nav_lat.shape == (12, 6)


def test_stations(tmp_path):
    stations = DATA.stack(station=["lat", "lon"])
    with pytest.warns(api.TeleconnectWarning, match="weigh the same") as caught:
        found = eof(stations)
    assert caught[0].filename == __file__
    assert_allclose(found.variance_percent, shares(DATA, 1), 1e-5)
    found.to_netcdf(tmp_path / "a.nc")
    weighted = eof(stations, area_weight=np.cos(np.radians(stations.lat)))
    assert_allclose(weighted.loadings, BASE.loadings.values.reshape(3, -1), atol=1e-5)
    assert api.trend(labelled(dates=240)[:, 0, 0]).slope.ndim == 0


def test_a_mask_is_matched_by_its_coordinates():
    found = eof(DATA, mask=(DATA.lat > 0).sortby("lat"))
    xr.testing.assert_allclose(found.isel(lat=slice(3)), eof(DATA[:, :3]))
    assert found.loadings[:, 3:].isnull().all()


def test_units():
    assert api.sata(DATA, 1, preprocess="anomalies", resamples=0).components.units == "K"
    assert api.sata(DATA, 1, resamples=0).components.units == "standard deviations"


SERIES = INDEX.to_series()
INDICES = {
    "dataset": INDEX.to_dataset(),
    "series": SERIES[::-1],
    "frame": SERIES.to_frame(),
    "periods": SERIES.to_period("M"),
    "zoned": SERIES.tz_localize("Asia/Tokyo"),
    "columns": INDEX.expand_dims(name=["ONI"]).rename(None),
}


@pytest.mark.parametrize("form", INDICES)
def test_forms_of_an_index(form):
    found = api.correlate(DATA, INDICES[form], start=1991, end=np.datetime64("1997-06-30", "ns"))
    xr.testing.assert_allclose(found, api.correlate(DATA.sel(time=slice("1991", "1997-06")), INDEX))


MISTAKES = {
    "type ndarray": lambda: api.sata(DATA.values),
    "`count` is 2.5": lambda: api.sata(DATA, 2.5),
    "Try: count": lambda: api.sata(DATA, COUNT=2),
    "no parameter `months`": lambda: api.composite(DATA, INDEX, months="DJF"),
    "missing a required": lambda: api.correlate(DATA),
    "`detrend` is 'no'": lambda: eof(DATA, detrend="no"),
    "`preprocess` is 'anomaly'": lambda: eof(DATA, preprocess="anomaly"),
    "`search` is": lambda: api.eomsap(DATA, INDEX, search="all"),
    "`topology` is": lambda: api.correlation_som(DATA, topology="round"),
    "cannot be told": lambda: eof(DATA[0]),
    "has no cells": lambda: eof(DATA.sel(lat=slice(-20, 20))),
    "has no dates left": lambda: eof(DATA[:0]),
    "occurs twice": lambda: eof(DATA[[0, 1, 1, 2]]),
    "NaT": lambda: eof(DATA.assign_coords(time=DATA.time.where(DATA.time != DATA.time[3]))),
    "`variable`": lambda: eof(xr.Dataset({"a": DATA, "b": DATA})),
    "missing on all": lambda: eof(DATA * np.nan),
    "not on the grid": lambda: eof(DATA, mask=DATA[0, 1:] > 0),
    "is not on the grid": lambda: api.eomsap([DATA, DATA.assign_coords(lon=DATA.lon + 1)], INDEX),
    "must be a DataArray": lambda: eof(DATA, area_weight="yes"),
    "`extent` is": lambda: eof(DATA, extent=5),
    "type list": lambda: api.correlate(DATA, [1, 2, 3]),
    "at most one more": lambda: api.correlate(DATA, DATA),
    "set_index": lambda: api.correlate(DATA, SERIES.reset_index()),
    "96 undated steps": lambda: api.correlate(DATA, pd.Series(INDEX.values)),
    "either `index`": lambda: api.composite(DATA, season="SON"),
}


@pytest.mark.parametrize("words", MISTAKES)
def test_bad_input(words):
    with pytest.raises(api.TeleconnectError, match=words):
        MISTAKES[words]()
