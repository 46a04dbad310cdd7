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
    """Two timelines of one season a year, of which the first predicts the second.

    A pair of seasons is known by the target's year, which is that of its middle month: DJF 1998
    follows NDJ 1997.

    lead: the months from the start of the predictor's season to the start of the target's.
    requested_year: that of the outlook, if the user chose it.

    >>> sst, rain = (Timeline.starting(first, "year", 3) for first in ("SON 2000", "MAM 2000"))
    >>> pairing = Pairing.of(sst, rain)
    >>> pairing.years.tolist(), pairing.words(pairing.year)
    ([2001, 2002], ('Sep-Nov 2002', 'Mar-May 2003'))
    """

    predictor: Timeline
    target: Timeline
    lead: int
    requested_year: int | None = None

    @classmethod
    def of(
        cls, predictor: Timeline, target: Timeline, year: int | None = None, joint: bool = False
    ) -> Pairing:
        """Give each target season the latest predictor season that ends before it starts.

        joint: whether the predictor came as one season a year, as a model's forecasts do. If that
            is the target's season, the two then join year by year.
        """
        predictor_season = season_of(predictor)
        target_season = season_of(target)
        if joint and predictor_season == target_season:
            return cls(predictor, target, 0, year)
        month_after = predictor_season.first + predictor_season.months
        months_between = (target_season.first - month_after) % 12
        return cls(predictor, target, predictor_season.months + months_between, year)

    @cached_property
    def predictor_years(self) -> np.ndarray:
        """The year that each date of the predictor predicts."""
        seasons = map(self._target_season, self.predictor.intervals)
        return np.array([year_of_season(season) for season in seasons])

    @cached_property
    def target_years(self) -> np.ndarray:
        """The year of each date of the target."""
        return np.array([year_of_season(season) for season in self.target.intervals])

    @cached_property
    def years(self) -> np.ndarray:
        """The years that have both seasons, rising. They are the record that the folds train on."""
        return np.intersect1d(self.predictor_years, self.target_years)

    @property
    def year(self) -> int:
        """The year of the outlook: that requested, or else the latest that has a predictor."""
        if self.requested_year is None:
            return int(self.predictor_years[-1])
        return self.requested_year

    @property
    def predicted_years(self) -> np.ndarray:
        """The years that get a fold: `years`, and after them `year` if it is not among them."""
        if self.year in self.years:
            return self.years
        return np.append(self.years, self.year)

    @property
    def row(self) -> int:
        """The position of `year` in `predicted_years`."""
        return int(np.argmax(self.predicted_years == self.year))

    @property
    def predictor_rows(self) -> np.ndarray:
        """The predictor's date for each of the `predicted_years`."""
        return np.searchsorted(self.predictor_years, self.predicted_years)

    @property
    def target_rows(self) -> np.ndarray:
        """The target's date for each of the `years`."""
        return np.searchsorted(self.target_years, self.years)

    def seasons(self, year: int) -> tuple[Interval, Interval]:
        """The predictor's and the target's season for any year, within the record or beyond it."""
        years_on = int(year - self.predictor_years[0])
        predictor_season = self.predictor.intervals[0].plus_months(12 * years_on)
        return predictor_season, self._target_season(predictor_season)

    def words(self, year: int) -> tuple[str, str]:
        """The two `seasons` of a year, in words."""
        predictor_season, target_season = self.seasons(year)
        calendar = self.predictor.calendar
        return predictor_season.words(calendar), target_season.words(calendar)

    def check(self, predictor_name: str, target_name: str, fewest_years: int) -> None:
        """Refuse a record of under `fewest_years`, and an outlook whose predictor is missing."""
        if len(self.years) < fewest_years:
            raise TeleconnectError(
                f"Too few years: {len(self.years)} have both seasons ('{predictor_name}' has "
                f"{_span_words(self.predictor)}; '{target_name}' has {_span_words(self.target)}), "
                f"and this outlook needs {fewest_years}. Use longer records, widen `start` and "
                "`end`, or lower `window` and `count`."
            )
        possible_years = self.predictor_years
        if self.year not in possible_years:
            predictor_season, target_season = self.words(self.year)
            raise TeleconnectError(
                f"The outlook for {target_season} needs '{predictor_name}' for {predictor_season}, "
                "which is missing or not yet whole. Add those months, choose an earlier "
                "`predictor_season`, widen `start` and `end`, or give a `year` from "
                f"{possible_years[0]} to {possible_years[-1]}."
            )

    def _target_season(self, predictor_season: Interval) -> Interval:
        start = predictor_season.start.plus_months(self.lead)
        return Interval.of_months(start, season_of(self.target).months)


def _span_words(timeline: Timeline) -> str:
    return f"{timeline.words(0)} to {timeline.words(len(timeline) - 1)}"
