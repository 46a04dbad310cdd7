"""How much room each part of a sheet needs on a page, and so how large its maps can be.

All but the maps take the height that their text needs, and the maps are made as large as the rest
allows. Lengths are in inches. Most are multiples of a `line`, the height of a row of ordinary text.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from . import page_keys
from .drawing_parts import Block
from .graticule import PARALLEL, graticule_of
from .series_plot import plot_heading
from .sheet import Key, Panel, SeriesPlot, Sheet
from .typesetting import Typesetter, line_height

NARROWEST_MAP = 0.7
_SMALL_MAP = 1.25  # maps are not made narrower than this only to fill a row
_EMPTY_PLACE_COST = 0.08  # the share of its maps' width that a last row is worth having full
_LEAST_GROWTH = 1.3  # a map that were only a little larger than the others would look like a slip
_FITTING_ROUNDS = 4  # narrower maps wrap their texts more, which may make them narrower again
# In lines.
_GAP = 0.5  # between the parts of a page
PLOT_HEIGHTS = (5.5, 13)  # the least and the most, with the dates under the plot
_NARROWEST_TEXT = 14  # a caption or a key is so wide if its column is, however thin the map
_NARROWEST_PLOT = 24


class Medium(NamedTuple):
    """What differs between a sheet of paper and a journal's figure.

    filling_bonus: maps may be so many times smaller, if they then fill the page's width.
    cut_to_height: whether the page ends with its contents, which are otherwise centred on it.
    """

    margin: float
    font: float
    title_font: float
    filling_bonus: float
    cut_to_height: bool


PAPER = Medium(margin=0.5, font=9, title_font=14, filling_bonus=1.25, cut_to_height=False)
CROWDED_PAPER = PAPER._replace(font=7, title_font=12)
JOURNAL = Medium(margin=0.05, font=7, title_font=9, filling_bonus=2.2, cut_to_height=True)


class _Gutters(NamedTuple):
    """The room beside and below each map, for the labels of its graticule."""

    left: float
    right: float
    below: float


class Heights(NamedTuple):
    """What each panel of a row needs above its map, and below it for its keys and its plot."""

    caption: float
    keys: float
    plot_heading: float


class _Arrangement(NamedTuple):
    """One way to arrange the panels in rows. Of several, that of the highest `merit` is taken.

    text_width: that of a panel's caption, keys and plot.
    spare_height: what the page has left, with every plot at its least height.
    last_width: that of the last map, if it is larger than the others.
    """

    columns: int
    map_width: float
    text_width: float
    rows: Sequence[Heights]
    spare_height: float
    merit: float
    last_width: float = 0


class MeasuredPage:
    """A sheet's parts, measured for one size of page, and the best `arrangement` of its panels."""

    def __init__(
        self,
        sheet: Sheet,
        aspect: float,
        typesetter: Typesetter,
        medium: Medium,
        page: tuple[float, float],
    ) -> None:
        self.sheet = sheet
        self.aspect = aspect
        self.typesetter = typesetter
        self.medium = medium
        self.width, self.height = page
        self.room = self.width - 2 * medium.margin
        line = line_height(medium.font)
        self.line = line
        self.gap = _GAP * line

        has_plots = sheet.plot or any(panel.plot for panel in sheet.panels)
        if not sheet.frame.pole:
            self.gutters = self._gutters_for_degrees()
        elif has_plots:
            self.gutters = _Gutters(left=2.6 * line, right=1.3 * line, below=0.1 * line)
        else:
            self.gutters = _Gutters(left=0.8 * line, right=0.8 * line, below=0.1 * line)

        # The classes of a lone map join the legend at the foot, which then needs fewer rows.
        self._has_own_keys = sheet.has_own_keys
        self._own_classes: list[list[Key]] = [[] for _ in sheet.panels]
        classes = sheet.class_keys
        if self._has_own_keys and len(sheet.panels) > 1:
            self._own_classes = [_colour_keys(panel.class_keys) for panel in sheet.panels]
            classes = []
        font = medium.font
        room = self.room
        self._has_bars_in_rows = not (self._has_own_keys or sheet.has_common_bars)
        bars = [] if self._has_own_keys or self._has_bars_in_rows else sheet.colour_bars
        keys = [*_colour_keys(classes), *sheet.keys]
        self.title = typesetter.paragraphs([sheet.title], room, medium.title_font, bold=True)
        self.period = typesetter.paragraphs([sheet.period], room, font)
        self.warnings = page_keys.warning_box(sheet.warnings, room, font, typesetter)
        self.bars = page_keys.colour_bars(bars, room, font, typesetter)
        self.legend = page_keys.legend(keys, room, font, typesetter)
        self.notes = typesetter.paragraphs(sheet.notes, room, font - 1)

        arrangements = [self._arrange(columns) for columns in range(1, len(sheet.panels) + 1)]
        best = max(arrangements, key=lambda arrangement: arrangement.merit)
        self.arrangement = self._with_large_last_map(best)

    def _gutters_for_degrees(self) -> _Gutters:
        """The usual gutters, or wider ones for a small area, whose degrees have decimals."""
        sheet = self.sheet
        font = self.medium.font - 1
        size = (self.room, self.room * self.aspect)  # a smaller map has no finer graticule
        left = 2.6 * self.line
        right = 1.3 * self.line
        for line in graticule_of(sheet.frame, size, font, sheet.grid_lines).lines:
            width = self.typesetter.width(line.text, font)
            if line.kind == PARALLEL:
                left = max(left, width + 0.4 * self.line)
            else:  # its label is centred on it, and it may be the map's edge
                right = max(right, width / 2)
        return _Gutters(left, right, below=1.1 * self.line)

    def _with_large_last_map(self, arrangement: _Arrangement) -> _Arrangement:
        """On paper, a map that is alone in the last row grows into what the page has left.

        Such is a composite's difference. The plot then goes under it, and not beside it.
        """
        panels = self.sheet.panels
        has_own_parts = self._has_own_keys or any(panel.plot for panel in panels)
        is_alone = arrangement.columns == 2 and len(panels) % 2 == 1
        if self.medium.cut_to_height or has_own_parts or not is_alone:
            return arrangement
        spare_height = arrangement.spare_height
        if self.sheet.plot:
            spare_height -= self._wide_plot_height(self.sheet.plot, 2 * arrangement.text_width)
        row_width = 2 * arrangement.text_width + self.gutters.left + self.gutters.right
        width = min(row_width, arrangement.map_width + spare_height / self.aspect)
        if width < _LEAST_GROWTH * arrangement.text_width:
            return arrangement
        spare_height -= (width - arrangement.map_width) * self.aspect
        return arrangement._replace(last_width=width, spare_height=spare_height)

    @property
    def has_wide_plot(self) -> bool:
        """Whether the sheet's plot goes across the page, as the last row has no empty place."""
        is_full = len(self.sheet.panels) % self.arrangement.columns == 0
        return self.sheet.plot is not None and (is_full or self.arrangement.last_width > 0)

    def _wide_plot_height(self, plot: SeriesPlot, width: float) -> float:
        return self.spaced(self.heading(plot, width).height + PLOT_HEIGHTS[0] * self.line)

    def spaced(self, *heights: float) -> float:
        """The height of parts that each follow a gap, unless they are empty."""
        return sum(height + self.gap for height in heights if height)

    def _free_height(self) -> float:
        """The page's height less its margins, head and foot."""
        head = self.title.height + self.period.height + self.spaced(self.warnings.height)
        foot = self.spaced(highest(self.bars), self.legend.height, self.notes.height)
        return self.height - 2 * self.medium.margin - head - foot

    def _arrange(self, columns: int) -> _Arrangement:
        """The largest maps in so many columns that leave room for their texts and plots."""
        panels = self.sheet.panels
        full_width = self.room / columns - self.gutters.left - self.gutters.right
        if full_width < NARROWEST_MAP / 2:
            return _Arrangement(columns, 0, 0, (), 0, merit=0)
        least_plot = PLOT_HEIGHTS[0] * self.line
        has_plots = any(panel.plot for panel in panels)
        narrowest = (_NARROWEST_PLOT if has_plots else _NARROWEST_TEXT) * self.line
        map_width = full_width
        for _ in range(_FITTING_ROUNDS):
            text_width = min(max(map_width, narrowest), full_width)
            starts = range(0, len(panels), columns)
            rows = [self._row_heights(start, start + columns, text_width) for start in starts]
            free_height = self._free_height()
            free_height -= sum(self.row_height(row, 0, least_plot) for row in rows)
            if self.sheet.plot and len(panels) % columns == 0:
                free_height -= self._wide_plot_height(self.sheet.plot, columns * text_width)
            fitting_width = free_height / len(rows) / self.aspect
            if fitting_width >= map_width:
                break
            map_width = fitting_width
        spare_height = free_height - len(rows) * map_width * self.aspect

        empty_places = -len(panels) % columns
        if self.sheet.plot and empty_places:
            if map_width * self.aspect < least_plot:  # the row is too low to hold the plot
                return _Arrangement(columns, 0, 0, (), 0, merit=0)
            empty_places -= 1
        merit = map_width * (1 - _EMPTY_PLACE_COST * empty_places)
        if map_width == full_width and not empty_places and map_width >= _SMALL_MAP:
            merit *= self.medium.filling_bonus
        return _Arrangement(columns, map_width, text_width, rows, spare_height, merit)

    def _row_heights(self, start: int, end: int, width: float) -> Heights:
        """For the panels from `start` to before `end`."""
        heights = []
        for number, panel in list(enumerate(self.sheet.panels))[start:end]:
            bars, classes = self.own_keys(number, width)
            heading = self.heading(panel.plot, width) if panel.plot else Block()
            bars += self.shared_bars(number, end - start, width)
            keys_height = highest(bars) + classes.height
            heights.append((self.caption(panel, width).height, keys_height, heading.height))
        return Heights(*map(max, zip(*heights)))

    def row_height(self, row: Heights, map_height: float, plot_height: float) -> float:
        """The height of a row of panels, with the gap above it."""
        height = self.gap + row.caption + map_height + self.gutters.below + self.spaced(row.keys)
        if row.plot_heading:
            height += self.gap + row.plot_heading + plot_height
        return height

    def caption(self, panel: Panel, width: float) -> Block:
        """The caption over a map of a width. It reaches into the right gutter."""
        room = width + self.gutters.right
        return self.typesetter.paragraphs([panel.caption], room, self.medium.font)

    def heading(self, plot: SeriesPlot, width: float) -> Block:
        """The heading over a plot of a width."""
        return plot_heading(plot, width, self.medium.font - 1, self.typesetter)

    def own_keys(self, number: int, width: float) -> tuple[list[Block], Block]:
        """The colour bars and the legend under one map. They reach into its gutters."""
        if not self._has_own_keys:
            return [], Block()
        font = self.medium.font
        room = width + 2 * self.gutters.right
        bars = self.sheet.panels[number].colour_bars
        return (
            page_keys.colour_bars(bars, room, font, self.typesetter),
            page_keys.legend(self._own_classes[number], room, font - 1, self.typesetter),
        )

    def shared_bars(self, number: int, columns: int, width: float) -> list[Block]:
        """Where only some maps share colour bars, the bars that start under one map.

        They span its neighbours in the row that share them. If the maps directly below share them
        too, they are left to that row.
        """
        if not self._has_bars_in_rows:
            return []
        panels = self.sheet.panels
        bars = panels[number].colour_bars
        alike = {other for other, panel in enumerate(panels) if panel.colour_bars == bars}
        if number % columns and number - 1 in alike:
            return []
        end = number + 1
        while end % columns and end in alike:
            end += 1
        if alike.issuperset(range(number + columns, end + columns)):
            return []
        pitch = width + self.gutters.left + self.gutters.right
        room = (end - number - 1) * pitch + width + 2 * self.gutters.right
        labelled_bars = self.sheet.colour_bars_of([panels[number]])
        return page_keys.colour_bars(labelled_bars, room, self.medium.font, self.typesetter)


def _colour_keys(classes: Sequence[tuple[str, str]]) -> list[Key]:
    return page_keys.abridged([Key.of_colour(colour, label) for colour, label in classes])


def highest(blocks: Sequence[Block]) -> float:
    """The height of blocks that all start from one point."""
    return max((block.height for block in blocks), default=0)
