"""The one plan of a sheet's page, which matplotlib and a QGIS print layout both paint.

From the top down, a page has its title, period and warnings, the panels, their keys and a foot.
`page_measures` finds their sizes, and this places them. Lengths are in inches.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..core.errors import TeleconnectError
from .drawing_parts import Block, Box, Group
from .map_overlays import MapOverlays
from .page_measures import (
    CROWDED_PAPER,
    JOURNAL,
    NARROWEST_MAP,
    PAPER,
    PLOT_HEIGHTS,
    Heights,
    MeasuredPage,
    Medium,
    highest,
)
from .page_parts import PagePlan, PlacedPanel
from .series_plot import plot_axes
from .sheet import PAPERS, SIZES, SeriesPlot, Sheet
from .typesetting import Typesetter

MM_PER_INCH = 25.4
DPI = 300  # a journal's figure is cut to a height that this divides into pixels

_CROWDED = 2.5  # many panels that are narrower than this get smaller type
_LEAST_ASPECT = 0.12  # a thinner flat map is stretched upwards, so that it can be read
_PLOT_ASPECT = 0.5  # a plot grows no higher than this share of its width, or than its map


def plan_page(
    sheet: Sheet, size: str, typesetter: Typesetter, aspect: float | None = None
) -> PagePlan:
    """Lay out a sheet. Paper is turned if that makes the maps larger.

    size: one of `SIZES`.
    aspect: the maps' height over their width, for a painter that cannot stretch them.
    """
    if aspect is None:
        aspect = sheet.frame.aspect
        if sheet.frame.kind == "flat":
            aspect = max(aspect, _LEAST_ASPECT)
    width, height = (side / MM_PER_INCH for side in SIZES[size])
    medium = PAPER if size in PAPERS else JOURNAL
    pages = [(width, height), (height, width)] if size in PAPERS else [(width, height)]
    best = _best_page(sheet, aspect, typesetter, medium, pages)
    if size in PAPERS and len(sheet.panels) > 4 and best.arrangement.text_width < _CROWDED:
        best = _best_page(sheet, aspect, typesetter, CROWDED_PAPER, pages)
    if best.arrangement.map_width < min(NARROWEST_MAP, NARROWEST_MAP / aspect):
        raise TeleconnectError(
            "The maps have no room on the sheet. Choose a larger `size`, fewer `bands`, no "
            "`series`, or a shorter `title`, `captions` or `credit`."
        )
    return _Placer(best).plan()


def _best_page(
    sheet: Sheet,
    aspect: float,
    typesetter: Typesetter,
    medium: Medium,
    pages: Sequence[tuple[float, float]],
) -> MeasuredPage:
    measured = [MeasuredPage(sheet, aspect, typesetter, medium, page) for page in pages]
    return max(measured, key=lambda page: page.arrangement.merit)


class _Placer:
    """Puts the parts of a measured page in their places."""

    def __init__(self, page: MeasuredPage) -> None:
        self._page = page
        self._groups: list[Group] = []

    def plan(self) -> PagePlan:
        """Place the parts from the top down."""
        medium = self._page.medium
        plot_height, spare_height = self._plot_height()
        top = medium.margin
        if not medium.cut_to_height:
            top += spare_height / 2

        top = self._put("Title", self._page.title, top)
        top = self._put("Period", self._page.period, top)
        top = self._put("Warnings", self._page.warnings, top, self._page.gap)
        panels, top = self._place_panels(top, plot_height)
        top = self._put_bars(self._page.bars, medium.margin, top)
        top = self._put("Legend", self._page.legend, top, self._page.gap)
        if self._page.sheet.plot and self._page.has_wide_plot:
            top = self._put_wide_plot(self._page.sheet.plot, panels, top, plot_height)
        top = self._put("Notes", self._page.notes, top, self._page.gap)

        page_height = self._page.height
        if medium.cut_to_height:
            page_height = math.ceil((top + medium.margin) * DPI) / DPI
        return PagePlan(self._page.width, page_height, panels, self._groups, medium.font - 1)

    def _plot_height(self) -> tuple[float, float]:
        """Plots grow into what height the maps leave. Gives theirs, and what is still spare."""
        arrangement = self._page.arrangement
        least, most = (lines * self._page.line for lines in PLOT_HEIGHTS)
        count = sum(1 for row in arrangement.rows if row.plot_heading)
        if self._page.has_wide_plot:
            count += 1
        if not count:
            return least, arrangement.spare_height
        map_height = arrangement.map_width * self._page.aspect
        most = max(min(most, _PLOT_ASPECT * arrangement.text_width, map_height), least)
        growth = min(arrangement.spare_height / count, most - least)
        return least + growth, arrangement.spare_height - count * growth

    def _put(
        self, name: str, block: Block, top: float, gap: float = 0, left: float | None = None
    ) -> float:
        """Add a block after a gap, by default at the margin. Gives where the next may start."""
        if not block.parts:
            return top
        left = self._page.medium.margin if left is None else left
        self._groups.append(Group(name, block.at(left, top + gap)))
        return top + gap + block.height

    def _put_bars(self, bars: Sequence[Block], left: float, top: float) -> float:
        for bar in bars:
            count = sum(group.name.startswith("Colour bar") for group in self._groups)
            name = f"Colour bar {count + 1}" if count else "Colour bar"
            self._put(name, bar, top, self._page.gap, left)
        return top + self._page.spaced(highest(bars))

    def _put_plot(self, name: str, plot: SeriesPlot, box: Box, heading_height: float = 0) -> None:
        """Fill a box with a plot under its heading, which is given at least `heading_height`."""
        heading = self._page.heading(plot, box.width)
        heading_height = max(heading.height, heading_height)
        font = self._page.medium.font - 1
        axes = plot_axes(plot, box.width, box.height - heading_height, font, self._page.typesetter)
        axes_top = box.top + heading_height
        parts = heading.at(box.left, axes_top - heading.height) + axes.at(box.left, axes_top)
        self._groups.append(Group(name, parts))

    def _put_wide_plot(
        self, plot: SeriesPlot, panels: Sequence[PlacedPanel], top: float, plot_height: float
    ) -> float:
        """The plot of all panels, across the width of their maps."""
        arrangement = self._page.arrangement
        overhang = (arrangement.text_width - arrangement.map_width) / 2
        left = panels[0].box.left - overhang
        width = panels[arrangement.columns - 1].box.right + overhang - left
        box = Box(
            left, top + self._page.gap, width, self._page.heading(plot, width).height + plot_height
        )
        self._put_plot("Series", plot, box)
        return box.bottom

    def _place_panels(self, top: float, plot_height: float) -> tuple[list[PlacedPanel], float]:
        """Place the maps with their captions, keys and plots. Gives where the last row ends."""
        page = self._page
        sheet = page.sheet
        arrangement = page.arrangement
        columns = arrangement.columns
        gutters_width = page.gutters.left + page.gutters.right
        map_width = arrangement.map_width
        text_width = arrangement.text_width
        common_groups = self._overlays(max(map_width, arrangement.last_width)).groups(
            sheet.overlays
        )

        panels: list[PlacedPanel] = []
        for row in arrangement.rows:
            row_panels = sheet.panels[len(panels) :][:columns]
            is_short = len(row_panels) < columns
            if is_short and arrangement.last_width:
                map_width = text_width = arrangement.last_width
            holds_plot = is_short and not page.has_wide_plot and sheet.plot is not None
            places = columns if holds_plot else len(row_panels)
            left = (page.width - places * (text_width + gutters_width)) / 2 + page.gutters.left
            map_height = map_width * page.aspect
            for panel in row_panels:
                box = Box(left, top + page.gap + row.caption, text_width, map_height)
                self._put_around_map(len(panels), box, row, plot_height)
                box = box._replace(left=left + (text_width - map_width) / 2, width=map_width)
                own_groups = self._overlays(map_width).of_panel(panel)
                panels.append(PlacedPanel(panel, box, common_groups + own_groups))
                left += text_width + gutters_width
            if sheet.plot and holds_plot:
                height = min(row.caption + map_height + page.gutters.below, text_width)
                self._put_plot("Series", sheet.plot, Box(left, top + page.gap, text_width, height))
            top += page.row_height(row, map_height, plot_height)
        return panels, top

    def _overlays(self, map_width: float) -> MapOverlays:
        page = self._page
        font = page.medium.font - 1
        return MapOverlays(
            page.sheet.frame, map_width, map_width * page.aspect, font, page.typesetter
        )

    def _put_around_map(self, number: int, box: Box, row: Heights, plot_height: float) -> None:
        """A panel's caption, keys and plot. `box` has the map's height and the texts' width."""
        panel = self._page.sheet.panels[number]
        caption = self._page.caption(panel, box.width)
        self._put(f"Caption {number + 1}", caption, box.top - caption.height, left=box.left)

        top = box.bottom + self._page.gutters.below
        bars, classes = self._page.own_keys(number, box.width)
        bars += self._page.shared_bars(number, self._page.arrangement.columns, box.width)
        keys_left = box.left - self._page.gutters.right
        self._put_bars(bars, keys_left, top)
        self._put(f"Legend {number + 1}", classes, top + highest(bars), self._page.gap, keys_left)
        if panel.plot:
            top += self._page.spaced(row.keys) + self._page.gap / 2
            plot_box = Box(box.left, top, box.width, row.plot_heading + plot_height)
            self._put_plot(f"Series {number + 1}", panel.plot, plot_box, row.plot_heading)
