"""The years of a composite's two phases: from an index, or as they are listed."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from ...errors import TeleconnectError, listing
from ...indices.catalogue import Identity
from ...indices.preparing import prepared_like
from ...indices.table import IndexTable
from ...prepare import Preparation
from ...runtime.progress import SILENT, GraveWarning, Progress
from ...stats.detrending import FEWEST_FREE
from ...time.months import year_of_season
from ...timeline import Timeline
from ..eomsap.events import classify

PHASES = {"positive": 1, "negative": -1}  # the name and the level of each
FEWEST_EVENTS = 3
FEWEST_YEARS = FEWEST_FREE + 2  # the mean and the line use up two
_UNKNOWN_INDEX = Identity()
_THRESHOLD_ROUNDING = 1e-6  # of the threshold


@dataclass(frozen=True, eq=False)
class Phases:
    """Which seasons of a `timeline`, with one season a year, are positive or negative events.

    levels: (seasons,), +1 for a positive event, -1 for a negative one, and otherwise 0.
    values: (seasons,), the index that gave the levels. For listed years it is the levels.
    name: that of the index. It is empty for listed years.
    bounds: the values at which a negative and a positive event begin.
    identity: tells whether it is a known index, which has names for its phases.
    """

    timeline: Timeline
    levels: np.ndarray
    values: np.ndarray
    name: str = ""
    bounds: tuple[float, float] = (-1, 1)
    identity: Identity = _UNKNOWN_INDEX

    @property
    def index_label(self) -> str:
        """What a reader calls the index, as 'ONI' for a column named 'ANOM'."""
        return self.identity.index.name if self.identity.index else self.name

    @property
    def labels(self) -> tuple[str, str]:
        """The names of the positive and negative phase, as 'La Niña' and 'El Niño' for the SOI."""
        if not self.name:
            return "positive", "negative"
        return self.identity.phases(self.name)

    @property
    def band_labels(self) -> list[str]:
        """The names of the two phases, and of their difference."""
        positive, negative = self.labels
        return [positive, negative, f"{positive} minus {negative}"]

    @property
    def event_flags(self) -> np.ndarray:
        """Flags the events of each phase, (2, seasons). A phase with too few of them has none."""
        is_event = np.array([self.levels == level for level in PHASES.values()])
        event_counts = is_event.sum(axis=1, keepdims=True)
        return is_event & (event_counts >= FEWEST_EVENTS)

    def years(self, level: int) -> list[str]:
        """The years of one phase, as '1997', or as '1997/98' for a season across the new year."""
        rows = np.flatnonzero(self.levels == level)
        return [year_words(self.timeline, row) for row in rows.tolist()]

    def table(self) -> IndexTable:
        """The values that gave the levels, as a table of one series."""
        column = self.name or "phase"
        values = self.values[:, None]
        identities = {column: self.identity}
        return IndexTable(self.name, self.timeline, [column], values, None, identities)

    def columns(self) -> dict[str, list[str] | np.ndarray]:
        """The columns of a table that has a row for each event."""
        rows = np.flatnonzero(self.levels)
        levels = self.levels[rows]
        seasons = self.timeline.take(rows).intervals
        phase_of_level = {level: phase for phase, level in PHASES.items()}
        label_of_level = dict(zip(PHASES.values(), self.labels))
        index_values = self.values[rows] if self.name else np.full(len(rows), np.nan)
        return {
            "year": np.array([year_of_season(season) for season in seasons]),
            "season": [self.timeline.words(row) for row in rows.tolist()],
            "phase": [phase_of_level[level] for level in levels],
            "index": index_values,
            "phase_name": [label_of_level[level] for level in levels],
        }

    def check(self, progress: Progress = SILENT) -> None:
        """Refuse too few events or too many, and log the years of each phase."""
        self._require_usable_counts()
        for (phase, level), label in zip(PHASES.items(), self.labels):
            years = self.years(level)
            count = len(years)
            if years:
                heading = f"{label} years (band '{phase}')" if self.name else phase.title()
                progress.log(f"{heading}, {count}: {', '.join(years)}.")
            is_left_unlisted = not self.name and not years
            if count < FEWEST_EVENTS and not is_left_unlisted:
                progress.warn(
                    GraveWarning(
                        f"The {label} phase has {count} of the {FEWEST_EVENTS} events that a "
                        f"composite needs, so its maps are empty. {self._remedy_for_few_events()}"
                    )
                )

    def _require_usable_counts(self) -> None:
        year_count = len(self.levels)
        positive_count = np.count_nonzero(self.levels > 0)
        negative_count = np.count_nonzero(self.levels < 0)
        if not self.event_flags.any():
            positive, negative = self.labels
            raise TeleconnectError(
                f"Too few events: {positive_count} {positive} and {negative_count} "
                f"{negative} in {year_count} years, and a composite needs "
                f"{FEWEST_EVENTS}. {self._remedy_for_few_events()}"
            )
        if max(positive_count, negative_count) > year_count - FEWEST_EVENTS:
            raise TeleconnectError(
                "Nearly every year is in one phase, which leaves no normal to compare with. Use an "
                "index of anomalies, `sigma` in place of `threshold`, or fewer listed years."
            )

    def _remedy_for_few_events(self) -> str:
        if self.name:
            return "Lower `sigma` or `threshold`, or use a longer period."
        return "List more in `positive_years` or `negative_years`."


def year_words(timeline: Timeline, row: int) -> str:
    """A season's year as '1997', or as '1997/98' if it runs across the new year."""
    season = timeline.intervals[row]
    first = season.start.year
    last = season.last_day(timeline.calendar).year
    if first == last:
        return str(first)
    return f"{first}/{last % 100:02d}"


