"""What an outlook says, and how far to trust it, in plain sentences."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...errors import listing
from ...time.calendars import Date
from ...timeline import Timeline
from ...units.words import unit_words
from .terciles import leaning
from .verified import CLASSES, Outlook

_FAR_BEYOND = 1.25  # times the most extreme training year, in some component
_FAR_AHEAD = 5  # years after the target's last
_SKILL_WORDS = (
    (0.3, "much better than"),
    (0.1, "better than"),
    (0.02, "slightly better than"),
    (-0.02, "no better than"),
    (-np.inf, "worse than"),
)


class Record(NamedTuple):
    """A stack or a series: its name, the `end` of its last value, and that date in words.

    uncut: the whole record, if it goes on after the period that was asked for.
    """

    name: str
    end: Date
    last: str
    uncut: Record | None = None

    @classmethod
    def of(cls, name: str, timeline: Timeline, row: int) -> Record:
        """Whose last value is in this `row`."""
        return cls(name, timeline.take(np.array([row])).intervals[0].end, timeline.words(row))

    def cut_from(self, whole: Record) -> Record:
        """Itself, as the part of a `whole` record that lies within the period."""
        return self._replace(uncut=whole) if whole.end > self.end else self


class Inputs(NamedTuple):
    """What only the reader of the inputs knows of them.

    indices: the names of the predictor's series; a stack has none.
    stations: the names of the target's series; a stack has none.
    """

    indices: Sequence[str] = ()
    stations: Sequence[str] = ()
    predictor_records: Sequence[Record] = ()
    target_records: Sequence[Record] = ()

    @property
    def whole(self) -> str:
        """What shares of the target are shares of."""
        return "the stations" if self.stations else "the area"


def findings(outlook: Outlook, inputs: Inputs) -> list[str]:
    """Whether the season is past, the pairing, the outlook, its sources, and its skill."""
    sentences = [
        past_season(outlook, inputs),
        _pairing(outlook, inputs),
        _likeliest(outlook, inputs.whole),
        _predictor_skill(outlook, inputs.whole),
        trend_only(outlook, inputs.whole),
        _forecast_parts(outlook),
        _ended_places(outlook, inputs),
        _retroactive(outlook, inputs.whole),
        _skill_parts(outlook, inputs.whole),
    ]
    return [sentence for sentence in sentences if sentence]


def predictor_words(outlook: Outlook, inputs: Inputs) -> str:
    """The predictor's name in quotes, and for a table the names of all its series that are used."""
    title = outlook.predictor.field.name
    if not inputs.indices or list(inputs.indices) == [title]:
        return f"'{title}'"
    return f"'{title}' ({', '.join(inputs.indices)})"


def past_season(outlook: Outlook, inputs: Inputs) -> str:
    """Empty unless the target's record already holds the outlook's season, or a later one."""
    pairing = outlook.pairing
    season_end = pairing.seasons(pairing.year)[1].end
    uncut_ends = [record.uncut.end for record in inputs.target_records if record.uncut]
    if pairing.year > outlook.last_observed and not any(end >= season_end for end in uncut_ends):
        return ""
    words = f"This outlook is for {outlook.season}, a season that is past."
    if pairing.asked is not None or not inputs.predictor_records:
        return words
    first_to_end = min(record.end for record in inputs.predictor_records)
    shortest = [record for record in inputs.predictor_records if record.end == first_to_end]
    # A series that truly ends there holds the outlook back, whatever the period is.
    shortest = [record for record in shortest if not record.uncut] or shortest
    target_end = max(inputs.target_records, key=lambda record: (record.uncut or record).end)
    ends = _ends(shortest, target_end._replace(name=outlook.target.field.name))
    needed, following = pairing.words(pairing.year + 1)
    words = f"{words} {ends} The outlook for {following} needs the predictor for {needed}."
    return (
        f"{words} For a later outlook, clear the end of the period." if shortest[0].uncut else words
    )


def _ends(predictors: Sequence[Record], target: Record) -> str:
    """Where some predictors, which stop together, and the target end or are cut."""
    names = listing([f"'{record.name}'" for record in predictors])
    several = len(predictors) > 1
    subject = f"The predictors {names}" if several else f"The predictor {names}"
    predictor_end = _end_words(predictors[0], several)
    target_end = _end_words(target)
    if not (predictors[0].uncut or target.uncut):
        target_end = f"in {target.last}"
    return f"{subject} {predictor_end}, and the target '{target.name}' {target_end}."


def _end_words(record: Record, plural: bool = False) -> str:
    if record.uncut:
        verb = "are" if plural else "is"
        beyond = f"the data run to {record.uncut.last}"
        return f"{verb} cut by the chosen period at {record.last} ({beyond})"
    return f"{'end' if plural else 'ends'} in {record.last}"


