"""The report of a trend."""

from __future__ import annotations

import numpy as np

from ..core.stats.trend import yearly_p
from . import colours
from .atlas import Atlas, map_sheet
from .figures import SIZE, panel, plain, sheet
from .links import Shown
from .page import Page


def trend_report(page: Page, years: np.ndarray, shown: Shown, atlas: Atlas) -> None:
    slopes, rate = shown.held.band("slope", 0), f"{shown.units} per decade".strip()
    means = np.array([shown.mean("yearly", row) for row in range(len(years))])
    known = ~np.isnan(means)
    found = [
        f"From {years[0]} to {years[-1]}, the cells' trends run from {np.nanmin(slopes):.3g} to "
        f"{np.nanmax(slopes):.3g} {rate}. {shown.verdict(0, slopes, ('rising', 'falling'))}"
    ]
    page.heading("The map")
    reach = colours.reach(slopes)
    figure, axes = map_sheet(atlas, slopes, rate, (-reach, reach))
    atlas.stipple(axes, passed := shown.passed(0))
    page.figure(
        figure, "Each cell's trend." + " Dots mark the significant cells." * bool(passed.any())
    )
    if known.sum() > 2:
        slope, level = np.polyfit(years[known], means[known], 1)
        p = yearly_p(means[:, None], slope)[0]
        chance = "" if np.isnan(p) else " (p < 0.0001)" if p < 1e-4 else f" (p = {p:.2g})"
        found.append(f"The mean over the area changes by {10 * slope:+.3g} {rate}{chance}.")
        figure = sheet(10.6, 2.4)
        axes = panel(figure, 0.9, 0.35, 9.2, 1.9)
        axes.plot(years, means, "o-", color=colours.INK, linewidth=0.8, markersize=2.5)
        axes.plot(years, level + slope * years, color=colours.RISE, linewidth=1.2)
        axes.locator_params("x", integer=True)
        axes.set_ylabel(plain(shown.units or "anomaly"), fontsize=SIZE)
        page.heading("The area's mean")
        page.figure(figure, "Each year's mean anomaly over the area, and its least-squares line.")
    page.findings(found)