def require_years(timeline: Timeline, name: str) -> None:
    """Refuse a record with too few seasons to say what is normal."""
    if len(timeline) < FEWEST_YEARS:
        raise TeleconnectError(
            f"Too few years: '{name}' has {len(timeline)} of this season to work with, and "
            f"{FEWEST_YEARS} are needed. Widen `start` and `end`, or use longer records."
        )


def phases_of_index(
    name: str,
    values: np.ndarray,
    timeline: Timeline,
    limits: tuple[float, float | None],
    detrend: bool = False,
) -> Phases:
    """The phases whose events are the seasons in which an index is high, or low.

    values: the index's mean in each season of `timeline`, with no NaN.
    limits: sigma and threshold. An event lies at least sigma standard deviations from the mean; or,
        if there is a threshold, at or beyond ± that value in the index's own units.
    detrend: take the index's line out first, unless there is a threshold.
    """
    sigma, threshold = limits
    if not np.ptp(values):
        raise TeleconnectError(f"'{name}' is the same every year. Choose an index that varies.")
    if detrend and threshold is None:
        line_only = Preparation("none", detrend=True)
        values = prepared_like(values[:, None], timeline, line_only)[:, 0]
    if threshold:
        values = _snapped_to_threshold(values, threshold)
    events = classify(name, values, sigma, threshold)
    bounds = (events.low, events.high)
    return Phases(timeline, events.levels.astype(int), values, name, bounds)


def _snapped_to_threshold(values: np.ndarray, threshold: float) -> np.ndarray:
    """The values, with those that are ± `threshold` but for rounding made exactly so.

    A mean of -0.1, -0.7 and -0.7 must not miss -0.5.
    """
    is_on_threshold = np.isclose(np.abs(values), threshold, rtol=_THRESHOLD_ROUNDING, atol=0)
    return np.where(is_on_threshold, np.sign(values) * threshold, values)


def phases_of_years(positive: str, negative: str, timeline: Timeline) -> Phases:
    """The phases from two lists of years, such as '1982, 1997'.

    A season across the new year may be written 1997/98. A single year is that of `year_of_season`,
    as in NOAA's tables: NDJ 1997 and DJF 1998.

    >>> winters = Timeline.starting("DJF 1997", "year", 4)
    >>> phases_of_years("1997/98", "1999, 2000", winters).levels.tolist()
    [0, 1, -1, -1]
    """
    levels = np.zeros(len(timeline), int)
    for (phase, level), text in zip(PHASES.items(), (positive, negative)):
        rows = _listed_rows(text, timeline, f"{phase}_years")
        in_both = [year_words(timeline, row) for row in rows if levels[row]]
        if in_both:
            raise TeleconnectError(
                f"{listing(in_both)} cannot be in both phases. List each year once."
            )
        levels[rows] = level
    return Phases(timeline, levels, levels.astype(float))


def _listed_rows(text: str, timeline: Timeline, argument: str) -> list[int]:
    """The rows of the years in a list. `argument` names the list in an error."""
    row_of_year = _rows_by_spelling(timeline)
    with_slashes = re.sub(r"\s*[-–/]\s*", "/", text)
    rows = []
    unknown = []
    for year in re.findall(r"[^,;\s]+", with_slashes):
        row = row_of_year.get(year, row_of_year.get(year.zfill(4)))
        if row is None:
            unknown.append(year)
        else:
            rows.append(row)
    if unknown:
        first = year_words(timeline, 0)
        last = year_words(timeline, len(timeline) - 1)
        raise TeleconnectError(
            f"`{argument}` has {listing(unknown)}, which the data lack. List single years from "
            f"{first} to {last} in full, with commas between."
        )
    return rows


def _rows_by_spelling(timeline: Timeline) -> dict[str, int]:
    """Each season's row, under every way to write its year: '1998', '1997/98' and '1997/1998'."""
    rows = {}
    for row, season in enumerate(timeline.intervals):
        rows[f"{year_of_season(season):04d}"] = row
        first, slash, last_digits = year_words(timeline, row).partition("/")
        if slash:
            rows[f"{first}/{last_digits}"] = row
            rows[f"{first}/{season.last_day(timeline.calendar).year}"] = row
    return rows
