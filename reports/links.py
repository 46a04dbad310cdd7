"""The report of a field's correlations with index series."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Optional

import numpy as np

from ..core.errors import listing
from ..core.indices.table import IndexTable
from ..core.timeline import Timeline
from ..core.units.numbers import decimal_words, percent_words
from ..maps.time_axis import single_season_rows
from ..results.sentences import direction_words
from .atlas import Atlas, map_figure
from .figures import (
    add_axes,
    add_caption,
    draw_anomalies,
    figure_text,
    new_figure,
    set_time_axes,
)
from .page import FULL_WIDTH, Page, columns_of

_MOST_MAPS = 12
_MOST_SENTENCES = 5
_Phases = Optional[tuple[str, str]]  # the names of a known index's high and low values


class _Link(NamedTuple):
    """One series' map, summed up as a row of the report's table.

    The percents are the significant shares of the analysed area, and are NaN without a test.
    """

    name: str
    dates: int
    lowest_r: float = np.nan
    mean_r: float = np.nan
    highest_r: float = np.nan
    positive_percent: float = np.nan
    negative_percent: float = np.nan

    @property
    def significant_percent(self) -> float:
        """The significant share of the area, of either sign."""
        return self.positive_percent + self.negative_percent

    @property
    def is_significant(self) -> bool:
        """Whether any cell is significant."""
        return self.significant_percent > 0

    def sentence(self, measure: str, phases: _Phases, meaning: str) -> str:
        """The finding on a link that is significant somewhere.

        phases: the names of the series' high and low values, if it is a known index.
        """
        more, less = direction_words(meaning)
        clauses = []
        if self.positive_percent > 0:
            share = percent_words(self.positive_percent)
            highest = decimal_words(self.highest_r)
            clauses.append(f"{more} in {share} of the area ({measure} up to {highest})")
        if self.negative_percent > 0:
            share = percent_words(self.negative_percent)
            lowest = decimal_words(self.lowest_r)
            clauses.append(f"{less} in {share} of the area ({measure} down to {lowest})")
        effect = f"it is significantly {', and '.join(clauses)}."
        if phases is None:
            return f"When {self.name} is high, {effect}"
        high, low = phases
        return f"With {high} (high {self.name}), {effect} With {low} it is the other way round."


def links_report(
    page: Page,
    index: IndexTable,
    maps: Iterable[tuple[np.ndarray, np.ndarray]],
    weights: np.ndarray,
    atlas: Atlas,
    measure: str,
    rate: float,
    caveats: Sequence[str] = (),
) -> None:
    """Add a map and a plot for each series of the `index`, a table of all, and the findings.

    maps: each series' r, and its flags of significance (1, 0 or NaN), for the cells of `weights`.
    measure: what to call r, such as 'partial r'.
    rate: the false discovery rate.
    caveats: these lead the findings, as they change what the maps mean.
    """
    page.heading("Maps")
    if len(index.names) > _MOST_MAPS:
        page.paragraph(f"The first {_MOST_MAPS} series are drawn; the table has all.")
    links = []
    phases_by_label: dict[str, _Phases] = {}
    names = page.progress.each(index.names)
    for name, series, (r, flags) in zip(names, index.values.T, maps):
        label = index.label(name)
        phases_by_label[label] = index.phases(name) if index.identities[name].index else None
        link = _summarise(label, series, r, flags, weights)
        links.append(link)
        if len(links) <= _MOST_MAPS:
            page.heading(label, 3)
            figure, axes = map_figure(atlas, r, measure)
            atlas.stipple(axes, flags == 1)
            page.figure(figure, _map_caption(link, phases_by_label[label], measure))
            _add_series(page, index.timeline, label, series)
    _add_summary(page, links, measure)
    page.findings([*caveats, *_findings(links, phases_by_label, measure, rate, atlas.meaning)])


def _summarise(
    name: str, series: np.ndarray, r: np.ndarray, flags: np.ndarray, weights: np.ndarray
) -> _Link:
    dates = int(np.count_nonzero(~np.isnan(series)))
    valid = ~np.isnan(r)
    if not valid.any():
        return _Link(name, dates)
    r = r[valid]
    flags = flags[valid]
    shares = weights[valid] / weights[valid].sum()
    link = _Link(name, dates, lowest_r=r.min(), mean_r=shares @ r, highest_r=r.max())
    if np.isnan(flags).all():
        return link
    significant = flags == 1
    positive = significant & (r > 0)
    negative = significant & (r < 0)
    return link._replace(
        positive_percent=100 * shares[positive].sum(),
        negative_percent=100 * shares[negative].sum(),
    )


def _map_caption(link: _Link, phases: _Phases, measure: str) -> str:
    text = f"The {measure} of each cell with {link.name}."
    if phases:
        text += f" Above 0, values are higher with {phases[0]}; below 0, with {phases[1]}."
    if link.is_significant:
        return f"{text} Dots mark the significant cells."
    if np.isnan(link.significant_percent):
        return f"{text} It was not tested."
    return f"{text} No cell is significant."


def _add_series(page: Page, timeline: Timeline, name: str, series: np.ndarray) -> None:
    figure = new_figure(FULL_WIDTH, 1.6)
    axes = add_axes(figure, left=0.6, bottom=0.3, width=9.1, height=1.05)
    draw_anomalies(axes, timeline, series)
    set_time_axes(axes, timeline)
    add_caption(axes, figure_text(name))

    step = timeline.step.name
    detail = ""
    if step == "year":
        detail = ", one value for each year"
    elif step == "month" and single_season_rows(timeline):
        detail = ", with a bar for each single month"
    page.figure(figure, f"The series as it was used{detail}: prepared, and moved by its lag.")


def _add_summary(page: Page, links: Sequence[_Link], measure: str) -> None:
    formats = {
        "Series": "",
        "Dates": ",.0f",
        f"Lowest {measure}": ".2f",
        f"Mean {measure}": ".2f",
        f"Highest {measure}": ".2f",
        "Significant, + (% of area)": ".1f",
        "Significant, − (% of area)": ".1f",
    }
    doubtful = [not link.is_significant for link in links]
    page.heading("Summary")
    page.table(columns_of(formats, links), formats, doubtful)


def _findings(
    links: Sequence[_Link],
    phases_by_label: Mapping[str, _Phases],
    measure: str,
    rate: float,
    meaning: str,
) -> list[str]:
    """The widest links come first, each in a sentence. The others are only named."""
    significant = [link for link in links if link.is_significant]
    significant.sort(key=lambda link: -link.significant_percent)
    sentences = [
        link.sentence(measure, phases_by_label[link.name], meaning)
        for link in significant[:_MOST_SENTENCES]
    ]

    smaller = [link.name for link in significant[_MOST_SENTENCES:]]
    if smaller:
        sentences.append(f"Smaller areas are significant for {listing(smaller)}.")
    unlinked = [link.name for link in links if link.significant_percent == 0]
    if unlinked:
        sentences.append(
            f"No cell is significant for {listing(unlinked)}: such a map may be chance."
        )
    untested = [link.name for link in links if np.isnan(link.significant_percent)]
    if untested:
        sentences.append(f"The record allows no test for {listing(untested)}.")
    if significant:
        sentences.append(
            f"On average, at most {100 * rate:g}% of a map's significant cells are so by chance. A "
            "shared trend or seasonal cycle does not count as a link."
        )
    return sentences
