"""Filling a field's gaps from its own modes, as many as help to guess values that were hidden."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..prepare import Fit
from ..runtime.blocks import Block, chunk_slices
from ..runtime.linalg import column_squares, safe_divide
from ..runtime.progress import SILENT, Progress
from ..runtime.workspace import Workspace
from ..stats.cycle import Cycle
from ..stats.smooth_cycle import SmoothCycle
from ..timeline import Timeline
from .hiding import hidden_patches, sample_columns
from .reconstruction import Reconstruction, TemporalModes

NO_LIMITS = (np.inf, -np.inf)
COUNTS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
_GAIN = 0.99  # more modes must bring the error below this share of the best so far
_USEFUL = 0.98  # and below this share of that with none
_PLAIN = 0.9  # below this, it needs no test against chance
_PATIENCE = 2  # modes of equal strength help only together, so one failure does not end the search
_SEARCH, _FINAL = (0.01, 12), (0.002, 40)  # the change at which gaps have settled; most rounds
_SAMPLE_BYTES = 26  # for each value of the sample, over all its working copies


@dataclass(frozen=True, eq=False)
class Learned:
    """What a sample of cells showed.

    modes: those to fill with.
    trial: as many, learned without the `hidden` values of the sample, (dates, its cells).
    errors: by the number of modes tried, the r.m.s. error on those values, over that with none.
        Each cell counts in its own standard deviations.
    """

    modes: TemporalModes
    trial: TemporalModes
    hidden: np.ndarray
    errors: dict[int, float]

    @property
    def count(self) -> int:
        """The number of modes."""
        return self.modes.count

    def source(self) -> str:
        """How the gaps were filled, to end a sentence."""
        if not self.count:
            return "with zero anomaly, as no modes guessed hidden values better than that"
        return f"from {self.count} mode{'s' * (self.count > 1)}"

    def words(self) -> str:
        """The same, and how well."""
        if not self.count:
            return self.source()
        return (
            f"{self.source()}. On {self.hidden.sum():,} hidden values the r.m.s. error was "
            f"{100 * self.errors[self.count]:.0f}% of that of zero anomaly"
        )


def sample_of(size: int, dates: int, workspace: Workspace) -> np.ndarray:
    """The columns to learn from, if the memory budget has room for them."""
    columns = sample_columns(size, dates)
    workspace.require_temporary(
        _SAMPLE_BYTES * dates * len(columns),
        f"filling the gaps of {dates:,} dates",
        "use fewer dates, through `start`, `end`, `months` or `aggregation`",
    )
    return columns


def learn(sample: np.ndarray, cycle: Cycle, progress: Progress = SILENT) -> Learned:
    """Find the modes of a `sample` of prepared cells, float32 (dates, cells) with NaN in gaps.

    Some observed values are hidden, and modes are added while the error on those falls by more
    than chance would make it. `cycle` is that of the preparation. The sample is overwritten.

    >>> random = np.random.default_rng(0)
    >>> noise = np.float32(random.standard_normal((60, 200)))
    >>> noise[random.random(noise.shape) < 0.2] = np.nan
    >>> wave = np.float32(3 * np.sin(np.arange(60)))[:, None]
    >>> cycle = Cycle(Timeline.undated(60), np.ones(60, bool), seasonal=False)
    >>> learn(noise + wave, cycle).count, learn(noise, cycle).count
    (1, 0)
    """
    gaps = np.isnan(sample)
    hidden = hidden_by(sample, cycle)
    trial, errors = _search(*_without(sample, hidden, cycle), progress)
    if not (count := trial.count):
        return Learned(trial, trial, hidden, errors)
    for run in chunk_slices(sample.shape[1], len(sample)):
        own = Block(np.empty(0), sample[:, run], gaps[:, run])
        values = _standard(own)[0]
        sample[:, run] = np.where(
            gaps[:, run], trial.estimate(values, gaps[:, run], progress), values
        )
    modes = Reconstruction(sample, gaps, _seasons(cycle)).settle(count, *_FINAL, progress)
    return Learned(modes, trial, hidden, errors)


def hidden_by(sample: np.ndarray, cycle: Cycle) -> np.ndarray:
    """The values of a `sample` to hide. A season that a cell never has is no model for a patch."""
    observed = np.isfinite(sample)
    shapes = ~observed
    for run in chunk_slices(sample.shape[1], len(sample)):
        shapes[:, run] &= ~np.isnan(normal_values(sample[:, run], cycle))
    return hidden_patches(observed, shapes)


def normal_values(values: np.ndarray, cycle: Cycle) -> np.ndarray:
    """Each cell's mean for the time of year of each date; NaN where it has none."""
    valid = np.isfinite(values)
    return cycle.remove_means(np.where(valid, values, 0).astype(np.float64), valid)[cycle.index]


def _seasons(cycle: Cycle) -> np.ndarray:
    """A smooth cycle pools many dates, so of that only the level is worth estimating again."""
    return np.zeros_like(cycle.index) if isinstance(cycle, SmoothCycle) else cycle.index


