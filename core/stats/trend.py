"""Each cell's trend through the years, apart from its seasonal cycle."""

from __future__ import annotations

import numpy as np

from ..errors import TeleconnectError, require_choice
from ..field import Source
from ..runtime.blocks import Block, runs
from ..runtime.linalg import ratio
from ..runtime.progress import Progress
from ..runtime.workspace import Workspace
from ..seasonal import seasonal
from ..timeline import Timeline
from .correlation import centre
from .phases import FEWEST_YEARS
from .significance import p_value

METHODS = ("theil-sen", "least squares")
FEWEST_FOR_SLOPE = 3  # years
_PAIRS_AT_ONCE = 2**18  # they stay in the processor's cache


class Trend:
    """Gives the named maps of a block on a `timeline`, each (1, cells).

    Only dates at the same time of year are compared; several in one year count by their mean.

    slope: per decade. 'theil-sen' is the median slope of those pairs, and 'least squares' fits one
        line with a level for each time of year.
    tau: the seasonal Kendall statistic, (rising pairs - falling pairs) / pairs. Ties are neither.
    p_value: the t test of the line through the yearly means. With r the lag-one correlation of its
        residuals, r′ = (n r + 2) / (n - 4) is kept between 0 and 0.99, and n years count as
        n (1 - r′) / (1 + r′). It is 1 if that line slopes the other way, and NaN under
        `FEWEST_YEARS`. A year needs half of the cell's times of year.

    >>> rising = Block.of(np.arange(1), np.array([[0.0, 1, 2, 9, 4]]).T)
    >>> maps = Trend(Timeline.starting("2001", "year", 5))(rising)
    >>> maps["slope"].item(), maps["tau"].item()
    (10.0, 0.8)
    """

    def __init__(
        self,
        timeline: Timeline,
        method: str = "theil-sen",
        tau: bool = True,
        workspace: Workspace | None = None,
    ) -> None:
        require_choice("method", method, METHODS)
        self.testable = require_span(timeline) >= FEWEST_YEARS
        years = np.array([date.year for date in timeline.dates])
        seasons = np.unique(timeline.season_keys(), return_inverse=True)[1]
        self.years = np.arange(years[0], years[-1] + 1)
        self._shape = len(self.years), int(seasons.max()) + 1
        self._slots = (years - years[0]) * self._shape[1] + seasons
        self._median, self._paired = method == "theil-sen", tau or method == "theil-sen"
        self._pairs = self._shape[1] * len(self.years) * (len(self.years) - 1) // 2
        if workspace and self._paired:
            remedy = "give a `season`, or use 'least squares' without `tau`"
            workspace.require(6 * self._pairs, f"{self._pairs:,} pairs of dates a cell", remedy)

    def check(self, progress: Progress) -> None:
        """Warn if there will be no p."""
        if not self.testable:
            progress.warn(f"The record is too short for a p, which needs {FEWEST_YEARS} years.")

    def _table(self, block: Block) -> np.ndarray:
        """(years, times of year, cells), NaN where there is no value."""
        size, values = self._shape[0] * self._shape[1], block.values
        if len(values) == size and (np.diff(self._slots) == 1).all():
            return values.reshape(*self._shape, -1)
        order = np.argsort(self._slots, kind="stable")
        slots, firsts = np.unique(self._slots[order], return_index=True)
        values, table = values[order], np.full((size, values.shape[1]), np.nan)
        if len(slots) < len(values):
            counts = np.add.reduceat(~np.isnan(values), firsts, dtype=int)
            values = ratio(np.add.reduceat(np.nan_to_num(values), firsts), counts)
        table[slots] = values
        return table.reshape(*self._shape, -1)

    def __call__(self, block: Block) -> dict[str, np.ndarray]:
        table = self._table(block)
        enough = (~np.isnan(table)).sum(axis=0).max(axis=0) >= FEWEST_FOR_SLOPE
        slope, yearly = _least_squares(table)
        found = {"slope": slope}
        if self._paired:
            median, found["tau"] = self._of_pairs(table)
            found["slope"] = median if self._median else slope
        found["p_value"] = yearly_p(yearly, found["slope"])
        found["slope"] = 10 * found["slope"]
        maps = {name: np.where(enough, values, np.nan)[None] for name, values in found.items()}
        return {**maps, "yearly": yearly}

    def _of_pairs(self, table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The median slope a year, and tau."""
        (years, seasons), cells = self._shape, table.shape[2]
        have = (~np.isnan(table)).sum(axis=0)
        counts, flat = (have * (have - 1) // 2).sum(axis=0), table.reshape(-1, cells)
        # A power of two brings any unit into single precision's range, and changes no digit.
        scales = np.ldexp(1.0, np.frexp(np.fmax.reduce(np.abs(flat), initial=0))[1])
        rows = np.ascontiguousarray((flat / scales).astype(np.float32).T)
        spans, found = runs(cells, self._pairs, _PAIRS_AT_ONCE), np.empty((2, cells))
        room = np.empty((spans[0].stop, self._pairs), np.float32)
        apart = np.arange(1, years, dtype=np.float32)
        ends = np.cumsum((years - np.arange(1, years)) * seasons).tolist()
        between = np.repeat(apart, np.diff(ends, prepend=0))
        for span in spans:
            own, slopes = rows[span], room[: span.stop - span.start]
            for lag, (first, end) in enumerate(zip([0, *ends], ends), 1):
                np.subtract(
                    own[:, lag * seasons :], own[:, : end - first], out=slopes[:, first:end]
                )
            found[1, span] = [np.count_nonzero(r > 0) - np.count_nonzero(r < 0) for r in slopes]
            if self._median:
                slopes /= between
                found[0, span] = _medians(slopes, counts[span])
        return found[0] * scales if self._median else found[1], ratio(found[1], counts)


def span_of(source: Source, season: str, months: str, progress: Progress) -> Source:
    """A source that was cut to any `months`, or its means of a `season`, if long enough."""
    if season:
        if months:
            raise TeleconnectError("Give `season` or `months`, but not both.")
        source = seasonal(source, season, progress=progress)
    require_span(source.timeline)
    return source


def require_span(timeline: Timeline) -> int:
    """Gives the most years in which one time of year occurs, and refuses too few."""
    timeline.require_dates("a trend per decade needs")
    most = max(len({timeline.dates[row].year for row in rows}) for rows in timeline.seasons())
    if most < FEWEST_FOR_SLOPE:
        raise TeleconnectError(
            f"Too few years for a trend: there are {timeline.describe()}, and a time of year must "
            f"occur in {FEWEST_FOR_SLOPE} years. Widen `start` and `end`."
        )
    return most


def _medians(rows: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Of the `counts` numbers in each row, whose other places are NaN. The rows are reordered."""
    upper, lower, each = counts // 2, np.maximum(counts - 1, 0) // 2, np.arange(len(rows))
    if np.ptp(counts) or counts[0] < rows.shape[1]:
        rows.sort(axis=1)
        return (rows[each, lower].astype(float) + rows[each, upper]) / 2
    rows.partition(upper[0], axis=1)
    return (rows[:, : lower[0] + 1].max(axis=1).astype(float) + rows[:, upper[0]]) / 2


def _least_squares(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slope a year, and the yearly means about the level of each time of year."""
    time, valid = np.arange(len(table)) - (len(table) - 1) / 2, ~np.isnan(table)
    if valid.all():
        yearly = table.mean(axis=1) - table.mean(axis=(0, 1))
        return time @ yearly / (time @ time), yearly
    values, years = np.where(valid, table, 0.0), valid.sum(axis=0)
    middles = ratio(np.einsum("t,tsc->sc", time, valid), years, 0.0)
    steps = (time[:, None, None] - middles) * valid
    slope = ratio(np.einsum("tsc,tsc->c", steps, values), np.einsum("tsc,tsc->c", steps, steps))
    levels = ratio(values.sum(axis=0), years, 0.0) - slope * middles
    have = valid.sum(axis=1)
    have *= 2 * have >= (years > 0).sum(axis=0)
    return slope, ratio(((values - levels) * valid).sum(axis=1), have)


def yearly_p(yearly: np.ndarray, slope: np.ndarray) -> np.ndarray:
    """`Trend`'s p, for successive yearly means, (years, series), and the `slope` claimed."""
    valid = ~np.isnan(yearly)
    n = valid.sum(axis=0)
    time, y = (
        centre(one, valid)[0] for one in (np.arange(len(yearly))[:, None] * 1.0 * valid, yearly)
    )
    cross, spread = (time * y).sum(axis=0), (time**2).sum(axis=0)
    left = y - time * ratio(cross, spread, 0.0)
    pairs = (valid[1:] & valid[:-1]).sum(axis=0)
    memory = ratio((left[1:] * left[:-1]).sum(axis=0) * (n - 1), (left**2).sum(axis=0) * pairs, 0.0)
    memory = np.clip(ratio(n * memory + 2, n - 4.0, 0.0), 0, 0.99)
    r = ratio(cross, np.sqrt(spread * (y**2).sum(axis=0)), 0.0)
    p = p_value(r, np.maximum(n * (1 - memory) / (1 + memory), 3))
    return np.where(n < FEWEST_YEARS, np.nan, np.where(r * np.sign(slope) < 0, 1, p))
