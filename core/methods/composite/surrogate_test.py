"""The test of a composite: would other years, as many and as clustered, give one as large?

It is a Monte Carlo test with phase-randomised surrogates of the index, and its details are our own.
docs/significance.md describes it, docs/significance-formulas.md has its formulas, and
docs/calibration.md its measured size and power.
"""

from __future__ import annotations

import numpy as np

from ...runtime.blocks import chunk_slices
from ...runtime.linalg import product, safe_divide, unit_columns
from ...stats.detrending import DeseasonDetrend
from ...stats.surrogates import Surrogates
from .phases import Phases

_TIE = 1e-6  # values of r that differ by less are equal but for single precision's rounding


class CompositeTest:
    """Tests each cell's composite of the positive phase, of the negative one, and their difference.

    Let x be the index in each of the n seasons; listed years count as an index of +1, 0 and -1.
    The positive phase has n₊ events, and the negative one n₋.

    1. Let D take out the mean, a parabola and the index's abrupt steps by least squares: see
       `DeseasonDetrend.for_test`. It leaves e = Dx of the index, and y of a cell, 0 in its gaps.
    2. Draw B phase-randomised copies e* of e (`Surrogates`), each scaled to the deviation of e.
       Give each the index's slow change back: x* = e* + x - e.
    3. The n₊ highest years of x* are its positive events, and the n₋ lowest its negative ones. So
       these B sets of years are as large and as clustered as the true one, which is number 0.
    4. A composite is a weighted sum of the seasons. Its weights c are 1/n₊ in the positive events
       and 0 elsewhere; or 1/n₋ in the negative events; or, for the difference, the first less the
       second. With w = Dc, the statistic of set b is the composite of y, scaled to a correlation:

           r(b) = s Σwy / sqrt(Σw² Σy²),

       where s = ±1 is the sign of the anomaly on the map.
    5. p is twice the tail on that side, since skewed data have a short tail and a long one:

           p = min(1, 2 (1 + the number of copies b with r(b) ≥ r(0)) / (1 + B)).

       It is 1 if r(0) ≤ 0, as the anomaly on the map then owes its sign to the slow change.

    This assumes that e is stationary, and assumes nothing of y.

    detrend: D, which must be `DeseasonDetrend.for_test` of the index.
    resamples: B. seed: for the random phases.

    >>> from teleconnect.core.methods.composite.phases import phases_of_index
    >>> from teleconnect.core.timeline import Timeline
    >>> years = Timeline.starting("JJA 1981", "year", 40)
    >>> index, noise = np.random.default_rng(0).standard_normal((2, 40, 1))
    >>> detrend = DeseasonDetrend.for_test(years, index)
    >>> test = CompositeTest(phases_of_index("x", index[:, 0], years, (0.5, None)), detrend, 999, 0)
    >>> p = test(detrend(np.hstack([2 * index + noise, noise])), np.ones((3, 2)))
    >>> (p[2] < 0.05).tolist()
    [True, False]
    """

    def __init__(self, phases: Phases, detrend: DeseasonDetrend, resamples: int, seed: int) -> None:
        surrogates = _surrogate_indices(phases, detrend, resamples, seed)
        is_event = _event_sets(surrogates, phases.event_flags)
        self._unit_weights = [_unit_rows(w) for w in _detrended_weights(is_event, detrend)]

    def __call__(self, residuals: np.ndarray, anomaly: np.ndarray) -> np.ndarray:
        """The p of the positive phase, the negative phase and their difference, (3, cells).

        residuals: y, (seasons, cells), as `detrend` gives them.
        anomaly: (3, cells), the composites on the map. Only their signs are used.
        """
        y = unit_columns(residuals).astype(np.float32)
        cell_count = y.shape[1]
        p = np.empty(anomaly.shape)
        for band, w in enumerate(self._unit_weights):
            for span in chunk_slices(cell_count, len(w)):
                r = product(w, np.ascontiguousarray(y[:, span]))
                signs = np.sign(anomaly[band, span])
                r *= signs.astype(np.float32)
                p[band, span] = _doubled_tail(r)
        return p


def _surrogate_indices(
    phases: Phases, detrend: DeseasonDetrend, resamples: int, seed: int
) -> np.ndarray:
    """Steps 1 and 2: x*, (resamples, seasons).

    `Surrogates` does not use `detrend`, but fits `DeseasonDetrend.for_test` to x for itself. So its
    copies are copies of e only if `detrend` is that same fit.
    """
    x = phases.values
    e = detrend(x[:, None])[:, 0]
    generator = np.random.default_rng(seed)
    copies, _ = Surrogates(x, phases.timeline).draw(generator, resamples)
    deviations = copies.std(axis=1, keepdims=True)
    copies = safe_divide(copies, deviations, 0.0) * e.std()
    return copies + x - e


def _event_sets(surrogates: np.ndarray, true_events: np.ndarray) -> np.ndarray:
    """Step 3: flags for the events of each phase and set, (2, 1 + resamples, seasons).

    true_events: (2, seasons), flags for the positive and the negative events.
    """
    season_count = surrogates.shape[1]
    positive_count, negative_count = true_events.sum(axis=1)
    # Equal values get different ranks here, so that each set has exactly as many events.
    ranks = surrogates.argsort(axis=1).argsort(axis=1)
    is_highest = ranks >= season_count - positive_count
    is_lowest = ranks < negative_count
    return np.concatenate([true_events[:, None], [is_highest, is_lowest]], axis=1)


def _detrended_weights(is_event: np.ndarray, detrend: DeseasonDetrend) -> np.ndarray:
    """Step 4: w of each phase and of their difference, (3, 1 + resamples, seasons), in float32."""
    event_counts = is_event.sum(axis=2, keepdims=True)
    positive, negative = safe_divide(is_event, event_counts, 0.0)
    c = np.array([positive, negative, positive - negative])
    season_count = c.shape[2]
    as_columns = c.reshape(-1, season_count).T
    w = detrend(as_columns).T.reshape(c.shape)
    return w.astype(np.float32)


def _unit_rows(w: np.ndarray) -> np.ndarray:
    """Each row scaled to Σw² = 1, in float32. That of a phase with no events stays zero."""
    return np.ascontiguousarray(unit_columns(w.T).T, np.float32)


def _doubled_tail(r: np.ndarray) -> np.ndarray:
    """Step 5: p, (cells,), from r of (1 + resamples, cells).

    Unlike in `monte_carlo_p`, each cell has a null distribution of its own, and nothing is sorted.
    """
    true_r = r[0]
    is_as_large = r >= true_r - _TIE  # row 0 counts itself, which is the 1 of the formula
    counts = is_as_large.view(np.uint8).sum(axis=0, dtype=np.int32)
    p = np.minimum(2 * counts / len(r), 1)
    return np.where(true_r > 0, p, 1)
