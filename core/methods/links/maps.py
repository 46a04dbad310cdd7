"""The maps of a field's links with index series: correlations, regressions and their tests."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...errors import Cancelled, TeleconnectError, listing
from ...field import Coverage, Field
from ...indices.preparing import prepared_like
from ...indices.table import IndexTable
from ...names import distinct
from ...runtime.blocks import Block
from ...runtime.progress import Progress
from ...seasonal import Seasonal, leading_means
from ...stats.correlation import correlate
from ...stats.detrending import SHORTEST_RECORD_WORDS
from ...stats.significance import CorrelationTests
from .regression import Regression
from .shared_trend import SharedTrend


def cell_series(field: Field, cell: int, name: str) -> IndexTable:
    """The prepared series of one `cell` of a field's grid, as an index to correlate with.

    The cell need not be among those that the field analyses. `name` says where it is.
    """
    quiet = Progress(cancelled=field.progress.cancelled)
    is_cell = np.arange(field.grid.size) == cell
    single_cell = replace(field, keep=is_cell, progress=quiet, coverage=Coverage())
    try:
        values = single_cell.join(lambda block: block.values)
    except Cancelled:
        raise
    except TeleconnectError as error:
        raise type(error)(
            f"The cell at {name} has no usable series; try another. {error}"
        ) from None
    return IndexTable(name, single_cell.timeline, [name], values)


def lagged_index(field: Field, index: IndexTable, lags: Sequence[int]) -> IndexTable:
    """An index's series, moved by their lags onto a field's dates.

    lags: one for all the series, one for each, or several for a single series. They count the
        field's steps, but months if it is `Seasonal`. At a positive lag the index comes first.
    """
    count = len(index.names)
    if 1 not in (len(lags), count) and len(lags) != count:
        raise TeleconnectError(
            f"`lag` has {len(lags)} numbers for {count} series. Give one for all, one for each, or "
            "several for a single series in `index_fields`."
        )
    # Column k of the result is the series sources[k] at the lag column_lags[k].
    sources, column_lags = np.broadcast_arrays(np.arange(count), lags)
    values = np.empty((len(field.timeline), len(sources)))
    for lag in dict.fromkeys(lags):
        has_lag = column_lags == lag
        columns = sources[has_lag]
        names = [index.names[column] for column in columns]
        subset = replace(index, names=names, values=index.values[:, columns])
        values[:, has_lag] = _values_at_lag(field, subset, lag)
    table = replace(index, timeline=field.timeline, values=values[:, :count], years=None)
    if len(lags) <= count:
        return table
    names = distinct(f"{index.names[0]} lag {lag}" for lag in lags)
    identities = dict.fromkeys(names, index.identities[index.names[0]])
    return replace(table, names=names, values=values, identities=identities)


def _values_at_lag(field: Field, index: IndexTable, lag: int) -> np.ndarray:
    """The index's values `lag` before each of the field's dates, (dates, series)."""
    if not isinstance(field.source, Seasonal):
        return index.values_for(field.timeline, field.name, lag, field.progress)
    values = leading_means(index, field.timeline, field.name, [lag], field.progress)[0]
    seasons = replace(index, timeline=field.timeline, values=values, years=None)
    return seasons.values_for(field.timeline, field.name)


def prepared_index(field: Field, index: IndexTable, together: bool = False) -> IndexTable:
    """An index that is on a field's dates, prepared as the field is.

    together: use only the dates that all its series have, as a regression on them does.
    """
    values = index.values
    if together:
        any_missing = np.isnan(values).any(axis=1, keepdims=True)
        values = np.where(any_missing, np.nan, values)
    prepared = prepared_like(values, field.timeline, field.preparation)
    for name, before, after in zip(index.names, values.T, prepared.T):
        if np.isnan(after).all():
            raise TeleconnectError(
                f"Nothing is left of the series '{name}' once it is prepared like '{field.name}', "
                f"on the {(~np.isnan(before)).sum()} dates that they share. Use two or more years "
                "in common; or, for a series that is itself a cycle or a trend, set "
                "`preparation.method` to 'none' and switch `detrend` off."
            )
    return replace(index, values=prepared)


def correlation_tests(
    index: IndexTable, method: str, progress: Progress, given_others: bool = False
) -> CorrelationTests:
    """The tests of a prepared index's series, with a warning of those that can have none.

    given_others: test partial correlations, each series given the others.
    """
    tests = CorrelationTests(index.values, index.timeline, method, given_others)
    untested = [name for name, possible in zip(index.names, tests.possible) if not possible]
    if untested:
        progress.warn(
            f"There is no p for {listing(untested)}: the record is too short for a test, which "
            f"needs {SHORTEST_RECORD_WORDS}, or the series is nothing but a cycle and a trend."
        )
    return tests


def correlation_maps(
    series: np.ndarray,
    method: str,
    tests: CorrelationTests | None,
    regression: Regression | None,
    block: Block,
) -> dict[str, np.ndarray]:
    """The result of `correlate` for a block, as named maps that are each (series, cells).

    With `tests` there is also the `p_value`, and with a `regression` its `residuals`.
    """
    r, slope, intercept = correlate(block, series, method)
    maps = {"r": r, "r2": r**2, "slope": slope, "intercept": intercept}
    if tests:
        maps["p_value"] = tests(block, r)
    if regression:
        maps["residuals"] = regression.residuals(block)
    return maps


def with_shared_trend(
    statistic: Callable[[Block], Mapping[str, np.ndarray]], trend: SharedTrend, block: Block
) -> dict[str, np.ndarray]:
    """The maps of a `statistic`, and those that tell how much of them is a shared `trend`."""
    return {**statistic(block), **trend(block)}


def regression_maps(
    regression: Regression, tests: CorrelationTests | None, block: Block
) -> dict[str, np.ndarray]:
    """A `Regression`'s maps, with the `p_value` of each partial `r` if there are `tests`."""
    maps = regression.maps(block)
    if tests:
        maps["p_value"] = tests(block, maps["r"])
    return maps
