"""The one description of a result: what its values are, and how to show them and speak of them.

An algorithm declares with each output what only it can know, such as the measure and the sentence
for a cell. The run adds what is the same for any algorithm, such as the credit and the warnings.
The whole is stored in the raster (see `stored`). The layer, the explorer, the report, the sheet,
the print layout and `api` read it, and so none of them needs to know what made a result.

It is plain data. Where a field is a list that "the bands take in turn", band i (from 0) has entry
i modulo the list's length, so a list of one entry serves all bands.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from ..core.indices.table import IndexTable
from ..core.timeline import Timeline
from .looks import Look

T = TypeVar("T")
UNNAMED_PHASES = ("positive", "negative")
_LONGEST_TEMPLATE = 1000  # characters
_LONGEST_LAG = 10**6  # steps; far beyond any that a run accepts


def _require_short(*templates: str) -> None:
    if any(len(template) > _LONGEST_TEMPLATE for template in templates):
        raise ValueError("a template is too long")


@dataclass(frozen=True)
class DatesUsed:
    """The dates of a stack that went into a result.

    first, last: the first day of the first date's interval, and the last day of the last one's.
    count: the number of dates. A season counts as one.
    years: the same span for a reader, as '1982–2017'.
    """

    first: str
    last: str
    count: int
    years: str

    @classmethod
    def of(cls, timeline: Timeline) -> DatesUsed:
        """The span of a timeline that has dates.

        >>> DatesUsed.of(Timeline.starting("1990-12", "month", 3))
        DatesUsed(first='1990-12-01', last='1991-02-28', count=3, years='1990–1991')
        """
        first_day = timeline.take(np.array([0])).intervals[0].start
        last_interval = timeline.take(np.array([len(timeline) - 1])).intervals[0]
        last_day = last_interval.last_day(timeline.calendar)
        years = str(first_day.year)
        if last_day.year != first_day.year:
            years += f"\N{EN DASH}{last_day.year}"
        return cls(first_day.iso(False), last_day.iso(False), len(timeline), years)


@dataclass(frozen=True)
class Pairing:
    """Which months of the stack were analysed, and what they were paired with.

    index: the index table and any chosen columns, as a credit.
    series: what to call the index's series, if there was just one.
    labels, phases: by the name of each series, what to call it, and its high and its low phase.
    months: the stack's months, as the user gave them. Empty for all.
    single_months: whether each of those was a date of its own, and not part of a season.
    index_months: the predictor's season, where it was chosen apart from the stack's.
    simultaneous: whether that is the stack's own season, in the same year.
    lag: the run's lag or lags, as the user gave them.
    band_lags: for each band that has one, by its name, how many `lag_step`s the index came first.
    band_seasons: for each band that has a season of its own, that season.
    by_cell: whether each cell has a season and a lag of its own. The bands 'season' (the middle
        month of three) and 'lag' then hold them.
    """

    index: str = ""
    series: str = ""
    months: str = ""
    single_months: bool = False
    index_months: str = ""
    lag: str = ""
    lag_step: str = "month"
    band_lags: Mapping[str, int] = field(default_factory=dict)
    band_seasons: Mapping[str, str] = field(default_factory=dict)
    by_cell: bool = False
    labels: Mapping[str, str] = field(default_factory=dict)
    phases: Mapping[str, Sequence[str]] = field(default_factory=dict)
    simultaneous: bool = False

    def __post_init__(self) -> None:
        if any(abs(lag) > _LONGEST_LAG for lag in self.band_lags.values()):
            raise ValueError("a lag is too long")
        if any(len(names) != len(UNNAMED_PHASES) for names in self.phases.values()):
            raise ValueError("an index has two phases")

    @classmethod
    def of_lags(cls, band_names: Sequence[str], lags: Sequence[int], step: str) -> Pairing:
        """The pairing of bands at `lags`, of which there is one for each, or one for all."""
        if len(lags) == 1:
            return cls(band_lags=dict.fromkeys(band_names, int(lags[0])), lag_step=step)
        return cls(band_lags=dict(zip(band_names, map(int, lags))), lag_step=step)


@dataclass(frozen=True)
class ChanceTest:
    """The test of a result against chance. Without a `name`, there was none.

    level: the false discovery rate over the map if `over_map`, and else the limit on a single p.
    significance_map, p_map: the rasters of the cells that pass and of p, relative to this raster's
        folder. Each is empty if the run did not write it, if it is this raster itself, or if it
        could not be shared with it. Read the test with `gis.read.cell_status`, which needs neither.
    passed, failed: for a test that judges each cell by its own p, the verdicts, with {p} for it.
    omitted: where the method has a test and none was made, a whole sentence that says so and why.
    subject: what was tested, as 'components', where that is not each cell.
    """

    name: str = ""
    level: float = 0.0
    over_map: bool = False
    significance_map: str = ""
    p_map: str = ""
    passed: str = ""
    failed: str = ""
    omitted: str = ""
    subject: str = ""

    def __post_init__(self) -> None:
        if not 0 <= self.level <= 1:
            raise ValueError("a test's level must lie from 0 to 1")
        _require_short(self.passed, self.failed)


@dataclass(frozen=True)
class Mark:
    """A labelled place on a map, in degrees of WGS 84 east and north.

    kind: 'point' is drawn as a symbol with its label beside it, and 'label' as the label alone.
    band: the name of the one band that it belongs to. Empty for all of them.
    """

    label: str
    longitude: float
    latitude: float
    kind: str = "point"
    band: str = ""


@dataclass(frozen=True)
class Sentence:
    """What the explorer says of a cell. `sentences.Reading.words` lists what a template may name.

    template: for a cell that has a value, unless one of the next two applies.
    by_band: the templates of bands that need their own, by the band's name.
    weak: for a value whose size is under `weak_below`.
    no_value: for a cell that has no value.
    value_band: the band to speak of, whichever is on view. If empty, the one on view.
    adds_season: whether the season is added at the end, where the template has not named it.
    adds_verdict: whether the test's verdict on the cell follows.
    """

    template: str = "Here, {series}{earlier} is {amount}."
    by_band: Mapping[str, str] = field(default_factory=dict)
    weak: str = ""
    weak_below: float = 0.0
    no_value: str = "The map has no value here."
    value_band: str = ""
    adds_season: bool = True
    adds_verdict: bool = True

    def __post_init__(self) -> None:
        _require_short(self.template, self.weak, *self.by_band.values())


@dataclass(frozen=True)
class Description:
    """Everything that is known of one raster result, apart from its grid and its values.

    What it is:
        title: the layer's name.
        heading: the title on a page, where that has room for more words than the layer's name.
        measures: what the values are, as 'correlation'. The bands take them in turn. Without any,
            a band's name tells it.
        captions: fuller names for the bands, which take them in turn.
        units: those of the values.
        meaning: 'rain', 'temperature' or empty. It chooses colours, and words such as 'wetter'.
        aggregation: for a stack that summarises whole periods of another, the statistic, as 'sum'.
    What went in:
        dates: those that were used, for each stack that has dates.
        band_dates: the same by a band's name, where the bands did not all use the same dates.
        period: words to show in place of the years of `dates`.
        stacks: which of the provenance's stacks a band maps, or -1 for none; taken in turn.
        of_response: whether it maps the response of an analysis that had one.
        phases: the names of the index's high and low phase, as El Niño and La Niña.
    How far to trust it:
        warnings: those that bear on trusting this map, in plain words and with the gravest first.
        note: what a reader of the map must know, for the foot of a page.
        method: one line on how it was made.
        credit: whose data it is.
    How it looks:
        looks: the colours, which the bands take in turn.
        blank: what a cell without a value means, if more than that there were no data.
        sparse: whether only cells where something was detected have values, so that those do not
            tell which area was analysed.
        blank_as_zero: whether a page shows cells without a value as the class 0.
        numbered: whether the classes are too many to know by colour, and so get their numbers.
        categorical: whether the values are classes. It matters only where there are no `looks`.
        warning_bands: for a warning that is only about some bands, their names, or what those
            have before a comma, as 'SC3' for the band 'SC3, lag 2'.
        marks: places to show on the map, such as a base point.
    """

    title: str = ""
    heading: str = ""
    measures: Sequence[str] = ()
    captions: Sequence[str] = ()
    units: str = ""
    meaning: str = ""
    aggregation: str = ""

    dates: Sequence[DatesUsed] = ()
    band_dates: Mapping[str, DatesUsed] = field(default_factory=dict)
    period: str = ""
    stacks: Sequence[int] = ()
    of_response: bool = False
    pairing: Pairing = Pairing()
    phases: Sequence[str] = UNNAMED_PHASES

    test: ChanceTest = ChanceTest()
    warnings: Sequence[str] = ()
    warning_bands: Mapping[str, Sequence[str]] = field(default_factory=dict)
    note: str = ""
    method: str = ""
    credit: str = ""

    looks: Sequence[Look] = ()
    blank: str = ""
    sparse: bool = False
    blank_as_zero: bool = False
    numbered: bool = False
    categorical: bool = False
    marks: Sequence[Mark] = ()
    sentence: Sentence = Sentence()

    def __post_init__(self) -> None:
        if len(self.phases) != len(UNNAMED_PHASES):
            raise ValueError("an index has two phases")
        if not all(look.is_sound() for look in self.looks):
            raise ValueError("the parts of a look do not fit together")

    def measure(self, band: int) -> str:
        """What the values of a band (from 0) are. Empty if only the band's name tells."""
        return _in_turn(self.measures, band, "")

    def caption(self, band: int) -> str:
        """The fuller name of a band (from 0), if it has one.

        >>> Description(captions=["wet", "dry"]).caption(3)
        'dry'
        """
        return _in_turn(self.captions, band, "")

    def look(self, band: int) -> Look | None:
        """The colours of a band (from 0), if any are known."""
        return _in_turn(self.looks, band, None)

    def stack(self, band: int) -> int:
        """Which of the provenance's stacks a band (from 0) maps, or -1 for none."""
        return _in_turn(self.stacks, band, 0)

    def warnings_of(self, band_name: str = "") -> list[str]:
        """The warnings that bear on one band, or without its name all of them."""
        if not band_name:
            return list(self.warnings)
        names = {band_name, band_name.partition(",")[0]}
        return [
            warning
            for warning in self.warnings
            if names.intersection(self.warning_bands.get(warning, names))
        ]

    def marks_of(self, band_name: str) -> list[Mark]:
        """The places to show on the map of one band."""
        return [mark for mark in self.marks if mark.band in ("", band_name)]

    def period_words(self, band_name: str = "") -> str:
        """The period for a reader: that of one band, or without its name that of them all."""
        if self.period:
            return self.period
        if band_name in self.band_dates:
            return self.band_dates[band_name].years
        return "; ".join(dict.fromkeys(dates.years for dates in self.dates))

    def on_dates(self, timeline: Timeline) -> Description:
        """For a result that used just these dates. An undated timeline adds nothing."""
        if not timeline.dated:
            return self
        return replace(self, dates=[DatesUsed.of(timeline)])

    def paired_with(self, index: IndexTable, lags: Sequence[int], by_season: bool) -> Description:
        """For a result that has a band for each series of an index, named after it.

        index: on the stack's dates. The result used those on which it has values.
        lags: one for each series, or one for all. They count months if the stack was taken
            `by_season`, and otherwise its steps.
        """
        step = "month" if by_season else index.timeline.step.name
        paired = replace(self, pairing=Pairing.of_lags(index.names, lags, step))
        return paired._on_dates_of_index(index).with_index(index)

    def _on_dates_of_index(self, index: IndexTable) -> Description:
        """Where the series have values on different dates, each band gets its own."""
        valid = ~np.isnan(index.values)
        if not index.timeline.dated or not valid.any():
            return self
        band_dates = {}
        if (valid != valid[:, :1]).any():
            for name, rows in zip(index.names, valid.T):
                if rows.any():
                    band_dates[name] = DatesUsed.of(index.timeline.take(rows))
        shared_dates = index.timeline.take(valid.any(axis=1))
        return replace(self.on_dates(shared_dates), band_dates=band_dates)

    def with_index(self, index: IndexTable | None) -> Description:
        """With the names and the phases of an index's series, if that is from a table.

        A series and phases that were declared stay.
        """
        if index is None or not index.title:
            return self
        pairing = replace(
            self.pairing,
            labels={name: index.label(name) for name in index.names},
            phases={name: index.phases(name) for name in index.names},
        )
        if len(index.names) != 1:
            return replace(self, pairing=pairing)
        name = index.names[0]
        phases = self.phases
        if tuple(phases) == UNNAMED_PHASES:
            phases = index.phases(name)
        pairing = replace(pairing, series=pairing.series or index.label(name))
        return replace(self, pairing=pairing, phases=phases)


def _in_turn(entries: Sequence[T], band: int, otherwise: T) -> T:
    if not entries:
        return otherwise
    return entries[band % len(entries)]
