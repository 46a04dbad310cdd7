"""The maps of a composite of events."""

from __future__ import annotations

from dataclasses import replace

from ...core.methods.composite.composite import TERCILES
from ...core.methods.composite.phases import Phases, year_words
from ...core.units.numbers import number_words
from ..description import Description, Sentence
from . import significance

TEST_NAME = "Monte Carlo test with phase-randomised surrogates of the index"
_EVENT_YEARS = {"positive": "{high} years{index_lag}", "negative": "{low} years{index_lag}"}


def _for_each_phase(template: str) -> dict[str, str]:
    """The templates of the bands 'positive' and 'negative', from one that has {years}."""
    return {band: template.replace("{years}", years) for band, years in _EVENT_YEARS.items()}


def _for_each_tercile() -> dict[str, str]:
    """The templates of bands that are named as 'positive below'."""
    templates = {}
    for tercile in TERCILES:
        template = "In {rounded}% of {years}, {season} was " + tercile + " normal."
        for phase, phase_template in _for_each_phase(template).items():
            templates[f"{phase} {tercile}"] = phase_template
    return templates


ANOMALY = Description(
    measures=["anomaly"],
    sentence=Sentence(
        by_band={
            **_for_each_phase(
                "In {years}, {season} is {direction} than normal, on average by {size}."
            ),
            "difference": "{Season} is {direction} in {high} years{index_lag} than in {low} "
            "years, by {size}.",
        }
    ),
)
PERCENT_OF_NORMAL = Description(
    measures=["share of normal"],
    sentence=Sentence(
        by_band=_for_each_phase("In {years}, {season} averages {rounded}% of normal.")
    ),
)
TERCILE_ODDS = Description(sentence=Sentence(by_band=_for_each_tercile()))
_VERDICT = ", this cell is {amount} at the run's false discovery rate."
SIGNIFICANT = replace(
    significance.SIGNIFICANT.description,
    sentence=Sentence(
        by_band={
            **_for_each_phase("For {years}" + _VERDICT),
            "difference": "For {high} minus {low} years{index_lag}" + _VERDICT,
        },
        adds_verdict=False,
    ),
)


def anomaly(is_total: bool) -> Description:
    """`ANOMALY` with each band's measure. `is_total` is for amounts that a season sums, as rain."""
    suffix = " of the total" if is_total else ""
    measures = [f"anomaly{suffix}", f"anomaly{suffix}", f"difference{suffix}"]
    return replace(ANOMALY, measures=measures)


def with_events(description: Description, events: Phases) -> Description:
    """With the events' years and limits, and captions for positive, negative and difference."""
    captions = []
    for label, count in zip(events.labels, events.event_flags.sum(axis=1).tolist()):
        phase = label if events.name else f"{label} years"
        captions.append(f"{phase}, {count} {'event' if count == 1 else 'events'}")
    captions.append(events.band_labels[2])
    first_year = year_words(events.timeline, 0)
    last_year = year_words(events.timeline, len(events.timeline) - 1)
    note = ""
    if events.name:
        low, high = map(number_words, events.bounds)
        note = f"Events have {events.index_label} at or above {high}, or at or below {low}."
    return replace(
        description.on_dates(events.timeline).with_index(events.table()),
        captions=captions,
        period=f"{first_year}\N{EN DASH}{last_year}",
        note=note,
    )
