"""The report on the events of some indices."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..core.methods.eomsap.events import Events
from ..core.methods.eomsap.levels import episodes
from ..core.timeline import Timeline
from .indices import MOST_PLOTS, events_figure
from .page import Page


def events_report(
    page: Page,
    timeline: Timeline,
    classified: Sequence[Events],
    phases: Sequence[Mapping[int, str]],
) -> None:
    """`phases` names the events of each series."""
    drawn = list(zip(classified, phases))[:MOST_PLOTS]
    page.findings([_counts(events, names) for events, names in drawn])
    if len(classified) > MOST_PLOTS:
        page.paragraph(
            f"The first {MOST_PLOTS} of {len(classified)} series are drawn; the table has all."
        )
    for events, names in page.progress.each(drawn):
        page.heading(events.name)
        events_figure(page, timeline, events, names)
        runs = episodes(events.levels, timeline.neighbours())
        page.table(
            {
                "Event": [names[level] for _, _, level in runs],
                "From": [timeline.labels[first] for first, _, _ in runs],
                "To": [timeline.labels[last] for _, last, _ in runs],
                "Dates": [last - first + 1 for first, last, _ in runs],
                "Peak": [sign * (sign * events.values[a : b + 1]).max() for a, b, sign in runs],
            },
            {"Peak": ".3g"},
        )


def _counts(events: Events, names: Mapping[int, str]) -> str:
    return (
        f"{events.name} has {events.count(1):,} dates of {names[1]}, marked +1, and "
        f"{events.count(-1):,} of {names[-1]}, marked -1."
    )
