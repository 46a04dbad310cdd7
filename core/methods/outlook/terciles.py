"""Tercile probabilities, from ranks among the training years, so that skew does not matter."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .folds import Fold
from .trends import trend_weight

_TINY = 1e-20  # stands for a sum of squares of 0, as in a constant cell


class Ranked(NamedTuple):
    """A block as one fold sees it.

    scores: (training years, cells), normal scores, centred, and 0 where not `valid`.
    chances: (2, cells), of a year below and above normal, with no predictor. NaN where the
        training years have no three classes.
    outcome: (2, cells), whether the year to predict was below and above normal.
    """

    scores: np.ndarray
    valid: np.ndarray | None
    chances: np.ndarray
    outcome: np.ndarray


class Ranks:
    """Ranks a block's `values`, (years, cells) with NaN in gaps, within any training years.

    Of m training years, the terciles are the k-th least and the k-th greatest, for the k nearest
    (m + 1) / 3. Another year lies beyond either with the chance k / (m + 1), or less if it is tied.

    >>> ranked = Ranks(np.arange(9.0)[:, None]).within(np.arange(9) < 8, 8)
    >>> ranked.chances.round(3).ravel().tolist(), ranked.outcome.ravel().tolist()
    ([0.333, 0.333], [False, True])
    """

    def __init__(self, values: np.ndarray) -> None:
        self._valid = ~np.isnan(values)
        self._out: set[int] = set()
        self._less = np.zeros(values.shape, np.int8 if len(values) < 64 else np.int16)
        for row in values:
            self._less += (row < values).view(np.int8)
        # Ranks compare as their values do, and faster. A gap is neither above nor below a year.
        self._above = self._less.copy()
        self._below = np.where(self._valid, self._less, len(values)).astype(self._less.dtype)
        # In the other cells, with no gap or tie, the ranks are always 0 to m - 1.
        self._odd = np.flatnonzero(2 * self._less.sum(axis=0) != len(values) * (len(values) - 1))
        self._whole, self._odd_values = self._valid.all(), values.take(self._odd, axis=1)
        self._more = np.zeros(self._odd_values.shape, self._less.dtype)
        for row in self._odd_values:
            self._more += (row > self._odd_values).view(np.int8)

    def _leave_out(self, rows: set[int]) -> None:
        """Successive folds differ by a year or two, so the counts are only brought up to date."""
        odd = self._odd_values
        for row in rows ^ self._out:
            change = np.subtract if row in rows else np.add
            change(self._less, (self._below[row] < self._above).view(np.int8), out=self._less)
            change(self._more, (odd[row] > odd).view(np.int8), out=self._more)
        self._out = rows

    def within(self, training: np.ndarray, row: int) -> Ranked:
        """For the flagged years. `row` is the year to predict; one past the end has no outcome."""
        self._leave_out(set(np.flatnonzero(~training).tolist()))
        valid, odd = None if self._whole else self._valid[training], self._odd
        less = self._less[training]
        count = np.full(less.shape[1], len(less)) if valid is None else valid.sum(axis=0)
        third, outcome = (count + 2) // 3, np.zeros((2, len(count)), bool)
        if row < len(training):
            fewer, greater = self._less[row], count - self._less[row]
            greater[odd] = self._more[row]
            outcome = np.array([count - greater < third, count - fewer < third])
        scores = _normal_scores(len(less))[len(less), ::2].take(less, mode="clip")
        chances = np.array([third / (count + 1)] * 2)
        if len(odd):
            has = np.ones((len(less), len(odd)), bool) if valid is None else valid.take(odd, 1)
            scores[:, odd], chances[:, odd] = _uneven(less.take(odd, 1), self._more[training], has)
        return Ranked(scores, valid, chances, outcome)


def _uneven(less: np.ndarray, more: np.ndarray, has: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Scores and chances of cells with gaps or ties. Tied years share their mean rank."""
    count, table = has.sum(axis=0), _normal_scores(len(has))
    scores = table.take(count * table.shape[1] + count - 1 + (less - more), mode="clip") * has
    scores = (scores - scores.sum(axis=0) / np.maximum(count, 1).astype(np.float32)) * has
    third = ((count + 2) // 3).astype(less.dtype)
    beyond = np.array([(side * ((side < third) & has)).max(axis=0) for side in (less, more)])
    return scores, np.where((beyond > 0).all(axis=0), (beyond + 1) / (count + 1), np.nan)


@lru_cache(16)
def _normal_scores(most: int) -> np.ndarray:
    """Row m has Φ⁻¹(r / (m + 1)) for the ranks r = 1, 1.5, ... m, and then zeros."""
    from scipy.special import ndtri

    shares = np.arange(2, 2 * most + 1) / (2 * np.arange(1, most + 2)[:, None])
    return ndtri(np.where(shares < 1, shares, 0.5)).astype(np.float32)


def score_forecasts(
    fold: Fold, ranked: Ranked, years_apart: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean and the deviation of the year's normal score, and the weight of the trend in them.

    Each is (2, cells): with the predictor, and for the trend alone. Climatology has a mean of 0
    and a deviation of 1. `years_apart` are the m training years less the year to predict.

    1. A line is taken from the training years' scores. It explains the sum of squares T, and adds
       L in the year to predict, whose leverage is g.
    2. Each residual e is predicted from the others, as h. The fold's own prediction P is damped by
       the slope b of e on h, kept within 0 and 1. For the trend alone, b is 0.
    3. With the errors E = Σ (e - b h)² and s² = E / (m - 2), the line gets the `trend_weight` w of
       F = T / s². A year that lies d times as far from their middle as the year after them has
       F divided by d²: the further a line is carried, the clearer it must be.

    The mean is w L + b P. The variance is (E + (1 - w)² T) / m + w g s²: the errors, the part of
    the line that is not used, and the doubt about the part that is.
    """
    valid = ranked.valid
    present = np.ones((len(years_apart), 1), bool) if valid is None else valid
    count = np.maximum(present.sum(axis=0), 3).astype(np.float32)
    years = years_apart.astype(np.float32)[:, None]
    centre = (years * present).sum(axis=0) / count
    offsets = (years - centre) * present
    year_squares = np.maximum((offsets**2).sum(axis=0), 0.5)
    slope = np.einsum("i,ij->j", years[:, 0], ranked.scores)  # the scores are centred
    slope /= year_squares
    explained = slope**2 * year_squares
    line = -slope * centre
    leverage = 1 / count + centre**2 / year_squares

    residuals = ranked.scores - offsets * slope
    ee, eh, hh, predicted = fold.agreement(residuals, residuals * residuals, valid)
    damping = np.clip(eh / np.maximum(hh, _TINY), 0, 1)
    errors = np.maximum([ee - damping * (2 * eh - damping * hh), ee], _TINY)

    error_variance = errors / (count - 2)
    next_year = np.sqrt(3 * year_squares / count) + 0.5  # from the middle of successive years
    distance = np.maximum(np.abs(centre) / next_year, 1)
    weight = trend_weight(explained / error_variance / distance**2)
    mean = weight * line
    mean[0] += damping * predicted
    variance = (errors + (1 - weight) ** 2 * explained) / count
    variance += weight * leverage * error_variance
    usual_variance = np.maximum(ee + explained, _TINY) / count
    deviation = np.sqrt(np.maximum(variance / usual_variance, 1e-6))
    return mean / np.sqrt(usual_variance), deviation, weight


def probabilities(chances: np.ndarray, shifts: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """Of below and of above normal, (2, ...) like `chances`, for normally distributed scores.

    >>> probabilities(np.full((2, 1), 1 / 3), np.zeros(1), np.ones(1)).round(3).tolist()
    [[0.333], [0.333]]
    """
    from scipy.special import ndtr

    return np.array([ndtr((_edge(c) + s * shifts) / spreads) for c, s in zip(chances, (-1, 1))])


def leaning(percents: np.ndarray) -> np.ndarray:
    """The likeliest of the thirds (3, cells), from 0; or -1 if there are no odds, or even ones.

    >>> leaning(np.array([[50, 25, 34, np.nan], [30, 50, 32, np.nan], [20, 25, 34, np.nan]]))
    array([ 0,  1, -1, -1])
    """
    below, near, above = given = np.nan_to_num(percents)
    return np.where((np.abs(below - above) < 0.05) & (near < 40), -1, given.argmax(axis=0))


def _edge(chances: np.ndarray) -> np.ndarray:
    from scipy.special import ndtri

    edges = np.array(np.broadcast_to(ndtri(chances[..., :1]), chances.shape))
    own = chances != chances[..., :1]  # most cells share a year's chance
    edges[own] = ndtri(chances[own])
    return edges
