"""The report of EOMSAP, with maps after Figure 5 of its paper."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ..core.methods.eomsap.fields import Associations, StrongPattern
from ..core.methods.eomsap.miner import EVENTS, pattern_words
from ..core.units.numbers import p_words
from ..results import colours
from .atlas import Atlas
from .figures import FONT_SIZE, add_axes, add_caption, figure_text, new_figure
from .page import FULL_WIDTH, HALF_WIDTH, Page, columns_of
from .phrases import plural

_MOST_ROWS = 100
_MOST_JOINT_MAPS = 4  # of patterns with several variables, for each kind of event
_MOST_IN_LEGEND = 12
_FORMATS = {
    "Area (km²)": ".2g",
    "Support (%)": ".1f",
    "Confidence (%)": ".1f",
    "Lift": ".2f",
    "p": ".3f",
    "By chance": ",.1f",
}


def eomsap_report(
    page: Page,
    result: Associations,
    names: Sequence[str],
    meanings: Sequence[str],
    events: Mapping[int, str],
    atlas: Atlas,
) -> None:
    """Add the findings, the maps for each kind of event, and the tables of patterns.

    names, meanings: of each variable. A meaning, such as 'rain', chooses the colours.
    events: the names of the events +1 and -1.
    """
    findings = [_event_finding(result, event, names, events[event]) for event in EVENTS]
    page.findings(findings + _chance_findings(result))
    maps = _PatternMaps(page, result, names, meanings, atlas)
    for event in page.progress.each(EVENTS):
        patterns = _during(event, result.mapped_patterns)
        if patterns:
            page.heading(events[event])
            maps.add_leading(event)
            maps.add_single_variables(patterns)
            maps.add_joint(patterns)
    if result.patterns:
        _add_ranking(page, result, names, events)
    _add_other_confidences(page, result, events)


def _during(event: int, patterns: Iterable[StrongPattern]) -> list[StrongPattern]:
    """The patterns of one kind of event, which stay in their order, the widest first."""
    return [strong for strong in patterns if strong.event == event]


def _event_finding(result: Associations, event: int, names: Sequence[str], event_name: str) -> str:
    """The finding on the widest pattern of one kind of event."""
    patterns = _during(event, result.patterns)
    if not patterns:
        return (
            f"During {event_name}, no pattern meets the thresholds. That is a normal result, as "
            "they are strict; a table below shows what a lower confidence would give."
        )
    mapped = _during(event, result.mapped_patterns)
    if mapped:
        return f"During {event_name}, {_describe_mapped(result, mapped, names)}"
    widest = patterns[0]
    if result.is_shared_trend(widest):
        return (
            f"During {event_name}, no pattern is shown to beat chance. At {widest.cells:,} cells "
            f"{pattern_words(widest.pattern, names)}, but that is a shared trend: without it, "
            f"{widest.chance.real_cells:,.0f} cells are left."
        )
    return f"During {event_name}, patterns meet the thresholds, but none is shown to beat chance."


def _describe_mapped(
    result: Associations, mapped: Sequence[StrongPattern], names: Sequence[str]
) -> str:
    widest = mapped[0]
    test = widest.chance
    _, confidence, _ = widest.means
    text = (
        f"{pattern_words(widest.pattern, names)} at {widest.cells:,} "
        f"{plural('cell', widest.cells)}, {confidence:.0f}% of the time on average."
    )
    if result.is_shared_trend(widest):
        text += (
            f" Most of that is a shared trend. Without it {test.real_cells:,.0f} cells are "
            f"left, and only those beat chance ({p_words(test.p)})."
        )
    elif result.tested:
        text += (
            f" That beats chance ({p_words(test.p)}), which gives "
            f"{test.chance_cells:,.1f} cells on average."
        )
    if len(mapped) > 1:
        text += f" It is the widest of {len(mapped):,} mapped patterns."
    return text


def _chance_findings(result: Associations) -> list[str]:
    """How many of all the patterns are a shared trend, and how many may be chance."""
    total = len(result.patterns)
    trend_count = 0
    doubtful_count = 0
    for strong in result.patterns:
        if result.is_shared_trend(strong):
            trend_count += 1
        elif not result.is_mapped(strong):
            doubtful_count += 1

    sentences = []
    if trend_count:
        sentences.append(
            "Patterns that are mostly a trend shared with the events, and not a teleconnection: "
            f"{trend_count:,} of {total:,}."
        )
    if not result.tested:
        sentences.append(
            "No test against chance was made, as in the paper. Unrelated data can give such "
            "patterns too."
        )
    elif result.obstacle:
        sentences.append(f"{result.obstacle} No pattern has a p, and none is mapped.")
    elif doubtful_count:
        sentences.append(
            f"Patterns that meet the thresholds but may be chance: {doubtful_count:,} of "
            f"{total:,}. They are not mapped, and are grey in the table."
        )
    return sentences


class _PatternMaps:
    """Adds maps of a result's patterns to a page, in the colours that they have on the canvas."""

    def __init__(
        self,
        page: Page,
        result: Associations,
        names: Sequence[str],
        meanings: Sequence[str],
        atlas: Atlas,
    ) -> None:
        self._page = page
        self._result = result
        self._names = names
        self._meanings = meanings
        self._atlas = atlas
        patterns = (strong.pattern for strong in result.patterns)
        self._palette = colours.pattern_colours(patterns, meanings)

    def add_leading(self, event: int) -> None:
        """Map each cell's pattern with the most variables. The commonest leads the legend."""
        result = self._result
        leading = result.leading(event)[result.analysed]  # from 1; 0 is no pattern
        cell_counts = np.bincount(leading)[1:]
        commonest_first = np.argsort(-cell_counts, kind="stable")
        class_by_number = np.zeros(len(cell_counts) + 1)
        keys = []
        for position in commonest_first[: np.count_nonzero(cell_counts)]:
            strong = result.patterns[position]
            words = result.words(strong, self._names)
            keys.append((words, self._palette[strong.pattern]))
            class_by_number[position + 1] = len(keys)
        self._page.figure(
            self._class_map(class_by_number[leading], keys, "", FULL_WIDTH),
            "Each cell's pattern with the most variables, in the colours of the canvas. White "
            "cells have none, grey ones were not analysed. The legend names up to "
            f"{_MOST_IN_LEGEND}.",
        )

    def add_single_variables(self, patterns: Sequence[StrongPattern]) -> None:
        """Map where each variable rises and where it drops, by the patterns that have it alone."""
        cell_count = np.count_nonzero(self._result.analysed)
        singles = [strong for strong in patterns if len(strong.pattern) == 1]
        for variable, name in enumerate(self._names):
            classes = np.zeros(cell_count)
            for strong in singles:
                pattern_variable, level = strong.pattern[0]
                if pattern_variable == variable:
                    classes[self._cells_with(strong)] = 1 if level > 0 else 2
            rise, drop = colours.rise_and_drop(self._meanings[variable])
            keys = [("rises", rise), ("drops", drop)]
            figure = self._class_map(classes, keys, name, HALF_WIDTH)
            self._page.figure(figure, f"Where {name} rises or drops.", small=True)

    def add_joint(self, patterns: Sequence[StrongPattern]) -> None:
        """Map each of the widest patterns that have several variables."""
        joint = [strong for strong in patterns if len(strong.pattern) > 1]
        for strong in joint[:_MOST_JOINT_MAPS]:
            words = self._result.words(strong, self._names)
            keys = [("together", self._palette[strong.pattern])]
            figure = self._class_map(self._cells_with(strong), keys, words, HALF_WIDTH)
            self._page.figure(figure, f"Together: {words}.", small=True)

    def _cells_with(self, strong: StrongPattern) -> np.ndarray:
        """Flag the analysed cells at which a pattern is strong."""
        analysed = self._result.analysed
        confidence = strong.map("confidence", len(analysed))
        return ~np.isnan(confidence[analysed])

    def _class_map(
        self, classes: np.ndarray, keys: Sequence[tuple[str, str]], title: str, inches: float
    ) -> Figure:
        """A map of the classes from 1 up, with a name and a colour for each in `keys`."""
        handles = [
            Patch(color=colour, label=figure_text(words, 52))
            for words, colour in keys[:_MOST_IN_LEGEND]
        ]
        legend_columns = 3 if inches > HALF_WIDTH else 2
        legend_rows = math.ceil(len(handles) / legend_columns)
        legend_height = 0.32 + 0.18 * legend_rows
        width, height = self._atlas.size(inches - 0.65, inches / 2.3)

        figure = new_figure(inches, height + legend_height + 0.35)
        axes = add_axes(figure, left=0.5, bottom=legend_height + 0.08, width=width, height=height)
        class_colours = [colour for _, colour in keys]
        ramp = ListedColormap(["#ffffff", *class_colours])
        self._atlas.draw(axes, classes, (-0.5, len(keys) + 0.5), ramp)
        add_caption(axes, figure_text(title, 70))
        figure.legend(
            handles=handles,
            fontsize=FONT_SIZE,
            frameon=False,
            ncol=legend_columns,
            loc="lower center",
        )
        return figure


