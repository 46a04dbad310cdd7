"""What an outlook says, and how far to trust it, in plain sentences.

A function that gives one finding returns an empty string if it has nothing to say. The warnings
are in `outlook_warnings`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.errors import listing
from ...core.methods.outlook.terciles import likeliest_tercile
from ...core.methods.outlook.verified import CLASSES, Outlook
from ...core.time.calendars import Date
from ...core.timeline import Timeline
from ...core.units.numbers import decimal_words, percent_words, unit_suffix
from ..declared.outlook import CLEAR_SIGNAL_PERCENT

FAR_AHEAD = 5  # years after the target's last
_BY_CHANCE = "Chance alone could give that much."
_SLIGHT_RPSS = 0.02
_SKILL_WORDS = (  # each with the least rpss that earns it
    (0.3, "much better than"),
    (0.1, "better than"),
    (_SLIGHT_RPSS, "slightly better than"),
    (-_SLIGHT_RPSS, "no better than"),
    (-np.inf, "worse than"),
)


class Record(NamedTuple):
    """Where a stack or a series ends.

    end: the end of its last value's interval. last: that value's date, in words.
    uncut: the whole record, if it goes on after the period that was asked for.
    """

    name: str
    end: Date
    last: str
    uncut: Record | None = None

    @classmethod
    def of(cls, name: str, timeline: Timeline, row: int) -> Record:
        """The record whose last value is in this `row` of the timeline."""
        last_date = timeline.take(np.array([row]))
        return cls(name, last_date.intervals[0].end, timeline.words(row))

    def cut_from(self, uncut: Record) -> Record:
        """This record, marked as the part within the period if the `uncut` record ends later."""
        if uncut.end > self.end:
            return self._replace(uncut=uncut)
        return self

    @property
    def data_end(self) -> Date:
        """Where the data end, whatever the period."""
        return self.uncut.end if self.uncut else self.end


class Inputs(NamedTuple):
    """What only the reader of the inputs knows of them.

    indices: the names of the predictor's series; a stack has none.
    stations: the names of the target's series; a stack has none.
    predictor_records, target_records: where the stack ends, or each series.
    """

    indices: Sequence[str] = ()
    stations: Sequence[str] = ()
    predictor_records: Sequence[Record] = ()
    target_records: Sequence[Record] = ()

    @property
    def target_words(self) -> str:
        """The words for all of the target, as in "40% of the area"."""
        return "the stations" if self.stations else "the area"


def findings(outlook: Outlook, inputs: Inputs) -> list[str]:
    """Say whether the season is past, then the pairing, the outlook, its sources, and its skill."""
    places = inputs.target_words
    sentences = [
        past_season(outlook, inputs),
        _pairing(outlook, inputs),
        _likeliest(outlook, places),
        _predictor_skill(outlook, places),
        trend_only_words(outlook, places),
        _forecast_parts(outlook),
        ended_places(outlook, inputs),
        _retroactive(outlook, places),
        _skill_parts(outlook, places),
    ]
    return [sentence for sentence in sentences if sentence]


def past_season(outlook: Outlook, inputs: Inputs) -> str:
    """Say that the target's record already holds the outlook's season, or a later one, and why."""
    pairing = outlook.pairing
    _, season = pairing.seasons(pairing.year)
    is_cut_off = any(
        record.uncut.end >= season.end for record in inputs.target_records if record.uncut
    )
    if pairing.year > outlook.last_observed and not is_cut_off:
        return ""
    words = f"This outlook is for {outlook.season}, a season that is past."
    if pairing.requested_year is not None or not inputs.predictor_records:
        return words
    predictors = _first_to_end(inputs.predictor_records)
    longest_target = max(inputs.target_records, key=lambda record: record.data_end)
    ends = _ends(predictors, longest_target._replace(name=outlook.target.field.name))
    next_predictor, next_target = pairing.words(pairing.year + 1)
    words += f" {ends} The outlook for {next_target} needs the predictor for {next_predictor}."
    if predictors[0].uncut:
        words += " For a later outlook, clear the end of the period."
    return words


def _first_to_end(records: Sequence[Record]) -> list[Record]:
    """The predictors that hold the outlook back.

    Those that truly end there do so whatever the period is, so they go before those that it cuts.
    """
    earliest_end = min(record.end for record in records)
    shortest = [record for record in records if record.end == earliest_end]
    truly_ended = [record for record in shortest if not record.uncut]
    return truly_ended if truly_ended else shortest


def _ends(predictors: Sequence[Record], target: Record) -> str:
    """Say where some predictors, which stop together, and the target end or are cut."""
    names = listing([f"'{record.name}'" for record in predictors])
    several = len(predictors) > 1
    subject = f"The predictors {names}" if several else f"The predictor {names}"
    predictor_end = _end_words(predictors[0], several)
    either_is_cut = predictors[0].uncut or target.uncut
    target_end = _end_words(target) if either_is_cut else f"in {target.last}"
    return f"{subject} {predictor_end}, and the target '{target.name}' {target_end}."


def _end_words(record: Record, plural: bool = False) -> str:
    if record.uncut:
        verb = "are" if plural else "is"
        beyond = f"the data run to {record.uncut.last}"
        return f"{verb} cut by the chosen period at {record.last} ({beyond})"
    verb = "end" if plural else "ends"
    return f"{verb} in {record.last}"


def ended_places(outlook: Outlook, inputs: Inputs) -> str:
    """Name the places with a forecast whose record ended long ago, and before the others'."""
    pairing = outlook.pairing
    last_years = outlook.maps("last_year")[0].astype(int)
    has_forecast = ~np.isnan(outlook.maps("forecast")[0])
    long_ago = pairing.year - last_years > FAR_AHEAD
    before_others = last_years < pairing.years[-1]
    ended = has_forecast & long_ago & before_others
    if not ended.any():
        return ""
    years = last_years[ended]
    if inputs.stations:
        names = [inputs.stations[cell] for cell in outlook.target.cells[ended]]
        places = listing(f"'{name}' ({year})" for name, year in zip(names, years))
    else:
        places = f"{ended.sum():,} of the {len(ended):,} cells (the earliest in {years.min()})"
    return (
        f"The record ends more than {FAR_AHEAD} years before this outlook at {places}. The "
        "forecast there rests on those older years, and carries on any trend that they had."
    )


