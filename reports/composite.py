"""The report of a composite."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from ..core.methods.composite.phases import PHASES, Phases
from ..core.time.seasons import season_of
from ..core.units.words import unit_words
from ..results import colours
from ..results.looks import meaning_of
from .atlas import Atlas, map_figure
from .figures import add_axes, add_caption, figure_text, new_figure, set_time_axes
from .links import Shown
from .page import Page
from .ramps import ABOVE, BELOW

_RAIN = r"precip(itation)?|rain(fall)?|prcp|pr|prec|prate|ppt|tp|gpc[cp]|cmap|chirps|imerg|trmm"


class Quantity(NamedTuple):
    """What a sentence calls the data, whether a percent of normal suits them, and if a `total`."""

    noun: str
    relative: bool
    total: bool

    @classmethod
    def of(cls, description: str, name: str, total: bool) -> Quantity:
        """From the variable's and the stack's names.

        >>> Quantity.of("", "gpcp_australia", False).noun, Quantity.of("", "z500", False).noun
        ('rain', 'z500')
        """
        words = " ".join(re.findall(r"[a-z]+", (description or name).lower()))
        if re.search(rf"\b({_RAIN})\b", words):
            return cls("rain", True, total)
        return cls(name, total or meaning_of(description, "", name) == "rain", total)


def composite_report(
    page: Page,
    phases: Phases,
    quantity: Quantity,
    shown: Shown,
    atlas: Atlas,
    caveats: Sequence[str] = (),
) -> None:
    """`caveats` lead the findings, as they change what the maps mean."""
    anomalies = np.array(list(shown.held.maps("anomaly")))
    present = [band for band, values in enumerate(anomalies) if np.isfinite(values).any()]
    sentences = [_sentence(phases, quantity, shown, band, anomalies[band]) for band in present]
    page.findings([*caveats, *sentences])
    page.heading("The years")
    page.table(
        {
            "Phase": list(phases.labels),
            "Band": list(PHASES),
            "Events": [len(phases.years(level)) for level in PHASES.values()],
            "Years": [", ".join(phases.years(level)) for level in PHASES.values()],
        }
    )
    if phases.name:
        low, high = phases.bounds
        words = (
            f"The index in each year. Events are at or above {high:.3g}, or at or below {low:.3g}."
        )
        page.figure(_years(phases), words)
    for band in page.progress.each(present):
        page.heading(_capitalised(phases.band_labels[band] + " years"))
        reach = colours.reach(anomalies[:2] if band < 2 else anomalies[2])
        figure, axes = map_figure(
            atlas, anomalies[band], _scale_label(unit_words(shown.units)), (-reach, reach)
        )
        atlas.stipple(axes, passed := shown.passed(band))
        words = "The anomaly of the season's total." if quantity.total else "The anomaly."
        page.figure(figure, f"{words} Dots mark the significant cells." if passed.any() else words)
        for third, word in ((0, "lowest"), (2, "highest")) if band < 2 else ():
            odds = shown.held.band("terciles", 3 * band + third)
            figure = map_figure(
                atlas, odds, "% of events", (0, 100), ABOVE if third else BELOW, 5.3
            )[0]
            words = f"How often the season was in its {word} third. Chance gives 33%."
            page.figure(figure, words, small=True)


def _scale_label(units: str) -> str:
    return f"anomaly {units}".strip() if units[:1] in ("", "(") else units


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:]


def _sentence(
    phases: Phases, quantity: Quantity, shown: Shown, band: int, anomaly: np.ndarray
) -> str:
    mean = shown.mean("anomaly", band)
    subject = f"{season_of(phases.timeline).words} {quantity.noun}"
    amount = _amount(mean, shown.units, quantity.total)
    if np.isnan(mean):
        text = f"The composite of {phases.band_labels[band]} years covers under half of the area."
    elif band == 2:
        side = "higher" if mean > 0 else "lower"
        text = (
            f"Over the area, {subject} was {side} in {phases.labels[0]} years than in "
            f"{phases.labels[1]} years, by {amount}."
        )
    else:
        side = "above" if mean > 0 else "below"
        start = f"In {phases.members[band].sum()} {phases.labels[band]} years, {subject} was"
        change = shown.mean("percent_of_normal", band) - 100
        if quantity.relative and change * np.sign(mean) >= 0.5:
            text = f"{start} {abs(change):.0f}% {side} normal over the area, by {amount}."
        else:
            text = f"{start} {side} normal over the area, by {amount}."
    return f"{text} {shown.verdict(band, anomaly, ('high', 'low'))}"


def _amount(value: float, units: str, total: bool) -> str:
    """Its size to three figures, as '1,250 mm in the season's total'."""
    words = f"{float(f'{abs(value):.3g}'):,g} {unit_words(units)}".strip()
    return f"{words} in the season's total" if total else words


def _years(phases: Phases) -> Figure:
    figure = new_figure(10.6, 2.0)
    axes, time = add_axes(figure, 0.7, 0.3, 9.4, 1.45), phases.timeline.axis()
    high, low = colours.by_phase(phases.labels, colours.RISE, colours.DROP)
    shades = np.array(["#bbbbbb", high, low])[phases.levels]
    middle = sum(phases.bounds) / 2
    axes.bar(time, phases.values - middle, 0.7, middle, color=shades)
    for bound in phases.bounds:
        axes.axhline(bound, color="#777777", linewidth=0.5, linestyle="--")
    set_time_axes(axes, phases.timeline)
    axes.set_xlim(time[0] - 0.6, time[-1] + 0.6)
    add_caption(axes, figure_text(phases.name))
    return figure
