"""The plugin's reader and the API find the same dates, places and values, and the right ones.

Each case is a small synthetic NetCDF with one trait, and states what a reader should find in it.
"""

from dataclasses import dataclass, field

import netCDF4
import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.labelled import xr

api = pytest.importorskip("teleconnect.api")
pytestmark = pytest.mark.filterwarnings("ignore")

COUNT = 24
LAT = np.array([15.0, 5, -5, -15])
LON = np.array([10.0, 20, 30, 40, 50])
SHAPE = (COUNT, len(LAT), len(LON))
RANDOM = np.random.default_rng(0)
WHOLE = RANDOM.integers(20, 100, SHAPE)
DECIMAL = RANDOM.normal(15, 2, SHAPE).astype("f4")
GAPS = RANDOM.random(SHAPE) < 0.1
EDGES = np.arange("2000-01", "2002-02", dtype="M8[M]").astype("M8[D]")
DAYS = (EDGES - EDGES[0]).astype(float)
BOUNDS = np.column_stack([DAYS[:-1], DAYS[1:]])
SINCE = {"units": "days since 2000-01-01"}
STEPS = np.arange(COUNT)
NORTH = {"units": "degrees_north"}
EAST = {"units": "degrees_east"}
LON_MAP, LAT_MAP = np.meshgrid(LON, LAT)


def months(first, count=COUNT, every=1, length=1):
    """The first and the last day, which is excluded, of each interval."""
    starts = np.datetime64(first) + every * np.arange(count).astype("m8[M]")
    return [(f"{start}-01", f"{start + np.timedelta64(length, 'M')}-01") for start in starts]


@dataclass
class Case:
    """What is written, with variables as (dimensions, values, attributes), and what is right."""

    stored: np.ndarray = field(default_factory=lambda: DECIMAL)
    attributes: dict = field(default_factory=dict)
    dimensions: tuple = ("time", "lat", "lon")
    variables: dict = field(default_factory=dict)
    file: str = "a.nc"
    missing: str = ""
    values: np.ndarray = field(default_factory=lambda: DECIMAL)
    intervals: list = field(default_factory=lambda: months("2000-01"))

    def write(self, folder):
        usual = {
            "time": (("time",), DAYS[:-1] + 14, SINCE),
            "lat": (("lat",), LAT, NORTH),
            "lon": (("lon",), LON, EAST),
        }
        variables = {name: usual[name] for name in usual if name in self.dimensions}
        variables.update(self.variables)
        variables["v"] = (self.dimensions, self.stored, self.attributes)
        with netCDF4.Dataset(folder / self.file, "w") as file:
            for name, (dimensions, values, attributes) in variables.items():
                values = np.asarray(values)
                for dimension, size in zip(dimensions, values.shape):
                    if dimension not in file.dimensions:
                        file.createDimension(dimension, size)
                others = dict(attributes)
                dtype = str if values.dtype.kind == "U" else values.dtype
                fill = others.pop("_FillValue", None)
                variable = file.createVariable(name, dtype, dimensions, fill_value=fill)
                variable.set_auto_maskandscale(False)
                variable.setncatts(others)
                variable[...] = values.astype(object) if dtype is str else values
        return folder / self.file


def coded(numbers, code, dtype, attributes, scale=1.0, offset=0.0, **options):
    """A case in which `code` stands in the gaps of stored numbers."""
    stored = np.where(GAPS, code, numbers).astype(dtype)
    values = np.where(GAPS, np.nan, numbers * scale + offset)
    return Case(stored, attributes, values=values, **options)


def timed(values, attributes, intervals=None, name="time", **variables):
    """A case with another time coordinate, and any further variables."""
    count = len(values)
    return Case(
        DECIMAL[:count],
        dimensions=(name, "lat", "lon"),
        variables={name: ((name,), values, attributes), **variables},
        values=DECIMAL[:count],
        intervals=intervals or months("2000-01"),
    )


def with_lead(name, value, attributes, intervals):
    """A case of forecasts that start each month, with one lead."""
    starts = (("S",), DAYS[:-1], {**SINCE, "standard_name": "forecast_reference_time"})
    variables = {"S": starts, name: ((name,), [value], attributes)}
    return Case(DECIMAL[:, None], {}, ("S", name, "lat", "lon"), variables, intervals=intervals)


