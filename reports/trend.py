"""The report of a trend."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..core.methods.trend.shape import CURVE, LINE, STEP, classify_shapes, fitted_shape
from ..core.methods.trend.significance import FEWEST_YEARS, yearly_p
from ..core.methods.trend.slope import FEWEST_FOR_SLOPE, Trend, yearly_slopes
from ..core.stats.multiple_testing import LEVEL
from ..core.units.numbers import number_words, p_words, percent_words
from ..core.units.words import unit_words
from ..results import colours
from ..results.description import DatesUsed
from .area_maps import AreaMaps
from .atlas import Atlas, map_figure
from .figures import (
    FONT_SIZE,
    add_axes,
    add_legend,
    figure_text,
    new_figure,
    write_ticks_for_readers,
)
from .page import FULL_WIDTH, Page

_YEARS_PER_DECADE = 10


class _AreaTrend(NamedTuple):
    """The trend of the mean over the area.

    years, means: (years,), which follow one another.
    slope: for each year.
    shape: LINE, STEP or CURVE.
    step_year: the year in which the best step falls, for the shape STEP.
    fitted: (years,), the step or the curve. It is empty for a line.
    """

    years: np.ndarray
    means: np.ndarray
    slope: float
    p: float
    shape: int
    step_year: int | None
    fitted: np.ndarray


def trend_report(page: Page, trend: Trend, maps: AreaMaps, atlas: Atlas) -> None:
    """Add the findings, the map of slopes, and a plot of the mean over the area.

    maps: those that the `trend` gave, with its details.
    """
    slopes = maps.store.band("slope", 0)
    if np.isnan(slopes).all():
        page.findings([f"No cell has values in {FEWEST_FOR_SLOPE} years, so none has a trend."])
        return
    units = unit_words(maps.units)
    slope_units = f"{units} per decade".strip()
    lowest = number_words(np.nanmin(slopes))
    highest = number_words(np.nanmax(slopes))
    findings = [
        f"Over {DatesUsed.of(trend.fitted_dates).years}, the cells' trends run from "
        f"{lowest} to {highest} {slope_units}. {_map_verdict(maps, slopes)}",
        *_cell_shape_findings(maps),
    ]
    _add_map(page, maps, atlas, slopes, slope_units)

    area = _area_trend(trend, maps)
    if not np.isnan(area.slope):
        finding = _area_verdict(area, slope_units)
        if area.shape == STEP:
            finding += f" {_describe_step(area, units)}"
        elif area.shape == CURVE:
            finding += f" {_describe_curve(area)}"
        findings.append(finding)
        _add_area_plot(page, area, units, trend.method)
    page.findings(findings)


def _map_verdict(maps: AreaMaps, slopes: np.ndarray) -> str:
    if not maps.has_p_values(0):
        return f"They were not tested against chance, which needs {FEWEST_YEARS} years."
    if not maps.significant(0).any():
        return "No single cell's trend is significant."
    return maps.verdict(0, slopes, ("rising", "falling"))


def _cell_shape_findings(maps: AreaMaps) -> list[str]:
    """A finding on the significant cells that follow no line, if there are any."""
    significant_weights = maps.weights * maps.significant(0)
    shapes = maps.store.band("shape", 0)
    clauses = []
    for shape, words in ((STEP, "a step"), (CURVE, "a curve")):
        weights = significant_weights[shapes == shape]
        if weights.any():
            percent = 100 * weights.sum() / significant_weights.sum()
            clauses.append(f"{words} in {percent_words(percent)}")
    if not clauses:
        return []
    return [
        f"The change is {' and '.join(clauses)} of the significant area, rather than a straight "
        "line. There the slope only sums up the whole period, and should not be extended into the "
        "future."
    ]


def _add_map(
    page: Page, maps: AreaMaps, atlas: Atlas, slopes: np.ndarray, slope_units: str
) -> None:
    page.heading("The map")
    limit = colours.reach(slopes)
    figure, axes = map_figure(atlas, slopes, slope_units, (-limit, limit))
    significant = maps.significant(0)
    atlas.stipple(axes, significant)
    text = "The trend of each cell's yearly means."
    if significant.any():
        text += " Dots mark the significant cells."
    page.figure(figure, text)


def _area_trend(trend: Trend, maps: AreaMaps) -> _AreaTrend:
    """Give the mean over the area the same slope, test and shape as a cell gets."""
    rows = range(len(trend.years))
    # Each is (years, 1), as if the area were a single cell.
    plain_means = np.array([[maps.mean("plain_means", row)] for row in rows])
    adjusted_means = np.array([[maps.mean("adjusted_means", row)] for row in rows])
    slopes = yearly_slopes(adjusted_means, trend.method)
    p = yearly_p(plain_means, slopes)
    shapes = classify_shapes(adjusted_means)

    means = adjusted_means[:, 0]
    shape = shapes.kind[0]
    fitted = np.empty(0)
    step_year = None
    if shape in (STEP, CURVE):
        fitted = fitted_shape(means, shapes)
    if shape == STEP:
        step_year = trend.years[shapes.step_row[0]]
    return _AreaTrend(trend.years, means, slopes[0], p[0], shape, step_year, fitted)


def _area_verdict(area: _AreaTrend, slope_units: str) -> str:
    direction = "falls" if area.slope < 0 else "rises"
    rate = number_words(_YEARS_PER_DECADE * abs(area.slope))
    change = f"The mean over the area {direction} by {rate} {slope_units}"
    if np.isnan(area.p):
        return f"{change}."
    verdict = "is significant" if area.p < LEVEL else "may be chance"
    return f"{change}, which {verdict} ({p_words(area.p)})."


def _describe_step(area: _AreaTrend, units: str) -> str:
    rise = area.fitted[-1] - area.fitted[0]
    direction = "up" if rise > 0 else "down"
    size = f"{number_words(abs(rise))} {units}".strip()
    return (
        "The yearly means follow a step rather than a straight line: the mean went "
        f"{direction} by {size} around {area.step_year}."
    )


def _describe_curve(area: _AreaTrend) -> str:
    """A sentence with the curve's rate in each third of the years that have a value."""
    rows = np.flatnonzero(~np.isnan(area.means))
    third = len(rows) // 3
    edges = rows[[0, third, -1 - third, -1]]
    rates = []
    for first, last in zip(edges, edges[1:]):
        change = area.fitted[last] - area.fitted[first]
        rate = _YEARS_PER_DECADE * change / (last - first)
        period = f"{area.years[first]}-{area.years[last]}"
        rates.append(f"{number_words(rate)} in {period}")
    early, middle, late = rates
    return (
        "The yearly means follow a curve rather than a straight line: the rate per decade was "
        f"about {early}, {middle} and {late}."
    )


