"""Real monthly fields and indices, from the folder of public test data. Each is read once."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import headless
import netCDF4
import numpy as np
from osgeo import gdal

from teleconnect.core.timeline import Timeline
from teleconnect.gis.read.tables import TableSource, read_table

FOLDER = Path(os.environ.get("TELECONNECT_DATA", headless.ROOT.parent / "shared" / "data"))

# The file, its first year, and the stride that thins its grid to under 700 cells.
FIELDS = {
    "control run": ("model/access_tas_control.nc", 101, 1),
    "tropical SST": ("sst/era5_sst_tropics.nc", 1940, 1),
    "sea level pressure": ("pressure/ncep_slp_north.nc", 1948, 3),
    "Australian rain": ("rain/gpcp_australia_undated.tif", 1982, 1),
    "global SST": ("sst/sst_global_1979-2013.nc", 1979, 3),
    "500 hPa height": ("pressure/z500_global.nc", 1981, 4),
    "Bali's rain": ("land/bali_rain.nc", 1958, 1),
}
INDICES = {
    "Niño 3.4": "nino34.long.anom.csv",
    "DMI": "dmi.had.long.csv",
    "AMO": "amon.us.data",
    "NAO": "nao.data",
    "PDO": "ersst.v5.pdo.dat",
    "SOI": "soi.data",
    "AMM": "ammsst.data",
    "PNA": "pna.data",
}


@dataclass(frozen=True, eq=False)
class Record:
    """Whole years of months without gaps: `values` is (months, cells), and an index has one cell.

    latitudes, longitudes: the grid's axes, in degrees.
    mask: (latitudes, longitudes), true at the cells that `values` holds, in row order.
    """

    name: str
    first_year: int
    values: np.ndarray
    latitudes: np.ndarray
    longitudes: np.ndarray
    mask: np.ndarray

    @property
    def years(self) -> int:
        """The length of the record."""
        return len(self.values) // 12

    @property
    def timeline(self) -> Timeline:
        """The record's months."""
        return Timeline.starting(f"{self.first_year:04d}-01", "month", len(self.values))

    @property
    def places(self) -> tuple[np.ndarray, np.ndarray]:
        """The longitude and the latitude of each cell."""
        longitudes, latitudes = np.meshgrid(self.longitudes, self.latitudes)
        return longitudes[self.mask], latitudes[self.mask]

    @property
    def weights(self) -> np.ndarray:
        """Each cell's relative area."""
        return np.maximum(np.cos(np.radians(self.places[1])), 1e-3)

    def starts(self, years: int) -> np.ndarray:
        """The years in which a window of this many `years` can begin."""
        return self.first_year + np.arange(self.years - years + 1)

    def window(self, first_year: int, years: int) -> Record:
        """The part of the record that begins in `first_year` and lasts this many `years`."""
        start = 12 * (first_year - self.first_year)
        return replace(self, first_year=first_year, values=self.values[start : start + 12 * years])


def available() -> bool:
    """Whether the public data are on this machine."""
    return FOLDER.is_dir()


@cache
def record(name: str) -> Record:
    """One of the `FIELDS` or `INDICES`."""
    return _field(name) if name in FIELDS else _index(name)


def _field(name: str) -> Record:
    file, first_year, stride = FIELDS[name]
    read = _read_netcdf if file.endswith(".nc") else _read_geotiff
    maps, latitudes, longitudes = read(FOLDER / file)
    maps = maps[: len(maps) // 12 * 12, ::stride, ::stride].astype(np.float64)
    mask = maps.std(axis=0) > 0  # false too where any month is missing
    return Record(name, first_year, maps[:, mask], latitudes[::stride], longitudes[::stride], mask)


def _read_netcdf(path: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    with netCDF4.Dataset(path) as dataset:
        (variable,) = (variable for variable in dataset.variables.values() if variable.ndim == 3)
        maps = np.ma.filled(variable[:].astype(np.float32), np.nan)
        return maps, np.array(dataset["lat"][:], float), np.array(dataset["lon"][:], float)


def _read_geotiff(path: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    dataset = gdal.Open(str(path))
    west, width, _, north, _, height = dataset.GetGeoTransform()
    latitudes = north + height * (np.arange(dataset.RasterYSize) + 0.5)
    longitudes = west + width * (np.arange(dataset.RasterXSize) + 0.5)
    return dataset.ReadAsArray(), latitudes, longitudes


def _index(name: str) -> Record:
    table = read_table(TableSource(name, str(FOLDER / "indices" / INDICES[name]))).trimmed()
    dates = table.timeline.dates
    january = next(row for row, date in enumerate(dates) if date.month == 1)
    months = (len(dates) - january) // 12 * 12
    values = table.values[january : january + months, :1].astype(np.float64)
    nowhere = np.zeros(1)
    return Record(name, dates[january].year, values, nowhere, nowhere, np.ones((1, 1), bool))
