"""Tercile probabilities, from ranks among the training years, so that skew does not matter."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np

from ..runtime.linalg import ratio
from .folds import Fold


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
        self._values, self._valid = values, ~np.isnan(values)
        self._whole, self._kind = self._valid.all(), np.int8 if len(values) < 64 else np.int16
        self._out: set[int] = set()
        self._less = np.zeros(values.shape, self._kind)
        for row in values:
            self._less += row < values
        counts = self._valid.sum(axis=0)
        self._tied = (2 * self._less.sum(axis=0) != counts * (counts - 1)).any()
        self._more = np.zeros(values.shape, self._kind)
        for row in values if self._tied else ():
            self._more += row > values

    def _leave_out(self, rows: set[int]) -> None:
        """Successive folds differ by a year or two, so the counts are only brought up to date."""
        for row in rows ^ self._out:
            change = np.subtract if row in rows else np.add
            change(self._less, (self._values[row] < self._values).view(np.int8), out=self._less)
            if self._tied:
                change(self._more, (self._values[row] > self._values).view(np.int8), out=self._more)
        self._out = rows

    def within(self, training: np.ndarray, row: int) -> Ranked:
        """For the flagged years. `row` is the year to predict; one past the end has no outcome."""
        from scipy.special import ndtri

        self._leave_out(set(np.flatnonzero(~training).tolist()))
        valid = None if self._whole else self._valid[training]
        less = self._less[training]
        count = np.array([len(less)]) if valid is None else valid.sum(axis=0)
        third, cells = (count + 2) // 3, less.shape[1]
        outcome = np.zeros((2, cells), bool)
        if row < len(training):
            fewer = self._less[row]
            greater = self._more[row] if self._tied else count - fewer
            outcome = np.array([count - greater < third, count - fewer < third])
        if valid is None and not self._tied:
            chances = np.broadcast_to(third / (count + 1), (2, cells))
            return Ranked(_normal_scores(len(less)).take(less), None, chances, outcome)
        more = self._more[training] if self._tied else count - 1 - less
        has = np.ones((1, 1), bool) if valid is None else valid
        scores = ndtri(np.where(has, 0.5 + (less - more) / (2 * count + 2), 0.5))
        scores = (scores - scores.sum(axis=0) / np.maximum(count, 1)) * has
        beyond = np.array([(side * ((side < third) & has)).max(axis=0) for side in (less, more)])
        chances = np.where((beyond > 0).all(axis=0), (beyond + 1) / (count + 1), np.nan)
        return Ranked(scores.astype(np.float32), valid, chances, outcome)


@cache
def _normal_scores(count: int) -> np.ndarray:
    from scipy.special import ndtri

    return ndtri(np.arange(1, count + 1) / (count + 1)).astype(np.float32)


def shift_and_spread(fold: Fold, ranked: Ranked) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the deviation of the year's normal score, where climatology has 0 and 1.

    Each training year z is predicted from the others, as h. The fold's own prediction is damped by
    the slope b of z on h, kept within 0 and 1, and the deviation is that of the errors z - b h.
    """
    z, h = ranked.scores, fold.left_out(ranked.scores, ranked.valid)
    zz, zh, hh = (np.einsum("ij,ij->j", a, b) for a, b in ((z, z), (z, h), (h, h)))
    count = len(z) if ranked.valid is None else ranked.valid.sum(axis=0)
    zz = np.maximum(zz, 1e-20)
    slope = np.clip(ratio(zh, hh, 0.0), 0, 1)
    left = 1 - slope * (2 * zh - slope * hh) / zz
    shift = slope * fold.predict(z, ranked.valid) * np.sqrt(count / zz)
    return shift, np.sqrt(np.maximum(left, 1e-6))


def probabilities(chances: np.ndarray, shifts: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """Of below and of above normal, (2, ...) like `chances`, for normally distributed scores.

    >>> probabilities(np.full(2, 1 / 3), np.array(0.0), np.array(1.0)).round(3).tolist()
    [0.333, 0.333]
    """
    from scipy.special import ndtr

    return np.array([ndtr((_edge(c) + s * shifts) / spreads) for c, s in zip(chances, (-1, 1))])


def _edge(chances: np.ndarray) -> np.ndarray:
    from scipy.special import ndtri

    same = chances.ndim == 2 and (chances == chances[:, :1]).all()
    return ndtri(chances[:, :1] if same else chances)
