"""The report of saved components in other data."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from ..core.errors import listing
from ..core.saved_modes.applying import Projection
from ..core.saved_modes.latest import Latest
from ..core.saved_modes.saved import Saved
from ..results import colours
from .figures import add_axes, add_caption, draw_anomalies, draw_series, new_figure, set_time_axes
from .page import Page

_MOST_SENTENCES = 5
_AGAINST = {
    "stored": "the stored climatology",
    "own": "the new data's own means",
    "own, rescaled": "the new data's own means, with the saved variance in each cell",
}


def projection_report(
    page: Page, saved: Saved, found: Projection, latest: Sequence[Latest], climatology: str
) -> None:
    page.findings(_findings(saved, found, latest, climatology))
    page.heading("Latest values")
    columns: dict[str, Sequence[object]] = {
        "Component": [title for title, _ in saved.labels],
        "Date": [one.date for one in latest],
        "Value": [one.value for one in latest],
        "Standard deviations": [one.standardized for one in latest],
        "Percentile": [one.percentile for one in latest],
        "Cover (%)": [one.cover_percent for one in latest],
    }
    formats = {"Value": ".3g", "Standard deviations": "+.2f"}
    page.table(columns, formats, [doubtful for _, doubtful in saved.labels])
    page.paragraph(
        f"Standard deviations and percentiles are those of the saved record: "
        f"{saved.record.timeline.describe()}. A component's sign is that of its loadings."
    )
    page.heading("Components")
    for number, (title, doubtful) in enumerate(page.progress.each(saved.labels)):
        if latest[number].date:
            with page.set_apart(doubtful):
                page.heading(title, 3)
                page.figure(_figure(saved, found, number), _sentence(found, latest[number], title))


def _sentence(found: Projection, latest: Latest, title: str) -> str:
    dates = found.table.timeline
    return (
        f"{latest.component}{_named(title, latest.component)} stood at {latest.standardized:+.1f} "
        f"standard deviations in {dates.words(dates.labels.index(latest.date))}. That is "
        f"{latest.rank()}."
    )


def _named(title: str, name: str) -> str:
    rest = title.removeprefix(name)
    return f" ({rest[2:]})" if rest.startswith(": ") else rest


def _findings(
    saved: Saved, found: Projection, latest: Sequence[Latest], climatology: str
) -> list[str]:
    present = [(one, *label) for one, label in zip(latest, saved.labels) if one.date]
    told = ([one for one in present if not one[2]] or present)[:_MOST_SENTENCES]
    sentences = [_sentence(found, one, title) for one, title, _ in told]
    others = [one[0] for one in present if one not in told]
    if unusual := [one.component for one in others if abs(one.percentile - 50) >= 45]:
        sentences.append(f"Also in the outer 5% of the saved record: {listing(unusual)}.")
    dates = found.table.timeline
    if lacking := [one.component for one in latest if one.date != dates.labels[-1]]:
        sentences.append(f"No value for {dates.words(len(dates) - 1)}: {listing(lacking)}.")
    return [*sentences, f"Anomalies are taken from {_AGAINST[climatology]}."]


def _figure(saved: Saved, found: Projection, number: int) -> Figure:
    """The saved record, and the new values on the same scale."""
    figure, record, dates = new_figure(10.6, 1.9), saved.record, found.table.timeline
    old, new = record.values[:, number], found.table.values[:, number]
    left, right = add_axes(figure, 0.7, 0.35, 3.9, 1.3), add_axes(figure, 5.2, 0.35, 5.1, 1.3)
    draw_series(left, record.timeline, old, "#777777")
    draw_anomalies(right, dates, new)
    last = np.flatnonzero(~np.isnan(new))[-1]
    right.plot(dates.axis()[last], new[last], "o", color=colours.INK, markersize=4, clip_on=False)
    left.axhline(new[last], color=colours.INK, linewidth=0.7, linestyle="--")
    limit = 1.08 * max(np.abs(old).max(), np.nanmax(np.abs(new)))
    set_time_axes(left, record.timeline, saved.units.replace("standard deviations", "sd"))
    set_time_axes(right, dates)
    if len(dates) == 1:
        right.set_xlim(dates.axis()[0] - 0.5, dates.axis()[0] + 0.5)
    for axes, text in ((left, "Saved record, with the latest value dashed"), (right, "New data")):
        axes.set_ylim(-limit, limit)
        axes.axhline(0, color="#bbbbbb", linewidth=0.5, zorder=0)
        add_caption(axes, text)
    return figure