def _standard(block: Block) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A block standardized, with zero in its gaps; the means; and 1 / deviation."""
    counts = (~block.gaps).sum(axis=0)  # type: ignore[operator]
    values = block.centred().values
    factors = np.sqrt(safe_divide(counts, column_squares(values), 0.0))
    return values * factors, safe_divide(np.nansum(block.values, axis=0), counts, 0.0), factors


def _without(
    sample: np.ndarray, hidden: np.ndarray, cycle: Cycle
) -> tuple[Reconstruction, np.ndarray, np.ndarray]:
    """The sample as if the `hidden` values had never been seen; their flat places; their values.

    The seasonal means are taken again. A month's anomalies sum to zero, so the others would give a
    hidden one away, and modes would be found in noise.
    """
    rest, truth = np.empty_like(sample), np.empty_like(sample)
    gaps = np.empty_like(hidden)
    for run in chunk_slices(sample.shape[1], len(sample)):
        whole = sample[:, run]
        whole = whole - normal_values(np.where(hidden[:, run], np.nan, whole), cycle)
        gaps[:, run] = np.isnan(whole) | hidden[:, run]
        shown = Block(np.empty(0), np.where(gaps[:, run], np.nan, whole), gaps[:, run])
        rest[:, run], means, factors = _standard(shown)
        # A cell whose variance lies mostly in what was hidden must not outweigh all the others.
        truth[:, run] = np.clip((whole - means) * factors, -10, 10)
    places = np.flatnonzero(hidden & ~np.isnan(truth))
    return (
        Reconstruction(rest, gaps, _seasons(cycle)),
        places,
        truth.take(places).astype(np.float64),
    )


def _search(
    rest: Reconstruction, places: np.ndarray, truth: np.ndarray, progress: Progress
) -> tuple[TemporalModes, dict[int, float]]:
    dates, cells = rest.values.shape
    best, errors, failures = TemporalModes.none(dates), {0: 1.0}, 0
    if not truth.any():
        return best, errors
    plain = np.bincount(places // cells, truth**2)
    for count in (count for count in COUNTS if 2 * count <= rest.rank):
        modes = rest.settle(count, *_SEARCH, progress)
        squares = np.bincount(places // cells, (rest.values.take(places) - truth) ** 2)
        errors[count] = float(np.sqrt(squares.sum() / plain.sum()))
        if errors[count] < min(_GAIN * errors[best.count], _USEFUL):
            failures = 0
            if errors[count] < _PLAIN or _beyond_chance((plain - squares)[plain > 0]):
                best = modes
        elif (failures := failures + 1) > _PATIENCE:
            break
    return best, errors


def _beyond_chance(gains: np.ndarray) -> bool:
    """Whether the mean gain is two standard errors above zero. A date's patch counts as one."""
    return len(gains) > 1 and gains.mean() > 2 * gains.std(ddof=1) / np.sqrt(len(gains))


def widened(limits: tuple[float, float], fit: Fit) -> tuple[float, float]:
    """The least and the greatest value so far, with those of one more block."""
    return min(limits[0], fit.extremes.min()), max(limits[1], fit.extremes.max())


def keep_in_season(guess: np.ndarray, observed: np.ndarray, timeline: Timeline) -> None:
    """Clip a `guess`, in place, to near what each cell has had in the same calendar month.

    Modes that are learned from a wet season would otherwise put rain in a month that is always
    dry. The range of the n `observed` values is widened on each side by twice its width, or
    by 20 / (n - 1) widths if that is more, so a month that varies is hardly ever clipped.

    Both arrays are (dates, cells) in the data's units, and `observed` has NaN in gaps.
    """
    months = np.array([date.month for date in timeline.dates])
    for month in np.unique(months):
        rows = np.flatnonzero(months == month)
        values = observed[rows].astype(np.float64, copy=False)
        least = np.fmin.reduce(values)
        most = np.fmax.reduce(values)
        widths = np.maximum(safe_divide(np.array(20), (~np.isnan(values)).sum(axis=0) - 1), 2)
        margin = widths * (most - least)
        lower = np.where(np.isnan(margin), -np.inf, least - margin)
        upper = np.where(np.isnan(margin), np.inf, most + margin)
        guess[rows] = np.clip(guess[rows], lower, upper)


class Filler(NamedTuple):
    """Fills any block of a field. `limits` are the least and the greatest value ever observed."""

    modes: TemporalModes
    limits: tuple[float, float]

    def __call__(self, prepared: np.ndarray, fit: Fit, progress: Progress = SILENT) -> np.ndarray:
        """The `prepared` values of a fit's cells, (dates, cells) with NaN in gaps, filled.

        No filled value lies past the limits, so rain is never negative, nor far outside its month's
        range; see `keep_in_season`. A time of year that a cell never has stays NaN: nothing could
        show a guess for the polar night to be right.
        """
        gaps = np.isnan(prepared)
        values = np.where(gaps, 0.0, prepared)
        means = safe_divide(values.sum(axis=0), (~gaps).sum(axis=0), 0.0)
        values -= means * ~gaps
        guess = self.modes.estimate(values, gaps, progress) + means
        usual, factors = fit.baseline_and_factors()
        guess = usual + safe_divide(guess, factors, 0.0)
        observed = np.where(gaps, np.nan, usual + safe_divide(prepared, factors, 0.0))
        keep_in_season(guess, observed, fit.preparer.timeline)
        np.clip(guess, *self.limits, out=guess)
        return np.where(gaps, (guess - usual) * factors, prepared)