def on_cells(lon, lat, dimensions=("y", "x"), listed="", **variables):
    """A case whose cells are placed by two maps, each as (name, values, attributes)."""
    maps = {name: (dimensions, values, attributes) for name, values, attributes in (lon, lat)}
    attributes = {"coordinates": listed} if listed else {}
    return Case(DECIMAL, attributes, ("time", "y", "x"), {**maps, **variables})


PACKED = {"scale_factor": 0.1, "add_offset": 5.0}
TAIL = DECIMAL.copy()
TAIL[11, 1, 1] = 24.25
CLASSES = WHOLE % 3 + 1
CLIMATOLOGY = np.column_stack([DAYS[:12], DAYS[13:]])
PAIR = ("time", "two")

CASES = {
    "plain": Case(),
    # Missing values
    "fill": coded(DECIMAL, -999, "f4", {"_FillValue": np.float32(-999)}),
    "code in double precision": coded(DECIMAL, 15.1, "f4", {"missing_value": 15.1}),
    "two codes": coded(WHOLE, 7, "i2", {"missing_value": np.int16([3, 7])}),
    "code of another spelling": coded(WHOLE, 19, "i2", {"NoData": np.int16(19)}),
    "code as text": coded(WHOLE, 19, "i2", {"fill_value": "19"}),
    "default fill": coded(WHOLE, -32767, "i2", PACKED, 0.1, 5),
    "huge fill": coded(DECIMAL, 1e20, "f4", {}, missing="none"),
    "undeclared code": coded(DECIMAL, -1000, "f4", {}),
    "undeclared packed code": coded(WHOLE, -3000, "i2", {"scale_factor": 0.01}, 0.01),
    "user's code, unscaled": coded(WHOLE, 101, "i2", PACKED, 0.1, 5, missing="101"),
    "user's code, scaled": coded(WHOLE, 101, "i2", PACKED, 0.1, 5, missing="15.1"),
    "flags": coded(WHOLE, 101, "i2", {"units": "K", "flag_values": np.int16([101])}),
    "flags without a unit": coded(WHOLE, 101, "i2", {"flag_values": np.int16([101])}),
    "classes": coded(
        CLASSES, 4, "i2", {"flag_values": np.int16([1, 2, 3, 4]), "flag_meanings": "a b c no_data"}
    ),
    # Valid ranges
    "range": coded(WHOLE, 101, "i2", {"valid_range": np.int16([0, 100])}),
    "range as text": coded(WHOLE, 101, "i2", {"valid_range": "0, 100"}),
    "only a maximum": coded(WHOLE, 101, "i2", {"valid_max": np.int16(100)}),
    "stored range": coded(WHOLE, 101, "i2", {**PACKED, "valid_range": np.int16([0, 100])}, 0.1, 5),
    "stored range in floats": coded(
        WHOLE, 101, "i2", {"scale_factor": 0.1, "valid_range": [20.0, 100.0]}, 0.1
    ),
    "physical range": coded(WHOLE, 101, "i2", {**PACKED, "valid_range": [5.0, 15.0]}, 0.1, 5),
    "physical range in integers": coded(
        WHOLE, 101, "i2", {**PACKED, "valid_range": np.int16([5, 15])}, 0.1, 5
    ),
    "stale range": Case(attributes={"valid_range": np.float32([15, 45])}),
    "tail beyond the range": Case(TAIL, {"valid_range": np.float32([0, 24])}, values=TAIL),
    # Packing
    "packed": coded(WHOLE, -1, "i2", {**PACKED, "_FillValue": np.int16(-1)}, 0.1, 5),
    "packed floats": coded(WHOLE, 101, "f4", {**PACKED, "valid_max": np.int16(100)}, 0.1, 5),
    "unsigned": Case((WHOLE + 100).astype("i1"), {"_Unsigned": "true"}, values=WHOLE + 100),
    "unsigned range": coded(
        WHOLE + 150, 251, "i1", {"_Unsigned": "true", "valid_range": np.int8([0, -6])}
    ),
    "MODIS land": Case(
        WHOLE.astype("i2"), {"scale_factor": 1e4}, file="MOD13A3.nc", values=WHOLE / 1e4
    ),
    "MODIS atmosphere": Case(
        WHOLE.astype("i2"),
        {"scale_factor": 0.01, "add_offset": -15000.0},
        file="MOD08_M3.nc",
        values=(WHOLE + 15000) * 0.01,
    ),
    # Dates
    "hours": timed(24 * DAYS[:-1], {"units": "hours since 2000-01-01 00:00:00"}),
    "360 days": timed(30.0 * STEPS + 15, {**SINCE, "calendar": "360_day"}),
    "no leap years": timed(DAYS[:-1] + 14, {**SINCE, "calendar": "noleap"}),
    "months since": timed(STEPS + 0.5, {"units": "months since 2000-01-01"}),
    "packed time": timed((DAYS[:-1] * 2).astype("i2"), {**SINCE, "scale_factor": 0.5}),
    "absolute time": timed(
        [float(str(day + np.timedelta64(14, "D")).replace("-", "")) for day in EDGES[:-1]],
        {"units": "day as %Y%m%d.%f"},
    ),
    "years": timed(2000 + STEPS, {}, months("2000-01", every=12, length=12), "year"),
    "decimal years": timed(2000 + (STEPS + 0.5) / 12, {}),
    "years by elimination": timed(2000 + STEPS, {}, months("2000-01", COUNT, 12, 12), "n"),
    "dates as text": timed([str(day) for day in EDGES[:-1]], {}),
    "bounds": timed(DAYS[1:], {**SINCE, "bounds": "b"}, b=(PAIR, BOUNDS, {})),
    "bounds reversed": timed(DAYS[1:], {**SINCE, "bounds": "b"}, b=(PAIR, BOUNDS[:, ::-1], {})),
    "bounds unlinked": timed(DAYS[1:], SINCE, time_bnds=(PAIR, BOUNDS, {})),
    "bounds of another spelling": timed(DAYS[1:], SINCE, time_bound=(PAIR, BOUNDS, {})),
    "bounds in their own units": timed(
        DAYS[1:],
        {**SINCE, "bounds": "b"},
        b=(PAIR, 24 * BOUNDS, {"units": "hours since 2000-01-01"}),
    ),
    "bounds that miss": timed(DAYS[:-1], {**SINCE, "bounds": "b"}, b=(PAIR, BOUNDS + 400, {})),
    "climatology": timed(
        DAYS[:12] + 14,
        {**SINCE, "climatology": "c"},
        months("2000-01", 12),
        c=(PAIR, CLIMATOLOGY, {}),
    ),
    "valid time": timed(DAYS[:-1] - 61, SINCE, valid_time=(("time",), DAYS[:-1] + 14, SINCE)),
    "lead from 1": with_lead("forecastMonth", 4, {}, months("2000-04")),
    "lead from mid-month": with_lead(
        "L", 2.5, {"units": "months", "pointwidth": 1.0}, months("2000-03")
    ),
    "lead to overlapping seasons": with_lead(
        "L", 2.5, {"units": "months", "pointwidth": 3.0}, months("2000-02", length=3)
    ),
    "lead in days": with_lead("lead", 44.0, {"units": "days"}, months("2000-02")),
    "lead that is not linked": timed(
        DAYS[:-1], SINCE, months("2000-04"), forecastMonth=((), np.int32(4), {})
    ),
    # Places
    "from the south": Case(DECIMAL[:, ::-1], variables={"lat": (("lat",), LAT[::-1], NORTH)}),
    "time last": Case(DECIMAL.transpose(2, 1, 0), dimensions=("lon", "lat", "time")),
    "one level": Case(
        DECIMAL[:, None], {}, ("time", "lev", "lat", "lon"), {"lev": (("lev",), [500.0], {})}
    ),
    "axes by their units": Case(
        dimensions=("time", "j", "i"),
        variables={"j": (("j",), LAT, NORTH), "i": (("i",), LON, EAST)},
    ),
    "packed axes": Case(
        variables={"lat": (("lat",), (LAT * 10).astype("i2"), {**NORTH, "scale_factor": 0.1})}
    ),
    "maps of degrees": on_cells(("a", LON_MAP, EAST), ("b", LAT_MAP, NORTH), listed="a b"),
    "maps by their names": on_cells(("glamt", LON_MAP, {}), ("gphit", LAT_MAP, {})),
    "maps of radians": on_cells(
        ("lon", np.radians(LON_MAP), {"units": "radians"}),
        ("lat", np.radians(LAT_MAP), {"units": "radians"}),
    ),
    "maps for each date": on_cells(
        ("XLONG", np.broadcast_to(LON_MAP, SHAPE), {"units": "degree_east"}),
        ("XLAT", np.broadcast_to(LAT_MAP, SHAPE), {"units": "degree_north"}),
        ("time", "y", "x"),
        "XLONG XLAT",
    ),
    "staggered grid": on_cells(
        ("ULON", LON_MAP + 5, EAST),
        ("ULAT", LAT_MAP + 5, NORTH),
        listed="TLON TLAT",
        TLON=(("y", "x"), LON_MAP, EAST),
        TLAT=(("y", "x"), LAT_MAP, NORTH),
    ),
    "maps that overrule the axes": on_cells(
        ("a", LON_MAP, EAST),
        ("b", LAT_MAP, NORTH),
        listed="a b",
        x=(("x",), LON + 100, EAST),
        y=(("y",), LAT + 30, NORTH),
    ),
}
OPENINGS = {
    "decoded": {},
    "undecoded": {"decode_cf": False},
    "chunked": {"chunks": 8},
}


