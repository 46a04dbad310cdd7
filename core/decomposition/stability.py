"""Whether a component comes out again when the record's years are drawn anew."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..errors import require_kind
from ..runtime.blocks import chunk_slices
from ..runtime.linalg import column_squares, project_out, safe_divide
from ..runtime.progress import Progress
from ..series import Series
from ..stats.effective_size import effective_sample_size
from ..stats.polynomials import polynomial_basis
from ..stats.resampling import block_bootstrap
from .grades import FAIRLY_STABLE_PERCENT, STABLE_PERCENT
from .modes import Modes, check_count, orthonormal
from .refits import Refits, Thinned

RESAMPLES = 50
ROUNDS = 10  # with the usual resamples, the standard error at a grade's edge is then 2.2 or less
_ENOUGH_RESAMPLES = 1000  # no further round is begun
_CLEAR_OF_EDGE = 2.33  # standard errors; chance takes a share so far once in a hundred times
RECURS = 0.7  # |r|
FEWEST_DATES = 20
SOUGHT = 10  # in each refit at least, so that asking for fewer does not make them look less stable
_SLOW, _THIRDS = 15, 12
_MOST_CELLS = 10_000
_CELL_VALUES = 2**22  # of the thinned cells; fixed, so that the memory budget changes no result
_AT_ONCE = 2**19  # values in an array over resamples


@dataclass(frozen=True)
class Resampling:
    """How many resamples test a result, and their seed. With none it is not tested.

    rounds: how many times that `count` may be drawn for a share that is near a grade's edge.
    """

    count: int = RESAMPLES
    seed: int = 0
    rounds: int = ROUNDS

    def percent(
        self, draw: Callable[[int, Progress], np.ndarray], progress: Progress
    ) -> np.ndarray:
        """Each component's percent of recurrences, from as many rounds as its grade needs.

        A share is final once it is `_CLEAR_OF_EDGE` binomial standard errors from both edges, so
        it does not depend on how many rounds the other components need.

        draw: given a seed, each component's percent in `count` resamples.
        """
        edges = np.array([[FAIRLY_STABLE_PERCENT], [STABLE_PERCENT]])
        rounds = min(self.rounds, -(-_ENOUGH_RESAMPLES // self.count))
        percent = draw(self.seed, progress.share(0, rounds))
        total = percent.copy()
        undecided = np.ones(len(percent), bool)
        for done in range(1, rounds):
            errors = np.sqrt(edges * (100 - edges) / (done * self.count))
            undecided &= (np.abs(percent - edges) < _CLEAR_OF_EDGE * errors).any(axis=0)
            if not undecided.any():
                break
            total += draw(self.seed + (done << 32), progress.share(done, rounds))
            percent = np.where(undecided, total / (done + 1), percent)
        return percent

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

    def draw(seed: int, stretch: Progress) -> np.ndarray:
        rows = block_bootstrap(series.timeline, resampling.count, seed)
        return _recurring(modes, refit, cells, rows, stretch)

    percent = resampling.percent(draw, progress.part(0.1, 0.85))
    worth = np.array([effective_sample_size(one, series.timeline) for one in modes.components.T])
    if (slow := (worth < _SLOW) & (percent >= FAIRLY_STABLE_PERCENT)).any():
        thirds = (np.arange(_THIRDS)[:, None] * dates // _THIRDS + np.arange(dates // 3)) % dates
        apart = _recurring(modes, refit, cells, thirds, progress.part(0.85, 1))
        percent = np.where(slow, np.minimum(percent, apart), percent)
    detrended = _without_trends(modes, refit, cells, progress.still())
    return replace(modes, stability_percent=percent, detrended=detrended)


def _without_trends(
    modes: Modes, refit: Refit, cells: Thinned, progress: Progress
) -> np.ndarray | None:
    """The components that *Remove trends* would give, if any of the `modes` holds a trend."""
    preparation = modes.series.field.preparation
    if preparation.detrend or not any(shape.has_slope for shape in modes.time_shapes):
        return None
    line = polynomial_basis(modes.series.timeline, 1).astype(np.float32)
    values = project_out(line, cells.values)
    if preparation.method in ("standardized", "zscore"):
        values *= np.sqrt(safe_divide(column_squares(cells.values), column_squares(values), 0.0))
    every_date = np.arange(len(values))[None]
    components = refit(Refits(Thinned(values, cells.weights), every_date, progress))
    return orthonormal(np.vstack(components).T).T


def _recurring(
    modes: Modes, refit: Refit, cells: Thinned, rows: np.ndarray, progress: Progress
) -> np.ndarray:
    """The percent of the samples of `rows`, (samples, their dates), in which each recurs."""
    units = modes.components / np.sqrt(column_squares(modes.components))
    each = max(len(cells.weights), len(units) * (10 + units.shape[1]))
    spans, recurrences = chunk_slices(len(rows), each, _AT_ONCE), np.zeros(units.shape[1])
    for number, span in enumerate(spans):
        refits = Refits(cells, rows[span], progress.share(number, len(spans)))
        for found in np.stack(refit(refits), axis=2):
            basis, sizes = np.linalg.qr(found - found.mean(axis=0))
            real = np.abs(np.diag(sizes)) > 1e-9 * np.abs(sizes).max()
            recurrences += (np.abs(units.T @ basis[:, real]) >= RECURS).any(axis=1)
    return 100 * recurrences / len(rows)
