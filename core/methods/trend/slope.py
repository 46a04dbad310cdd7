"""Each cell's trend through the years, apart from its seasonal cycle."""

from __future__ import annotations

import numpy as np

from ...errors import TeleconnectError, require_choice
from ...field import Source
from ...runtime.blocks import Block, chunk_slices
from ...runtime.linalg import column_squares, safe_divide
from ...runtime.progress import Progress
from ...runtime.workspace import Workspace
from ...seasonal import seasonal
from ...timeline import Timeline
from ...units.amounts import mean_units
from .shape import classify_shapes
from .significance import FEWEST_YEARS, yearly_p
from .yearly_means import YearlyAverager

METHODS = ("theil-sen", "least squares")
FEWEST_FOR_SLOPE = 3  # years
_PAIRS_AT_ONCE = 2**18  # they stay in the processor's cache
_TIE = 1e-9  # of a series' range; equal years differ by rounding once their means are taken


class Trend:
    """Gives the named maps of a block of anomalies on a `timeline`, all from its yearly means.

    slope: per decade; see `yearly_slopes`. NaN with fewer than `FEWEST_FOR_SLOPE` years.
    tau: Kendall's statistic, (rising pairs - falling pairs) / pairs of years, if asked.
    p_value: see `yearly_p`.

    Those are (1, cells). With `details` there are also the `shape`, as in `classify_shapes`, and
    the `plain_means` and `adjusted_means` of `YearlyMeans`, (years, cells).

    >>> rising = Block.of(np.arange(1), np.array([[0.0, 1, 2, 9, 4]]).T)
    >>> maps = Trend(Timeline.starting("2001", "year", 5))(rising)
    >>> round(maps["slope"].item(), 6), maps["tau"].item()
    (10.0, 0.8)
    """

    def __init__(
        self,
        timeline: Timeline,
        method: str = "theil-sen",
        tau: bool = True,
        workspace: Workspace | None = None,
        details: bool = False,
    ) -> None:
        require_choice("method", method, METHODS)
        self._averager = _checked_averager(timeline)
        self.years = self._averager.years
        self.method = method
        self._tau = tau
        self._details = details
        if workspace and (tau or method == "theil-sen"):
            pairs = len(self.years) * (len(self.years) - 1) // 2
            remedy = "use fewer years, or 'least squares' without `tau`"
            workspace.require(40 * pairs, f"{pairs:,} pairs of years a cell", remedy)

    def check(self, progress: Progress) -> None:
        """Warn if there will be no p."""
        if (count := self._averager.year_count) < FEWEST_YEARS:
            progress.warn(
                f"The record is too short for a p: it has {count} years, and {FEWEST_YEARS} are "
                "needed."
            )

    def __call__(self, block: Block) -> dict[str, np.ndarray]:
        plain, adjusted = self._averager(block.values)
        slope = yearly_slopes(adjusted, self.method)
        maps = {"slope": 10 * slope[None], "p_value": yearly_p(plain, slope)[None]}
        if self._tau:
            maps["tau"] = np.where(np.isnan(slope), np.nan, _kendall_tau(adjusted))[None]
        if self._details:
            maps["shape"] = classify_shapes(adjusted).kind[None]
            maps.update(plain_means=plain, adjusted_means=adjusted)
        return maps


def yearly_slopes(yearly: np.ndarray, method: str) -> np.ndarray:
    """The change a year of `yearly`, (successive years, series), which has NaN in gaps.

    'theil-sen' is the median slope between all pairs of years. Where so many years are equal that
    this is 0 whatever the others do, as in a desert, the 'least squares' slope stands in for it.
    """
    valid = ~np.isnan(yearly)
    counts = valid.sum(axis=0)
    time = np.arange(len(yearly))[:, None] * valid
    time = (time - safe_divide(time.sum(axis=0), counts, 0.0)) * valid
    slopes = safe_divide((time * np.where(valid, yearly, 0.0)).sum(axis=0), column_squares(time))
    if method == "theil-sen":
        medians = _median_slopes(yearly)
        slopes = np.where(np.abs(medians) * len(yearly) > _tie_size(yearly), medians, slopes)
    return np.where(counts >= FEWEST_FOR_SLOPE, slopes, np.nan)


def _tie_size(yearly: np.ndarray) -> np.ndarray:
    return _TIE * (np.fmax.reduce(yearly) - np.fmin.reduce(yearly))


def _median_slopes(yearly: np.ndarray) -> np.ndarray:
    earlier, later = np.triu_indices(len(yearly), 1)
    counts = (~np.isnan(yearly)).sum(axis=0)
    pair_counts = counts * (counts - 1) // 2
    medians = np.empty(yearly.shape[1])
    for span in chunk_slices(len(medians), len(earlier), _PAIRS_AT_ONCE):
        series = np.ascontiguousarray(yearly[:, span].T)
        slopes = (series.take(later, axis=1) - series.take(earlier, axis=1)) / (later - earlier)
        slopes.sort(axis=1)  # NaN goes last
        middles = np.column_stack([(pair_counts[span] - 1) // 2, pair_counts[span] // 2])
        medians[span] = np.take_along_axis(slopes, middles, axis=1).mean(axis=1)
    return medians


def _kendall_tau(yearly: np.ndarray) -> np.ndarray:
    """With no correction for ties, which neither rise nor fall."""
    tie = _tie_size(yearly)
    score = np.zeros(yearly.shape[1])
    for lag in range(1, len(yearly)):
        changes = yearly[lag:] - yearly[:-lag]
        score += (changes > tie).sum(axis=0) - (changes < -tie).sum(axis=0)
    counts = (~np.isnan(yearly)).sum(axis=0)
    return safe_divide(score, counts * (counts - 1) / 2)


def yearly_units(source: Source) -> str:
    """The unit of a source's yearly means. For amounts it names the step, as 'mm per month'."""
    step = source.timeline.step
    if step.name == "year":
        return source.units
    return mean_units(source.units, step, getattr(source, "description", ""), source.name)


def slope_units(source: Source) -> str:
    """The unit of `Trend`'s slope."""
    return f"{yearly_units(source)} per decade".strip()


def source_for_trend(source: Source, season: str, months: str, progress: Progress) -> Source:
    """A source that was cut to any `months`, or its means of a `season`, if long enough."""
    if season:
        if months:
            raise TeleconnectError("Give `season` or `months`, but not both.")
        source = seasonal(source, season, progress=progress)
    _checked_averager(source.timeline)
    return source


def _checked_averager(timeline: Timeline) -> YearlyAverager:
    """Refuses dates of too few years."""
    timeline.require_dates("a trend per decade needs")
    averager = YearlyAverager(timeline)
    if averager.year_count < FEWEST_FOR_SLOPE:
        raise TeleconnectError(
            f"Too few years for a trend: there are {timeline.describe()}, and {FEWEST_FOR_SLOPE} "
            "years are needed. Widen `start` and `end`."
        )
    return averager