def intervals_of(timeline):
    return [(start.iso(), end.iso()) for start, end in timeline.intervals]


def by_plugin(path, missing=""):
    from teleconnect.gis.read.reader import open_raster
    from teleconnect.gis.read.stack import RasterSource

    stack = open_raster(RasterSource(str(path), path.stem, missing=missing))
    return stack, stack.maps(np.arange(len(stack.timeline)))


def by_api(path, opening, missing=""):
    from teleconnect.api.inputs import Options

    try:
        dataset = xr.open_dataset(path, **OPENINGS[opening])
    except ValueError:  # as for 'months since', which xarray does not decode
        dataset = xr.open_dataset(path, **OPENINGS[opening], decode_times=False)
    with dataset:
        source = Options(missing=missing or None).source(dataset)
        values = np.asarray(source.values)[source.rows]
        return source, values.reshape(len(values), -1)


@pytest.mark.parametrize("trait", CASES)
def test_the_plugin_reads_what_is_right(tmp_path, trait):
    case = CASES[trait]
    stack, maps = by_plugin(case.write(tmp_path), case.missing)
    assert intervals_of(stack.timeline) == case.intervals
    # Maps of coordinates are brought onto a regular grid, so look the cells up by their places.
    cells = stack.grid.locate(LON_MAP.ravel(), LAT_MAP.ravel(), stack.grid.crs)
    assert (cells >= 0).all()
    assert_allclose(maps.reshape(len(maps), -1)[:, cells], case.values.reshape(len(maps), -1), 1e-6)


