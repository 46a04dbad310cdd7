"""Choosing how many modes to fill gaps with, by cross-validation on a sample of cells.

Some observed values are hidden, and modes are added while they estimate those better. An error
here is always relative: the r.m.s. error on the hidden values over that of zero anomaly, with each
cell in its own standard deviations.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..runtime.blocks import Block, chunk_slices
from ..runtime.linalg import column_squares, safe_divide
from ..runtime.progress import SILENT, Progress
from ..runtime.workspace import Workspace
from ..stats.cycle import Cycle
from ..stats.smooth_cycle import SmoothCycle
from .hiding import hidden_patches, sample_columns
from .reconstruction import Convergence, Reconstruction, TemporalModes

_MODE_COUNTS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
_IMPROVEMENT = 0.99  # more modes must bring the error below this share of the best so far
_USEFUL_ERROR = 0.98  # and below this
_CLEAR_ERROR = 0.9  # below this, they need no test against chance
# Modes of equal strength help only together, so this many failures in a row do not end the search.
_FAILURES_ALLOWED = 2
_IN_SEARCH = Convergence(tolerance=0.01, most_rounds=12)
_IN_FINAL_FIT = Convergence(tolerance=0.002, most_rounds=40)
# A cell whose variance lies mostly in what was hidden must not outweigh all the others.
_LARGEST_HIDDEN_VALUE = 10  # standard deviations
_SAMPLE_BYTES = 26  # for each value of the sample, over all its working copies


@dataclass(frozen=True, eq=False)
class LearnedModes:
    """The modes that were learned from a sample of cells, and how well they did.

    modes: those to fill with, learned from all of the sample.
    trial_modes: as many, learned without the hidden values.
    hidden: flags the hidden values, (dates, cells of the sample).
    errors: the relative error for each number of modes that was tried, starting with 1 for none.
    """

    modes: TemporalModes
    trial_modes: TemporalModes
    hidden: np.ndarray
    errors: dict[int, float]

    @property
    def count(self) -> int:
        """The number of modes."""
        return self.modes.count

    def method_words(self) -> str:
        """Say how the gaps were filled, to follow the words 'were filled'."""
        if self.count == 0:
            return "with zero anomaly, as no modes guessed hidden values better than that"
        if self.count == 1:
            return "from 1 mode"
        return f"from {self.count} modes"

    def method_and_error_words(self) -> str:
        """Add to `method_words` the error on the hidden values, if any modes are used."""
        if self.count == 0:
            return self.method_words()
        error_percent = 100 * self.errors[self.count]
        return (
            f"{self.method_words()}. On {self.hidden.sum():,} hidden values the r.m.s. error was "
            f"{error_percent:.0f}% of that of zero anomaly"
        )


class _Trial(NamedTuple):
    """A sample from which some values are hidden.

    reconstruction: of the standardized sample, in which those values are gaps.
    positions: where they lie in the flattened sample.
    truth: what they were, on the same scale.
    """

    reconstruction: Reconstruction
    positions: np.ndarray
    truth: np.ndarray


class _Standardized(NamedTuple):
    """Some cells as (x - `means`) × `factors`, with unit variance and zero in the gaps."""

    values: np.ndarray
    means: np.ndarray
    factors: np.ndarray


def columns_to_learn_from(size: int, dates: int, workspace: Workspace) -> np.ndarray:
    """Choose the columns to learn from, out of `size`. Refuse if they exceed the memory budget."""
    columns = sample_columns(size, dates)
    workspace.require_temporary(
        _SAMPLE_BYTES * dates * len(columns),
        f"filling the gaps of {dates:,} dates",
        "use fewer dates, through `start`, `end`, `months` or `aggregation`",
    )
    return columns


def learn(sample: np.ndarray, cycle: Cycle, progress: Progress = SILENT) -> LearnedModes:
    """Choose the number of modes by the error on hidden values, and fit them to all the values.

    sample: prepared cells, float32 (dates, cells), with NaN in gaps. It is overwritten.
    cycle: the seasonal cycle of their preparation.

    >>> from teleconnect.core.timeline import Timeline
    >>> random = np.random.default_rng(0)
    >>> noise = np.float32(random.standard_normal((60, 200)))
    >>> noise[random.random(noise.shape) < 0.2] = np.nan
    >>> wave = np.float32(3 * np.sin(np.arange(60)))[:, None]
    >>> cycle = Cycle(Timeline.undated(60), np.ones(60, bool), seasonal=False)
    >>> learn(noise + wave, cycle).count, learn(noise, cycle).count
    (1, 0)
    """
    gaps = np.isnan(sample)
    hidden = values_to_hide(sample, cycle)
    trial_modes, errors = _choose_modes(_make_trial(sample, hidden, cycle), progress)
    if trial_modes.count == 0:
        return LearnedModes(trial_modes, trial_modes, hidden, errors)

    # The final fit starts from the trial's estimates of the gaps.
    for chunk in column_chunks(sample):
        chunk_gaps = gaps[:, chunk]
        values = _standardize(sample[:, chunk], chunk_gaps).values
        estimates = trial_modes.estimate(values, chunk_gaps, progress)
        sample[:, chunk] = np.where(chunk_gaps, estimates, values)
    reconstruction = Reconstruction(sample, gaps, _seasons(cycle))
    modes = reconstruction.settle(trial_modes.count, _IN_FINAL_FIT, progress)
    return LearnedModes(modes, trial_modes, hidden, errors)


def values_to_hide(sample: np.ndarray, cycle: Cycle) -> np.ndarray:
    """Flag the values to hide in a `sample`, (dates, cells) with NaN in gaps.

    They take the shapes of its gaps, except those at a time of year that their cell never has.
    """
    observed = np.isfinite(sample)
    fillable_gaps = ~observed
    for chunk in column_chunks(sample):
        normals = normal_values(sample[:, chunk], cycle)
        fillable_gaps[:, chunk] &= ~np.isnan(normals)
    return hidden_patches(observed, fillable_gaps)


def normal_values(values: np.ndarray, cycle: Cycle) -> np.ndarray:
    """Give each date its cell's mean for that time of year, or NaN if the cell has none.

    values: (dates, cells), with NaN in gaps. The result has the same shape.
    """
    valid = np.isfinite(values)
    zero_filled = np.where(valid, values, 0).astype(np.float64)
    normals = cycle.remove_means(zero_filled, valid)
    return normals[cycle.index]


def column_chunks(sample: np.ndarray) -> list[slice]:
    """Cut the cells of a sample, (dates, cells), into chunks that are small enough to work on."""
    date_count, cell_count = sample.shape
    return chunk_slices(cell_count, date_count)


def _seasons(cycle: Cycle) -> np.ndarray:
    """Number the groups of dates whose means the reconstruction estimates again.

    A smooth cycle pools many dates, so of that only the overall level is worth estimating again.
    """
    if isinstance(cycle, SmoothCycle):
        return np.zeros_like(cycle.index)
    return cycle.index


def _standardize(values: np.ndarray, gaps: np.ndarray) -> _Standardized:
    """Standardize each cell over its observed dates. The `values` have NaN in the `gaps`."""
    counts = (~gaps).sum(axis=0)
    means = safe_divide(np.nansum(values, axis=0), counts, 0.0)
    centred = Block(np.empty(0), values, gaps).centred().values
    inverse_variances = safe_divide(counts, column_squares(centred), 0.0)
    factors = np.sqrt(inverse_variances)
    return _Standardized(centred * factors, means, factors)


def _make_trial(sample: np.ndarray, hidden: np.ndarray, cycle: Cycle) -> _Trial:
    """Prepare the sample again as if its `hidden` values had never been observed.

    The seasonal means are taken without them. A month's anomalies sum to zero, so the others would
    give a hidden one away, and modes would be found in noise.
    """
    training = np.empty_like(sample)
    truth = np.empty_like(sample)
    gaps = np.empty_like(hidden)
    for chunk in column_chunks(sample):
        values = sample[:, chunk]
        chunk_hidden = hidden[:, chunk]
        visible = np.where(chunk_hidden, np.nan, values)
        anomalies = values - normal_values(visible, cycle)
        gaps[:, chunk] = np.isnan(anomalies) | chunk_hidden
        chunk_gaps = gaps[:, chunk]

        visible = np.where(chunk_gaps, np.nan, anomalies)
        training[:, chunk], means, factors = _standardize(visible, chunk_gaps)
        anomalies -= means
        anomalies *= factors
        truth[:, chunk] = np.clip(anomalies, -_LARGEST_HIDDEN_VALUE, _LARGEST_HIDDEN_VALUE)

    positions = np.flatnonzero(hidden & ~np.isnan(truth))
    reconstruction = Reconstruction(training, gaps, _seasons(cycle))
    return _Trial(reconstruction, positions, truth.take(positions).astype(np.float64))


def _choose_modes(trial: _Trial, progress: Progress) -> tuple[TemporalModes, dict[int, float]]:
    """Try more and more modes. Return the best, and the relative error of each number tried."""
    reconstruction, positions, truth = trial
    date_count, cell_count = reconstruction.values.shape
    best = TemporalModes.none(date_count)
    errors = {0: 1.0}
    if not truth.any():
        return best, errors

    # Squared errors are summed by date, since a date's patch counts as one case in the test.
    hidden_rows = positions // cell_count
    baseline_squares = np.bincount(hidden_rows, truth**2)
    failures = 0
    for count in _MODE_COUNTS:
        if 2 * count > reconstruction.rank:
            break
        modes = reconstruction.settle(count, _IN_SEARCH, progress)
        misses = reconstruction.values.take(positions) - truth
        squares = np.bincount(hidden_rows, misses**2)
        error = float(np.sqrt(squares.sum() / baseline_squares.sum()))
        errors[count] = error

        error_to_beat = min(_IMPROVEMENT * errors[best.count], _USEFUL_ERROR)
        if error < error_to_beat:
            failures = 0
            if error < _CLEAR_ERROR or _gain_is_significant(baseline_squares, squares):
                best = modes
        else:
            failures += 1
            if failures > _FAILURES_ALLOWED:
                break
    return best, errors


def _gain_is_significant(baseline_squares: np.ndarray, squares: np.ndarray) -> bool:
    """Tell whether the mean fall in a date's squared error is over two standard errors.

    Both arrays are (dates,): the squared errors of zero anomaly, and those of the modes.
    """
    has_patch = baseline_squares > 0
    gains = (baseline_squares - squares)[has_patch]
    if len(gains) < 2:
        return False
    standard_error = gains.std(ddof=1) / np.sqrt(len(gains))
    return gains.mean() > 2 * standard_error
