"""The typical season in each phase of an index."""

from __future__ import annotations

import numpy as np

from ...runtime.blocks import Block, chunk_slices
from ...runtime.linalg import column_squares, product, safe_divide
from ...stats.detrending import FEWEST_FREE, DeseasonDetrend
from ...stats.surrogates import Surrogates
from ..links.shared_trend import slow_measures, swing_share
from .phases import PHASES, Phases

RESAMPLES = 3999
BANDS = [*PHASES, "difference"]
TERCILES = ("below", "near", "above")
_DRY = 0.1  # a median under this share of the mean: the "normal" is a few wet years


class Composite:
    """Gives the named maps of a block of seasonal means, (seasons, cells), in the data's units.

    anomaly: (3, cells), the mean of each phase's seasons less the mean of all, and the difference.
    percent_of_normal: (2, cells), 100 times the first over the second. It is NaN for values that
        go below zero, and where most years are dry.
    terciles: (6, cells), the percent of each phase's seasons in the lowest, middle and highest
        third of all. It is NaN where equal values leave no such thirds.
    p_value: (3, cells), two-sided, of the anomaly less its slow change (`Departures.for_test`),
        among those of other event years. These come from `Surrogates` of the index with its own
        trend, and so are as many and as clustered.

    link_squares, slow_products: (3, cells), for the share of the anomaly that is a shared trend.

    A cell needs `min_valid` percent of a phase's events. With `standardized`, anomalies are in
    standard deviations.

    >>> from teleconnect.core.methods.composite.phases import phases_of_years
    >>> from teleconnect.core.timeline import Timeline
    >>> phases = phases_of_years("2001,2002,2003", "", Timeline.starting("JJA 2001", "year", 6))
    >>> rain = Block.of(np.arange(1), np.array([[1.0, 2, 3, 6, 6, 6]]).T)
    >>> maps = Composite(phases, resamples=0)(rain)
    >>> maps["anomaly"][0].tolist(), maps["percent_of_normal"][0].tolist()
    ([-2.0], [50.0])
    """

    def __init__(
        self,
        phases: Phases,
        detrend: bool = False,
        standardized: bool = False,
        resamples: int = RESAMPLES,
        seed: int = 0,
        min_valid: float = 50,
    ) -> None:
        self._fewest_events = min_valid / 100 * phases.members.sum(axis=1, keepdims=True)
        self._members, self._departures = phases.members * 1.0, DeseasonDetrend(phases.timeline)
        self._for_test = DeseasonDetrend.for_test(phases.timeline, phases.values[:, None])
        self._swings = swing_share(phases.values[:, None], self._for_test, phases.timeline)
        self._detrend, self._standardized = detrend, standardized
        self._contrasts = self._drawn(phases, resamples, seed) if resamples else None

    def _drawn(self, phases: Phases, resamples: int, seed: int) -> np.ndarray:
        """(3, 1 + resamples, seasons): the weights that give each band, the true ones first."""
        left = self._for_test(phases.values[:, None])[:, 0]
        draws = np.random.default_rng(seed)
        copies = Surrogates(phases.values, phases.timeline).draw(draws, resamples)[0]
        copies = safe_divide(copies, copies.std(axis=1, keepdims=True), 0.0) * left.std()
        places = (copies + phases.values - left).argsort(axis=1).argsort(axis=1)
        high, low = self._members.sum(axis=1)
        flags = np.concatenate(
            [self._members[:, None], [places >= len(left) - high, places < low]], 1
        )
        positive, negative = safe_divide(flags, flags.sum(axis=2, keepdims=True), 0.0)
        contrasts = np.array([positive, negative, positive - negative])
        own = self._for_test(contrasts.reshape(-1, len(left)).T).T.reshape(contrasts.shape)
        return own.astype(np.float32)

    def __call__(self, block: Block) -> dict[str, np.ndarray]:
        valid = ~np.isnan(block.values)
        mask = None if block.gaps is None else valid
        centred = self._departures(block.values, mask) if self._detrend else block.centred().values
        counts = product(self._members, valid * 1.0)
        counts *= counts >= self._fewest_events - 1e-9
        anomaly = self._bands(centred, counts)

        years = valid.sum(axis=0)
        normal = np.nanmean(block.values, axis=0)
        lowest, middle = _quantiles(block.values, years, (0, 0.5))
        amounts = (lowest >= -0.01 * normal) & (middle > _DRY * normal)
        deviation = np.sqrt(column_squares(centred) / years)
        residuals = self._for_test(block.values, mask)
        slow = anomaly - self._bands(residuals, counts)
        maps = {
            "anomaly": safe_divide(anomaly, deviation) if self._standardized else anomaly,
            "percent_of_normal": 100 + 100 * safe_divide(anomaly[:2], normal * amounts),
            "terciles": self._terciles(np.where(valid, centred, np.nan), years, counts),
            **slow_measures(
                safe_divide(anomaly, deviation), safe_divide(slow, deviation), self._swings
            ),
        }
        if self._contrasts is not None:
            tested = ~np.isnan(anomaly) & (years - self._departures.parameter_count >= FEWEST_FREE)
            maps["p_value"] = np.where(tested, _p(self._contrasts, residuals, anomaly), np.nan)
        return maps

    def _bands(self, departures: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Each phase's mean of `departures` that are 0 in gaps, and the difference of the two."""
        means = safe_divide(product(self._members, departures), counts)
        return np.vstack([means, means[0] - means[1]])

    def _terciles(self, values: np.ndarray, years: np.ndarray, counts: np.ndarray) -> np.ndarray:
        low, high = _quantiles(values, years, (1 / 3, 2 / 3))
        below, above = values < low, values > high
        counts = counts * (below.any(axis=0) & above.any(axis=0))
        thirds = below, (values >= low) & (values <= high), above
        shares = [100 * safe_divide(product(self._members, one * 1.0), counts) for one in thirds]
        return np.stack(shares, axis=1).reshape(6, -1)


def _quantiles(values: np.ndarray, counts: np.ndarray, shares: tuple[float, ...]) -> np.ndarray:
    """As numpy's nanquantile down each column, which would loop over the columns."""
    ordered = np.sort(values, axis=0)
    places = np.round(np.outer(shares, counts - 1), 9)
    under, over = (
        np.take_along_axis(ordered, f(places).astype(int), 0) for f in (np.floor, np.ceil)
    )
    return under + places % 1 * (over - under)


def _p(contrasts: np.ndarray, left: np.ndarray, anomaly: np.ndarray) -> np.ndarray:
    """Twice the tail on the anomaly's side, as skewed data have a short one and a long one.

    It is 1 where the anomaly owes its sign to the trend.
    """
    units = safe_divide(left, np.sqrt(column_squares(left)), 0.0).astype(np.float32)
    p = np.empty(anomaly.shape)
    for band, weights in enumerate(contrasts):
        weights = safe_divide(weights, np.sqrt(column_squares(weights.T))[:, None], 0.0).astype(
            np.float32
        )
        for span in chunk_slices(units.shape[1], len(weights)):
            r = product(weights, np.ascontiguousarray(units[:, span]))
            r *= np.sign(anomaly[band, span]).astype(np.float32)
            as_strong = (r >= r[0] - 1e-6).view(np.uint8).sum(axis=0, dtype=np.int32)
            p[band, span] = np.where(r[0] > 0, np.minimum(2 * as_strong / len(weights), 1), 1)
    return p
