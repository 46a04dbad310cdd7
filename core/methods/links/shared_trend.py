"""How much of a map of links is only slow change that the cells share with the index.

A map of r or a composite includes that change, unless trends are removed, but its test never does
(see `DeseasonDetrend.for_test`). So the words must say when the two are about different things.
The measure and its thresholds are our own.
"""

from __future__ import annotations

import numpy as np

from ...runtime.blocks import Block
from ...runtime.linalg import column_squares, safe_divide, unit_columns
from ...runtime.progress import GraveWarning
from ...runtime.stored_maps import StoredMaps
from ...stats.correlation import correlate
from ...stats.detrending import DeseasonDetrend
from ...stats.least_squares import centre, dual_basis
from ...timeline import Timeline

MEASURES = ("link_squares", "slow_products")
MOSTLY = 0.5  # of a map
# ENSO's own maps of Australian rain in 29 years have at most 0.11, in any season.
NOTABLY = 1 / 3
# In synthetic records of n years with ENSO's persistence, a parabola and steps take over 10 / n of
# the variance one time in twenty, and seldom over 0.9. From 30 years that is too little to matter.
_SWING_YEARS = 10
_MOST_SWING_SHARE = 0.9
_YEARS_BEYOND_SWINGS = 30
# The least size of the slow part, as an r or in standard deviations: for a part, and for most.
_LEAST_SIZE_FOR_PART = 0.15
_LEAST_SIZE_FOR_MOST = 0.1
_FEWEST_DATES = 3


class SharedTrend:
    """Splits each cell's r with each series into the part that slow change makes, and the rest.

    With x a centred series, s its least-squares cycle, parabola and steps, and y a centred cell,

        r = Σxy / sqrt(Σx² Σy²)    and    r_slow = Σsy / sqrt(Σx² Σy²).

    As s is a projection, Σsy is also the covariance of the two sides' slow parts. It is computed as
    the cell's correlation with s, times sqrt(Σs² / Σx²).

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
        self._slow_scales = np.zeros((series.shape[1], 1))
        self._swing_shares = np.zeros((series.shape[1], 1))
        for column, values in enumerate(self._series.T):
            rows = np.flatnonzero(~np.isnan(values))
            if len(rows) < _FEWEST_DATES:
                continue
            centred = values[rows, None] - values[rows].mean()
            dates = timeline.take(rows)
            detrend = DeseasonDetrend.for_test(dates, centred)
            slow = centred - detrend(centred)
            variance_share = safe_divide(column_squares(slow), column_squares(centred), 0.0)
            self._slow[rows, column] = slow[:, 0]
            self._slow_scales[column] = np.sqrt(variance_share)
            self._swing_shares[column] = swing_share(centred, detrend, dates)

    def __call__(self, block: Block, r: np.ndarray | None = None) -> dict[str, np.ndarray]:
        """The `MEASURES`, each (k, cells). `r` is Pearson's with each series, if it is at hand."""
        if r is None:
            r = correlate(block, self._series).r
        r_slow = correlate(block, self._slow).r * self._slow_scales
        return slow_measures(r, r_slow, self._swing_shares)


def _each_less_the_others(series: np.ndarray) -> np.ndarray:
    """Each series' residual on the others, to an arbitrary scale; NaN where any is missing."""
    complete = ~np.isnan(series).any(axis=1, keepdims=True)
    centred, _ = centre(series, np.broadcast_to(complete, series.shape))
    return np.where(complete, dual_basis(unit_columns(centred)), np.nan)


def swing_share(series: np.ndarray, detrend: DeseasonDetrend, timeline: Timeline) -> float:
    """The share of an index's variance that looks like slow change, but may be its own swings.

    In ten years, one El Niño and one La Niña fit a parabola or a step. It is 0 where the record is
    long enough, or the change large enough, to rule that out.

    series: (dates, 1), with no gaps. detrend: the one that its test uses.
    """
    years = np.ptp(timeline.axis()) if timeline.dated else len(timeline) / 12
    anomaly_squares = column_squares(detrend.without_cycle(series)).item()
    slow_squares = anomaly_squares - column_squares(detrend(series)).item()
    most_by_chance = min(_SWING_YEARS / max(years, 1), _MOST_SWING_SHARE)
    if years >= _YEARS_BEYOND_SWINGS or slow_squares >= most_by_chance * anomaly_squares:
        return 0.0
    return slow_squares / column_squares(series - series.mean()).item()


def slow_measures(
    link: np.ndarray, slow: np.ndarray, swings: np.ndarray | float
) -> dict[str, np.ndarray]:
    """The `MEASURES` of a `link` that has no unit, and of its `slow` part. Gaps count as 0.

    A cell that truly follows the index has the index's `swing_share` of its link in the slow part.
    So only the excess counts, scaled so that a link of nothing but slow change keeps a share of 1:

        excess = (slow - swings × link) / (1 - swings).

    The measures are link² and link × excess, in float32.
    """
    link = np.nan_to_num(link).astype(np.float32)
    excess = (np.nan_to_num(slow) - swings * link) / (1 - swings)
    return dict(zip(MEASURES, (link**2, link * excess.astype(np.float32))))


def slow_share(squares: np.ndarray, products: np.ndarray, weights: np.ndarray) -> float:
    """The share of a map that is slow change: Σ w link excess / Σ w link².

    It is 1 for a map that is all slow change, and negative where that change opposes the link. The
    share of a faint map swings widely by chance, so it is given as 0 where the slow part is small.

    squares, products: (cells,), a map of each of the `MEASURES`. weights: w, (cells,).
    """
    mean_square = np.average(squares, weights=weights)
    if not mean_square > 0:
        return 0.0
    share = float(np.average(products, weights=weights) / mean_square)
    size = abs(share) * np.sqrt(mean_square)
    least_size = _LEAST_SIZE_FOR_PART if share < MOSTLY else _LEAST_SIZE_FOR_MOST
    return share if size >= least_size else 0.0


def slow_shares(maps: StoredMaps, weights: np.ndarray) -> np.ndarray:
    """The `slow_share` of each band of some `maps` that include the `MEASURES`."""
    squares_name, products_name = MEASURES
    bands = zip(maps.maps(squares_name), maps.maps(products_name))
    return np.array([slow_share(squares, products, weights) for squares, products in bands])


def shared_trend_words(subject: str, share: float, detrended: bool, cycle: bool = False) -> str:
    """A finding on the `share` of slow change in a map, or empty if it is small.

    subject: as 'the map of r with ONI'. cycle: whether the data still have their seasonal cycle.
    """
    if abs(share) < NOTABLY:
        return ""
    kinds = "a seasonal cycle, a trend or a step" if cycle else "a trend, a curve or a step"
    if detrended:
        remedy = "'Remove trends' took out only a straight line. A shorter period may avoid it."
    else:
        remedy = "Switch on 'Remove trends' to map the link without the straight-line trend."
    if share < 0:
        return (
            f"Slow change ({kinds}) works against the link in {subject}, and weakens it. The test "
            f"of significance leaves that change out. {remedy}"
        )
    extent = "Most" if share >= MOSTLY else "Part"
    finding = (
        f"{extent} of {subject} ({min(share, 1):.0%}) is a shared trend: slow change ({kinds}) in "
        "both the data and the index, which is no evidence of a link. The test of significance "
        f"leaves it out. {remedy}"
    )
    return GraveWarning(finding)
