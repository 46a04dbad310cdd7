"""The report of a composite."""

from __future__ import annotations

import numpy as np
from matplotlib.figure import Figure

from ..core.dates.seasons import season_of
from ..core.stats.composite import BANDS
from ..core.stats.phases import PHASES, Phases
from . import colours
from .atlas import Atlas, map_sheet
from .figures import caption, panel, plain, sheet, time_axes
from .links import Shown
from .page import Page
from .ramps import ABOVE, BELOW


def composite_report(page: Page, phases: Phases, shown: Shown, atlas: Atlas) -> None:
    anomalies = np.array(list(shown.held.maps("anomaly")))
    present = [band for band, values in enumerate(anomalies) if np.isfinite(values).any()]
    page.findings([_sentence(phases, shown, band, anomalies[band]) for band in present])
    page.heading("The years")
    page.table(
        {
            "Phase": list(PHASES),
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
        page.heading(f"The {BANDS[band]} phase" if band < 2 else "Positive less negative")
        reach = colours.reach(anomalies[:2] if band < 2 else anomalies[2])
        figure, axes = map_sheet(atlas, anomalies[band], shown.units or "anomaly", (-reach, reach))
        atlas.stipple(axes, passed := shown.passed(band))
        page.figure(
            figure, "The anomaly." + " Dots mark the significant cells." * bool(passed.any())
        )
        for third, word in ((0, "lowest"), (2, "highest")) if band < 2 else ():
            odds = shown.held.band("terciles", 3 * band + third)
            figure = map_sheet(
                atlas, odds, "% of events", (0, 100), ABOVE if third else BELOW, 5.3
            )[0]
            words = f"How often the season was in its {word} third. Chance gives 33%."
            page.figure(figure, words, small=True)


def _sentence(phases: Phases, shown: Shown, band: int, anomaly: np.ndarray) -> str:
    mean, season = shown.mean("anomaly", band), season_of(phases.timeline).name
    amount = f"{abs(mean):.3g} {shown.units}".strip()
    if np.isnan(mean):
        text = f"The {BANDS[band]} composite covers under half of the area."
    elif band == 2:
        side = "higher" if mean > 0 else "lower"
        text = f"Over the area, the positive phase is {amount} {side} than the negative."
    else:
        count, side = phases.members[band].sum(), "above" if mean > 0 else "below"
        text = (
            f"In the {count} {BANDS[band]} years, {season} is {amount} {side} normal over the area"
        )
        share = shown.mean("percent_of_normal", band)
        text += f", at {share:.0f}% of normal." if abs(share - 100) >= 5 else "."
    return f"{text} {shown.verdict(band, anomaly, ('high', 'low'))}"


def _years(phases: Phases) -> Figure:
    figure = sheet(10.6, 2.0)
    axes, time = panel(figure, 0.7, 0.3, 9.4, 1.45), phases.timeline.axis()
    shades = np.array(["#bbbbbb", colours.RISE, colours.DROP])[phases.levels]
    middle = sum(phases.bounds) / 2
    axes.bar(time, phases.values - middle, 0.7, middle, color=shades)
    for bound in phases.bounds:
        axes.axhline(bound, color="#777777", linewidth=0.5, linestyle="--")
    time_axes(axes, phases.timeline)
    axes.set_xlim(time[0] - 0.6, time[-1] + 0.6)
    caption(axes, plain(phases.name))
    return figure
