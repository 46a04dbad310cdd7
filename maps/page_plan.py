"""The one plan of a sheet's page, which matplotlib and a QGIS print layout both paint.

From the top down, a page has a head, the panels, colour bars, a legend and a foot. All but the
panels take the height that their text needs, and the maps are made as large as the rest allows.
Lengths are in inches. Most are multiples of a `line`, the height of one row of ordinary text.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..core.errors import TeleconnectError
from .drawing_parts import Group
from .page_parts import LINE_SPACING, Box, ColourBar, Key, LegendEntry, PagePlan, PlacedPanel, Text
from .sheet import PAPERS, SIZES, Sheet
from .typesetting import POINTS_PER_INCH, Typesetter

MM_PER_INCH = 25.4
DPI = 300  # a journal's figure is cut to a height that this divides into pixels

_TITLE_SPACING = 1.3
_MOST_KEYS = 40
_MOST_CAPTION_ROWS = 3
_NARROWEST_MAP = 0.7
_LEAST_ASPECT = 0.12  # a thinner flat map is stretched upwards, so that it can be read
_LONGEST_BAR = 5.5
_BAR_LINES = 3.6  # the height of a colour bar with its numbers and label
_BARS_ABREAST_FROM = 5  # a page with so much width has its colour bars side by side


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


_PAPER = _Medium(margin=0.6, font=9, title_font=14, filling_bonus=1.25, cut_to_height=False)
_JOURNAL = _Medium(margin=0.05, font=7, title_font=9, filling_bonus=1.9, cut_to_height=True)


class _Gutters(NamedTuple):
    """The room beside and below each map, for the labels of its graticule."""

    left: float
    right: float
    below: float


class _Arrangement(NamedTuple):
    """One way to arrange the panels in rows. Of several, that of the highest `merit` is taken."""

    columns: int
    map_width: float
    caption_rows: int
    merit: float


def plan_page(
    sheet: Sheet,
    size: str,
    typesetter: Typesetter,
    overlay_keys: Sequence[Key] = (),
    aspect: float | None = None,
) -> PagePlan:
    """Lay out a sheet. Paper is turned if that makes the maps larger.

    size: one of `SIZES`.
    overlay_keys: the legend's keys to whatever the painter draws over the maps.
    aspect: the maps' height over their width, for a painter that cannot stretch them.
    """
    if aspect is None:
        aspect = sheet.frame.aspect
        if sheet.frame.kind == "flat":
            aspect = max(aspect, _LEAST_ASPECT)
    keys = [*_legend_keys(sheet), *overlay_keys]
    width, height = (side / MM_PER_INCH for side in SIZES[size])
    medium = _PAPER if size in PAPERS else _JOURNAL
    pages = [(width, height), (height, width)] if size in PAPERS else [(width, height)]
    planners = [_Planner(sheet, keys, aspect, typesetter, medium, page) for page in pages]
    best = max(planners, key=lambda planner: planner.arrangement.map_width)
    if best.arrangement.map_width < min(_NARROWEST_MAP, _NARROWEST_MAP / aspect):
        raise TeleconnectError(
            "The maps have no room on the sheet. Choose a larger `size`, fewer `bands`, or a "
            "shorter `title` or `credit`."
        )
    return best.plan()


def _legend_keys(sheet: Sheet) -> list[Key]:
    """The keys to the classes, if the maps are of classes, and to grey."""
    keys = []
    if sheet.look.kind != "steps":
        keys = [Key("box", colour, label) for colour, label in sheet.class_keys]
    if len(keys) > _MOST_KEYS:
        omitted = len(keys) - _MOST_KEYS + 1
        keys = [*keys[: _MOST_KEYS - 1], Key("", "#ffffff", f"and {omitted:,} more")]
    return keys + [Key("box", colour, label) for colour, label in sheet.blank_keys]


class _Planner:
    """Measures a sheet's parts for one size of page, and then places them."""

    def __init__(
        self,
        sheet: Sheet,
        keys: Sequence[Key],
        aspect: float,
        typesetter: Typesetter,
        medium: _Medium,
        page: tuple[float, float],
    ) -> None:
        self._sheet = sheet
        self._keys = keys
        self._aspect = aspect
        self._typesetter = typesetter
        self._medium = medium
        self._page_width, self._page_height = page
        self._room = self._page_width - 2 * medium.margin
        line = LINE_SPACING * medium.font / POINTS_PER_INCH
        self._line = line

        self._title = self._paragraphs([sheet.title], medium.title_font, is_title=True)
        self._period = self._paragraphs([sheet.period], medium.font)
        self._notes = self._paragraphs(sheet.notes, medium.font - 1)

        self._bars = sheet.colour_bars
        self._bar_columns = max(len(self._bars), 1) if self._room > _BARS_ABREAST_FROM else 1
        self._bars_height = line * _BAR_LINES * len(self._bars) / self._bar_columns

        widest_label = max((typesetter.width(key.label, medium.font) for key in keys), default=0)
        self._key_width = min(widest_label + 3 * line, self._room)
        self._key_columns = max(min(int(self._room / self._key_width), len(keys)), 1)
        key_rows = math.ceil(len(keys) / self._key_columns)
        self._legend_height = line * (key_rows + 0.5) if keys else 0

        head_height = self._title.box.height + self._period.box.height
        foot_height = line * (0.9 * len(self._notes.rows) + 1)
        self._fixed_height = head_height + self._bars_height + self._legend_height + foot_height
        if sheet.frame.pole:
            self._gutters = _Gutters(left=0.8 * line, right=0.8 * line, below=0.4 * line)
        else:
            self._gutters = _Gutters(left=2.6 * line, right=1.3 * line, below=1.3 * line)
        arrangements = [self._arrange(columns) for columns in range(1, len(sheet.panels) + 1)]
        self.arrangement = max(arrangements, key=lambda arrangement: arrangement.merit)

    def plan(self) -> PagePlan:
        """Place the parts from the top down."""
        medium = self._medium
        panel_rows = math.ceil(len(self._sheet.panels) / self.arrangement.columns)
        panels_height = self._panel_height() * panel_rows
        contents_height = self._fixed_height + panels_height
        if medium.cut_to_height:
            page_height = math.ceil((contents_height + 2 * medium.margin) * DPI) / DPI
            top = medium.margin
        else:
            page_height = self._page_height
            top = (page_height - contents_height) / 2

        title = _lowered(self._title, top)
        period = _lowered(self._period, title.box.bottom)
        panels_top = period.box.bottom + 0.4 * self._line
        bars_top = panels_top + panels_height
        legend_top = bars_top + self._bars_height
        foot_top = legend_top + self._legend_height
        plan = PagePlan(
            width=self._page_width,
            height=page_height,
            title=title,
            period=period,
            panels=self._place_panels(panels_top),
            colour_bars=self._place_bars(bars_top),
            legend=self._place_legend(legend_top + 0.4 * self._line),
            notes=_lowered(self._notes, foot_top + 0.5 * self._line),
            small_font=medium.font - 1,
        )
        groups = [Group("Title", [title]), Group("Period", [period]), Group("Notes", [plan.notes])]
        return plan._replace(groups=groups)

    def _paragraphs(self, paragraphs: Sequence[str], size: float, is_title: bool = False) -> Text:
        """Text across the page, as yet at its very top."""
        rows = []
        for paragraph in paragraphs:
            rows += self._typesetter.wrap(paragraph, self._room, size, bold=is_title)
        spacing = _TITLE_SPACING if is_title else LINE_SPACING
        height = spacing * size / POINTS_PER_INCH * len(rows)
        box = Box(self._medium.margin, 0, self._room, height)
        return Text("\n".join(paragraphs), rows, box, size, bold=is_title, spacing=spacing)

    def _arrange(self, columns: int) -> _Arrangement:
        """The largest maps in so many columns that leave room for their captions."""
        panels = self._sheet.panels
        gutters = self._gutters
        free_height = self._page_height - 2 * self._medium.margin - self._fixed_height
        panel_height = free_height / math.ceil(len(panels) / columns)
        full_width = self._room / columns - gutters.left - gutters.right
        # Another row of caption makes the maps narrower, which may call for yet another.
        fewest_rows = 1 if any(panel.caption for panel in panels) else 0
        for caption_rows in range(fewest_rows, _MOST_CAPTION_ROWS + 1):
            map_height = panel_height - self._caption_height(caption_rows) - gutters.below
            map_width = min(full_width, map_height / self._aspect)
            width = self._caption_width(map_width)
            captions = [self._wrap_caption(panel.caption, width) for panel in panels]
            if max(map(len, captions)) <= caption_rows:
                break
        fills_width = map_width == full_width and len(panels) % columns == 0
        bonus = self._medium.filling_bonus if fills_width and map_width >= _NARROWEST_MAP else 1
        return _Arrangement(columns, map_width, caption_rows, merit=map_width * bonus)

    def _caption_height(self, rows: int) -> float:
        return self._line * (rows + 0.5)

    def _caption_width(self, map_width: float) -> float:
        return max(map_width, _NARROWEST_MAP) + self._gutters.right

    def _wrap_caption(self, caption: str, width: float) -> list[str]:
        return self._typesetter.wrap(caption, width, self._medium.font)

    def _panel_height(self) -> float:
        """The height of one map with its caption and its graticule's labels."""
        map_height = self.arrangement.map_width * self._aspect
        caption_height = self._caption_height(self.arrangement.caption_rows)
        return map_height + caption_height + self._gutters.below

    def _place_panels(self, top: float) -> list[PlacedPanel]:
        columns, map_width, caption_rows, _ = self.arrangement
        panel_width = map_width + self._gutters.left + self._gutters.right
        first_left = (self._page_width - columns * panel_width) / 2 + self._gutters.left
        panels = []
        for number, panel in enumerate(self._sheet.panels):
            row, column = divmod(number, columns)
            left = first_left + column * panel_width
            panel_top = top + row * self._panel_height()
            caption = self._place_caption(panel.caption, left, panel_top + 0.25 * self._line)
            map_top = panel_top + self._caption_height(caption_rows)
            box = Box(left, map_top, map_width, map_width * self._aspect)
            panels.append(PlacedPanel(panel, box, caption))
        return panels

    def _place_caption(self, caption: str, left: float, top: float) -> Text:
        """A caption above its map, cut short if it has more rows than there is room for."""
        _, map_width, most_rows, _ = self.arrangement
        font = self._medium.font
        # Above a very narrow map it is wider than the map, and must still end on the page.
        width = min(self._caption_width(map_width), self._page_width - left)
        rows = self._wrap_caption(caption, width)
        if len(rows) > most_rows:
            last_row = self._typesetter.shorten(" ".join(rows[most_rows - 1 :]), width, font)
            rows = [*rows[: most_rows - 1], last_row]
            caption = " ".join(rows)
        return Text(caption, rows, Box(left, top, width, most_rows * self._line), font)

    def _place_bars(self, top: float) -> list[ColourBar]:
        line = self._line
        font = self._medium.font
        column_width = self._room / self._bar_columns
        length = min(0.8 * column_width, _LONGEST_BAR)
        label_width = 0.95 * column_width
        shift = (self._gutters.left - self._gutters.right) / 2  # to lie under the maps' middle
        bars = []
        for number, (look, label) in enumerate(self._bars):
            row, column = divmod(number, self._bar_columns)
            middle = self._medium.margin + (column + 0.5) * column_width + shift
            row_top = top + _BAR_LINES * line * row
            box = Box(middle - length / 2, row_top + 0.5 * line, length, 0.7 * line)
            text = self._typesetter.shorten(label, label_width, font)
            label_box = Box(middle - label_width / 2, row_top + 2.4 * line, label_width, line)
            bars.append(ColourBar(look, box, Text(text, [text], label_box, font, centred=True)))
        return bars

    def _place_legend(self, top: float) -> list[LegendEntry]:
        line = self._line
        font = self._medium.font
        first_left = (self._page_width - self._key_columns * self._key_width) / 2
        label_width = self._key_width - 1.7 * line
        entries = []
        for number, key in enumerate(self._keys):
            row, column = divmod(number, self._key_columns)
            left = first_left + column * self._key_width
            row_top = top + row * line
            symbol_box = Box(left, row_top + 0.05 * line, 1.2 * line, 0.7 * line)
            text = self._typesetter.shorten(key.label, label_width, font)
            label_box = Box(left + 1.6 * line, row_top, label_width, line)
            entries.append(LegendEntry(key, symbol_box, Text(text, [text], label_box, font)))
        return entries


def _lowered(text: Text, top: float) -> Text:
    return text._replace(box=text.box._replace(top=top))
