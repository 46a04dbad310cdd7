"""From xarray and pandas objects, and the shared options, to fields and index tables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import xarray as xr

from ..core.errors import TeleconnectError, listing
from ..core.field import Field, Source, positive_weights
from ..core.indices.table import IndexTable, joined
from ..core.io.missing import share_of, share_out
from ..core.io.missing import without_codes as table_without_codes
from ..core.io.names import distinct
from ..core.io.tables.bookkeeping import without_bookkeeping
from ..core.io.tables.raw_values import without_raw_values
from ..core.prepare import Preparation
from ..core.runtime.workspace import DEFAULT_BUDGET_MB, Workspace
from ..core.seasonal import in_season
from ..core.space.sphere import in_box
from ..core.time.seasons import refuse_both
from .calls import PROGRESS
from .places import Places
from .sources import Labelled
from .times import Times, time_of
from .values import without_codes

_TABLE_NAMES = (["index"], ["indices"])


@dataclass(frozen=True, eq=False)
class Options:
    """The keywords that the functions share.

    variable: which of a Dataset's, if it has several.
    preprocess: 'none', 'anomalies', 'standardized' or 'zscore'.
    detrend: whether to remove each cell's linear trend.
    min_valid: the percent of the dates that a cell must have.
    start, end: the period, inclusive, as 1982 or '1982-01'.
    season: as 'DJF' or [12, 1, 2], for one value a year: the total of amounts such as rain in mm,
        and otherwise the mean. A monthly index is brought to the same season.
    months: in place of a season, only these single months.
    first_date, step: for an array that has no dates.
    stamp: where a date lies in its interval, if nothing tells: 'start', 'end' or 'middle'.
    missing: codes that the data do not declare, as 0 or [0, -999], or 'none'. They apply to the
        data; in an index, or among several arrays, only where they lie apart from the real values.
        A dictionary gives them by input, as {'data': 0, 'index': -99}.
    mask: a DataArray on the same cells. Those where it is 0, False or NaN are left out.
    extent: (west, east, south, north) in degrees.
    area_weight: True for the cells' areas, False for equal weights, or a DataArray of weights.
    memory_mb: this process's budget, beyond which prepared blocks go to a scratch file.
    """

    variable: Any = None
    preprocess: str = "anomalies"
    detrend: bool = False
    min_valid: float = 50
    start: Any = ""
    end: Any = ""
    season: Any = ""
    months: Any = ""
    first_date: Any = ""
    step: str = "month"
    stamp: str = "auto"
    missing: Any = None
    mask: Any = None
    extent: Any = None
    area_weight: Any = True
    memory_mb: float = DEFAULT_BUDGET_MB

    def __post_init__(self) -> None:
        refuse_both(self.season, self.months)

    @cached_property
    def workspace(self) -> Workspace:
        """One for the whole call."""
        return Workspace(self.memory_mb)

    @cached_property
    def _missing_text(self) -> str:
        """As the plugin's MISSING is written."""
        given = self.missing if isinstance(self.missing, Mapping) else {"": self.missing}
        parts = []
        for name, codes in given.items():
            text = "" if codes is None else "; ".join(map(str, np.ravel(codes)))
            parts.append(f"{name}: {text}" if name else text)
        return "; ".join(parts)

    def table(self, given: Any, argument: str = "index", columns: Any = None) -> IndexTable:
        """`index_table`, with the codes that `missing` has for it."""
        table = index_table(given, argument, columns, share_of(self._missing_text, [argument]))
        if argument == "index" and columns is None:  # `indices` are searched, so all of them stay
            return without_raw_values(table, PROGRESS)
        return table

    def sources(self, given: Sequence[tuple[str, Any]], grid: bool = False) -> list[Labelled]:
        """Each within the period, for pairs of an argument's name and its value.

        With `grid`, they must all have the cells of the first.
        """
        arrays = [self._array(*pair) for pair in given]
        names = distinct(str(one.name or argument) for one, (argument, _) in zip(arrays, given))
        found: list[Labelled] = []
        aliases = [[argument, name] for (argument, _), name in zip(given, names)]
        main = 0 if len(given) == 1 else None
        shares = share_out(self._missing_text, [*aliases, *_TABLE_NAMES], main)
        for array, (_, whole), name, missing in zip(arrays, given, names, shares):
            times = Times.of(array, whole, name, self.stamp, self.first_date, self.step)
            if grid and found:
                places, array = found[0].grid, _on_grid(array, times, found[0], name)
            else:
                places = Places(array, times.dimension, whole, name)
            units = str(array.attrs.get("units", ""))
            values = without_codes(places.ordered(array), array, name, missing)
            own = values, times.order, times.timeline, times, places, name, units
            titles = [str(array.attrs.get(key, "")) for key in ("long_name", "standard_name")]
            source = Labelled(*own, description=" ".join(titles).strip())
            found.append(source.take(times.timeline.select(self.start, self.end)))
        if any(array.chunks is not None for array in arrays):
            from .on_dask import on_dask

            return on_dask(found, self.memory_mb)
        return found

    def in_months(self, source: Labelled) -> Labelled:
        """Cut to `months`."""
        return source.take(source.timeline.select(months=self.months))

    def in_season(self, source: Source, earlier: int = 0) -> Source:
        """With a `season`, one value a year for the months so many `earlier`. `field` does this."""
        return in_season(source, self.season, earlier, PROGRESS)

    def source(self, data: Any) -> Labelled:
        """A single input, within the period and `months`."""
        return self.in_months(self.sources([("data", data)])[0])

    def _array(self, argument: str, data: Any) -> xr.DataArray:
        if isinstance(data, xr.Dataset):
            names = variables_of(data)
            if self.variable not in names and (
                len(names) != 1 or (self.variable and argument == "data")
            ):
                raise TeleconnectError(
                    f"`{argument}` is a Dataset with the variables {listing(names) or '(none)'}. "
                    "Name one of them in `variable`."
                )
            data = data[self.variable if self.variable in names else names[0]]
        if not isinstance(data, xr.DataArray):
            raise TeleconnectError(
                f"`{argument}` is of type {type(data).__name__}. Give an xarray DataArray or "
                "Dataset with a time coordinate."
            )
        if data.dtype.kind not in "fiub":
            raise TeleconnectError(f"`{argument}` holds {data.dtype} values. Give real numbers.")
        if {"_FillValue", "missing_value", "scale_factor", "add_offset"} & set(data.attrs):
            plain = xr.decode_cf(
                xr.Dataset({"v": data.variable}), decode_times=False, decode_timedelta=False
            )
            data = xr.DataArray(plain["v"].variable, data.coords, name=data.name)
        return data

    def field(self, source: Source, masked: bool = True, method: str = "") -> Field:
        """Within `mask` and `extent`. A `method` replaces `preprocess`, and keeps the trend."""
        steps = method or self.preprocess, self.detrend and not method, self.min_valid
        keep, grid = self._kept(source.grid) if masked else None, source.grid
        weigh = grid.weights if self.area_weight is not False else None
        if masked and not isinstance(self.area_weight, bool):
            given = np.nan_to_num(grid.flat(self.area_weight, "area_weight"))
            weigh = partial(positive_weights, given)
        source = self.in_season(source)
        return Field(source, Preparation(*steps), keep, weigh, self.workspace, PROGRESS)

    def _kept(self, grid: Places) -> np.ndarray | None:
        if self.mask is None and self.extent is None:
            return None
        keep = np.ones(grid.size, bool)
        if self.mask is not None:
            keep = np.nan_to_num(grid.flat(self.mask, "mask")) != 0
        if self.extent is not None:
            try:
                words = self.extent.split(",") if isinstance(self.extent, str) else self.extent
                west, east, south, north = map(float, words)
            except (TypeError, ValueError):
                raise TeleconnectError(
                    f"`extent` is {self.extent!r:.60}. Give (west, east, south, north) in degrees."
                ) from None
            keep &= in_box(*grid.degrees, (west, east, south, north))
        if not keep.any():
            raise TeleconnectError(
                f"No cell of '{grid.name}' lies in `mask` and `extent`. Choose an area that "
                "overlaps its longitudes and latitudes."
            )
        return keep


