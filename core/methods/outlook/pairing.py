"""Which season of the predictor goes with which of the target."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...errors import TeleconnectError
from ...time.intervals import Interval
from ...time.months import year_of_season
from ...time.seasons import season_of
from ...timeline import Timeline


@dataclass(frozen=True, eq=False)
class Pairing:
    """Two timelines of one season a year. The target's season starts `lead` months later.

    `year` is that of the outlook. A season's year is that of its middle month: DJF 1998 follows
    NDJ 1997.

    >>> sst, rain = (Timeline.starting(first, "year", 3) for first in ("SON 2000", "MAM 2000"))
    >>> pairing = Pairing.of(sst, rain)
    >>> pairing.years.tolist(), pairing.words(pairing.year)
    ([2001, 2002], ('Sep-Nov 2002', 'Mar-May 2003'))
    """

    predictor: Timeline
    target: Timeline
    lead: int
    asked: int | None = None

    @classmethod
    def of(
        cls, predictor: Timeline, target: Timeline, year: int | None = None, joint: bool = False
    ) -> Pairing:
        """Each target season takes the latest predictor season that ends before it starts.

        With `joint`, for a predictor that came as one season a year, as a model's forecasts do,
        equal seasons join year by year.
        """
        first, second = season_of(predictor), season_of(target)
        lead = first.months + (second.first - first.first - first.months) % 12
        return cls(predictor, target, 0 if joint and first == second else lead, year)

    @cached_property
    def offered(self) -> np.ndarray:
        """The year that each date of the predictor predicts."""
        return np.array(list(map(year_of_season, map(self._predicted, self.predictor.intervals))))

    @cached_property
    def observed(self) -> np.ndarray:
        """The year of each date of the target."""
        return np.array([year_of_season(season) for season in self.target.intervals])

    @cached_property
    def years(self) -> np.ndarray:
        """Those that have both."""
        return np.intersect1d(self.offered, self.observed)

    @property
    def year(self) -> int:
        """The one asked for, or else the latest that has a predictor."""
        return int(self.offered[-1]) if self.asked is None else self.asked

    @property
    def predicted(self) -> np.ndarray:
        """`years`, and after them `year` if it is not among them."""
        years = self.years
        return years if self.year in years else np.append(years, self.year)

    @property
    def row(self) -> int:
        """Where `year` is in `predicted`."""
        return int(np.argmax(self.predicted == self.year))

    @property
    def predictor_rows(self) -> np.ndarray:
        """For `predicted`."""
        return np.searchsorted(self.offered, self.predicted)

    @property
    def target_rows(self) -> np.ndarray:
        """For `years`."""
        return np.searchsorted(self.observed, self.years)

    def _predicted(self, season: Interval) -> Interval:
        return Interval.of_months(
            season.start.plus_months(self.lead), season_of(self.target).months
        )

    def seasons(self, year: int) -> tuple[Interval, Interval]:
        """The predictor's and the target's season for any year."""
        season = self.predictor.intervals[0].plus_months(12 * int(year - self.offered[0]))
        return season, self._predicted(season)

    def words(self, year: int) -> tuple[str, str]:
        """The `seasons` in words."""
        known, predicted = self.seasons(year)
        return known.words(self.predictor.calendar), predicted.words(self.predictor.calendar)

    def check(self, names: tuple[str, str], fewest: int) -> None:
        """Refuse under `fewest` years, and a `year` with no predictor."""
        if len(self.years) < fewest:
            spans = (
                f"{t.words(0)} to {t.words(len(t) - 1)}" for t in (self.predictor, self.target)
            )
            has = "; ".join(f"'{name}' has {span}" for name, span in zip(names, spans))
            raise TeleconnectError(
                f"Too few years: {len(self.years)} have both seasons ({has}), and this outlook "
                f"needs {fewest}. Use longer records, widen `start` and `end`, or lower `window` "
                "and `count`."
            )
        if self.year not in self.offered:
            needed, wanted = self.words(self.year)
            raise TeleconnectError(
                f"The outlook for {wanted} needs '{names[0]}' for {needed}, which is missing or "
                f"not yet whole. Add those months, choose an earlier `predictor_season`, widen "
                f"`start` and `end`, or give a `year` from {self.offered[0]} to {self.offered[-1]}."
            )