def _ended_places(outlook: Outlook, inputs: Inputs) -> str:
    """Empty unless a forecast is given where the record ended long ago, and before the others'."""
    pairing = outlook.pairing
    last_years = outlook.maps("last_year")[0].astype(int)
    has_forecast = ~np.isnan(outlook.maps("forecast")[0])
    long_ago = pairing.year - last_years > _FAR_AHEAD
    ended = has_forecast & long_ago & (last_years < pairing.years[-1])
    if not ended.any():
        return ""
    years = last_years[ended]
    if inputs.stations:
        names = [inputs.stations[cell] for cell in outlook.target.cells[ended]]
        places = listing(f"'{name}' ({year})" for name, year in zip(names, years))
    else:
        places = f"{ended.sum():,} of the {len(ended):,} cells (the earliest in {years.min()})"
    return (
        f"The record ends more than {_FAR_AHEAD} years before this outlook at {places}. The "
        "forecast there rests on those older years, and carries on any trend that they had."
    )


def _pairing(outlook: Outlook, inputs: Inputs) -> str:
    pairing = outlook.pairing
    years = pairing.years
    known, predicted = pairing.words(pairing.year)
    words = (
        f"{predictor_words(outlook, inputs)} in {known} predicts '{outlook.target.field.name}' in "
        f"{predicted}. The same pairing was tried on {len(years)} years, from {years[0]} to "
        f"{years[-1]}, each unseen by its fit."
    )
    if not pairing.lead:
        words += (
            " Both sides are of the same season, so this is a forecast only if the predictor was "
            "known beforehand, as a model's is."
        )
    return words


def _likeliest(outlook: Outlook, whole: str) -> str:
    given = outlook.maps("probabilities")
    has_skill = outlook.flags("skilful") | outlook.flags("trend_only")
    if not has_skill.any():
        return _no_skill(outlook)
    likeliest = leaning(given)
    parts = []
    for number, name in enumerate(CLASSES):
        if (cells := has_skill & (likeliest == number)).any():
            highest = given[number][cells].max()
            chance = "nearly 100%" if highest > 99.5 else f"{highest:.0f}%"
            share = _percent(100 * outlook.mean(cells * 1.0))
            parts.append(f"{name} normal in {share} of {whole}, with a chance of up to {chance}")
    words = f"For {outlook.season}, the likeliest is {'; '.join(parts)}." if parts else ""
    rest = 100 * outlook.mean(~has_skill * 1.0)
    if outlook.settings.only_skilful and rest:
        words += f" No forecast is given for {_percent(rest)} of {whole}, for lack of skill."
    return words.strip()


def _no_skill(outlook: Outlook) -> str:
    words = "Past outlooks had no skill anywhere"
    if outlook.summary["trend_rpss"] > 0.02:
        return (
            f"{words} that could be told from chance. The trend alone did better than guessing, "
            "so recent years may be a better guide than the whole record."
        )
    return f"{words}, from the predictor or from a trend. Expect the usual odds of one in three."


def _predictor_skill(outlook: Outlook, whole: str) -> str:
    share = outlook.summary["skilful_percent"]
    if not share:
        return "The predictor has no skill anywhere." if outlook.flags("trend_only").any() else ""
    words = f"Beyond any trend, the predictor had skill in {_percent(share)} of {whole}."
    return words if outlook.beats_chance else f"{words} So little may be chance."


def trend_only(outlook: Outlook, whole: str) -> str:
    """Empty unless some place is given the trend's odds."""
    share = outlook.summary["trend_only_percent"]
    if not share:
        return ""
    words = (
        f"In {_percent(share)} of {whole} only the long-term trend has skill, so the odds there "
        "are the trend's alone."
    )
    return words if outlook.trend_beats_chance else f"{words} So little may be chance."


def _forecast_parts(outlook: Outlook) -> str:
    forecast = outlook.maps("forecast")[0]
    if np.isnan(forecast).all():
        return ""
    total = outlook.mean(forecast)
    from_trend = outlook.mean(outlook.maps("trend_forecast")[0])
    largest = max(abs(total), abs(from_trend), abs(total - from_trend)) or 1
    decimals = max(1 - int(np.floor(np.log10(largest))), 0)  # two digits of the largest
    total, from_trend = (round(value, decimals) + 0.0 for value in (total, from_trend))
    sizes = [f"{value:+,.{decimals}f}" for value in (total, from_trend, total - from_trend)]
    amount = f"{sizes[0]} {unit_words(outlook.target.field.units)}".strip()
    years = outlook.pairing.years
    return (
        f"Where a forecast is given, it differs on average from the {years[0]}-{years[-1]} normal "
        f"by {amount}: {sizes[1]} from the trend and {sizes[2]} from the predictor."
    )


