"""The report of two fields' coupled modes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..core.methods.coupled.modes import Coupled
from ..core.methods.links.shared_change import CYCLE
from ..core.stats.multiple_testing import LEVEL
from ..core.units.numbers import percent_words
from ..results import colours
from .atlas import Atlas, map_figure
from .figures import add_axes, add_legend, draw_series, new_figure, set_time_axes
from .page import FULL_WIDTH, HALF_WIDTH, Page
from .phrases import plural

_MOST_PAIRS = 10
_MOST_SENTENCES = 6
# The title and the format of each column of `Coupled.summary`.
_COLUMNS = {
    "component": ("Pair", ""),
    "correlation": ("r", ".2f"),
    "squared_covariance_percent": ("Squared covariance (%)", ".1f"),
    "p": ("p", ".3f"),
    "variance_percent": ("Variance of the first (%)", ".1f"),
    "response_variance_percent": ("Variance of the response (%)", ".1f"),
    "trend_percent": ("Shared trend (%)", ".0f"),
}


def coupled_report(page: Page, coupled: Coupled, atlases: Sequence[Atlas]) -> None:
    """Add the findings, a table of the pairs, and the maps and series of the leading ones.

    atlases: those of the first field and of the response.
    """
    verdicts = coupled.verdicts()
    page.findings(
        [
            _headline(page, coupled),
            *(verdict.words() for verdict in verdicts[:_MOST_SENTENCES]),
            "The method looks for patterns that agree, so their correlation (r) is high even "
            "between unrelated data. Judge by p, which gives a shared trend no credit.",
            *_advice(coupled),
            _describe_pairing(page, coupled),
        ]
    )
    page.heading("Summary")
    summary = coupled.summary()
    columns = {title: summary[key] for key, (title, _) in _COLUMNS.items()}
    formats = dict(_COLUMNS.values())
    page.table(columns, formats, [verdict.doubtful for verdict in verdicts])

    if len(verdicts) > _MOST_PAIRS:
        page.paragraph(f"The first {_MOST_PAIRS} pairs are drawn.")
    drawn = page.progress.each(verdicts[:_MOST_PAIRS])
    for number, verdict in enumerate(drawn):
        with page.set_apart(verdict.doubtful):
            page.heading(verdict.title)
            _add_maps(page, coupled, number, atlases)
            _add_series(page, coupled, number)


def _headline(page: Page, coupled: Coupled) -> str:
    """Whether the two stacks are linked at all, in words that need no statistics."""
    first = page.subject_of(coupled.modes.series.field)
    second = page.subject_of(coupled.response.series.field)
    pair_count = len(coupled.p)
    pairs = f"{pair_count} {plural('pair', pair_count)} of patterns"
    if np.isnan(coupled.p).all():
        return f"Whether {first} and {second} are linked was not tested: the {pairs} may be chance."
    linked = np.flatnonzero(coupled.p < LEVEL)
    if not len(linked):
        return f"No link was found between {first} and {second}: the {pairs} may be chance."
    leading = linked[0]
    share = percent_words(coupled.response.variance_percent[leading])
    return (
        f"There is a link between {first} and {second}, in {len(linked)} of {pairs}. The pattern "
        f"of {coupled.modes.names[leading]} holds {share} of the ups and downs (variance) of "
        f"{second}."
    )


def _describe_pairing(page: Page, coupled: Coupled) -> str:
    first = coupled.modes.series
    second = coupled.response.series
    return (
        f"The {page.subject_of(first.field)} of {first.timeline.words(0)} is paired with "
        f"the {page.subject_of(second.field)} of {second.timeline.words(0)}, and so on for "
        f"{first.date_count:,} dates."
    )


def _advice(coupled: Coupled) -> list[str]:
    """What to set where a trend or the cycle is mixed into the leading pairs."""
    kinds = {change.kind for change in coupled.shared[:_MOST_SENTENCES]}
    preparation = coupled.modes.series.field.preparation
    advice = []
    if CYCLE in kinds:
        advice.append(
            "To see the pairs without the seasonal cycle, set Preprocessing to anomalies."
        )
    if "trend" in kinds and not preparation.detrend:
        advice.append("To see the pairs without a steady trend, tick Remove trends.")
    if kinds & {"curve", "step"}:
        advice.append(
            "Remove trends takes out a straight line, and so only part of a curve or a step. A "
            "shorter period holds less of them."
        )
    return advice


def _add_maps(page: Page, coupled: Coupled, number: int, atlases: Sequence[Atlas]) -> None:
    for modes, atlas in zip((coupled.modes, coupled.response), atlases):
        name = page.subject_of(modes.series.field)
        figure, _ = map_figure(atlas, modes.loadings[number], "r", inches=HALF_WIDTH)
        page.figure(figure, f"The pattern in {name}: each cell's r with its series.", small=True)


def _add_series(page: Page, coupled: Coupled, number: int) -> None:
    timeline = coupled.modes.series.timeline
    figure = new_figure(FULL_WIDTH, 1.9)
    axes = add_axes(figure, left=0.6, bottom=0.3, width=9.6, height=1.3)
    for modes, colour in ((coupled.modes, colours.INK), (coupled.response, colours.RISE)):
        name = page.subject_of(modes.series.field)
        draw_series(axes, timeline, modes.components[:, number], colour, name)
    set_time_axes(axes, timeline)
    add_legend(axes)
    page.figure(figure, "Both series, in standard deviations, on the first stack's dates.")
