"""The report of two fields' coupled modes."""

from __future__ import annotations

from collections.abc import Sequence

from ..core.methods.coupled.modes import Coupled
from ..core.methods.links.shared_change import CYCLE
from ..results import colours
from .atlas import Atlas, map_figure
from .figures import add_axes, add_legend, draw_series, new_figure, set_time_axes
from .page import Page

_MOST_PAIRS = 10
_MOST_SENTENCES = 6


def coupled_report(page: Page, found: Coupled, atlases: Sequence[Atlas]) -> None:
    """`atlases` are those of the first field and of the response."""
    verdicts, sides = found.verdicts(), (found.modes, found.response)
    first, second = (one.series for one in sides)
    page.findings(
        [
            f"'{first.field.name}' in {first.timeline.words(0)} is paired with "
            f"'{second.field.name}' in {second.timeline.words(0)}, and so on for "
            f"{first.date_count:,} dates.",
            *(one.words() for one in verdicts[:_MOST_SENTENCES]),
            "The pairs are chosen to agree, so r is high even between unrelated fields: judge by "
            "p, which gives a shared trend no credit.",
            *_advice(found),
        ]
    )
    page.heading("Summary")
    titles = ["Pair", "r", "Squared covariance (%)", "p"]
    titles += ["Variance of the first (%)", "Variance of the response (%)", "Shared trend (%)"]
    formats = dict(zip(titles[1:], (".2f", ".1f", ".3f", ".1f", ".1f", ".0f")))
    doubtful = [one.doubtful for one in verdicts]
    page.table(dict(zip(titles, found.summary().values())), formats, doubtful)
    if len(verdicts) > _MOST_PAIRS:
        page.paragraph(f"The first {_MOST_PAIRS} pairs are drawn.")
    for number, verdict in enumerate(page.progress.each(verdicts[:_MOST_PAIRS])):
        with page.set_apart(verdict.doubtful):
            page.heading(verdict.title)
            strip = new_figure(10.6, 1.9)
            axes = add_axes(strip, 0.6, 0.3, 9.6, 1.3)
            for modes, atlas, colour in zip(sides, atlases, (colours.INK, colours.RISE)):
                name = modes.series.field.name
                figure = map_figure(atlas, modes.loadings[number], "r", inches=5.2)[0]
                page.figure(figure, f"{name}: each cell's correlation with its series.", small=True)
                draw_series(axes, first.timeline, modes.components[:, number], colour, name)
            set_time_axes(axes, first.timeline)
            add_legend(axes)
            page.figure(strip, "Both series, in standard deviations, on the first stack's dates.")


def _advice(found: Coupled) -> list[str]:
    """What to set where a trend or the cycle is mixed into the leading pairs."""
    kinds = {change.kind for change in found.shared[:_MOST_SENTENCES]}
    advice = []
    if CYCLE in kinds:
        advice.append(
            "To see the pairs without the seasonal cycle, set Preprocessing to anomalies."
        )
    if "trend" in kinds and not found.modes.series.field.preparation.detrend:
        advice.append("To see the pairs without a steady trend, tick Remove trends.")
    if kinds & {"curve", "step"}:
        advice.append(
            "Remove trends takes out a straight line, and so only part of a curve or a step. A "
            "shorter period holds less of them."
        )
    return advice