def _retroactive(outlook: Outlook, whole: str) -> str:
    record = outlook.retroactive
    if not len(record.years):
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
    grade = next(text for least, text in _SKILL_WORDS if record.rpss >= least)
    sampled = ""
    if len(record.cells) < len(outlook.target.cells):
        sampled = f", on a sample of {len(record.cells):,} places"
    return (
        f"{words} did {grade} guessing where it gave a forecast, which was on average "
        f"{_percent(100 * record.shares.mean())} of {whole}. That retroactive skill (rpss) is "
        f"{_score(record.rpss)}{sampled}; the trend alone scores {_score(record.trend_rpss)} there."
    )


def _skill_parts(outlook: Outlook, whole: str) -> str:
    scores = outlook.summary
    errors = (
        f"The mean correlation (r) is {_score(scores['r'])}, and the mean squared skill (msss) "
        f"{_score(scores['msss'])}."
    )
    if np.isnan(scores["rpss"]):
        return errors
    total = round(scores["rpss"], 2)
    from_trend = round(scores["trend_rpss"], 2)
    return (
        f"Over all of {whole} and all years, the ranked probability skill (rpss) is "
        f"{_score(total)}, where 0 is guessing and 1 is perfect: {_score(from_trend)} from the "
        f"trend alone, and {_score(total - from_trend)} added by the predictor. {errors}"
    )


def warnings(outlook: Outlook, inputs: Inputs) -> list[str]:
    """What a user might not expect."""
    pairing = outlook.pairing
    known, predicted = pairing.words(pairing.year)
    texts = []
    if _predictor_is_stale(outlook, inputs):
        texts.append(past_season(outlook, inputs))
    if not outlook.beats_chance and not outlook.trend_beats_chance:
        texts.append(
            "The outlook has no more skill than chance would give, so don't act on it. Try a "
            "season closer to the target's, another predictor or region, or more years."
        )
    elif not outlook.beats_chance:
        texts.append(
            "The predictor adds no more skill than chance would give. This outlook's skill is "
            "that of the long-term trend."
        )
    if pairing.lead == 12 and known.split()[0] == predicted.split()[0]:
        texts.append(
            f"Both seasons have the same months, so {known} predicts {predicted}. If the predictor "
            "is a model's forecast of that very season, give it as one season a year."
        )
    elif pairing.lead >= 12:
        texts.append(
            f"The target's season begins before the predictor's has ended, so {known} predicts the "
            f"next year's, {predicted}. For a shorter lead, choose an earlier `predictor_season`."
        )
    if outlook.model.folds[pairing.row].reach > _FAR_BEYOND:
        texts.append(
            f"The predictor of {known} lies well beyond any of the training years, so the outlook "
            "is an extrapolation, and less sure than its probabilities say."
        )
    if (ahead := pairing.year - pairing.years[-1]) > _FAR_AHEAD:
        texts.append(
            f"The years that were fitted end in {pairing.years[-1]}, so any trend is carried on "
            f"for {ahead} years, in which it may have changed. Add the target's later years."
        )
    if ended := _ended_places(outlook, inputs):
        texts.append(ended)
    if unscored := int((np.isnan(outlook.maps("skill")[2])).sum()):
        texts.append(
            f"{unscored:,} of the {len(outlook.target.cells):,} places have no terciles to score: "
            "they have too few years, or a third of their years share an extreme, as in a desert."
        )
    return texts


def _predictor_is_stale(outlook: Outlook, inputs: Inputs) -> bool:
    """Whether the target's record shows that a newer season of the predictor is over by now."""
    pairing = outlook.pairing
    if pairing.asked is not None or pairing.year > outlook.last_observed:
        return False
    next_season = pairing.seasons(pairing.year + 1)[0]
    return any(record.end >= next_season.end for record in inputs.target_records)


def notes(outlook: Outlook) -> list[str]:
    """For the log."""
    texts = []
    if outlook.pairing.year in outlook.pairing.years:
        texts.append(
            f"{outlook.season} has been observed, and was left out of its own outlook's fit."
        )
    if (count := outlook.model.scores.shape[1]) < outlook.settings.components:
        texts.append(f"The predictor holds only {count} components.")
    return texts


def _percent(share: float) -> str:
    if 99 < share < 99.999:
        return "over 99%"
    return "under 1%" if share < 1 else f"{share:.0f}%"


def _score(value: float) -> str:
    return f"{round(value, 2) + 0.0:.2f}"  # adding 0 drops the sign of -0.00
