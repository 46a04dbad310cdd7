"""Whether a component comes out again when the record's years are drawn anew."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..errors import require_kind
from ..runtime.blocks import runs
from ..runtime.linalg import column_squares
from ..runtime.progress import Progress
from ..series import Series
from ..stats.memory import dates_for_variance
from ..stats.resampling import resampled_rows
from .modes import ROBUST_PERCENT, Modes, check_count
from .refits import Refits, Thinned

RESAMPLES = 50
RECURS = 0.7  # |r|
FEWEST_DATES = 20
SOUGHT = 10  # in each refit at least, so that asking for fewer does not make them look less stable
_SLOW, _THIRDS = 15, 12
_MOST_CELLS = 10_000
_CELL_VALUES = 2**22  # of the thinned cells; fixed, so that the memory budget changes no result
_AT_ONCE = 2**19  # values in an array over resamples


@dataclass(frozen=True)
class Resampling:
    """How many resamples test a result, and their seed. With none it is not tested."""

    count: int = RESAMPLES
    seed: int = 0

    def divide(self, progress: Progress) -> tuple[Progress, Progress]:
        """The stretches of a `progress` bar for the fit and for its test."""
        middle = 0.6 if self.count else 1
        return progress.part(0, middle), progress.part(middle, 1)


UNTESTED = Resampling(0)
# Gives each resample's components, on the whole record: (k, resamples, dates).
Refit = Callable[[Refits], list[np.ndarray]]


def check_call(count: int, resampling: Resampling, **series: Series | None) -> None:
    """Refuse a decomposition's arguments if they are of the wrong kind."""
    for name, one in series.items():
        if one is not None or name == "series":
            require_kind(name, one, Series, "Series.from_array(values), or use teleconnect.api")
    check_count(count)
    require_kind("resampling", resampling, Resampling, "one such as Resampling(50)")


def testable(dates: int, resampling: Resampling, progress: Progress) -> bool:
    """Whether a test is asked for, and the record is long enough for it."""
    if resampling.count and dates < FEWEST_DATES:
        progress.warn(
            f"The record is too short to test the components: it has {dates} dates, and "
            f"{FEWEST_DATES} are needed."
        )
    return bool(resampling.count) and dates >= FEWEST_DATES


def with_stability(modes: Modes, refit: Refit, resampling: Resampling, progress: Progress) -> Modes:
    """The `modes` with the percent of resamples in which each component recurs.

    The prepared dates are drawn again in blocks, and the method is refitted on a thinned grid. Its
    cell weights are applied to the whole record, and those series made orthogonal in turn. A
    component recurs if one of them correlates with it at |r| ≥ `RECURS`.

    Every resample holds the same few swings of a slow component, even if they are noise. So one
    that is worth under `_SLOW` dates must also recur in unbroken thirds of the record, and gets the
    lower of the two shares.
    """
    series, dates = modes.series, modes.series.date_count
    if not testable(dates, resampling, progress):
        return modes
    most = min(_MOST_CELLS, max(_CELL_VALUES // dates, 200))
    cells = Thinned.of(series, most, progress.part(0, 0.1))
    rows = resampled_rows(series.timeline, resampling.count, resampling.seed)
    percent = _recurring(modes, refit, cells, rows, progress.part(0.1, 0.85))
    worth = np.array([dates_for_variance(one, series.timeline) for one in modes.components.T])
    if (doubtful := (worth < _SLOW) & (percent >= ROBUST_PERCENT)).any():
        thirds = (np.arange(_THIRDS)[:, None] * dates // _THIRDS + np.arange(dates // 3)) % dates
        apart = _recurring(modes, refit, cells, thirds, progress.part(0.85, 1))
        percent = np.where(doubtful, np.minimum(percent, apart), percent)
    return replace(modes, stability_percent=percent)


def _recurring(
    modes: Modes, refit: Refit, cells: Thinned, rows: np.ndarray, progress: Progress
) -> np.ndarray:
    """The percent of the samples of `rows`, (samples, their dates), in which each recurs."""
    units = modes.components / np.sqrt(column_squares(modes.components))
    each = max(len(cells.weights), len(units) * (10 + units.shape[1]))
    spans, recurrences = runs(len(rows), each, _AT_ONCE), np.zeros(units.shape[1])
    for number, span in enumerate(spans):
        refits = Refits(cells, rows[span], progress.share(number, len(spans)))
        for found in np.stack(refit(refits), axis=2):
            basis, sizes = np.linalg.qr(found - found.mean(axis=0))
            real = np.abs(np.diag(sizes)) > 1e-9 * np.abs(sizes).max()
            recurrences += (np.abs(units.T @ basis[:, real]) >= RECURS).any(axis=1)
    return 100 * recurrences / len(rows)
