"""The options that the functions share, and the fields and index tables that they give."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import xarray as xr

from ..core.errors import TeleconnectError, listing
from ..core.field import Field, Source, positive_weights
from ..core.indices.table import IndexTable
from ..core.io.missing import setting_for_input, settings_by_input
from ..core.io.tables.raw_values import without_raw_values
from ..core.names import distinct
from ..core.prepare import Preparation
from ..core.runtime.workspace import DEFAULT_BUDGET_MB, Workspace
from ..core.seasonal import in_season
from ..core.space.sphere import in_box
from ..core.time.seasons import refuse_season_with_months
from ..core.units.variables import variable_words
from ..results.declared.options import StackOptions
from .calls import PROGRESS, current_call
from .datasets import chosen_array, renamed, variables_of
from .index_tables import index_table
from .places import Places, without_dates
from .sources import XarraySource
from .times import Times
from .values import without_codes

_TABLE_ARGUMENTS = (["index"], ["indices"])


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
    preprocess: str = StackOptions.PREPROCESS.default
    detrend: bool = StackOptions.DETREND.default
    min_valid: float = StackOptions.MIN_VALID.default
    start: Any = ""
    end: Any = ""
    season: Any = ""
    months: Any = ""
    first_date: Any = ""
    step: str = StackOptions.STEP.default
    stamp: str = StackOptions.STAMP.default
    missing: Any = None
    mask: Any = None
    extent: Any = None
    area_weight: Any = StackOptions.AREA_WEIGHT.default
    memory_mb: float = DEFAULT_BUDGET_MB

    def __post_init__(self) -> None:
        refuse_season_with_months(self.season, self.months)

    @cached_property
    def workspace(self) -> Workspace:
        """The workspace that every input of the call shares."""
        return Workspace(self.memory_mb)

    @cached_property
    def _missing_text(self) -> str:
        """`missing` as the plugin's MISSING is written, as in 'data: 0; index: -99'."""
        by_input = self.missing if isinstance(self.missing, Mapping) else {"": self.missing}
        parts = []
        for name, codes in by_input.items():
            text = "" if codes is None else "; ".join(map(str, np.ravel(codes)))
            parts.append(f"{name}: {text}" if name else text)
        return "; ".join(parts)

    def table(self, data: Any, argument: str = "index", columns: Any = None) -> IndexTable:
        """Return the `index_table` of an argument, without the codes that `missing` has for it."""
        table = index_table(
            data, argument, columns, setting_for_input(self._missing_text, [argument])
        )
        if argument == "index" and columns is None:  # `indices` are searched, so all of them stay
            return without_raw_values(table, PROGRESS)
        return table

    def sources(self, inputs: Sequence[tuple[str, Any]], grid: bool = False) -> list[XarraySource]:
        """Return a source for each input, within the period.

        inputs: pairs of an argument's name and its value.
        grid: whether they must all have the cells of the first.
        """
        arguments = [argument for argument, _ in inputs]
        parents = [data for _, data in inputs]
        arrays = [chosen_array(data, argument, self.variable) for argument, data in inputs]
        names = distinct(str(array.name or argument) for array, argument in zip(arrays, arguments))
        aliases = [[argument, name] for argument, name in zip(arguments, names)]
        main_input = 0 if len(inputs) == 1 else None
        codes = settings_by_input(self._missing_text, [*aliases, *_TABLE_ARGUMENTS], main_input)
        sources: list[XarraySource] = []
        for array, parent, name, missing in zip(arrays, parents, names, codes):
            template = sources[0] if grid and sources else None
            sources.append(self._labelled(array, parent, name, missing, template))
        if any(array.chunks is not None for array in arrays):
            from .on_dask import on_dask

            return on_dask(sources, self.memory_mb)
        return sources

    def _labelled(
        self,
        array: xr.DataArray,
        parent: Any,
        name: str,
        missing: str,
        template: XarraySource | None,
    ) -> XarraySource:
        """Date, place and mask one array. With a `template`, it is put on the cells of that."""
        times = Times.of(array, parent, name, self.stamp, self.first_date, self.step)
        if template is None:
            places = Places(array, times.dimension, parent, name)
            on_grid = array
        else:
            places = template.grid
            on_grid = _on_grid(array, times, template, name)
        values = without_codes(places.ordered(on_grid), array, parent, name, missing)
        units = str(array.attrs.get("units", ""))
        titles = [str(array.attrs.get(key, "")) for key in ("long_name", "standard_name")]
        description = " ".join(titles).strip()
        long_name = titles[0] or titles[1]
        current_call().variables[name] = variable_words(
            f"{name} ({long_name})" if long_name else name
        )
        source = XarraySource(
            values, times.order, times.timeline, times, places, name, units, description
        )
        return source.take(times.timeline.select(self.start, self.end))

    def source(self, data: Any) -> XarraySource:
        """Return the source of a single input, within the period and `months`."""
        return self.in_months(self.sources([("data", data)])[0])

    def in_months(self, source: XarraySource) -> XarraySource:
        """Cut a source to `months`."""
        return source.take(source.timeline.select(months=self.months))

    def in_season(self, source: Source, earlier: int = 0) -> Source:
        """Reduce a source to one value a year, if there is a `season`. `field` does this itself.

        earlier: by how many months to move the season back.
        """
        return in_season(source, self.season, earlier, PROGRESS)

    def field(self, source: Source, masked: bool = True, method: str = "") -> Field:
        """Return a source's prepared field.

        masked: whether `mask`, `extent` and an array of `area_weight` apply to it.
        method: replaces `preprocess`, and keeps the trend.
        """
        keep = self._cells_in_area(source.grid) if masked else None
        weigh = self._weighing(source.grid, masked)
        source = self.in_season(source)
        if method:
            preparation = Preparation(method, False, self.min_valid)
        else:
            preparation = Preparation(self.preprocess, self.detrend, self.min_valid)
        return Field(source, preparation, keep, weigh, self.workspace, PROGRESS)

    def _weighing(self, grid: Places, masked: bool) -> Callable[[], np.ndarray] | None:
        """Return a function that gives the cells' weights, or None for equal ones."""
        is_flag = isinstance(self.area_weight, (bool, np.bool_))
        if is_flag and not self.area_weight:
            return None
        if is_flag or not masked:
            return grid.weights
        weights = np.nan_to_num(grid.flat(self.area_weight, "area_weight"))
        return partial(positive_weights, weights)

    def _cells_in_area(self, grid: Places) -> np.ndarray | None:
        """Flag the cells within `mask` and `extent`. None stands for all."""
        if self.mask is None and self.extent is None:
            return None
        keep = np.ones(grid.size, bool)
        if self.mask is not None:
            keep = np.nan_to_num(grid.flat(self.mask, "mask")) != 0
        if self.extent is not None:
            keep &= in_box(*grid.degrees, _box(self.extent))
        if not keep.any():
            raise TeleconnectError(
                f"No cell of '{grid.name}' lies in `mask` and `extent`. Choose an area that "
                "overlaps its longitudes and latitudes."
            )
        return keep