def _pairing(outlook: Outlook, inputs: Inputs) -> str:
    """Say what predicts what, and on which years that was tried."""
    pairing = outlook.pairing
    years = pairing.years
    predictor_season, target_season = pairing.words(pairing.year)
    words = (
        f"{_predictor_name(outlook, inputs)} in {predictor_season} predicts "
        f"'{outlook.target.field.name}' in {target_season}. The same pairing was tried on "
        f"{len(years)} years, from {years[0]} to {years[-1]}, each unseen by its fit."
    )
    if pairing.lead == 0:
        words += (
            " Both sides are of the same season, so this is a forecast only if the predictor was "
            "known beforehand, as a model's is."
        )
    return words


def _predictor_name(outlook: Outlook, inputs: Inputs) -> str:
    """The predictor's name in quotes, and for a table the names of all its series that are used."""
    title = outlook.predictor.field.name
    if not inputs.indices or list(inputs.indices) == [title]:
        return f"'{title}'"
    return f"'{title}' ({', '.join(inputs.indices)})"


def _likeliest(outlook: Outlook, places: str) -> str:
    """Say in how much of the target each tercile is the likeliest, and how much has no forecast."""
    has_skill = outlook.has_skill
    if not has_skill.any():
        return _no_skill(outlook)
    percents = outlook.maps("probabilities")
    likeliest = likeliest_tercile(percents)
    is_clear = (likeliest >= 0) & (percents.max(axis=0) >= CLEAR_SIGNAL_PERCENT)
    clauses = []
    for tercile, name in enumerate(CLASSES):
        cells = has_skill & is_clear & (likeliest == tercile)
        if not cells.any():
            continue
        highest = percents[tercile][cells].max()
        chance = "nearly 100%" if highest > 99.5 else f"{highest:.0f}%"
        share = percent_words(_area_percent(outlook, cells))
        clauses.append(f"{name} normal in {share} of {places}, with a chance of up to {chance}")
    sentences = []
    if clauses:
        sentences.append(f"For {outlook.season}, the likeliest is {'; '.join(clauses)}.")
    unclear_percent = _area_percent(outlook, has_skill & ~is_clear)
    if unclear_percent:
        sentences.append(
            f"There is no clear signal in {percent_words(unclear_percent)} of {places}: no third "
            f"has odds of {CLEAR_SIGNAL_PERCENT}% there."
        )
    unskilled_percent = _area_percent(outlook, ~has_skill)
    if outlook.settings.only_skilful and unskilled_percent:
        share = percent_words(unskilled_percent)
        sentences.append(f"No forecast is given for {share} of {places}, for lack of skill.")
    return " ".join(sentences)


def _no_skill(outlook: Outlook) -> str:
    words = "Past outlooks had no skill anywhere"
    if outlook.summary["trend_rpss"] > _SLIGHT_RPSS:
        return (
            f"{words} that could be told from chance. The trend alone did better than guessing, "
            "so recent years may be a better guide than the whole record."
        )
    return f"{words}, from the predictor or from a trend. Expect the usual odds of one in three."


def _predictor_skill(outlook: Outlook, places: str) -> str:
    """Say in how much of the target the predictor has skill."""
    percent = outlook.summary["skilful_percent"]
    if not percent:
        return "The predictor has no skill anywhere." if outlook.flags("trend_only").any() else ""
    words = f"Beyond any trend, the predictor had skill in {percent_words(percent)} of {places}."
    return words if outlook.beats_chance else f"{words} {_BY_CHANCE}"


def trend_only_words(outlook: Outlook, places: str) -> str:
    """Say how much of the target, which is called `places`, is given the trend's odds alone."""
    percent = outlook.summary["trend_only_percent"]
    if not percent:
        return ""
    words = (
        f"In {percent_words(percent)} of {places} only the long-term trend has skill, so the odds "
        "there are the trend's alone."
    )
    return words if outlook.trend_beats_chance else f"{words} {_BY_CHANCE}"