@pytest.mark.parametrize("opening", OPENINGS)
@pytest.mark.parametrize("trait", CASES)
def test_the_api_reads_what_is_right(tmp_path, trait, opening):
    case = CASES[trait]
    source, values = by_api(case.write(tmp_path), opening, case.missing)
    assert intervals_of(source.timeline) == case.intervals
    assert_allclose(source.grid.degrees, [LON_MAP.ravel(), LAT_MAP.ravel()], 1e-6)
    assert_allclose(values, case.values.reshape(len(values), -1), 1e-6)


def test_both_refuse_a_variable_that_may_lie_on_either_of_two_grids(tmp_path):
    other = {"c": (("y", "x"), LON_MAP + 5, EAST), "d": (("y", "x"), LAT_MAP + 5, NORTH)}
    path = on_cells(("a", LON_MAP, EAST), ("b", LAT_MAP, NORTH), **other).write(tmp_path)
    with pytest.raises(api.TeleconnectError, match="several grids"):
        by_plugin(path)
    with pytest.raises(api.TeleconnectError, match="several grids"):
        by_api(path, "decoded")


@pytest.mark.parametrize("opening", ["decoded", "undecoded"])
def test_an_index_is_unpacked_and_masked(tmp_path, opening):
    from teleconnect.api.inputs import Options

    stored = np.where(STEPS == 3, 101, WHOLE[:, 0, 0]).astype("i2")
    attributes = {**PACKED, "valid_range": np.int16([0, 100])}
    path = Case(stored, attributes, ("time",)).write(tmp_path)
    with xr.open_dataset(path, **OPENINGS[opening]) as dataset:
        values = Options().table(dataset).values[:, 0]
    assert_allclose(values, np.where(STEPS == 3, np.nan, stored * 0.1 + 5))


def test_a_value_from_a_file_that_is_packed_differently_is_no_fill(tmp_path):
    """After a join, xarray keeps only the first file's packing."""
    from teleconnect.api.inputs import Options

    attributes = {**PACKED, "_FillValue": np.int16(19)}
    with xr.open_dataset(Case(WHOLE.astype("i2"), attributes).write(tmp_path)) as dataset:
        joined = dataset.v.load()
    joined[5, 0, 0] = 19 * 0.1 + 5
    assert_allclose(Options().source(joined).values, joined)
