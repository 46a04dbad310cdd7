"""The months that the rows of a yearly table stand for, where its dates do not tell.

    June-September rain
    year  Lodwar  Kisumu_OND
    1982  41      402

A season in a series' title comes first, then one in the heading, then one in the file's name.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..time.months import month_number, season_at_new_year, season_in_year, seasons_named
from ..time.seasons import WHOLE_YEAR, Season
from ..time.stamps import Stamps
from ..timeline import Timeline

_SON_AS_A_WORD = re.compile(r"\b[Ss]on\b")  # in prose it is not September-November
_ANNUAL_IN_HEADING = re.compile(r"\bannual\b", re.IGNORECASE)
_ANNUAL_IN_TITLE = re.compile(r"(?<![a-z])ann(ual)?(?![a-z])")


class Years(NamedTuple):
    """How a table writes its years, and the seasons that its heading names.

    form: 'alone' as 1982, 'both' as 1981/82, or 'january' as 1982-01-01.
    """

    form: str
    heading: tuple[Season, ...] = ()

    @classmethod
    def from_heading(cls, form: str, heading: str, title: str) -> Years:
        """Take the seasons from the text above the rows, or else from the file's name, `title`."""
        seasons = _seasons_in(_SON_AS_A_WORD.sub("", heading))
        if not seasons:
            seasons = _seasons_in(title)
        if seasons and _ANNUAL_IN_HEADING.search(heading):
            seasons.append(WHOLE_YEAR)
        if form == "january":
            return cls(form)
        return cls(form, tuple(dict.fromkeys(seasons)))

    def seasons(self, names: Sequence[str]) -> list[Season | None]:
        """List every season that these series may stand for. None is one that names no months."""
        seasons: list[Season | None] = []
        for name in names:
            seasons += self._seasons_of_series(name)
        return list(dict.fromkeys(seasons))

    def dated(self, years: Timeline, season: Season) -> Timeline:
        """Return a timeline on which each year is that season of it.

        >>> Years("both").dated(Timeline.starting("1982-01", "year", 2), Season(9, 3)).words(0)
        'Sep-Nov 1981'
        """
        crosses_new_year = season.first + season.months > 13
        if self.form == "both" or (self.form == "january" and crosses_new_year):
            intervals = [season_at_new_year(*season, date.year) for date in years.dates]
        else:
            intervals = [season_in_year(*season, date.year) for date in years.dates]
        dates = [interval.label() for interval in intervals]
        timeline, _ = Stamps(dates, years.calendar, intervals).timeline(years.labels)
        return timeline

    def _seasons_of_series(self, name: str) -> Sequence[Season | None]:
        if name.isalpha() and month_number(name):
            return [Season(month_number(name), 1)]
        seasons = _seasons_in(name)
        if seasons:
            return seasons
        if self.form == "alone" and _ANNUAL_IN_TITLE.search(name.lower()):
            return [WHOLE_YEAR]
        if self.heading:
            return self.heading
        return [WHOLE_YEAR] if self.form == "alone" else [None]


def _seasons_in(text: str) -> list[Season]:
    return [Season(first, months) for first, months in seasons_named(text)]