def _forecast_parts(outlook: Outlook) -> str:
    """Give the mean forecast anomaly, in parts that add up as they are printed."""
    forecast = outlook.maps("forecast")[0]
    if np.isnan(forecast).all():
        return ""
    total = outlook.area_mean(forecast)
    from_trend = outlook.area_mean(outlook.maps("trend_forecast")[0])
    largest = max(abs(total), abs(from_trend), abs(total - from_trend))
    decimals = _decimals_for_two_digits(largest)
    total = _rounded(total, decimals)
    from_trend = _rounded(from_trend, decimals)
    amount = _signed(total, decimals) + unit_suffix(outlook.target.field.units)
    years = outlook.pairing.years
    return (
        f"Where a forecast is given, it differs on average from the {years[0]}-{years[-1]} normal "
        f"by {amount}: {_signed(from_trend, decimals)} from the trend and "
        f"{_signed(total - from_trend, decimals)} from the predictor."
    )


def _retroactive(outlook: Outlook, places: str) -> str:
    """Give the retroactive skill, or the reason why there is none."""
    record = outlook.retroactive
    if len(record.years) == 0:
        return (
            "The record is too short to try the outlook as it would have been used, from earlier "
            "years only, so there is no retroactive skill."
        )
    words = (
        f"Made anew for each year from {record.years[0]} to {record.years[-1]}, from earlier years "
        "only, the outlook"
    )
    if np.isnan(record.rpss):
        return f"{words} would have given no forecast, so there is no retroactive skill."
    grade = _grade(record.rpss)
    share = percent_words(100 * record.shares.mean())
    sampled = ""
    if len(record.cells) < len(outlook.target.cells):
        sampled = f", on a sample of {len(record.cells):,} places"
    return (
        f"{words} did {grade} guessing where it gave a forecast, which was on average {share} of "
        f"{places}. That retroactive skill (rpss) is {decimal_words(record.rpss)}{sampled}; the "
        f"trend alone scores {decimal_words(record.trend_rpss)} there."
    )


def failed_in_use(outlook: Outlook, places: str) -> str:
    """Give the retroactive skill if that is worse than guessing, which a map's reader must know."""
    if outlook.retroactive.rpss < -_SLIGHT_RPSS:
        return _retroactive(outlook, places)
    return ""


def skill_note(outlook: Outlook, places: str) -> str:
    """Give the retroactive skill for the foot of a map, unless a warning gives it."""
    return "" if failed_in_use(outlook, places) else _retroactive(outlook, places)


def _grade(rpss: float) -> str:
    return next(text for least, text in _SKILL_WORDS if rpss >= least)


def cell_skill_words(rpss: float) -> str:
    """Say how skilful the outlook is at one place, from its cross-validated rpss.

    >>> cell_skill_words(0.15)
    'Past outlooks here did better than guessing (ranked probability skill 0.15).'
    """
    if np.isnan(rpss):
        return "Its skill here cannot be scored: the years are too few, or too many are alike."
    grade = _grade(rpss)
    if 0 < rpss < _SLIGHT_RPSS:  # enough for a forecast, so "no better" would contradict the map
        grade = "hardly better than"
    score = decimal_words(rpss)
    return f"Past outlooks here did {grade} guessing (ranked probability skill {score})."


def unskilled_odds_words(outlook: Outlook, places: str) -> str:
    """Say how much of the target is given odds though it has no skill, as the user asked."""
    percent = _area_percent(outlook, ~outlook.has_skill)
    if outlook.settings.only_skilful or not percent:
        return ""
    return (
        f"Odds are shown everywhere, though {percent_words(percent)} of {places} has no skill. "
        "Don't act on them there."
    )


def _skill_parts(outlook: Outlook, places: str) -> str:
    """Give the mean cross-validated scores, with the rpss in parts that add up as printed."""
    scores = outlook.summary
    of_amounts = (
        f"The mean correlation (r) is {decimal_words(scores['r'])}, and the mean squared skill "
        f"(msss) {decimal_words(scores['msss'])}."
    )
    if np.isnan(scores["rpss"]):
        return of_amounts
    total = round(scores["rpss"], 2)
    from_trend = round(scores["trend_rpss"], 2)
    return (
        f"Over all of {places} and all years, the ranked probability skill (rpss) is "
        f"{decimal_words(total)}, where 0 is guessing and 1 is perfect: "
        f"{decimal_words(from_trend)} from the trend alone, and "
        f"{decimal_words(total - from_trend)} added by the predictor. {of_amounts}"
    )


def _area_percent(outlook: Outlook, flags: np.ndarray) -> float:
    return 100 * outlook.area_mean(flags.astype(float))


def _decimals_for_two_digits(size: float) -> int:
    exponent = int(np.floor(np.log10(size))) if size else 0
    return max(1 - exponent, 0)


def _rounded(value: float, decimals: int) -> float:
    return round(value, decimals) + 0.0  # adding 0 drops the sign of -0.0


def _signed(value: float, decimals: int) -> str:
    words = decimal_words(value, decimals)
    return f"+{words}" if _rounded(value, decimals) >= 0 else words
