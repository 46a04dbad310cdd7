"""The report of a trend."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..core.methods.trend.shape import CURVE, LINE, STEP, Shapes, classify_shapes, fitted_shape
from ..core.methods.trend.significance import FEWEST_YEARS, yearly_p
from ..core.methods.trend.slope import FEWEST_FOR_SLOPE, Trend, yearly_slopes
from ..core.units.words import unit_words
from ..results import colours
from .atlas import Atlas, map_figure
from .figures import FONT_SIZE, add_axes, add_legend, figure_text, new_figure
from .links import Shown, percent
from .page import Page

_LEVEL = 0.05


class _AreaTrend(NamedTuple):
    """The area's `means` in successive `years`, and their `slope` a year, `p` and `shapes`."""

    years: np.ndarray
    means: np.ndarray
    slope: float
    p: float
    shapes: Shapes


def trend_report(page: Page, trend: Trend, shown: Shown, atlas: Atlas) -> None:
    """`shown` holds the maps that the `trend` gave with its details."""
    slopes = shown.held.band("slope", 0)
    if np.isnan(slopes).all():
        page.findings([f"No cell has values in {FEWEST_FOR_SLOPE} years, so none has a trend."])
        return
    units = unit_words(shown.units)
    slope_units = f"{units} per decade".strip()
    findings = [
        f"From {trend.years[0]} to {trend.years[-1]}, the cells' trends run from "
        f"{_number(np.nanmin(slopes))} to {_number(np.nanmax(slopes))} {slope_units}. "
        f"{_map_verdict(shown, slopes)}",
        *_cell_shapes(shown),
    ]
    page.heading("The map")
    reach = colours.reach(slopes)
    figure, axes = map_figure(atlas, slopes, slope_units, (-reach, reach))
    passed = shown.passed(0)
    atlas.stipple(axes, passed)
    dots = " Dots mark the significant cells." if passed.any() else ""
    page.figure(figure, f"The trend of each cell's yearly means.{dots}")

    area = _area_trend(trend, shown)
    if not np.isnan(area.slope):
        findings.append(_area_verdict(area, slope_units) + _area_shape(area, units))
        _area_figure(page, area, units, trend.method)
    page.findings(findings)


def _map_verdict(shown: Shown, slopes: np.ndarray) -> str:
    if np.isnan(shown.held.band("p_value", 0)).all():
        return f"They were not tested against chance, which needs {FEWEST_YEARS} years."
    if not shown.passed(0).any():
        return "No single cell's trend is significant."
    return shown.verdict(0, slopes, ("rising", "falling"))


def _cell_shapes(shown: Shown) -> list[str]:
    """A finding on the significant cells that follow no line, if there are any."""
    significant = shown.weights * shown.passed(0)
    kinds = shown.held.band("shape", 0)
    shares = [
        f"{words} in {percent(100 * significant[kinds == kind].sum() / significant.sum())}"
        for kind, words in ((STEP, "a step"), (CURVE, "a curve"))
        if significant[kinds == kind].any()
    ]
    if not shares:
        return []
    return [
        f"The change is {' and '.join(shares)} of the significant area, rather than a straight "
        "line. There the slope only sums up the whole period, and should not be extended into the "
        "future."
    ]


def _area_trend(trend: Trend, shown: Shown) -> _AreaTrend:
    """The mean over the area gets the same slope and test as a cell."""
    rows = range(len(trend.years))
    plain_means = np.array([[shown.mean("plain_means", row)] for row in rows])
    means = np.array([[shown.mean("adjusted_means", row)] for row in rows])
    slope = yearly_slopes(means, trend.method)
    p = yearly_p(plain_means, slope)
    return _AreaTrend(trend.years, means[:, 0], slope[0], p[0], classify_shapes(means))


def _area_verdict(area: _AreaTrend, slope_units: str) -> str:
    way = "falls" if area.slope < 0 else "rises"
    change = f"The mean over the area {way} by {_number(10 * abs(area.slope))} {slope_units}"
    if np.isnan(area.p):
        return f"{change}."
    p_words = "p < 0.0001" if area.p < 1e-4 else f"p = {area.p:.2g}"
    verdict = "is significant" if area.p < _LEVEL else "may be chance"
    return f"{change}, which {verdict} ({p_words})."


def _area_shape(area: _AreaTrend, units: str) -> str:
    """A further sentence, if the area's mean follows no line."""
    if area.shapes.kind[0] == LINE:
        return ""
    fitted = fitted_shape(area.means, area.shapes)
    if area.shapes.kind[0] == STEP:
        rise = fitted[-1] - fitted[0]
        year = area.years[area.shapes.step_row[0]]
        size = f"{_number(abs(rise))} {units}".strip()
        return (
            f" The yearly means follow a step rather than a straight line: the mean went "
            f"{'up' if rise > 0 else 'down'} by {size} around {year}."
        )
    rows = np.flatnonzero(~np.isnan(area.means))
    third = len(rows) // 3
    rates = []
    for first, last in (rows[[0, third]], rows[[third, -1 - third]], rows[[-1 - third, -1]]):
        rate = 10 * (fitted[last] - fitted[first]) / (last - first)
        rates.append(f"{_number(rate)} in {area.years[first]}-{area.years[last]}")
    return (
        " The yearly means follow a curve rather than a straight line: the rate per decade was "
        f"about {rates[0]}, {rates[1]} and {rates[2]}."
    )


def _area_figure(page: Page, area: _AreaTrend, units: str, method: str) -> None:
    figure = new_figure(10.6, 2.6)
    axes = add_axes(figure, 0.9, 0.35, 9.2, 1.9)
    axes.plot(area.years, area.means, "o-", color=colours.INK, linewidth=0.8, markersize=2.5)
    line = area.slope * area.years
    middle = np.nanmedian if method == "theil-sen" else np.nanmean
    line += middle(area.means - line)
    name = "Theil-Sen line" if method == "theil-sen" else "Least-squares line"
    axes.plot(area.years, line, color=colours.RISE, linewidth=1.2, label=name)
    if area.shapes.kind[0] != LINE:
        label = "Step" if area.shapes.kind[0] == STEP else "Curve"
        fitted = np.where(np.isnan(area.means), np.nan, fitted_shape(area.means, area.shapes))
        axes.plot(area.years, fitted, "--", color=colours.DROP, linewidth=1.2, label=label)
    add_legend(axes)
    axes.locator_params("x", integer=True)
    axes.set_ylabel(figure_text(units or "anomaly"), fontsize=FONT_SIZE)
    page.heading("The area's mean")
    page.figure(figure, "Each year's mean anomaly over the area, and its trend.")


def _number(value: float) -> str:
    """Three significant digits, with no exponent at everyday sizes."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"
