"""The report of a field's correlations with index series."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..core.errors import listing
from ..core.indices.table import IndexTable
from ..core.runtime.stored_maps import StoredMaps
from ..core.stats.multiple_testing import benjamini_hochberg
from .atlas import Atlas, map_figure
from .figures import (
    add_axes,
    add_caption,
    draw_anomalies,
    figure_text,
    new_figure,
    set_time_axes,
    single_season_rows,
)
from .page import Page

_MOST_MAPS = 12
_MOST_SENTENCES = 5


class _Link(NamedTuple):
    """Areas are in percent of that analysed, and NaN without a test."""

    name: str
    dates: int
    lowest: float
    mean: float
    highest: float
    positive: float
    negative: float

    @property
    def area(self) -> float:
        return self.positive + self.negative

    def sentence(self, measure: str) -> str:
        sides = [
            f"{word} in {percent(area)} of the area, with {measure} {reach} {extreme:.2f}"
            for word, area, reach, extreme in (
                ("positive", self.positive, "up to", self.highest),
                ("negative", self.negative, "down to", self.lowest),
            )
            if area > 0
        ]
        return f"The link with {self.name} is significant and {'; and '.join(sides)}."


class Shown(NamedTuple):
    """Held maps, the `weights` of their cells, and the false discovery rate if tested."""

    held: StoredMaps
    weights: np.ndarray
    units: str
    rate: float | None

    def mean(self, measure: str, band: int) -> float:
        """Over the area; NaN if under half of it has a value."""
        values = self.held.band(measure, band)
        has = ~np.isnan(values)
        enough = 2 * self.weights[has].sum() > self.weights.sum()
        return float(np.average(values[has], weights=self.weights[has])) if enough else np.nan

    def passed(self, band: int) -> np.ndarray:
        if self.rate is None:
            return np.zeros(len(self.weights), bool)
        return benjamini_hochberg(self.held.band("p_value", band), self.rate) == 1

    def verdict(self, band: int, values: np.ndarray, sides: tuple[str, str]) -> str:
        """A sentence on where a band is significant. `sides` are the words for its two signs."""
        if self.rate is None or np.isnan(self.held.band("p_value", band)).all():
            return "This was not tested against chance."
        shares = 100 * self.weights * self.passed(band) / self.weights.sum()
        found = [
            f"{word} in {percent(shares[own].sum())}"
            for word, own in zip(sides, (values > 0, values < 0))
            if shares[own].any()
        ]
        if not found:
            return "No cell is significant, so this may be chance."
        return f"It is significantly {' and '.join(found)} of the area."


def percent(share: float) -> str:
    return "under 1%" if 0 < share < 1 else f"{share:.0f}%"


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
    """`maps` has each series' r and its flags of significance, for the cells of `weights`.

    `caveats` lead the findings, as they change what the maps mean.
    """
    links = []
    page.heading("Maps")
    if len(index.names) > _MOST_MAPS:
        page.paragraph(f"The first {_MOST_MAPS} series are drawn; the table has all.")
    for name, values, (r, passed) in zip(page.progress.each(index.names), index.values.T, maps):
        links.append(_link(name, values, r, passed, weights))
        if len(links) <= _MOST_MAPS:
            page.heading(name, 3)
            figure, axes = map_figure(atlas, r, measure)
            atlas.stipple(axes, passed == 1)
            dots = "Dots mark the significant cells." if links[-1].area > 0 else _verdict(links[-1])
            page.figure(
                figure, f"The {measure} of each cell with {name}.{_sign(index, name)} {dots}"
            )
            strip = new_figure(10.6, 1.6)
            draw_anomalies(axes := add_axes(strip, 0.6, 0.3, 9.1, 1.05), index.timeline, values)
            set_time_axes(axes, index.timeline)
            add_caption(axes, figure_text(name))
            page.figure(
                strip, f"The series as it was used{_dates(index)}: prepared, and moved by its lag."
            )
    page.heading("Summary")
    shown = (f"{word} {measure}" for word in ("Lowest", "Mean", "Highest"))
    titles = ["Series", "Dates", *shown, "Significant, + (% of area)", "Significant, − (% of area)"]
    formats = dict(zip(titles[2:], [".2f"] * 3 + [".1f"] * 2))
    page.table(dict(zip(titles, zip(*links))), formats, [not one.area > 0 for one in links])
    page.findings([*caveats, *_findings(links, measure, rate)])


def _sign(index: IndexTable, name: str) -> str:
    if not index.identities[name].index:
        return ""
    return f" Where it is positive, values are higher in {index.phases(name)[0]} conditions."


def _dates(index: IndexTable) -> str:
    if index.timeline.step.name == "year":
        return ", one value for each year"
    single_months = index.timeline.step.name == "month" and single_season_rows(index.timeline)
    return ", with a bar for each single month" if single_months else ""


def _link(
    name: str, values: np.ndarray, r: np.ndarray, passed: np.ndarray, weights: np.ndarray
) -> _Link:
    has, dates = ~np.isnan(r), int((~np.isnan(values)).sum())
    if not has.any():
        return _Link(name, dates, *[np.nan] * 5)
    r, passed, shares = r[has], passed[has], weights[has] / weights[has].sum()
    scale = np.nan if np.isnan(passed).all() else 100
    areas = (scale * shares[(passed == 1) & side].sum() for side in (r > 0, r < 0))
    return _Link(name, dates, r.min(), shares @ r, r.max(), *areas)


def _verdict(link: _Link) -> str:
    return "It was not tested." if np.isnan(link.area) else "No cell is significant."


def _findings(links: list[_Link], measure: str, rate: float) -> list[str]:
    real = sorted((one for one in links if one.area > 0), key=lambda one: -one.area)
    found = [one.sentence(measure) for one in real[:_MOST_SENTENCES]]
    if rest := [one.name for one in real[_MOST_SENTENCES:]]:
        found.append(f"Smaller areas are significant for {listing(rest)}.")
    if chance := [one.name for one in links if one.area == 0]:
        found.append(f"No cell is significant for {listing(chance)}: such a map may be chance.")
    if untested := [one.name for one in links if np.isnan(one.area)]:
        found.append(f"The record allows no test for {listing(untested)}.")
    if real:
        found.append(
            f"On average, at most {100 * rate:g}% of a map's significant cells are so by chance. A "
            "shared trend or seasonal cycle does not count as a link."
        )
    return found
