"""How much of a map of links is only slow change that the cells share with the index.

A map of r or a composite includes that change, unless trends are removed, but its test never does
(see `DeseasonDetrend.for_test`). So the words must say when the two are about different things.
"""

from __future__ import annotations

import numpy as np

from ...runtime.blocks import Block
from ...runtime.held import HeldMaps
from ...runtime.linalg import column_squares, safe_divide
from ...stats.correlation import correlate
from ...stats.detrending import DeseasonDetrend
from ...stats.least_squares import centre
from ...timeline import Timeline

MEASURES = ("link_squares", "slow_products")
MOSTLY = 0.5  # of a map
# ENSO's own maps of Australian rain in 29 years have at most 0.11, in any season.
NOTABLY = 1 / 3
# The least size of the slow part, as an r or in standard deviations: for a part, and for most.
# In synthetic records of n years with ENSO's persistence, a parabola and steps take over 10 / n of
# the variance one time in twenty, and seldom over 0.9. From 30 years that is too little to matter.
_SWING_YEARS = 10
_MOST_SWINGS = 0.9
_YEARS_BEYOND_SWINGS = 30
_FAINT = 0.15
_BLANK = 0.1


class SharedTrend:
    """Splits each cell's r with each series into the part that slow change makes, and the rest.

    With x a centred series, s its least-squares cycle, parabola and steps, and y a centred cell,

        r = Σxy / sqrt(Σx² Σy²)    and    r_slow = Σsy / sqrt(Σx² Σy²).

    As s is a projection, Σsy is also the covariance of the two sides' slow parts.

    series: (dates of `timeline`, k), NaN where missing.
    given_others: take each series less what the others explain of it, as a partial r does.

    >>> years, time = Timeline.starting("1981", "year", 40), np.arange(40.0)[:, None]
    >>> maps = SharedTrend(time + np.sin(time**2), years)(Block.of(np.arange(1), time))
    >>> (maps["slow_products"] / maps["link_squares"]).round(2).tolist()
    [[1.0]]
    """

    def __init__(self, series: np.ndarray, timeline: Timeline, given_others: bool = False) -> None:
        self._series = _each_less_the_others(series) if given_others else series
        self._slow = np.full(series.shape, np.nan)
        self._scales = np.zeros((series.shape[1], 1))
        self._swings = np.zeros((series.shape[1], 1))
        for column, values in enumerate(self._series.T):
            rows = np.flatnonzero(~np.isnan(values))
            if len(rows) < 3:
                continue
            centred = values[rows, None] - values[rows].mean()
            dates = timeline.take(rows)
            departures = DeseasonDetrend.for_test(dates, centred)
            slow = centred - departures(centred)
            self._swings[column] = swing_share(centred, departures, dates)
            self._slow[rows, column] = slow[:, 0]
            self._scales[column] = np.sqrt(
                safe_divide(column_squares(slow), column_squares(centred), 0.0)
            )

    def __call__(self, block: Block, r: np.ndarray | None = None) -> dict[str, np.ndarray]:
        """The `MEASURES`, each (k, cells). `r` is Pearson's with each series, if it is at hand."""
        if r is None:
            r = correlate(block, self._series).r
        return slow_measures(r, correlate(block, self._slow).r * self._scales, self._swings)


def _each_less_the_others(series: np.ndarray) -> np.ndarray:
    """The columns of the pseudo-inverse are those residuals, each to a scale of its own."""
    complete = ~np.isnan(series).any(axis=1, keepdims=True)
    centred = centre(series, np.broadcast_to(complete, series.shape))[0]
    units = safe_divide(centred, np.sqrt(column_squares(centred)), 0.0)
    return np.where(complete, np.linalg.pinv(units, 1e-7).T, np.nan)


def swing_share(series: np.ndarray, departures: DeseasonDetrend, timeline: Timeline) -> float:
    """The share of an index's variance that looks like slow change, but may be its own swings.

    In ten years, one El Niño and one La Niña fit a parabola or a step. It is 0 where the record is
    long enough, or the change large enough, to rule that out.

    series: (dates, 1), with no gaps. departures: those that its test uses.
    """
    years = np.ptp(timeline.axis()) if timeline.dated else len(timeline) / 12
    anomalies = series.astype(np.float64)
    departures.cycle.remove_means(anomalies, None)
    anomaly_squares = column_squares(anomalies).item()
    slow_squares = anomaly_squares - column_squares(departures(series)).item()
    most = min(_SWING_YEARS / max(years, 1), _MOST_SWINGS)
    if years >= _YEARS_BEYOND_SWINGS or slow_squares >= most * anomaly_squares:
        return 0.0
    return slow_squares / column_squares(series - series.mean()).item()


def slow_measures(
    link: np.ndarray, slow: np.ndarray, swings: np.ndarray | float
) -> dict[str, np.ndarray]:
    """The `MEASURES` of a `link` that has no unit, and of its `slow` part. Gaps count as 0.

    A cell that truly follows the index has the index's `swing_share` of its link in the slow part.
    So only the excess counts, scaled so that a link of nothing but slow change keeps a share of 1.
    """
    link = np.nan_to_num(link).astype(np.float32)
    excess = (np.nan_to_num(slow) - swings * link) / (1 - swings)
    return dict(zip(MEASURES, (link**2, link * excess.astype(np.float32))))


def slow_share(squares: np.ndarray, products: np.ndarray, weights: np.ndarray) -> float:
    """Σ w link slow / Σ w link², from a map of each of the `MEASURES` and the cells' `weights`.

    It is 1 for a map that is all slow change, and negative where that change opposes the link. The
    share of a faint map swings widely by chance, so it is given as 0 where the slow part is small.
    """
    mean_square = np.average(squares, weights=weights)
    if not mean_square > 0:
        return 0.0
    share = float(np.average(products, weights=weights) / mean_square)
    size = abs(share) * np.sqrt(mean_square)
    return share if size >= (_FAINT if share < MOSTLY else _BLANK) else 0.0


def slow_shares(held: HeldMaps, weights: np.ndarray) -> np.ndarray:
    """The `slow_share` of each band."""
    bands = zip(*map(held.maps, MEASURES))
    return np.array([slow_share(squares, products, weights) for squares, products in bands])


def shared_trend_words(subject: str, share: float, detrended: bool, cycle: bool = False) -> str:
    """A finding on the `share` of slow change in a map, or empty if it is small.

    subject: as 'the map of r with ONI'. cycle: whether the data still have their seasonal cycle.
    """
    if abs(share) < NOTABLY:
        return ""
    kinds = "a seasonal cycle, a trend or a step" if cycle else "a trend, a curve or a step"
    remedy = (
        "'Remove trends' took out only a straight line. A shorter period may avoid it."
        if detrended
        else "Switch on 'Remove trends' to map the link without the straight-line trend."
    )
    if share < 0:
        return (
            f"Slow change ({kinds}) works against the link in {subject}, and weakens it. The test "
            f"of significance leaves that change out. {remedy}"
        )
    extent = "Most" if share >= MOSTLY else "Part"
    return (
        f"{extent} of {subject} ({min(share, 1):.0%}) is a shared trend: slow change ({kinds}) in "
        "both the data and the index, which is no evidence of a link. The test of significance "
        f"leaves it out. {remedy}"
    )