def _box(extent: Any) -> tuple[float, float, float, float]:
    """Read west, east, south and north from four numbers, or from a text with commas."""
    try:
        edges = extent.split(",") if isinstance(extent, str) else extent
        west, east, south, north = map(float, edges)
    except (TypeError, ValueError):
        raise TeleconnectError(
            f"`extent` is {extent!r:.60}. Give (west, east, south, north) in degrees."
        ) from None
    return west, east, south, north


def _on_grid(array: xr.DataArray, times: Times, template: XarraySource, name: str) -> xr.DataArray:
    """Give an array the cells of `template`, and the name of its dimension of time."""
    if set(array.dims) - {times.dimension} != set(template.grid.dims):
        raise TeleconnectError(
            f"'{name}' is not on the grid of '{template.name}', whose maps have the dimensions "
            f"{listing(template.grid.dims)}. Bring it there first, as with xarray's `interp_like`."
        )
    array = template.grid.aligned(without_dates(array, times.dimension), f"'{name}'")
    return array.rename({times.dimension: template.times.dimension})


def named_inputs(data: Any, argument: str) -> list[tuple[str, Any]]:
    """List the inputs in one argument, for `Options.sources`.

    data: a list, a dictionary by name, a Dataset of several variables, one array, or None.
    """
    if data is None:
        return []
    if isinstance(data, xr.Dataset):
        names = variables_of(data)
        return [(name, data.drop_vars(set(names) - {name})) for name in names]
    if isinstance(data, Mapping):
        return [(str(name), renamed(item, name)) for name, item in data.items()]
    if isinstance(data, (list, tuple)):
        return [(argument, item) for item in data]
    return [(argument, data)]
