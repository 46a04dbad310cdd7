"""Named series on a timeline."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..errors import TeleconnectError, listing
from ..names import distinct
from ..prepare import FEWEST_DATES
from ..runtime.progress import SILENT, Progress
from ..time.joins import Join, common_rows
from ..time.seasons import WHOLE_YEAR, Season, plan_season
from ..timeline import Timeline
from .catalogue import ONE_MONTH, Identity, Window
from .recognition import index_named, may_be_anomalies
from .yearly import Years

# The name of a coupled mode, as MCA1 or CCA2_response, with anything that a join adds around it.
_COUPLED_MODE_NAME = re.compile(r"(?<![a-z])[mc]ca\d", re.IGNORECASE)
_LONG_DEGREES = re.compile(r"\d+\.\d{3,}(?=°[NSEW])")  # in the name of a base point's series
MOST_IN_SUBJECT = 3  # series that a title names one by one


@dataclass(frozen=True, eq=False)
class IndexTable:
    """One or more named series on a timeline.

    title: names the table in messages.
    values: (dates, series), NaN where missing.
    years: is set while the dates are years whose months depend on the series that are picked.
    identities: what each series is, by its name. One that is left out is worked out from the name.

    >>> table = IndexTable("", Timeline.starting("2000-01", "month", 1), ["oni"], np.ones((1, 1)))
    >>> table.phases("oni"), table.window("oni").months
    (('El Niño', 'La Niña'), 3)
    """

    title: str
    timeline: Timeline
    names: Sequence[str]
    values: np.ndarray
    years: Years | None = None
    identities: Mapping[str, Identity] = field(default_factory=dict)

    def __post_init__(self) -> None:
        identities = {}
        for column, name in enumerate(self.names):
            identity = self.identities.get(name)
            if identity is None:
                identity = self.identity_by_name(name, column)
            identities[name] = identity
        object.__setattr__(self, "identities", identities)

    def identity_by_name(self, name: str, column: int) -> Identity:
        """Return what a column would be taken for if only this name and its values were known."""
        index = index_named(name)
        if index and may_be_anomalies(self.values[:, column]):
            return Identity.of(index)
        return Identity(fitted=bool(_COUPLED_MODE_NAME.search(name)))

    def label(self, name: str) -> str:
        """Return what a reader calls a series: a known index by its usual name, as 'ONI'.

        Bands and columns keep the series' own `name`. So does a label, where two series of the
        table are the same index. A place is rounded to two decimals.

        >>> months = Timeline.starting("2000-01", "month", 1)
        >>> table = IndexTable("indices", months, ["oni_anom", "flow"], np.ones((1, 2)))
        >>> table.labels, table.subject
        (['ONI', 'flow'], 'ONI and flow')
        """
        index = self.identities[name].index
        if index is None:
            return _LONG_DEGREES.sub(lambda match: f"{round(float(match[0]), 2):g}", name)
        series = without_lag(name)
        for other in self.names:
            if self.identities[other].index == index and without_lag(other) != series:
                return name
        return index.name + name.removeprefix(series)

    @property
    def labels(self) -> list[str]:
        """The `label` of each series."""
        return [self.label(name) for name in self.names]

    @property
    def subject(self) -> str:
        """What a title calls the table: its few series by their labels, or else by its own name."""
        labels = list(dict.fromkeys(map(without_lag, self.labels)))
        if not 0 < len(labels) <= MOST_IN_SUBJECT:
            return self.title
        return joined_labels(labels)

    def phases(self, name: str) -> tuple[str, str]:
        """Return the words for a series' high and low values, as El Niño or 'high flow'."""
        return self.identities[name].phases(name)

    def window(self, name: str) -> Window:
        """Return the months that each row of a series averages, around the month of its date.

        Only rows that are dated by single months can hide a running mean. Rows of seasons or years
        state their months, so for those this is `ONE_MONTH`, as for any plain series.
        """
        return self.identities[name].window if self.has_monthly_rows else ONE_MONTH

    @cached_property
    def has_monthly_rows(self) -> bool:
        """Whether each row is dated by one month, though other months may be absent."""
        if self.timeline.stated_intervals:
            return all(interval.months == 1 for interval in self.timeline.stated_intervals)
        return self.timeline.step.name == "month"

    def renamed(self, names: Sequence[str]) -> IndexTable:
        """Give the series other names. One that was unknown may be recognised by its new name."""
        identities = {}
        for column, name in enumerate(names):
            identity = self.identities[self.names[column]]
            if not identity.index:
                by_name = self.identity_by_name(name, column)
                window = by_name.window if identity.window == ONE_MONTH else identity.window
                fitted = identity.fitted or by_name.fitted
                identity = Identity(by_name.index, window, fitted)
            identities[name] = identity
        return replace(self, names=names, identities=identities)

    def pick(self, choices: Sequence[str]) -> IndexTable:
        """Keep the chosen series, in that order, or all of them if none is chosen.

        choices: each is a name in any letter case, or several with commas between them.
        """
        if not choices:
            return self
        columns = []
        for choice in choices:
            columns += self._columns_named(choice)
        columns = list(dict.fromkeys(columns))
        names = [self.names[column] for column in columns]
        picked = replace(self, names=names, values=self.values[:, columns])
        return picked.in_named_season()

    def in_named_season(self) -> IndexTable:
        """Date a yearly table by the season that its series name, if they all name the same."""
        seasons = self._named_seasons()
        if len(seasons) != 1 or seasons[0] in (None, WHOLE_YEAR):
            return self
        return self.in_season(seasons[0])

    def in_season(self, season: Season) -> IndexTable:
        """Take one value a year as that season's. Dates that know their months must match it."""
        if not self.years:
            plan = plan_season(self.timeline, season.as_numbers, self.title, "months")
            return replace(self, timeline=plan.timeline, values=plan.apply(self.values))
        # The caller's season overrules the heading, but not titles that name several others.
        seasons_in_titles = Years(self.years.form).seasons(self.names)
        if set(seasons_in_titles) - {None, WHOLE_YEAR, season}:
            self.require_one_season()
        return replace(self, timeline=self.years.dated(self.timeline, season), years=None)

    def require_one_season(self) -> IndexTable:
        """Return the table, or refuse it if its series stand for different months of each year."""
        seasons = self._named_seasons()
        if len(seasons) > 1:
            names = listing(season.name if season else "an unnamed one" for season in seasons)
            raise TeleconnectError(
                f"'{self.title}' has a row for each year and names several seasons ({names}), "
                "which are paired differently. Choose the columns of one season, here or with "
                "`column` in `importing`, which can also state their months."
            )
        return self

    def require_one_series(self) -> IndexTable:
        """Return the table, or refuse it if it has several series."""
        if len(self.names) > 1:
            raise TeleconnectError(
                f"'{self.title}' has {len(self.names)} series. Choose one in `index_fields`: "
                f"{listing(self.names)}."
            )
        return self

    def take(self, rows: np.ndarray) -> IndexTable:
        """Keep some of the dates, chosen by a mask or by rising row numbers."""
        return replace(self, timeline=self.timeline.take(rows), values=self.values[rows])

    def padded_to(self, timeline: Timeline) -> IndexTable:
        """Put the table on a timeline that has all of its dates, with NaN at the others."""
        values = np.full((len(timeline), len(self.names)), np.nan)
        values[timeline.rows_at(self.timeline.ticks)] = self.values
        return replace(self, timeline=timeline, values=values)

    def trimmed(self) -> IndexTable:
        """Drop the dates at either end on which no series has a value."""
        is_empty = np.isnan(self.values).all(axis=1)
        filled_rows = np.flatnonzero(~is_empty)
        if not self.timeline.dated or not len(filled_rows):
            return self
        return self.take(np.arange(filled_rows[0], filled_rows[-1] + 1))

    def lagged(
        self, timeline: Timeline, name: str, lags: Sequence[int], progress: Progress = SILENT
    ) -> np.ndarray:
        """Return the values that lie so many steps before each date of another `timeline`.

        name: of that timeline's source, for messages.

        The result is (lags, dates of `timeline`, series), NaN where the table has no such date.
        """
        table = self.trimmed()
        join = Join(timeline, table.timeline, (name, self.title), lags)
        join.require_whole_steps(lags)
        progress.log(join.words())
        rows = join.rows(lags)
        has_partner = rows[..., None] >= 0
        return np.where(has_partner, table.values[rows], np.nan)

    def values_for(
        self, timeline: Timeline, name: str, lag: int = 0, progress: Progress = SILENT
    ) -> np.ndarray:
        """Return the `lagged` values for one lag, (dates of `timeline`, series), to correlate with.

        A series that is constant on those dates, or has too few values, is refused.
        """
        values = self.lagged(timeline, name, [lag], progress)[0]
        for series, column in zip(self.names, values.T):
            present = column[~np.isnan(column)]
            if len(present) < FEWEST_DATES:
                fault = "has values on only"
            elif np.ptp(present) == 0:
                fault = "is constant on"
            else:
                continue
            raise TeleconnectError(
                f"The series '{series}' {fault} {len(present)} of the {timeline.describe()}, "
                f"of '{name}'. Choose another period, or leave it out with `index_fields`."
            )
        return values

    def _named_seasons(self) -> list[Season | None]:
        return self.years.seasons(self.names) if self.years else []

    def _columns_named(self, choice: str) -> list[int]:
        """Return the column of one name, or else those of several with commas between them."""
        folded_names = [name.casefold() for name in self.names]
        is_one_name = choice.strip().casefold() in folded_names
        names = [choice] if is_one_name else choice.split(",")
        columns = []
        for name in names:
            folded = name.strip().casefold()
            if folded not in folded_names:
                raise TeleconnectError(
                    f"'{self.title}' has no column of numbers named '{name}'. Choose from: "
                    f"{listing(self.names)}."
                )
            columns.append(folded_names.index(folded))
        return columns


