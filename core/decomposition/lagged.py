"""Fields at other dates than their components': lagged copies, and a response that follows."""

from __future__ import annotations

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
from ..runtime.stored import Stored
from ..series import LaggedCopy, Series
from ..time.joins import Join

_STILL = 1e-10  # the share of a cell's variance below which a copy has only rounding error
_COLUMN_BYTES, _LOADING_BYTES = 120, 16


def check_lags(lags: Sequence[int]) -> None:
    """Refuse lags that no set of copies can have."""
    if not lags or len(set(lags)) < len(lags):
        raise TeleconnectError(f"`lag` is '{listing(lags)}'. Give each lag once, as 0,3,6.")
    limits.enforce(len(lags), limits.LAGS, "lags", "Give every second or third in `lag`.")


def with_reach(source: S, lags: Sequence[int], months: str) -> S:
    """The `months`, and the months that lie any of the `lags` before their dates."""
    dates = source.timeline
    if not months:
        return source
    chosen = dates.ticks[dates.select(months=months)]
    reached = np.isin(dates.ticks, [chosen - lag * dates.step.stride for lag in (0, *lags)])
    own = np.array([date.month for date in dates.dates])
    return source.take(np.isin(own, own[reached]))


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
    dates, field = members[0].timeline, members[0].field
    rows = np.array([dates.rows_at(dates.ticks - lag * dates.step.stride) for lag in lags])
    whole = (rows >= 0).all(axis=0) & dates.select(months=months)
    if whole.sum() < FEWEST_DATES:
        raise TeleconnectError(
            f"Only {whole.sum()} dates have all the lags {listing(lags)}: '{field.name}' has "
            f"{dates.describe()}. Use shorter lags in `lag`, or a longer period."
        )
    columns = len(lags) * sum(one.size for one in members)
    what, size = f"{len(lags)} lags of the cells", _COLUMN_BYTES + _LOADING_BYTES * count
    field.workspace.reserve(columns * size, what, "give fewer lags in `lag`, or lower `count`")
    field.workspace.expect(4 * columns * int(whole.sum()))
    timeline = dates.take(whole)
    progress.log(f"At lags {listing(lags)}, the components have {timeline.describe()}.")
    pairs = [(one, lag, own[whole]) for one in members for lag, own in zip(lags, rows)]
    copies = [_copy(*pair, progress.still()) for pair in progress.each(pairs)]
    return Series.side_by_side([replace(one, timeline=timeline) for one in copies])


def _copy(origin: Series, lag: int, rows: np.ndarray, progress: Progress) -> Series:
    made, means = origin.derive(partial(_on_rows, rows), origin.timeline.take(rows), progress)
    if made is None:
        raise TeleconnectError(
            f"No cell of '{origin.field.name}' varies on the dates at lag {lag}. Choose other "
            "lags in `lag`, or other `months`."
        )
    return replace(made, copy=LaggedCopy(origin, lag, rows, np.concatenate(means)))


def _on_rows(rows: np.ndarray, block: Stored) -> tuple[Centred, np.ndarray]:
    """Centred, with the means. Cells that are constant or unseen on those rows are left out."""
    values, gaps = block.values[rows] * block.scales, block.gaps()
    means = values.mean(axis=0)
    values -= means
    squares = column_squares(values)
    kept = squares > _STILL * block.squares * block.scales**2
    if gaps is not None:
        kept &= (~gaps[rows]).sum(axis=0) >= FEWEST_DATES
        gaps = gaps[rows].compress(kept, axis=1)
    found = Centred(block.cells[kept], values.compress(kept, axis=1), gaps, squares[kept])
    return found, means[kept]


def followed_by(fields: Sequence[Field], lag: int, progress: Progress = SILENT) -> list[Series]:
    """As `Series.together`, but each row of the last field is `lag` steps after the others'."""
    if not lag:
        return Series.together(fields, progress)
    first, later = on_common_dates([one.source for one in fields[:-1]]), fields[-1].source
    join = Join(later.timeline, first[0].timeline, (later.name, first[0].name), [lag])
    progress.log(join.words())
    rows = join.rows([lag])[0]
    sources = [*(one.take(rows[rows >= 0]) for one in first), later.take(rows >= 0)]
    return Series.row_by_row([replace(f, source=s) for f, s in zip(fields, sources)], progress)
