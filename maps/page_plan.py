"""The one plan of a sheet's page, which matplotlib and a QGIS print layout both paint.

From the top down, a page has its title, period and warnings, the panels, their keys and a foot.
All but the maps take the height that their text needs, and the maps are made as large as the rest
allows. Lengths are in inches. Most are multiples of a `line`, the height of a row of ordinary text.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..core.errors import TeleconnectError
from . import page_keys
from .drawing_parts import Block, Box, Group
from .map_overlays import MapOverlays
from .page_parts import PagePlan, PlacedPanel
from .series_plot import plot_axes, plot_heading
from .sheet import PAPERS, SIZES, Key, Panel, SeriesPlot, Sheet
from .typesetting import Typesetter, line_height

MM_PER_INCH = 25.4
DPI = 300  # a journal's figure is cut to a height that this divides into pixels

_NARROWEST_MAP = 0.7
_SMALL_MAP = 1.25  # maps are not made narrower than this only to fill a row
_EMPTY_PLACE_COST = 0.08  # the share of its maps' width that a last row is worth having full
_LEAST_ASPECT = 0.12  # a thinner flat map is stretched upwards, so that it can be read
_PLOT_ASPECT = 0.5  # a plot grows no higher than this share of its width
_FITTING_ROUNDS = 4  # narrower maps wrap their texts more, which may make them narrower again
# In lines.
_GAP = 0.5  # between the parts of a page
_PLOT_HEIGHTS = (5.5, 13)  # the least and the most, with the dates under the plot
_NARROWEST_TEXT = 14  # a caption, key or plot is so wide if its column is, however thin the map


class _Medium(NamedTuple):
    """What differs between a sheet of paper and a journal's figure.

    filling_bonus: maps may be so many times smaller, if they then fill the page's width.
    cut_to_height: whether the page ends with its contents, which are otherwise centred on it.
    """

    margin: float
    font: float
    title_font: float
    filling_bonus: float
    cut_to_height: bool


_PAPER = _Medium(margin=0.5, font=9, title_font=14, filling_bonus=1.25, cut_to_height=False)
_JOURNAL = _Medium(margin=0.05, font=7, title_font=9, filling_bonus=2.2, cut_to_height=True)


class _Gutters(NamedTuple):
    """The room beside and below each map, for the labels of its graticule."""

    left: float
    right: float
    below: float


class _Heights(NamedTuple):
    """What each panel of a row needs above its map, and below it for its keys and its plot."""

    caption: float
    keys: float
    plot_heading: float


class _Arrangement(NamedTuple):
    """One way to arrange the panels in rows. Of several, that of the highest `merit` is taken.

    text_width: that of a panel's caption, keys and plot.
    spare_height: what the page has left, with every plot at its least height.
    """

    columns: int
    map_width: float
    text_width: float
    rows: Sequence[_Heights]
    spare_height: float
    merit: float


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
    medium = _PAPER if size in PAPERS else _JOURNAL
    pages = [(width, height), (height, width)] if size in PAPERS else [(width, height)]
    planners = [_Planner(sheet, aspect, typesetter, medium, page) for page in pages]
    best = max(planners, key=lambda planner: planner.arrangement.merit)
    if best.arrangement.map_width < min(_NARROWEST_MAP, _NARROWEST_MAP / aspect):
        raise TeleconnectError(
            "The maps have no room on the sheet. Choose a larger `size`, fewer `bands`, no "
            "`series`, or a shorter `title`, `captions` or `credit`."
        )
    return best.plan()


class _Planner:
    """Measures a sheet's parts for one size of page, and then places them."""

    def __init__(
        self,
        sheet: Sheet,
        aspect: float,
        typesetter: Typesetter,
        medium: _Medium,
        page: tuple[float, float],
    ) -> None:
        self._sheet = sheet
        self._aspect = aspect
        self._typesetter = typesetter
        self._medium = medium
        self._page_width, self._page_height = page
        self._room = self._page_width - 2 * medium.margin
        line = line_height(medium.font)
        self._line = line
        self._gap = _GAP * line
        self._groups: list[Group] = []

        has_plots = sheet.plot or any(panel.plot for panel in sheet.panels)
        if not sheet.frame.pole:
            self._gutters = _Gutters(left=2.6 * line, right=1.3 * line, below=1.1 * line)
        elif has_plots:
            self._gutters = _Gutters(left=2.6 * line, right=1.3 * line, below=0.1 * line)
        else:
            self._gutters = _Gutters(left=0.8 * line, right=0.8 * line, below=0.1 * line)

        # The classes of a lone map join the legend at the foot, which then needs fewer rows.
        self._has_own_keys = sheet.has_own_keys
        self._own_classes: list[list[Key]] = [[] for _ in sheet.panels]
        classes = sheet.class_keys
        if self._has_own_keys and len(sheet.panels) > 1:
            self._own_classes = [_colour_keys(panel.class_keys) for panel in sheet.panels]
            classes = []
        font = medium.font
        room = self._room
        bars = [] if self._has_own_keys else sheet.colour_bars
        keys = [*_colour_keys(classes), *sheet.keys]
        self._title = typesetter.paragraphs([sheet.title], room, medium.title_font, bold=True)
        self._period = typesetter.paragraphs([sheet.period], room, font)
        self._warnings = page_keys.warning_box(sheet.warnings, room, font, typesetter)
        self._bars = page_keys.colour_bars(bars, room, font, typesetter)
        self._legend = page_keys.legend(keys, room, font, typesetter)
        self._notes = typesetter.paragraphs(sheet.notes, room, font - 1)

        arrangements = [self._arrange(columns) for columns in range(1, len(sheet.panels) + 1)]
        self.arrangement = max(arrangements, key=lambda arrangement: arrangement.merit)

    def _spaced(self, *heights: float) -> float:
        """The height of parts that each follow a gap, unless they are empty."""
        return sum(height + self._gap for height in heights if height)

    def _free_height(self) -> float:
        """The page's height less its margins, head and foot."""
        head = self._title.height + self._period.height + self._spaced(self._warnings.height)
        foot = self._spaced(_highest(self._bars), self._legend.height, self._notes.height)
        return self._page_height - 2 * self._medium.margin - head - foot

    def _arrange(self, columns: int) -> _Arrangement:
        """The largest maps in so many columns that leave room for their texts and plots."""
        panels = self._sheet.panels
        full_width = self._room / columns - self._gutters.left - self._gutters.right
        if full_width < _NARROWEST_MAP / 2:
            return _Arrangement(columns, 0, 0, (), 0, merit=0)
        least_plot = _PLOT_HEIGHTS[0] * self._line
        map_width = full_width
        for _ in range(_FITTING_ROUNDS):
            text_width = min(max(map_width, _NARROWEST_TEXT * self._line), full_width)
            starts = range(0, len(panels), columns)
            rows = [self._row_heights(start, start + columns, text_width) for start in starts]
            free_height = self._free_height()
            free_height -= sum(self._row_height(row, 0, least_plot) for row in rows)
            if self._sheet.plot and len(panels) % columns == 0:
                heading = self._heading(self._sheet.plot, columns * text_width)
                free_height -= self._spaced(heading.height + least_plot)
            fitting_width = free_height / len(rows) / self._aspect
            if fitting_width >= map_width:
                break
            map_width = fitting_width
        spare_height = free_height - len(rows) * map_width * self._aspect

        empty_places = -len(panels) % columns
        if self._sheet.plot and empty_places:
            empty_places -= 1
        merit = map_width * (1 - _EMPTY_PLACE_COST * empty_places)
        if map_width == full_width and not empty_places and map_width >= _SMALL_MAP:
            merit *= self._medium.filling_bonus
        return _Arrangement(columns, map_width, text_width, rows, spare_height, merit)

    def _row_heights(self, start: int, end: int, width: float) -> _Heights:
        """For the panels from `start` to before `end`."""
        heights = []
        for number, panel in list(enumerate(self._sheet.panels))[start:end]:
            bars, classes = self._own_keys(number, width)
            heading = self._heading(panel.plot, width) if panel.plot else Block()
            keys_height = _highest(bars) + classes.height
            heights.append((self._caption(panel, width).height, keys_height, heading.height))
        return _Heights(*map(max, zip(*heights)))

    def _row_height(self, row: _Heights, map_height: float, plot_height: float) -> float:
        height = self._gap + row.caption + map_height + self._gutters.below + self._spaced(row.keys)
        if row.plot_heading:
            height += self._gap + row.plot_heading + plot_height
        return height

    def _caption(self, panel: Panel, width: float) -> Block:
        room = width + self._gutters.right
        return self._typesetter.paragraphs([panel.caption], room, self._medium.font)

    def _heading(self, plot: SeriesPlot, width: float) -> Block:
        room = width + self._gutters.right
        return plot_heading(plot, room, self._medium.font - 1, self._typesetter)

    def _own_keys(self, number: int, width: float) -> tuple[list[Block], Block]:
        """The colour bars and the legend under one map. They reach into its gutters."""
        if not self._has_own_keys:
            return [], Block()
        font = self._medium.font
        room = width + 2 * self._gutters.right
        bars = self._sheet.panels[number].colour_bars
        return (
            page_keys.colour_bars(bars, room, font, self._typesetter),
            page_keys.legend(self._own_classes[number], room, font - 1, self._typesetter),
        )

    def plan(self) -> PagePlan:
        """Place the parts from the top down."""
        medium = self._medium
        plot_height, spare_height = self._plot_height()
        top = medium.margin
        if not medium.cut_to_height:
            top += spare_height / 2

        top = self._put("Title", self._title, top)
        top = self._put("Period", self._period, top)
        top = self._put("Warnings", self._warnings, top, self._gap)
        panels, top = self._place_panels(top, plot_height)
        top = self._put_bars(self._bars, medium.margin, top)
        top = self._put("Legend", self._legend, top, self._gap)
        if self._sheet.plot and len(panels) % self.arrangement.columns == 0:
            top = self._put_wide_plot(self._sheet.plot, panels, top, plot_height)
        top = self._put("Notes", self._notes, top, self._gap)

        page_height = self._page_height
        if medium.cut_to_height:
            page_height = math.ceil((top + medium.margin) * DPI) / DPI
        return PagePlan(self._page_width, page_height, panels, self._groups, medium.font - 1)

    def _plot_height(self) -> tuple[float, float]:
        """Plots grow into what height the maps leave. Gives theirs, and what is still spare."""
        arrangement = self.arrangement
        least, most = (lines * self._line for lines in _PLOT_HEIGHTS)
        count = sum(1 for row in arrangement.rows if row.plot_heading)
        if self._sheet.plot and len(self._sheet.panels) % arrangement.columns == 0:
            count += 1
        if not count:
            return least, arrangement.spare_height
        most = min(most, max(_PLOT_ASPECT * arrangement.text_width, least))
        growth = min(arrangement.spare_height / count, most - least)
        return least + growth, arrangement.spare_height - count * growth

    def _put(
        self, name: str, block: Block, top: float, gap: float = 0, left: float | None = None
    ) -> float:
        """Add a block after a gap, by default at the margin. Gives where the next may start."""
        if not block.parts:
            return top
        left = self._medium.margin if left is None else left
        self._groups.append(Group(name, block.at(left, top + gap)))
        return top + gap + block.height

    def _put_bars(self, bars: Sequence[Block], left: float, top: float) -> float:
        for bar in bars:
            count = sum(group.name.startswith("Colour bar") for group in self._groups)
            name = f"Colour bar {count + 1}" if count else "Colour bar"
            self._put(name, bar, top, self._gap, left)
        return top + self._spaced(_highest(bars))

    def _put_plot(self, name: str, plot: SeriesPlot, box: Box, heading_height: float = 0) -> None:
        """Fill a box with a plot under its heading, which is given at least `heading_height`."""
        heading = self._heading(plot, box.width)
        heading_height = max(heading.height, heading_height)
        font = self._medium.font - 1
        axes = plot_axes(plot, box.width, box.height - heading_height, font, self._typesetter)
        axes_top = box.top + heading_height
        parts = heading.at(box.left, axes_top - heading.height) + axes.at(box.left, axes_top)
        self._groups.append(Group(name, parts))

    def _put_wide_plot(
        self, plot: SeriesPlot, panels: Sequence[PlacedPanel], top: float, plot_height: float
    ) -> float:
        """The plot of all panels, across the width of their maps."""
        arrangement = self.arrangement
        overhang = (arrangement.text_width - arrangement.map_width) / 2
        left = panels[0].box.left - overhang
        width = panels[-1].box.right + overhang - left
        box = Box(left, top + self._gap, width, self._heading(plot, width).height + plot_height)
        self._put_plot("Series", plot, box)
        return box.bottom

    def _place_panels(self, top: float, plot_height: float) -> tuple[list[PlacedPanel], float]:
        """Place the maps with their captions, keys and plots. Gives where the last row ends."""
        sheet = self._sheet
        columns, map_width, text_width, rows, _, _ = self.arrangement
        map_height = map_width * self._aspect
        font = self._medium.font - 1
        overlays = MapOverlays(sheet.frame, map_width, map_height, font, self._typesetter)
        common_groups = overlays.groups(sheet.overlays)

        column_width = text_width + self._gutters.left + self._gutters.right
        first_left = (self._page_width - columns * column_width) / 2 + self._gutters.left
        panels: list[PlacedPanel] = []
        for row in rows:
            row_height = self._row_height(row, map_height, plot_height)
            row_panels = sheet.panels[len(panels) :][:columns]
            left = first_left
            if not sheet.plot:  # which takes the first empty place
                left += (columns - len(row_panels)) * column_width / 2
            for panel in row_panels:
                box = Box(left, top + self._gap + row.caption, text_width, map_height)
                self._put_around_map(len(panels), box, row, plot_height)
                box = box._replace(left=left + (text_width - map_width) / 2, width=map_width)
                panels.append(PlacedPanel(panel, box, common_groups + overlays.of_panel(panel)))
                left += column_width
            if sheet.plot and len(row_panels) < columns:
                height = row.caption + map_height + self._gutters.below
                height = min(height, max(text_width, _PLOT_HEIGHTS[0] * self._line))
                self._put_plot("Series", sheet.plot, Box(left, top + self._gap, text_width, height))
            top += row_height
        return panels, top

    def _put_around_map(self, number: int, box: Box, row: _Heights, plot_height: float) -> None:
        """A panel's caption, keys and plot. `box` has the map's height and the texts' width."""
        panel = self._sheet.panels[number]
        caption = self._caption(panel, box.width)
        self._put(f"Caption {number + 1}", caption, box.top - caption.height, left=box.left)

        top = box.bottom + self._gutters.below
        bars, classes = self._own_keys(number, box.width)
        keys_left = box.left - self._gutters.right
        self._put_bars(bars, keys_left, top)
        self._put(f"Legend {number + 1}", classes, top + _highest(bars), self._gap, keys_left)
        if panel.plot:
            top += self._spaced(row.keys) + self._gap / 2
            plot_box = Box(box.left, top, box.width, row.plot_heading + plot_height)
            self._put_plot(f"Series {number + 1}", panel.plot, plot_box, row.plot_heading)


def _colour_keys(classes: Sequence[tuple[str, str]]) -> list[Key]:
    return page_keys.abridged([Key.of_colour(colour, label) for colour, label in classes])


def _highest(blocks: Sequence[Block]) -> float:
    return max((block.height for block in blocks), default=0)
