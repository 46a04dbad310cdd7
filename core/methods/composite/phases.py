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
from ...runtime.progress import SILENT, Progress
from ...stats.detrending import FEWEST_FREE
from ...time.months import year_of_season
from ...timeline import Timeline
from ..eomsap.events import classify

PHASES = {"positive": 1, "negative": -1}
FEWEST_EVENTS = 3
FEWEST_YEARS = FEWEST_FREE + 2
_UNKNOWN = Identity()


@dataclass(frozen=True, eq=False)
class Phases:
    """For each season of `timeline`: its level of +1, 0 or -1, and the `values` that gave it.

    `name` is the index's, and is empty for listed years. `bounds` are its limits for an event, and
    `identity` tells whether it is a known index.
    """

    timeline: Timeline
    levels: np.ndarray
    values: np.ndarray
    name: str = ""
    bounds: tuple[float, float] = (-1, 1)
    identity: Identity = _UNKNOWN

    @property
    def labels(self) -> tuple[str, str]:
        """The positive and the negative phase, as 'La Niña' and 'El Niño' for the SOI."""
        return self.identity.phases(self.name) if self.name else ("positive", "negative")

    @property
    def band_labels(self) -> list[str]:
        """The same, and their difference."""
        return [*self.labels, " minus ".join(self.labels)]

    @property
    def members(self) -> np.ndarray:
        """(2, seasons): flags for the positive and the negative events, unless too few."""
        flags = self.levels == np.array(list(PHASES.values()))[:, None]
        return flags & (flags.sum(axis=1, keepdims=True) >= FEWEST_EVENTS)

    def years(self, level: int) -> list[str]:
        """Of one phase, as '1997', or as '1997/98' for a season across the new year."""
        return [
            year_words(self.timeline, row) for row in np.flatnonzero(self.levels == level).tolist()
        ]

    def table(self) -> IndexTable:
        """The values that gave the levels."""
        name = self.name or "phase"
        values = self.values[:, None]
        return IndexTable(self.name, self.timeline, [name], values, None, {name: self.identity})

    def columns(self) -> dict[str, list[str] | np.ndarray]:
        """A row for each event."""
        rows, names = np.flatnonzero(self.levels), {level: name for name, level in PHASES.items()}
        events = self.timeline.take(rows)
        return {
            "year": np.array([year_of_season(season) for season in events.intervals]),
            "season": [self.timeline.words(row) for row in rows.tolist()],
            "phase": [names[level] for level in self.levels[rows]],
            "index": self.values[rows] if self.name else np.full(len(rows), np.nan),
            "phase_name": [self.labels[int(level < 0)] for level in self.levels[rows]],
        }

    def check(self, progress: Progress = SILENT) -> None:
        """Refuse too few events, and log the years."""
        counts = {name: int((self.levels == level).sum()) for name, level in PHASES.items()}
        remedy = (
            "Lower `sigma` or `threshold`, or use a longer period."
            if self.name
            else "List more in `positive_years` or `negative_years`."
        )
        if not self.members.any():
            raise TeleconnectError(
                f"Too few events: {counts['positive']} {self.labels[0]} and {counts['negative']} "
                f"{self.labels[1]} in {len(self.levels)} years, and a composite needs "
                f"{FEWEST_EVENTS}. {remedy}"
            )
        if max(counts.values()) > len(self.levels) - FEWEST_EVENTS:
            raise TeleconnectError(
                "Nearly every year is in one phase, which leaves no normal to compare with. Use an "
                "index of anomalies, `sigma` in place of `threshold`, or fewer listed years."
            )
        for (name, level), label in zip(PHASES.items(), self.labels):
            if counts[name]:
                phase = f"{name.title()} ({label})" if self.name else name.title()
                progress.log(f"{phase}, {counts[name]}: {', '.join(self.years(level))}.")
            if counts[name] < FEWEST_EVENTS and (self.name or counts[name]):
                progress.warn(
                    f"The {label} phase has {counts[name]} of the {FEWEST_EVENTS} events that a "
                    f"composite needs, so its maps are empty. {remedy}"
                )


def year_words(timeline: Timeline, row: int) -> str:
    """A season's year, or both of them."""
    own = timeline.intervals[row]
    first, last = own.start.year, own.last_day(timeline.calendar).year
    return str(first) if first == last else f"{first}/{last % 100:02d}"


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
    """Events lie `limits[0]` standard deviations from the mean, or at ±`limits[1]` as given.

    values: the index's mean in each season of `timeline`, with no NaN.
    """
    if not np.ptp(values):
        raise TeleconnectError(f"'{name}' is the same every year. Choose an index that varies.")
    if detrend and limits[1] is None:
        values = prepared_like(values[:, None], timeline, Preparation("none", True))[:, 0]
    if threshold := limits[1]:  # a mean of -0.1, -0.7 and -0.7 must not miss -0.5 by its rounding
        on_limit = np.isclose(np.abs(values), threshold, rtol=1e-6, atol=0)
        values = np.where(on_limit, np.sign(values) * threshold, values)
    events = classify(name, values, *limits)
    return Phases(timeline, events.levels.astype(int), values, name, (events.low, events.high))


def phases_of_years(positive: str, negative: str, timeline: Timeline) -> Phases:
    """From lists such as '1982, 1997'. A season across the new year is 1997/98.

    A single year is that of `year_of_season`, as in NOAA's tables: NDJ 1997 and DJF 1998.

    >>> winters = Timeline.starting("DJF 1997", "year", 4)
    >>> phases_of_years("1997/98", "1999, 2000", winters).levels.tolist()
    [0, 1, -1, -1]
    """
    levels = np.zeros(len(timeline), int)
    for (name, level), text in zip(PHASES.items(), (positive, negative)):
        rows = _rows(text, timeline, f"{name}_years")
        if both := [year_words(timeline, row) for row in rows if levels[row]]:
            raise TeleconnectError(
                f"{listing(both)} cannot be in both phases. List each year once."
            )
        levels[rows] = level
    return Phases(timeline, levels, levels.astype(float))


def _rows(text: str, timeline: Timeline, argument: str) -> list[int]:
    known = {f"{year_of_season(one):04d}": row for row, one in enumerate(timeline.intervals)}
    for row in range(len(timeline)):
        if "/" in (both := year_words(timeline, row)):
            known[both] = known[f"{both[:-2]}{timeline.dates[row].year}"] = row
    words = re.findall(r"[^,;\s]+", re.sub(r"\s*[-–/]\s*", "/", text))
    if unknown := [word for word in words if word.zfill(4) not in known and word not in known]:
        first, last = (year_words(timeline, row) for row in (0, len(timeline) - 1))
        raise TeleconnectError(
            f"`{argument}` has {listing(unknown)}, which the data lack. List single years from "
            f"{first} to {last} in full, with commas between."
        )
    return [known.get(word, known.get(word.zfill(4), -1)) for word in words]
