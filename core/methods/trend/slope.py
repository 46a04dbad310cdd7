"""Each cell's trend through the years, apart from its seasonal cycle."""

from __future__ import annotations

import numpy as np

from ...errors import TeleconnectError, require_choice
from ...field import Source
from ...runtime.blocks import Block
from ...runtime.progress import Progress
from ...runtime.workspace import Workspace
from ...seasonal import seasonal
from ...stats.slopes import kendall_tau, least_squares_slopes, theil_sen_slopes
from ...timeline import Timeline
from ...units.amounts import mean_units
from .shape import classify_shapes
from .significance import FEWEST_YEARS, yearly_p
from .yearly_means import YearlyAverager

METHODS = ("theil-sen", "least squares")
FEWEST_FOR_SLOPE = 3  # years
_YEARS_PER_DECADE = 10
_BYTES_PER_PAIR = 40  # of years, in one cell
_TIE = 1e-9  # of a series' range; equal years differ by rounding once their means are taken


class Trend:
    """Gives the named maps of a block of anomalies on a `timeline`, all from its yearly means.

    slope: per decade; see `yearly_slopes`. NaN with fewer than `FEWEST_FOR_SLOPE` years.
    tau: Kendall's statistic, (rising pairs - falling pairs) / pairs of years, if asked.
    p_value: see `yearly_p`.

    Those are (1, cells). With `details` there are also the `shape`, as in `classify_shapes`, and
    the `plain_means` and `adjusted_means` of `YearlyMeans`, (years, cells).

    fitted_dates: those of the years that have enough months for a mean.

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
        self.fitted_dates = timeline.take(self._averager.is_fitted)
        self.method = method
        self._tau = tau
        self._details = details
        if workspace and (tau or method == "theil-sen"):
            pairs = len(self.years) * (len(self.years) - 1) // 2
            remedy = "use fewer years, or 'least squares' without `tau`"
            workspace.require(_BYTES_PER_PAIR * pairs, f"{pairs:,} pairs of years a cell", remedy)

    def check(self, progress: Progress) -> None:
        """Warn if the record has too few years for a p."""
        count = self._averager.year_count
        if count < FEWEST_YEARS:
            progress.warn(
                f"The record is too short for a p: it has {count} years, and {FEWEST_YEARS} are "
                "needed."
            )

    def __call__(self, block: Block) -> dict[str, np.ndarray]:
        plain, adjusted = self._averager(block.values)
        slope = yearly_slopes(adjusted, self.method)
        maps = {"slope": _YEARS_PER_DECADE * slope[None], "p_value": yearly_p(plain, slope)[None]}
        if self._tau:
            tau = kendall_tau(adjusted, _tie_tolerance(adjusted))
            maps["tau"] = np.where(np.isnan(slope), np.nan, tau)[None]
        if self._details:
            maps["shape"] = classify_shapes(adjusted).kind[None]
            maps.update(plain_means=plain, adjusted_means=adjusted)
        return maps


def yearly_slopes(yearly: np.ndarray, method: str) -> np.ndarray:
    """The change of each series in a year, (series,); NaN with under `FEWEST_FOR_SLOPE` years.

    'theil-sen' is the median slope between all pairs of years. Where so many years are equal that
    this is 0 whatever the others do, as in a desert, the 'least squares' slope stands in for it.

    yearly: (successive years, series), with NaN in gaps.
    """
    slopes = least_squares_slopes(yearly)
    if method == "theil-sen":
        medians = theil_sen_slopes(yearly)
        is_nonzero = np.abs(medians) * len(yearly) > _tie_tolerance(yearly)
        slopes = np.where(is_nonzero, medians, slopes)
    counts = (~np.isnan(yearly)).sum(axis=0)
    return np.where(counts >= FEWEST_FOR_SLOPE, slopes, np.nan)


def _tie_tolerance(yearly: np.ndarray) -> np.ndarray:
    """For each series, the difference up to which two years count as equal."""
    return _TIE * (np.fmax.reduce(yearly) - np.fmin.reduce(yearly))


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
    """The source whose trend is fitted: its means of a `season` if there is one, or else itself.

    months: those to which it has already been cut, if any. Too few years are refused.
    """
    if season:
        if months:
            raise TeleconnectError("Give `season` or `months`, but not both.")
        source = seasonal(source, season, progress=progress)
    _checked_averager(source.timeline)
    return source


def _checked_averager(timeline: Timeline) -> YearlyAverager:
    """The averager of a timeline, which must have dates and enough years for a slope."""
    timeline.require_dates("a trend per decade needs")
    averager = YearlyAverager(timeline)
    if averager.year_count < FEWEST_FOR_SLOPE:
        raise TeleconnectError(
            f"Too few years for a trend: there are {timeline.describe()}, and {FEWEST_FOR_SLOPE} "
            "years are needed. Widen `start` and `end`."
        )
    return averager
