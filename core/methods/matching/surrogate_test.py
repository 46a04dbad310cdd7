"""Whether a series' best match among indices and lags is more than chance."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ...runtime.blocks import chunk_slices
from ...runtime.linalg import column_squares, product, safe_divide
from ...runtime.progress import Progress
from ...stats.detrending import DeseasonDetrend
from ...stats.surrogates import Surrogates
from ...timeline import Timeline

LAGGED_VALUES = 2**17  # of lagged indices at a time; their departures need many copies
_VALUES = 2**18  # of surrogates or of their products, at a time


class Lagged(NamedTuple):
    """Some lags of index `number`: (lags, dates of the series), NaN where it has none.

    `claimed` flags the lags that belong to the link which is reported.
    """

    number: int
    values: np.ndarray
    claimed: np.ndarray


class Search:
    """The search for one series' strongest correlation, repeated with its `Surrogates`.

    For each index there are two statistics: the largest |r| over the lags between the departures
    from cycle and trend, and the same between their changes from step to step, at the lags where
    both have the same sign. The first finds slow links; the second finds those that the few slow
    swings of a short record cannot prove. Each is standardised by its values among the surrogates,
    and the larger counts.

    values: (dates of `timeline`,), NaN where missing. kept: flags the dates to correlate on.
    """

    def __init__(
        self, values: np.ndarray, timeline: Timeline, kept: np.ndarray, progress: Progress
    ) -> None:
        present = ~np.isnan(values)
        self._rows, self._kept, self._progress = present & kept, kept[present], progress
        self._surrogates = Surrogates(values[present], timeline.take(present))
        steps = self._surrogates.detrend.steps
        self._departures = DeseasonDetrend.for_test(timeline.take(self._rows)).with_steps(steps)
        follows = np.append(False, timeline.take(present).neighbours() & self._kept[:-1])
        self._follows = follows[self._kept]

    def _sides(self, lagged: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Departures and changes at unit length, and where they exist: each (2, dates, lags)."""
        values = lagged[:, self._rows].T
        valid = ~np.isnan(values)
        valid &= valid.sum(axis=0) >= self._departures.fewest_dates
        left = self._departures(values, valid)
        pairs = valid & np.roll(valid, 1, axis=0) & self._follows[:, None]
        pairs &= 3 * pairs.sum(axis=0) >= valid.sum(axis=0)
        # Seasonal means from different years leave a cycle in the changes of a series with gaps.
        both = left, self._departures(np.diff(left, axis=0, prepend=0), pairs)
        units = [safe_divide(one, np.sqrt(column_squares(one)), 0.0) for one in both]
        return np.array(units, np.float32), np.array([valid, pairs], np.float32)

    def _correlations(self, series: np.ndarray, units: np.ndarray, has: np.ndarray) -> np.ndarray:
        """(2, copies, lags) for `series` of (2, copies, dates)."""
        series = series if self._kept.all() else series[..., self._kept]
        r = np.empty((2, series.shape[1], units.shape[2]), np.float32)
        for kind, own in enumerate(series):
            lengths = np.sqrt(product(own**2, has[kind]))
            np.divide(product(own, units[kind]), np.maximum(lengths, 1e-30), out=r[kind])
        r[1] *= r[0] * r[1] > 0
        return r

    def sign(self, aligned: np.ndarray) -> float:
        """That of r between the departures, for an index on the series' dates; 0 if too short."""
        own = self._surrogates.original[:, None]
        return float(np.sign(self._correlations(own, *self._sides(aligned[None]))[0, 0, 0]))

    def scores(
        self, lagged: Iterable[Lagged], count: int, resamples: int, seed: int, number: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """(`count` indices, 1 + `resamples`): the statistic of the series, and then of each copy.

        With it comes (`count`,): that of the series at the `claimed` lags alone. Both are -inf
        where there is no test.

        number: the series' place in its table. Series without gaps all take the same random phases,
            which keeps their correlations with one another. Copies that are drawn from a spectrum
            would be made alike by that, so each such series has its own.
        """
        seeds = [seed] if self._surrogates.keeps_waves else [seed, number]
        best = np.zeros((2, count, resamples + 1), np.float32)
        best_claimed = np.zeros((2, count), np.float32)
        for owners, values, claimed in _batches(lagged):
            sides, firsts = self._sides(values), np.flatnonzero(np.diff(owners, prepend=-1))
            for span, series in self._copies(resamples, seeds, len(owners)):
                self._progress.check()
                strengths = np.abs(self._correlations(series, *sides))
                if span.start == 0:
                    np.maximum.at(best_claimed.T, owners, (strengths[:, 0] * claimed).T)
                found = np.maximum.reduceat(strengths, firsts, 2)
                own = np.s_[:, owners[firsts], span]
                best[own] = np.maximum(best[own], found.transpose(0, 2, 1))
        means, deviations = best.mean(axis=2, keepdims=True), best.std(axis=2, keepdims=True)
        scores = safe_divide(best - means, deviations, -np.inf).max(axis=0)
        claimed_scores = safe_divide(best_claimed[..., None] - means, deviations, -np.inf).max(
            axis=0
        )
        return scores, claimed_scores[:, 0]

    def _copies(
        self, resamples: int, seeds: list[int], width: int
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """The series itself, and then the same surrogates each time."""
        yield slice(0, 1), self._surrogates.original[:, None]
        random = np.random.default_rng(seeds)
        for run in chunk_slices(resamples, max(self._surrogates.length, width), _VALUES):
            copies = self._surrogates.draw(random, run.stop - run.start)
            yield slice(run.start + 1, run.stop + 1), copies


def share_as_high(scores: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """p for each of the `scores`: the share of `rivals` that reach it. NaN for a score of -inf.

    The rivals include the score itself, so p is (1 + copies that do as well) / (1 + copies). If
    each is a copy's best over a family of tests, p allows for all of them (the max-T rule).

    >>> share_as_high(np.array([3.0, 1, -np.inf]), np.array([3.0, 0, 1, 2])).tolist()
    [0.25, 0.75, nan]
    """
    lower = np.searchsorted(np.sort(rivals), scores)
    return np.where(np.isinf(scores), np.nan, (len(rivals) - lower) / len(rivals))


def _batches(lagged: Iterable[Lagged]) -> Iterator[tuple[np.ndarray, ...]]:
    """Consecutive pieces joined up to `LAGGED_VALUES`, with each row's index number and flag."""
    waiting: list[Lagged] = []

    def joined() -> tuple[np.ndarray, ...]:
        owners = np.repeat([one.number for one in waiting], [len(one.values) for one in waiting])
        claimed = np.hstack([piece.claimed for piece in waiting])
        return owners, np.vstack([piece.values for piece in waiting]), claimed

    size = 0
    for piece in lagged:
        if waiting and size + piece.values.size > LAGGED_VALUES:
            yield joined()
            waiting, size = [], 0
        waiting.append(piece)
        size += piece.values.size
    if waiting:
        yield joined()
