"""The months that the rows of a yearly table stand for, where its dates do not tell."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from ...time.intervals import Interval
from ...time.months import month_number, season_at_new_year, season_in_year, seasons_named
from ...time.seasons import Season
from ...time.stamps import Stamps
from ...timeline import Timeline

WHOLE_YEAR = Season(1, 12)


class Years(NamedTuple):
    """How a table writes its years, and the seasons that its heading names.

    form: 'alone' as 1982, 'both' as 1981/82, or 'january' as 1982-01-01.
    """

    form: str
    heading: tuple[Season, ...] = ()

    @classmethod
    def under(cls, form: str, heading: str, title: str) -> Years:
        """Under the text above the rows, or failing that in a file called `title`."""
        prose = re.sub(r"\b[Ss]on\b", "", heading)
        found = [Season(*one) for one in seasons_named(prose) or seasons_named(title)]
        if found and re.search(r"\bannual\b", heading, re.IGNORECASE):
            found.append(WHOLE_YEAR)
        return cls(form, () if form == "january" else tuple(dict.fromkeys(found)))

    def seasons(self, names: Sequence[str]) -> list[Season | None]:
        """All that these series may stand for; None for one that names no months."""
        found: list[Season | None] = []
        for name in names:
            own = [Season(*one) for one in seasons_named(name)]
            if name.isalpha() and month_number(name):
                own = [Season(month_number(name), 1)]
            elif not own and re.search(r"(?<![a-z])ann(ual)?(?![a-z])", name.lower()):
                own = [WHOLE_YEAR] if self.form == "alone" else []
            found += own or list(self.heading) or [WHOLE_YEAR if self.form == "alone" else None]
        return list(dict.fromkeys(found))

    def dated(self, years: Timeline, season: Season) -> Timeline:
        """Each year as that season of it.

        >>> Years("both").dated(Timeline.starting("1982-01", "year", 2), Season(9, 3)).words(0)
        'Sep-Nov 1981'
        """
        january = season.first + season.months > 13
        around = self.form == "both" or (self.form == "january" and january)
        place = season_at_new_year if around else season_in_year
        intervals: list[Interval] = [place(*season, date.year) for date in years.dates]
        labels = [one.label() for one in intervals]
        return Stamps(labels, years.calendar, intervals).timeline(years.labels)[0]
