"""The maps that the explorer makes at a click. Each is described as any other result is."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..core.runtime.progress import Progress
from ..core.stats.multiple_testing import FALSE_DISCOVERY_RATE, benjamini_hochberg
from ..core.timeline import Timeline
from . import looks
from .declared import links
from .description import ChanceTest, DatesUsed, Description, Mark, Pairing
from .exploring import Area, ReadyStack

_SAMPLED_YEARS = 100
_USUAL_YEARS_PERCENT = 80  # at 90, most of Bali was still neutral in September-November 1997
CYCLE_WARNING = (
    "The seasonal cycle was not removed, so r mostly shows which places have the same seasons."
)


@dataclass(frozen=True, eq=False)
class LiveMap:
    """A value at each of some ascending `cells` of a `grid`.

    band: the name of its one band.
    test: works out each cell's p, which is slow. None if the map has no test.
    p: what that gave, once it has run.
    has_data: flags the grid's cells that have data, though they may have no series. None if only
        `cells` are known to.
    """

    grid: Any
    cells: np.ndarray
    values: np.ndarray
    band: str
    description: Description
    test: Callable[[Progress], np.ndarray] | None = None
    p: np.ndarray | None = None
    has_data: np.ndarray | None = None

    @property
    def analysed(self) -> np.ndarray:
        """Flags the grid's cells that were analysed, with or without a result."""
        flags = np.zeros(self.grid.size, bool) if self.has_data is None else self.has_data.copy()
        flags[self.cells] = True
        return flags

    @property
    def blank_cells(self) -> np.ndarray:
        """The cells that were analysed and have no value on this map."""
        flags = self.analysed
        flags[self.cells[~np.isnan(self.values)]] = False
        return np.flatnonzero(flags)

    def value_at(self, cell: int) -> float:
        """The value at a cell of the grid, or NaN."""
        position = int(np.searchsorted(self.cells, cell))
        if position < len(self.cells) and self.cells[position] == cell:
            return float(self.values[position])
        return np.nan

    def tested(self, progress: Progress) -> LiveMap:
        """With the p of its test. A record that is too short for that is described as untested."""
        if self.test is None or self.p is not None:
            return self
        p = self.test(progress)
        if not np.isnan(p).all():
            return replace(self, p=p)
        omitted = ChanceTest(omitted="The record is too short to test its correlations.")
        return replace(self, test=None, description=replace(self.description, test=omitted))

    @property
    def verdicts(self) -> np.ndarray | None:
        """1 where a cell passes the test, and 0 where it fails. None before it is `tested`."""
        if self.p is None:
            return None
        return benjamini_hochberg(self.p, self.description.test.level)


def date_words(timeline: Timeline, row: int) -> str:
    """Name a date, as 'Dec 1997' or 'Sep-Nov 1997'. With unknown months, it is the date itself."""
    if timeline.has_unknown_months:
        return timeline.labels[row]
    return timeline.words(row)


class LiveMaps:
    """Makes the maps of one prepared stack.

    as_anomalies: whether a date's map has anomalies, or else values.
    quantity: what those are called, as 'SON anomaly'.
    about: what all of the maps share, such as the meaning, the credit and the season. Its title
        is what they call the stack.
    """

    def __init__(
        self, ready: ReadyStack, as_anomalies: bool, quantity: str, about: Description
    ) -> None:
        self.ready = ready
        self.as_anomalies = as_anomalies
        self.quantity = quantity
        self.timeline = ready.series.timeline
        self.units = ready.series.field.units
        self._field = ready.series.field
        self._about = about.on_dates(self.timeline)
        self._name = about.title or self._field.name
        self._date_look: looks.Look | None = None

    def of_date(self, row: int) -> LiveMap:
        """The map of one date. All dates have the same colours, so that they can be compared."""
        if self._date_look is None:
            self._date_look = self._look_of_dates()
        date = date_words(self.timeline, row)
        note = ""
        if self.as_anomalies and self._about.dates:
            normal = "normal" if self.ready.seasonal else "mean"
            note = f"Anomalies are departures from the {normal} of {self._base_words()}."
        description = replace(
            self._about,
            title=f"{date}: {self.quantity} of {self._name}",
            measures=[self.quantity],
            units=self.units,
            dates=[DatesUsed.of(self.timeline.take(np.array([row])))] if self._about.dates else [],
            period=date,
            note=note,
            looks=[self._date_look],
        )
        values = self.ready.date_map(row, self.as_anomalies)
        return self._map(values, date, description)

    def _look_of_dates(self) -> looks.Look:
        """A season's anomalies are scaled to what its most variable places reach in usual years.

        Scaled to a few very wet years, most droughts would fall in the neutral class.
        """
        meaning = self._about.meaning
        if not self.as_anomalies:
            return looks.sequential()(self.ready.sample(False), meaning)
        if not self._about.pairing.months:
            return looks.diverging()(self.ready.sample(True), meaning)
        sizes = np.abs(np.nan_to_num(self.ready.sample(True, _SAMPLED_YEARS)))
        return looks.diverging()(np.percentile(sizes, _USUAL_YEARS_PERCENT, axis=0), meaning)

    def _map(self, values: np.ndarray, band: str, description: Description) -> LiveMap:
        grid = self._field.grid
        has_data = self._field.coverage.flags(grid)
        return LiveMap(grid, self.ready.series.cells, values, band, description, has_data=has_data)

    def _base_words(self) -> str:
        is_in_base = self.timeline.select(*self._field.preparation.base)
        return DatesUsed.of(self.timeline.take(is_in_base)).years

    def correlated_mean(self, area: Area) -> np.ndarray:
        """The mean series of an area that its correlation map is of, (dates,).

        It is prepared as the stored cells are: less its seasonal cycle, if they are.
        """
        values, anomalies = self.ready.mean_history(area)
        return anomalies if self.ready.seasonal else values

    def of_correlations(
        self, series: np.ndarray, name: str, marks: Sequence[Mark], keeps_cycle: bool
    ) -> LiveMap:
        """The correlation of every cell with a series, (dates,), of the place that has this name.

        keeps_cycle: whether the stack has a seasonal cycle that was not removed.
        """
        r = self.ready.correlations_with(series)
        prepared = "anomalies" if self.ready.seasonal else "values"
        months = self._about.pairing.months
        warnings = list(self._about.warnings)
        if keeps_cycle:
            warnings.insert(0, CYCLE_WARNING)
        description = replace(
            self._about.on_dates(self.timeline.take(~np.isnan(series))),
            title=f"Correlation with {name}",
            heading=f"Correlation of {self._name} with {name}",
            measures=links.R.description.measures,
            sentence=links.R.description.sentence,
            pairing=Pairing(series=name, months=months, band_lags={name: 0}),
            test=ChanceTest(links.TEST_NAME, FALSE_DISCOVERY_RATE, over_map=True),
            warnings=warnings,
            method=f"Pearson's correlation of the {prepared}, in the Teleconnect explorer",
            looks=[links.R.style(r, self._about.meaning)],
            marks=marks,
        )
        test = partial(self.ready.p_values, series, r)
        return replace(self._map(r, name, description), test=test)
