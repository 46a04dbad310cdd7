"""The maps of a field's links with index series: correlations, regressions and their tests."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...errors import TeleconnectError, listing
from ...field import Field
from ...indices.preparing import prepared_like
from ...indices.table import IndexTable
from ...io.names import distinct
from ...runtime.blocks import Block
from ...runtime.progress import Progress
from ...seasonal import Seasonal, leading_means
from ...stats.correlation import correlate
from ...stats.detrending import SHORTEST_RECORD_WORDS
from ...stats.significance import CorrelationTests
from .regression import Regression
from .shared_trend import SharedTrend


def cell_series(field: Field, cell: int, name: str) -> IndexTable:
    """The prepared series of one `cell` of a field's grid, chosen or not, to correlate with."""
    quiet = Progress(cancelled=field.progress.cancelled)
    alone = replace(field, keep=np.arange(field.grid.size) == cell, progress=quiet)
    try:
        values = alone.join(lambda block: block.values)
    except TeleconnectError as error:
        raise type(error)(
            f"The cell at {name} has no usable series; try another. {error}"
        ) from None
    return IndexTable(name, alone.timeline, [name], values)


def lagged_index(field: Field, index: IndexTable, lags: Sequence[int]) -> IndexTable:
    """An index's series on a field's dates.

    lags: one for all the series, one for each, or several for a single series. They count the
        field's steps, but months if it is `Seasonal`.
    """
    count = len(index.names)
    if 1 not in (len(lags), count) and len(lags) != count:
        raise TeleconnectError(
            f"`lag` has {len(lags)} numbers for {count} series. Give one for all, one for each, or "
            "several for a single series in `index_fields`."
        )
    columns, steps = np.broadcast_arrays(np.arange(count), lags)
    values = np.empty((len(field.timeline), len(columns)))
    for lag in dict.fromkeys(lags):
        chosen = columns[steps == lag]
        some = replace(
            index, names=[index.names[c] for c in chosen], values=index.values[:, chosen]
        )
        values[:, steps == lag] = _values_at(field, some, lag)
    table = replace(index, timeline=field.timeline, values=values[:, :count], years=None)
    if len(lags) <= count:
        return table
    names = distinct(f"{index.names[0]} lag {lag}" for lag in lags)
    identities = dict.fromkeys(names, index.identities[index.names[0]])
    return replace(table, names=names, values=values, identities=identities)


def _values_at(field: Field, index: IndexTable, lag: int) -> np.ndarray:
    """(the field's dates, series): the index one `lag` earlier."""
    if not isinstance(field.source, Seasonal):
        return index.values_for(field.timeline, field.name, lag, field.progress)
    values = leading_means(index, field.timeline, field.name, [lag], field.progress)[0]
    seasons = replace(index, timeline=field.timeline, values=values, years=None)
    return seasons.values_for(field.timeline, field.name)


def prepared_index(field: Field, index: IndexTable, together: bool = False) -> IndexTable:
    """An index that is on a field's dates, prepared like it; `together`, on those that all have."""
    values = index.values
    if together:
        values = np.where(np.isnan(values).any(axis=1, keepdims=True), np.nan, values)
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
    """The tests of a prepared index's series, with a warning of those that can have none."""
    tests = CorrelationTests(index.values, index.timeline, method, given_others)
    if untested := [name for name, can in zip(index.names, tests.possible) if not can]:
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
    """`correlate` as named maps, with `p_value` and `residuals` if their makers are given."""
    r, slope, intercept = correlate(block, series, method)
    found = {"r": r, "r2": r**2, "slope": slope, "intercept": intercept}
    if tests:
        found["p_value"] = tests(block, r)
    return {**found, "residuals": regression.residuals(block)} if regression else found


def with_shared_trend(
    statistic: Callable[[Block], Mapping[str, np.ndarray]], trend: SharedTrend, block: Block
) -> dict[str, np.ndarray]:
    """The maps of a `statistic`, and those that tell how much of them is a shared `trend`."""
    return {**statistic(block), **trend(block)}


def regression_maps(
    regression: Regression, tests: CorrelationTests | None, block: Block
) -> dict[str, np.ndarray]:
    """A `Regression`'s maps, with the `p_value` of each partial `r` if there are `tests`."""
    found = regression.maps(block)
    return {**found, "p_value": tests(block, found["r"])} if tests else found