def _add_area_plot(page: Page, area: _AreaTrend, units: str, method: str) -> None:
    figure = new_figure(FULL_WIDTH, 2.6)
    axes = add_axes(figure, left=0.9, bottom=0.35, width=9.2, height=1.9)
    axes.plot(area.years, area.means, "o-", color=colours.INK, linewidth=0.8, markersize=2.5)

    straight = area.slope * area.years
    if method == "theil-sen":
        label = "Theil-Sen line"
        intercept = np.nanmedian(area.means - straight)
    else:
        label = "Least-squares line"
        intercept = np.nanmean(area.means - straight)
    axes.plot(area.years, straight + intercept, color=colours.RISE, linewidth=1.2, label=label)

    if area.shape != LINE:
        label = "Step" if area.shape == STEP else "Curve"
        fitted = np.where(np.isnan(area.means), np.nan, area.fitted)
        axes.plot(area.years, fitted, "--", color=colours.DROP, linewidth=1.2, label=label)
    add_legend(axes)
    axes.locator_params("x", integer=True)
    write_ticks_for_readers(axes.yaxis)
    axes.set_ylabel(figure_text(units if units else "anomaly"), fontsize=FONT_SIZE)
    page.heading("The area's mean")
    page.figure(figure, "Each year's mean anomaly over the area, and its trend.")
