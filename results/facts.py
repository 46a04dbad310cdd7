"""The words for a result's unit, dates, pairing, test and warnings.

The layer, the explorer, the report, the sheet, the print layout and `api` all show these strings,
and make none of their own, so that they cannot disagree.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..core.indices.table import MOST_IN_SUBJECT, joined_labels, without_lag
from ..core.time.wording import lag_words, season_or_none
from ..core.units.numbers import number_words
from ..core.units.words import unit_words
from .description import Description, Pairing, Sentence

NOT_TESTED = "Not tested against chance"


@dataclass(frozen=True)
class Facts:
    """What a reader must be told of a result. A fact that does not apply is empty.

    unit: as '°C per decade'.
    dates: those that were used, as '2005–2012'.
    pairing: as 'September-November, with ONI of June-August (3 months earlier)'.
    test: its name and its level, or `NOT_TESTED`.
    warnings: whole sentences, the gravest first.
    """

    unit: str = ""
    dates: str = ""
    pairing: str = ""
    test: str = ""
    warnings: Sequence[str] = ()

    def rows(self) -> list[tuple[str, str]]:
        """A label and the words of each fact that applies, apart from the warnings."""
        rows = [
            ("Unit", self.unit),
            ("Dates used", self.dates),
            ("Pairing" if ", with " in self.pairing else "Months", self.pairing),
            ("Test", self.test),
        ]
        return [(label, words) for label, words in rows if words]

    def lines(self) -> list[str]:
        """All of the facts as plain lines, with the warnings first.

        >>> Facts(unit="mm", warnings=["The record is short."]).lines()
        ['Warning: The record is short.', 'Unit: mm']
        """
        lines = [f"Warning: {warning}" for warning in self.warnings]
        return lines + [f"{label}: {words}" for label, words in self.rows()]


def facts_of(description: Description, band_name: str = "") -> Facts:
    """The facts of the band of this name, or without a name those of the whole result.

    >>> pairing = Pairing(series="ONI", months="SON", band_lags={"r": 3})
    >>> facts_of(Description(units="degC", period="1982–2010", pairing=pairing), "r").lines()[1:]
    ['Dates used: 1982–2010', 'Pairing: September-November, with ONI of June-August (3 months earlier)']
    """  # noqa: E501
    return Facts(
        unit=_unit_words(description.units),
        dates=description.period_words(band_name),
        pairing=_pairing_words(description.pairing, band_name),
        test=_test_words(description),
        warnings=tuple(description.warnings_of(band_name)),
    )


def band_label(description: Description, band_name: str) -> str:
    """What a reader calls a band that is named after a series: 'ONI' for the column 'ANOM'."""
    return description.pairing.labels.get(band_name, band_name)


def index_credit(description: Description) -> str:
    """The index by the name that it has everywhere, and the table that it came from.

    >>> index_credit(Description(pairing=Pairing(index="oni.ascii", labels={"ANOM": "ONI"})))
    "ONI, from the table 'oni.ascii'"
    """
    pairing = description.pairing
    if not pairing.index:
        return ""
    series = _index_words(pairing, "")
    table = pairing.index.rpartition(", from ")[2]  # chosen columns come before that
    if series.casefold() in (pairing.index.casefold(), table.casefold()):
        return series
    return f"{series}, from the table '{table}'"


def _unit_words(units: str) -> str:
    """A file may state no unit, and a result's is then only the rest of one, as 'per decade'."""
    words = unit_words(units)
    return f"the data's unit {words}" if words.startswith(("(", "per ")) else words


def _pairing_words(pairing: Pairing, band_name: str) -> str:
    """Which months of the stack were paired with which of the index."""
    index = _index_words(pairing, band_name)
    if pairing.by_cell:
        return f"Each cell's best season, with {index or 'the index'} at its best lead"
    if pairing.band_seasons and band_name not in pairing.band_seasons:
        return f"Each season, with {index or 'the index'} at each lead"
    months = pairing.band_seasons.get(band_name, pairing.months)
    stack_months = _months_words(months, pairing.single_months)
    if pairing.index_months:
        index_months = _months_words(pairing.index_months)
        if pairing.simultaneous:
            index_months = "the same months"
        return f"{stack_months}, with {index or 'the predictor'} of {index_months}"
    if not (index and pairing.band_lags):
        return stack_months
    return f"{stack_months or 'All dates'}, with {index} {_index_time(pairing, months, band_name)}"


def _index_words(pairing: Pairing, band_name: str) -> str:
    """The series of one band, or else all of a few, or else their table."""
    labels = list(pairing.labels.values())
    if band_name in pairing.labels:
        labels = [pairing.labels[band_name]]
    series = list(dict.fromkeys(map(without_lag, labels)))
    if pairing.series or not 0 < len(series) <= MOST_IN_SUBJECT:
        return without_lag(pairing.series) or pairing.index
    return joined_labels(series)


def _index_time(pairing: Pairing, months: str, band_name: str) -> str:
    """When the index was taken, as 'of June-August (3 months earlier)'."""
    lags = sorted(set(pairing.band_lags.values()))
    if band_name in pairing.band_lags:
        lags = [pairing.band_lags[band_name]]
    if len(lags) > 1:
        first, last = (lag_words(lag, pairing.lag_step) for lag in (lags[-1], lags[0]))
        return f"from {first or 'the same time'} to {last or 'the same time'}"
    (lag,) = lags
    season = season_or_none(months)
    if season is None or pairing.single_months or pairing.lag_step != "month":
        return lag_words(lag, pairing.lag_step) or "at the same time"
    if not lag:
        return "of the same months"
    return f"of {season.earlier(lag).words} ({lag_words(lag)})"


def _months_words(months: str, are_single: bool = False) -> str:
    if not months:
        return ""
    season = season_or_none(months)
    if season is None:
        return f"Single months {months}"
    if are_single and season.months > 1:
        return f"Single months of {season.words}"
    return season.words


def _test_words(description: Description) -> str:
    test = description.test
    if test.omitted:
        return test.omitted.removesuffix(".")
    if not test.name:
        # Only an analysis has a sentence of its own. A prepared stack has nothing to test.
        return "" if description.sentence == Sentence() else NOT_TESTED
    if test.over_map:
        level = f"a false discovery rate of {number_words(100 * test.level, units='%')}"
    else:
        level = f"p < {number_words(test.level)}"
    words = f"chance at {level}, by the {test.name}"
    if test.subject:
        return f"The {test.subject}, not the cells, against {words}"
    return f"Against {words}"