def _add_ranking(
    page: Page, result: Associations, names: Sequence[str], events: Mapping[int, str]
) -> None:
    page.heading("Patterns by area")
    total = len(result.patterns)
    if total > _MOST_ROWS:
        page.paragraph(f"The widest {_MOST_ROWS} of {total:,}. The table layer has all.")
    patterns = result.patterns[:_MOST_ROWS]
    means = [strong.means for strong in patterns]
    columns: dict[str, Iterable[object]] = {
        "During": [events[strong.event] for strong in patterns],
        "Pattern": [result.words(strong, names) for strong in patterns],
        "Cells": [strong.cells for strong in patterns],
        "Area (km²)": [strong.area for strong in patterns],
        **columns_of(("Support (%)", "Confidence (%)", "Lift"), means),
    }
    if result.tested and not result.obstacle:
        page.paragraph(
            "The test counts a pattern's cells once the variables have lost their trend and "
            "seasonal cycles: with the real events, and on average with the events shifted in "
            "time. p allows for the number of patterns. It is that of a pattern as a whole, not of "
            "each of its cells. Grey rows may be chance."
        )
        tests = [strong.chance for strong in patterns]
        columns.update(columns_of(("p", "Cells in the test", "By chance"), tests))
    doubtful = [not result.is_mapped(strong) for strong in patterns]
    page.table(columns, _FORMATS, doubtful)


def _add_other_confidences(page: Page, result: Associations, events: Mapping[int, str]) -> None:
    page.heading("Cells with a pattern at other confidences")
    page.paragraph("These counts include the patterns that may be chance.")
    columns: dict[str, Iterable[object]] = {"Confidence (%)": list(result.passing[1])}
    for event in EVENTS:
        title = f"{events[event]} ({event:+d})"
        columns[title] = result.passing[event].values()
    page.table(columns, {"Confidence (%)": "g"})