def without_lag(name: str) -> str:
    """Return the series behind a name such as 'ONI lag 3', which it has at one of several lags."""
    return re.sub(r" lag -?\d+$", "", name)


def joined_labels(labels: Sequence[str]) -> str:
    """List a few series in words, as 'ONI, DMI and SAM'."""
    *others, last = labels
    return f"{', '.join(others)} and {last}" if others else last


def index_labels(tables: Sequence[IndexTable]) -> list[str]:
    """Give the `label` of each series of several tables, or its name where labels are shared."""
    labels = [label for table in tables for label in table.labels]
    names = index_names(tables)
    return [label if labels.count(label) == 1 else name for label, name in zip(labels, names)]


def index_names(tables: Sequence[IndexTable]) -> list[str]:
    """Name the series of several tables. A name that they share gets its table's title in front."""
    counts: Counter[str] = Counter()
    for table in tables:
        counts.update(name.lower() for name in table.names)
    names = []
    for table in tables:
        for name in table.names:
            needs_title = counts[name.lower()] > 1 and name != table.title
            names.append(f"{table.title} {name}" if needs_title else name)
    return distinct(names)


def join_tables(
    tables: Sequence[IndexTable], progress: Progress = SILENT, leader: int = 0
) -> IndexTable:
    """Put tables side by side, on the dates that all of them have.

    leader: the place of the table that comes first where two pairings of the dates tie.
    """
    if len(tables) == 1:
        return tables[0]
    timelines = [table.timeline for table in tables]
    titles = [table.title for table in tables]
    rows_by_table = common_rows(timelines, titles, progress, leader)
    blocks = []
    identities = []
    for table, rows in zip(tables, rows_by_table):
        blocks.append(table.values[rows])
        identities += [table.identities[name] for name in table.names]
    names = index_names(tables)
    timeline = timelines[0].take(rows_by_table[0])
    identity_of = dict(zip(names, identities))
    return IndexTable(titles[0], timeline, names, np.hstack(blocks), identities=identity_of)