def _on_grid(array: xr.DataArray, times: Times, first: Labelled, name: str) -> xr.DataArray:
    if set(array.dims) - {times.dimension} != set(first.grid.dims):
        raise TeleconnectError(
            f"'{name}' is not on the grid of '{first.name}', whose maps have the dimensions "
            f"{listing(first.grid.dims)}. Bring it there first, as with xarray's `interp_like`."
        )
    dated = [key for key, one in array.coords.items() if times.dimension in one.dims]
    array = first.grid.aligned(array.drop_vars(dated), f"'{name}'")
    return array.rename({times.dimension: first.times.dimension})


def variables_of(data: xr.Dataset) -> list[Any]:
    """Those that hold numbers along time, and are not bounds."""
    bounds = {one.attrs.get("bounds") or one.encoding.get("bounds") for one in data.coords.values()}
    return [
        name
        for name, one in data.data_vars.items()
        if one.dtype.kind in "fiub" and name not in bounds and _has_time(one)
        if not str(name).endswith(("_bnds", "_bounds"))
    ]


def _has_time(array: xr.DataArray) -> bool:
    try:
        time_of(array, "")
    except TeleconnectError:
        return False
    return True


def several(given: Any, argument: str) -> list[tuple[str, Any]]:
    """For `Options.sources`: from a list, a dictionary by name, or a Dataset's variables."""
    if isinstance(given, xr.Dataset):
        names = variables_of(given)
        return [(name, given.drop_vars(set(names) - {name})) for name in names]
    if isinstance(given, Mapping):
        return [(str(name), _named(one, name)) for name, one in given.items()]
    if given is None:
        return []
    return [(argument, one) for one in (given if isinstance(given, (list, tuple)) else [given])]


