"""The report of EOMSAP, with maps after Figure 5 of its paper."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ..core.methods.eomsap.fields import Associations, StrongPattern
from ..core.methods.eomsap.miner import EVENTS, Pattern, pattern_words
from ..results import colours
from .atlas import Atlas
from .figures import FONT_SIZE, add_axes, add_caption, figure_text, new_figure
from .page import Page

_MOST_ROWS, _MOST_JOINT, _MOST_KEYS = 100, 4, 12


def eomsap_report(
    page: Page,
    result: Associations,
    names: Sequence[str],
    meanings: Sequence[str],
    events: Mapping[int, str],
    atlas: Atlas,
) -> None:
    page.findings(_findings(result, names, events))
    for event in page.progress.each(EVENTS):
        own = [strong for strong in result.shown if strong.event == event]
        if own:
            page.heading(events[event])
            _leading_map(page, result, event, names, meanings, atlas)
            _single_maps(page, result, own, names, meanings, atlas)
    if result.patterns:
        _ranking(page, result, names, events)
    page.heading("Cells with a pattern at other confidences")
    page.paragraph("These counts include the patterns that may be chance.")
    page.table(
        {
            "Confidence (%)": list(result.passing[1]),
            **{f"{events[event]} ({event:+d})": result.passing[event].values() for event in EVENTS},
        },
        {"Confidence (%)": "g"},
    )


def _findings(result: Associations, names: Sequence[str], events: Mapping[int, str]) -> list[str]:
    sentences = [_finding(result, event, names, events[event]) for event in EVENTS]
    count = len(result.patterns)
    trends = sum(map(result.is_shared_trend, result.patterns))
    unmapped = [strong for strong in result.patterns if not result.shows(strong)]
    doubtful = sum(not result.is_shared_trend(strong) for strong in unmapped)
    if trends:
        sentences.append(
            "Patterns that are mostly a trend shared with the events, and not a teleconnection: "
            f"{trends:,} of {count:,}."
        )
    if not result.tested:
        sentences.append(
            "No test against chance was made, as in the paper. Unrelated data can give such "
            "patterns too."
        )
    elif result.obstacle:
        sentences.append(f"{result.obstacle} No pattern has a p, and none is mapped.")
    elif doubtful:
        sentences.append(
            f"Patterns that meet the thresholds but may be chance: {doubtful:,} of {count:,}. They "
            "are not mapped, and are grey in the table."
        )
    return sentences


def _finding(result: Associations, event: int, names: Sequence[str], name: str) -> str:
    own = [strong for strong in result.shown if strong.event == event]
    if not any(strong.event == event for strong in result.patterns):
        return (
            f"During {name}, no pattern meets the thresholds. That is a normal result, as they are "
            "strict; a table below shows what a lower confidence would give."
        )
    if not own:
        widest = next(strong for strong in result.patterns if strong.event == event)
        if result.is_shared_trend(widest):
            return (
                f"During {name}, no pattern is shown to beat chance. At {widest.cells:,} cells "
                f"{pattern_words(widest.pattern, names)}, but that is a shared trend: without it, "
                f"{widest.chance.real:,.0f} cells are left."
            )
        return f"During {name}, patterns meet the thresholds, but none is shown to beat chance."
    widest = own[0]
    sentence = (
        f"During {name}, {pattern_words(widest.pattern, names)} at {widest.cells:,} "
        f"cell{'s' * (widest.cells > 1)}, {widest.means[1]:.0f}% of the time on average."
    )
    if result.is_shared_trend(widest):
        sentence += (
            f" Most of that is a shared trend. Without it {widest.chance.real:,.0f} cells are "
            f"left, and only those beat chance (p = {widest.chance.p:.2g})."
        )
    elif result.tested:
        sentence += (
            f" That beats chance (p = {widest.chance.p:.2g}), which gives "
            f"{widest.chance.shifted:,.1f} cells on average."
        )
    return sentence + f" It is the widest of {len(own):,} mapped patterns." * (len(own) > 1)


def _palette(result: Associations, meanings: Sequence[str]) -> dict[Pattern, str]:
    return colours.pattern_colours((strong.pattern for strong in result.patterns), meanings)


def _classes(
    atlas: Atlas, values: np.ndarray, keys: Sequence[tuple[str, str]], title: str, width: float
) -> Figure:
    """A map of the classes 1 and up, which `keys` names and colours."""
    across, up = atlas.size(width - 0.65, width / 2.3)
    columns = 3 if width > 6 else 2
    below = 0.32 + 0.18 * -(-min(len(keys), _MOST_KEYS) // columns)
    figure = new_figure(width, up + below + 0.35)
    axes = add_axes(figure, 0.5, below + 0.08, across, up)
    ramp = ListedColormap(["#ffffff", *(colour for _, colour in keys)])
    atlas.draw(axes, values, (-0.5, len(keys) + 0.5), ramp)
    add_caption(axes, figure_text(title, 70))
    handles = [
        Patch(color=colour, label=figure_text(words, 52)) for words, colour in keys[:_MOST_KEYS]
    ]
    figure.legend(
        handles=handles, fontsize=FONT_SIZE, frameon=False, ncol=columns, loc="lower center"
    )
    return figure


def _leading_map(
    page: Page,
    result: Associations,
    event: int,
    names: Sequence[str],
    meanings: Sequence[str],
    atlas: Atlas,
) -> None:
    leading = result.leading(event)[result.analysed]
    counts = np.bincount(leading)[1:]
    numbers = np.argsort(-counts, kind="stable")[: int((counts > 0).sum())]
    classes = np.zeros(len(counts) + 1)
    classes[numbers + 1] = np.arange(1, len(numbers) + 1)
    shown = [result.patterns[number] for number in numbers]
    palette = _palette(result, meanings)
    keys = [(result.words(one, names), palette[one.pattern]) for one in shown]
    page.figure(
        _classes(atlas, classes[leading], keys, "", 10.6),
        "Each cell's pattern with the most variables, in the colours of the canvas. White cells "
        f"have none, grey ones were not analysed. The legend names up to {_MOST_KEYS}.",
    )


def _single_maps(
    page: Page,
    result: Associations,
    own: Sequence[StrongPattern],
    names: Sequence[str],
    meanings: Sequence[str],
    atlas: Atlas,
) -> None:
    def found(strong: StrongPattern) -> np.ndarray:
        return ~np.isnan(strong.map("confidence", len(result.analysed))[result.analysed])

    for variable, name in enumerate(names):
        values = np.zeros(int(result.analysed.sum()))
        for strong in own:
            if len(strong.pattern) == 1 and strong.pattern[0][0] == variable:
                values[found(strong)] = 1 if strong.pattern[0][1] > 0 else 2
        keys = list(zip(("rises", "drops"), colours.rise_and_drop(meanings[variable])))
        page.figure(_classes(atlas, values, keys, name, 5.2), f"Where {name} rises or drops.", True)
    for strong in [strong for strong in own if len(strong.pattern) > 1][:_MOST_JOINT]:
        words = result.words(strong, names)
        colour = _palette(result, meanings)[strong.pattern]
        figure = _classes(atlas, found(strong), [("together", colour)], words, 5.2)
        page.figure(figure, f"Together: {words}.", True)


def _ranking(
    page: Page, result: Associations, names: Sequence[str], events: Mapping[int, str]
) -> None:
    page.heading("Patterns by area")
    patterns, tests = result.patterns, {}
    if len(patterns) > _MOST_ROWS:
        page.paragraph(f"The widest {_MOST_ROWS} of {len(patterns):,}. The table layer has all.")
    patterns = patterns[:_MOST_ROWS]
    if result.tested and not result.obstacle:
        page.paragraph(
            "The test counts a pattern's cells once the variables have lost their trend and "
            "seasonal cycles: with the real events, and on average with the events shifted in "
            "time. p allows for the number of patterns. It is that of a pattern as a whole, not of "
            "each of its cells. Grey rows may be chance."
        )
        tests = dict(
            zip(("p", "Cells in the test", "By chance"), zip(*(one.chance for one in patterns)))
        )
    titles = ("Support (%)", "Confidence (%)", "Lift")
    page.table(
        {
            "During": [events[strong.event] for strong in patterns],
            "Pattern": [result.words(strong, names) for strong in patterns],
            "Cells": [strong.cells for strong in patterns],
            "Area (km²)": [strong.area for strong in patterns],
            **dict(zip(titles, zip(*(strong.means for strong in patterns)))),
            **tests,
        },
        {**dict(zip(titles, (".1f", ".1f", ".2f"))), "p": ".3f", "By chance": ",.1f"},
        [not result.shows(strong) for strong in patterns],
    )
