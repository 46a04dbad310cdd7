"""Fields at other dates than their components': lagged copies, and a response that follows."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..errors import TeleconnectError, listing
from ..field import Field, S, on_common_dates
from ..prepare import FEWEST_DATES
from ..runtime import limits
from ..runtime.blocks import Centred
from ..runtime.linalg import column_squares
from ..runtime.progress import SILENT, Progress
from ..runtime.stored import STORED_VALUE_BYTES, Stored
from ..series import LaggedCopy, Series
from ..time.joins import Join

_ROUNDING = 1e-10  # the share of a cell's variance below which a copy has only rounding error
_COLUMN_BYTES = 120  # for each column of the copies
_LOADING_BYTES = 16  # for each such column and component


def check_lags(lags: Sequence[int]) -> None:
    """Refuse lags that no set of copies can have."""
    if not lags or len(set(lags)) < len(lags):
        raise TeleconnectError(f"`lag` is '{listing(lags)}'. Give each lag once, as 0,3,6.")
    limits.enforce(len(lags), limits.LAGS, "lags", "Give every second or third in `lag`.")


def select_lagged_months(source: S, lags: Sequence[int], months: str) -> S:
    """Cut a `source` to the `months`, and to the other months that their lagged copies reach."""
    if not months:
        return source
    timeline = source.timeline
    selected_ticks = timeline.ticks[timeline.select(months=months)]
    lagged_ticks = [selected_ticks - lag * timeline.step.stride for lag in (0, *lags)]
    is_reached = np.isin(timeline.ticks, lagged_ticks)
    calendar_months = np.array([date.month for date in timeline.dates])
    return source.take(np.isin(calendar_months, calendar_months[is_reached]))


def lagged_copies(
    members: Sequence[Series],
    lags: Sequence[int],
    months: str = "",
    count: int = 10,
    progress: Progress = SILENT,
) -> Series:
    """Series on the same dates, each at several lags, side by side: [X(t - lag), ...].

    The EOFs of this are the extended EOFs, or multichannel singular spectrum analysis (MSSA). Each
    field was prepared and filled as a whole; a copy is only centred again.

    lags: in calendar steps. At a positive lag the field comes before the components.
    months: those of the dates t. The copies may reach into other months.
    count: how many components the memory budget must have room for.

    >>> both = lagged_copies([Series.from_array(np.array([[0.0], [1], [5], [6]]))], [0, 1])
    >>> both.timeline.labels, both.column(0).tolist(), both.column(1).tolist()
    (['band 2', 'band 3', 'band 4'], [-3.0, 1.0, 2.0], [-2.0, -1.0, 3.0])
    """
    check_lags(lags)
    if list(lags) == [0]:
        return Series.side_by_side(members) if len(members) > 1 else members[0]
    timeline = members[0].timeline
    field = members[0].field
    # For each lag and date t, the row of t - lag, or -1 if there is none.
    rows_by_lag = np.array(
        [timeline.rows_at(timeline.ticks - lag * timeline.step.stride) for lag in lags]
    )
    usable = (rows_by_lag >= 0).all(axis=0) & timeline.select(months=months)
    date_count = int(usable.sum())
    if date_count < FEWEST_DATES:
        raise TeleconnectError(
            f"Only {date_count} dates have all the lags {listing(lags)}: '{field.name}' has "
            f"{timeline.describe()}. Use shorter lags in `lag`, or a longer period."
        )

    column_count = len(lags) * sum(member.size for member in members)
    field.workspace.reserve(
        column_count * (_COLUMN_BYTES + _LOADING_BYTES * count),
        f"{len(lags)} lags of the cells",
        "give fewer lags in `lag`, or lower `count`",
    )
    field.workspace.expect(STORED_VALUE_BYTES * column_count * date_count)

    timeline = timeline.take(usable)
    progress.log(f"At lags {listing(lags)}, the components have {timeline.describe()}.")
    copies = []
    pairs = list(itertools.product(members, zip(lags, rows_by_lag)))
    for member, (lag, rows) in progress.each(pairs):
        copy = _lagged_copy(member, lag, rows[usable], progress.still())
        copies.append(replace(copy, timeline=timeline))
    return Series.side_by_side(copies)


def _lagged_copy(origin: Series, lag: int, rows: np.ndarray, progress: Progress) -> Series:
    """Some `rows` of a series, centred again, with a record of where they came from."""
    timeline = origin.timeline.take(rows)
    series, means = origin.derive(partial(_centre_on_rows, rows), timeline, progress)
    if series is None:
        raise TeleconnectError(
            f"No cell of '{origin.field.name}' varies on the dates at lag {lag}. Choose other "
            "lags in `lag`, or other `months`."
        )
    return replace(series, copy=LaggedCopy(origin, lag, rows, np.concatenate(means)))


def _centre_on_rows(rows: np.ndarray, block: Stored) -> tuple[Centred, np.ndarray]:
    """Some `rows` of a block, centred and in the field's units, and the means that they lost.

    Cells that are constant on those rows, or observed on too few of them, are left out.
    """
    values = block.values[rows] * block.scales
    means = values.mean(axis=0)
    values -= means
    squares = column_squares(values)
    usable = squares > _ROUNDING * block.squares * block.scales**2
    gaps = block.gaps()
    if gaps is not None:
        gaps = gaps[rows]
        usable &= (~gaps).sum(axis=0) >= FEWEST_DATES
        gaps = gaps.compress(usable, axis=1)
    centred = Centred(block.cells[usable], values.compress(usable, axis=1), gaps, squares[usable])
    return centred, means[usable]


def with_lagged_response(
    fields: Sequence[Field], lag: int, progress: Progress = SILENT
) -> list[Series]:
    """As `Series.together`, but each row of the last field is `lag` steps after the others'."""
    if not lag:
        return Series.together(fields, progress)
    predictors = on_common_dates([field.source for field in fields[:-1]])
    response = fields[-1].source
    names = (response.name, predictors[0].name)
    join = Join(response.timeline, predictors[0].timeline, names, [lag])
    progress.log(join.words())

    predictor_rows = join.rows([lag])[0]  # for each date of the response; -1 if there is none
    is_paired = predictor_rows >= 0
    sources = [predictor.take(predictor_rows[is_paired]) for predictor in predictors]
    sources.append(response.take(is_paired))
    paired_fields = [replace(field, source=source) for field, source in zip(fields, sources)]
    return Series.row_by_row(paired_fields, progress)