def _named(data: Any, name: str) -> Any:
    if isinstance(data, xr.Dataset) and len(own := variables_of(data)) == 1:
        return data.rename({own[0]: name})
    return data.rename(name) if isinstance(data, xr.DataArray) else data


def _from_pandas(given: Any, argument: str) -> xr.DataArray:
    try:
        if any(kind.kind in "Mm" for kind in (given.dtypes if given.ndim == 2 else [given.dtype])):
            raise TypeError
        values = given.to_numpy(float, na_value=np.nan).reshape(len(given), -1)
    except (TypeError, ValueError):
        raise TeleconnectError(
            f"`{argument}` has columns that are not numbers. Make its dates the index, as with "
            "`set_index`, and drop any text."
        ) from None
    dates = given.index.tz_localize(None) if getattr(given.index, "tz", None) else given.index
    names = given.columns if given.ndim == 2 else [given.name or argument]
    coordinates = {"time": ("time", dates.to_numpy()), "series": list(map(str, names))}
    return xr.DataArray(values, coordinates, ("time", "series"))


def index_table(
    given: Any, argument: str = "index", columns: Any = None, missing: str = ""
) -> IndexTable:
    """From a DataArray, a Dataset, or a pandas Series or DataFrame; `columns` picks some series."""
    if hasattr(given, "to_xarray"):
        given = _from_pandas(given, argument)
    if isinstance(given, xr.Dataset) and (names := variables_of(given)):
        tables = [_table(given[name], given, argument) for name in names]
        table = replace(joined(tables), title=argument)
    elif isinstance(given, xr.DataArray):
        table = _table(given, given, argument)
    else:
        raise TeleconnectError(
            f"`{argument}` is of type {type(given).__name__}, with no dated series. Give a "
            "DataArray or a Dataset with a time coordinate, or a pandas object indexed by date."
        )
    table = without_bookkeeping(table, PROGRESS)
    table = table.pick([] if columns is None else list(map(str, np.ravel(columns))))
    values = table_without_codes(table.values, table.names, argument, missing, PROGRESS)
    return replace(table, values=values)


def _table(array: xr.DataArray, whole: Any, argument: str) -> IndexTable:
    title = str(array.name or argument)
    times = Times.of(array, whole, title)
    others = [one for one in array.dims if one != times.dimension]
    others = [one for one in others if array.sizes[one] > 1] or others[:1] * (array.name is None)
    if len(others) > 1 or array.dtype.kind not in "fiub":
        raise TeleconnectError(
            f"`{argument}` has {array.dtype} values along {listing(array.dims)}. Give numbers "
            "along time and at most one more dimension, as by taking a mean over a region."
        )
    names = distinct(map(str, array[others[0]].values)) if others else [title]
    values = array.transpose(times.dimension, ...).values.reshape(len(times.order), -1)
    values = values[times.order].astype(float)
    return IndexTable(title, times.timeline, names, np.where(np.isfinite(values), values, np.nan))
