"""Whether a component comes out again when the record's years are drawn anew."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..errors import require_kind
from ..runtime.blocks import chunk_slices
from ..runtime.linalg import column_squares, project_out, safe_divide, unit_columns
from ..runtime.progress import Progress
from ..series import Series
from ..stats.effective_size import effective_sample_size
from ..stats.polynomials import polynomial_basis
from ..stats.resampling import block_bootstrap
from ..timeline import Timeline
from .grades import FAIRLY_STABLE_PERCENT, STABLE_PERCENT
from .modes import Modes, check_count, orthonormal
from .refits import Refits, ThinnedCells, cell_limit

RESAMPLES = 50
ROUNDS = 10  # with the usual resamples, the standard error at a grade's edge is then 2.2 or less
RECURRENCE_R = 0.7  # the |r| with a refitted component at which a component recurs
FEWEST_DATES = 20
# A refit seeks at least so many, so that asking for fewer does not make them look less stable.
FEWEST_REFIT_COMPONENTS = 10

_ENOUGH_RESAMPLES = 1000  # no further round is begun
_CLEAR_OF_EDGE = 2.33  # standard errors; chance takes a share so far once in a hundred times
_SEED_STRIDE = 2**32  # between the seeds of successive rounds
_SLOW_SAMPLE_SIZE = 15  # a component with a smaller effective sample size is slow
_THIRDS = 12  # how many thirds of the record test a slow component
_MOST_CELLS = 10_000
_MOST_CELL_VALUES = 2**22  # dates × thinned cells
_BATCH_VALUES = 2**19  # in an array over the resamples that are refitted together
_RANK_TOLERANCE = 1e-9  # a refitted component that adds relatively less is only rounding error


@dataclass(frozen=True)
class Resampling:
    """How a result's stability is tested.

    count: the resamples in a round. With 0 the result is not tested.
    seed: that of the random draws.
    rounds: how many times that `count` may be drawn for a share that is near a grade's edge.
    """

    count: int = RESAMPLES
    seed: int = 0
    rounds: int = ROUNDS

    def percent(
        self, draw: Callable[[int, Progress], np.ndarray], progress: Progress
    ) -> np.ndarray:
        """Each component's percent of recurrences, from as many rounds as its grade needs.

        At an edge of p percent, n resamples have the binomial standard error sqrt(p (100 - p) / n).
        A share is final once it is `_CLEAR_OF_EDGE` such errors from both edges, so it does not
        depend on how many rounds the other components need.

        draw: given a seed, each component's percent in `count` resamples.
        """
        edges = np.array([[FAIRLY_STABLE_PERCENT], [STABLE_PERCENT]])
        rounds = min(self.rounds, math.ceil(_ENOUGH_RESAMPLES / self.count))
        percent = draw(self.seed, progress.share(0, rounds))
        total = percent.copy()
        undecided = np.ones(len(percent), bool)
        for rounds_done in range(1, rounds):
            resample_count = rounds_done * self.count
            errors = np.sqrt(edges * (100 - edges) / resample_count)
            near_edge = np.abs(percent - edges) < _CLEAR_OF_EDGE * errors
            undecided &= near_edge.any(axis=0)
            if not undecided.any():
                break
            seed = self.seed + rounds_done * _SEED_STRIDE
            total += draw(seed, progress.share(rounds_done, rounds))
            percent = np.where(undecided, total / (rounds_done + 1), percent)
        return percent

    def divide(self, progress: Progress) -> tuple[Progress, Progress]:
        """Split a `progress` bar into a part for the fit and a part for its test."""
        middle = 0.6 if self.count else 1
        return progress.part(0, middle), progress.part(middle, 1)


UNTESTED = Resampling(0)
# Fits a method to each resample. Gives its k components on the whole record, (resamples, dates).
Refit = Callable[[Refits], list[np.ndarray]]


def check_arguments(
    count: int, resampling: Resampling, series: Series, response: Series | None = None
) -> None:
    """Refuse a decomposition's arguments if they are of the wrong kind."""
    remedy = "Series.from_array(values), or use teleconnect.api"
    require_kind("series", series, Series, remedy)
    if response is not None:
        require_kind("response", response, Series, remedy)
    check_count(count)
    require_kind("resampling", resampling, Resampling, "one such as Resampling(50)")


def should_test(date_count: int, resampling: Resampling, progress: Progress) -> bool:
    """Whether a test is asked for and possible. It warns if the record is too short."""
    if not resampling.count:
        return False
    if date_count < FEWEST_DATES:
        progress.warn(
            f"The record is too short to test the components: it has {date_count} dates, and "
            f"{FEWEST_DATES} are needed."
        )
        return False
    return True


