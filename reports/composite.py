"""The report of a composite.

Its bands are the positive phase, the negative phase, and their difference.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from ..core.methods.composite.phases import PHASES, Phases
from ..core.time.seasons import season_of
from ..core.units.numbers import number_words
from ..core.units.words import unit_words
from ..maps.time_axis import time_positions
from ..results import colours
from ..results.looks import meaning_of
from .area_maps import AreaMaps
from .atlas import Atlas, map_figure
from .figures import add_axes, add_caption, figure_text, new_figure, set_time_axes
from .page import FULL_WIDTH, Page
from .ramps import ABOVE, BELOW

_RAIN = r"precip(itation)?|rain(fall)?|prcp|pr|prec|prate|ppt|tp|gpc[cp]|cmap|chirps|imerg|trmm"
_DIFFERENCE = 2  # the band after those of the two phases
_LEAST_PERCENT = 0.5  # a smaller change would read as 0%


class Quantity(NamedTuple):
    """How a sentence speaks of the data.

    noun: what it calls them.
    relative: whether a percent of normal suits them.
    total: whether they are a season's total, and not its mean.
    """

    noun: str
    relative: bool
    total: bool

    @classmethod
    def of(cls, description: str, name: str, total: bool, subject: str = "") -> Quantity:
        """Tell the quantity from the variable's description, or else from the stack's name.

        subject: what titles call the stack.

        >>> Quantity.of("", "gpcp_australia", False).noun, Quantity.of("", "z500", False).noun
        ('rain', 'z500')
        """
        text = description if description else name
        words = " ".join(re.findall(r"[a-z]+", text.lower()))
        if re.search(rf"\b({_RAIN})\b", words):
            return cls("rain", relative=True, total=total)
        relative = total or meaning_of(description, "", name) == "rain"
        return cls(subject or name, relative, total)


def composite_report(
    page: Page,
    phases: Phases,
    quantity: Quantity,
    maps: AreaMaps,
    atlas: Atlas,
    caveats: Sequence[str] = (),
) -> None:
    """Add the findings, the years of each phase, and the maps of each band that has values.

    caveats: these lead the findings, as they change what the maps mean.
    """
    anomalies = np.array(list(maps.store.maps("anomaly")))
    bands = [band for band, values in enumerate(anomalies) if np.isfinite(values).any()]
    findings = list(caveats)
    for band in bands:
        description = _describe_mean(phases, quantity, maps, band)
        verdict = maps.verdict(band, anomalies[band], ("high", "low"))
        findings.append(f"{description} {verdict}")
    page.findings(findings)

    _add_years(page, phases)
    for band in page.progress.each(bands):
        title = f"{phases.band_labels[band]} years"
        page.heading(title[0].upper() + title[1:])
        _add_anomaly_map(page, quantity, maps, atlas, anomalies, band)
        if band != _DIFFERENCE:
            _add_tercile_maps(page, maps, atlas, band)


def _describe_mean(phases: Phases, quantity: Quantity, maps: AreaMaps, band: int) -> str:
    """A sentence on a band's mean anomaly over the area."""
    mean = maps.mean("anomaly", band)
    if np.isnan(mean):
        return f"The composite of {phases.band_labels[band]} years covers under half of the area."
    season = season_of(phases.timeline)
    subject = f"{season.words} {quantity.noun}"
    amount = _amount_words(mean, maps.units, quantity.total)
    if band == _DIFFERENCE:
        direction = "higher" if mean > 0 else "lower"
        return (
            f"Over the area, {subject} was {direction} in {phases.labels[0]} years than in "
            f"{phases.labels[1]} years, by {amount}."
        )

    direction = "above" if mean > 0 else "below"
    change_percent = maps.mean("percent_of_normal", band) - 100
    # The mean of the cells' percents can have the other sign, and would then contradict the amount.
    percent_agrees = change_percent * np.sign(mean) >= _LEAST_PERCENT
    if quantity.relative and percent_agrees:
        direction = f"{abs(change_percent):.0f}% {direction}"
    years = phases.event_flags[band].sum()
    return (
        f"In {years} {phases.labels[band]} years, {subject} was {direction} normal over the area, "
        f"by {amount}."
    )


def _amount_words(value: float, units: str, total: bool) -> str:
    """The size of a value to three figures, as "1,250 mm in the season's total"."""
    amount = number_words(abs(value), units=units)
    if total:
        return f"{amount} in the season's total"
    return amount


def _add_years(page: Page, phases: Phases) -> None:
    years_by_phase = [phases.years(level) for level in PHASES.values()]
    page.heading("The years")
    page.table(
        {
            "Phase": list(phases.labels),
            "Band": list(PHASES),
            "Events": [len(years) for years in years_by_phase],
            "Years": [", ".join(years) for years in years_by_phase],
        }
    )
    if phases.name:
        low, high = phases.bounds
        page.figure(
            _index_figure(phases),
            f"{phases.index_label} in each year. Events are at or above {number_words(high)}, or "
            f"at or below {number_words(low)}.",
        )


def _index_figure(phases: Phases) -> Figure:
    """A bar for each year in the colour of its phase, from midway between the two thresholds."""
    figure = new_figure(FULL_WIDTH, 2.0)
    axes = add_axes(figure, left=0.7, bottom=0.3, width=9.4, height=1.45)
    time = time_positions(phases.timeline)
    high, low = colours.by_phase(phases.labels, colours.RISE, colours.DROP)
    colour_by_level = np.array(["#bbbbbb", high, low])  # for 0, +1 and -1
    middle = sum(phases.bounds) / 2
    heights = phases.values - middle
    axes.bar(time, heights, width=0.7, bottom=middle, color=colour_by_level[phases.levels])
    for bound in phases.bounds:
        axes.axhline(bound, color="#777777", linewidth=0.5, linestyle="--")
    set_time_axes(axes, phases.timeline)
    axes.set_xlim(time[0] - 0.6, time[-1] + 0.6)
    add_caption(axes, figure_text(phases.index_label))
    return figure


def _add_anomaly_map(
    page: Page, quantity: Quantity, maps: AreaMaps, atlas: Atlas, anomalies: np.ndarray, band: int
) -> None:
    """The two phases share a scale, so that they can be compared. Their difference has its own."""
    if band == _DIFFERENCE:
        limit = colours.reach(anomalies[_DIFFERENCE])
    else:
        limit = colours.reach(anomalies[:_DIFFERENCE])
    label = unit_words(maps.units)
    if not label or label.startswith("("):
        label = f"anomaly {label}".strip()
    figure, axes = map_figure(atlas, anomalies[band], label, (-limit, limit))
    significant = maps.significant(band)
    atlas.stipple(axes, significant)

    text = "The anomaly of the season's total." if quantity.total else "The anomaly."
    if significant.any():
        text += " Dots mark the significant cells."
    page.figure(figure, text)


def _add_tercile_maps(page: Page, maps: AreaMaps, atlas: Atlas, phase: int) -> None:
    """How often a phase's years fell in the outer thirds. Each phase has three tercile bands."""
    for tercile, word, ramp in ((0, "lowest", BELOW), (2, "highest", ABOVE)):
        percent = maps.store.band("terciles", 3 * phase + tercile)
        figure, _ = map_figure(atlas, percent, "% of events", (0, 100), ramp, inches=5.3)
        page.figure(
            figure, f"How often the season was in its {word} third. Chance gives 33%.", small=True
        )