def effective_sizes(components: np.ndarray, timeline: Timeline) -> np.ndarray:
    """How many independent dates each of the `components`, (dates, k), is worth."""
    return np.array([effective_sample_size(component, timeline) for component in components.T])


def with_stability(modes: Modes, refit: Refit, resampling: Resampling, progress: Progress) -> Modes:
    """The `modes` with the percent of resamples in which each component recurs.

    The prepared dates are drawn again by a block bootstrap, and the method is refitted on a thinned
    grid. Its cell weights are applied to the whole record, and those series are made orthogonal in
    turn. A component recurs if one of them correlates with it at |r| ≥ `RECURRENCE_R`.

    Every resample holds the same few swings of a slow component, even if they are noise. So a slow
    component that passes must also recur in unbroken thirds of the record, and gets the lower of
    the two shares.

    The result also has the `detrended` components, which come from the same thinned grid.
    """
    series = modes.series
    date_count = series.date_count
    if not should_test(date_count, resampling, progress):
        return modes
    most_cells = cell_limit(_MOST_CELLS, _MOST_CELL_VALUES, date_count)
    cells = ThinnedCells.of(series, most_cells, progress.part(0, 0.1))

    def draw(seed: int, round_progress: Progress) -> np.ndarray:
        rows = block_bootstrap(series.timeline, resampling.count, seed)
        return _recurrence_percent(modes, refit, cells, rows, round_progress)

    percent = resampling.percent(draw, progress.part(0.1, 0.85))

    is_slow = effective_sizes(modes.components, series.timeline) < _SLOW_SAMPLE_SIZE
    needs_thirds = is_slow & (percent >= FAIRLY_STABLE_PERCENT)
    if needs_thirds.any():
        thirds = _thirds(date_count)
        in_thirds = _recurrence_percent(modes, refit, cells, thirds, progress.part(0.85, 1))
        percent = np.where(needs_thirds, np.minimum(percent, in_thirds), percent)

    detrended = _detrended_components(modes, refit, cells, progress.still())
    return replace(modes, stability_percent=percent, detrended=detrended)


def _thirds(date_count: int) -> np.ndarray:
    """The rows of thirds of the record, which start at even intervals and wrap round its end."""
    starts = np.arange(_THIRDS) * date_count // _THIRDS
    offsets = np.arange(date_count // 3)
    return (starts[:, None] + offsets) % date_count


def _recurrence_percent(
    modes: Modes, refit: Refit, cells: ThinnedCells, rows: np.ndarray, progress: Progress
) -> np.ndarray:
    """The percent of the resamples, whose `rows` are (resamples, any), in which each recurs."""
    originals = unit_columns(modes.components)
    date_count, count = originals.shape
    values_per_resample = max(len(cells.weights), date_count * (10 + count))
    batches = chunk_slices(len(rows), values_per_resample, _BATCH_VALUES)
    recurrences = np.zeros(count)
    for number, batch in enumerate(batches):
        refits = Refits(cells, rows[batch], progress.share(number, len(batches)))
        for refitted in np.stack(refit(refits), axis=2):
            recurrences += _recurs(originals, refitted)
    return 100 * recurrences / len(rows)


def _recurs(originals: np.ndarray, refitted: np.ndarray) -> np.ndarray:
    """Flags the unit `originals` that are like one of the `refitted`. Both have the dates first."""
    basis, triangle = np.linalg.qr(refitted - refitted.mean(axis=0))
    lengths = np.abs(np.diag(triangle))
    is_independent = lengths > _RANK_TOLERANCE * np.abs(triangle).max()
    r = originals.T @ basis[:, is_independent]
    return (np.abs(r) >= RECURRENCE_R).any(axis=1)


def _detrended_components(
    modes: Modes, refit: Refit, cells: ThinnedCells, progress: Progress
) -> np.ndarray | None:
    """The components that *Remove trends* would give, as orthonormal columns.

    None if the trends were removed, or if no component has one.
    """
    preparation = modes.series.field.preparation
    has_trend = not preparation.detrend and any(shape.has_slope for shape in modes.time_shapes)
    if not has_trend:
        return None
    line = polynomial_basis(modes.series.timeline, 1).astype(np.float32)
    values = project_out(line, cells.values)
    if preparation.method in ("standardized", "zscore"):
        # These preparations would give each cell its full variance back.
        variance_ratios = safe_divide(column_squares(cells.values), column_squares(values), 0.0)
        values *= np.sqrt(variance_ratios)
    every_date = np.arange(len(values))[None]
    refits = Refits(ThinnedCells(values, cells.weights), every_date, progress)
    components = np.vstack(refit(refits)).T
    return orthonormal(components).T
