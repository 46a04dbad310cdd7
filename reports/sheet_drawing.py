"""Drawing a map sheet: a head, the panels, colour bars or a legend, and a foot. In inches."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from ..core.errors import TeleconnectError
from ..maps.sheet import PAPERS, SIZES, Sheet
from ..results import colours
from . import figures, graticule
from .atlas import Atlas, Finish
from .lettering import Lettering
from .ramps import Stepped, on_white

_MM, _DPI, _MOST_KEYS = 25.4, 300, 40
_NARROWEST = 0.7  # a panel's width
# Maps may be so much smaller, if they then fill the width of the paper, or of a journal's column.
_FILLING, _FILLING_A_COLUMN = 1.25, 1.9
_CAPTION_LINES, _WIDE = 3, 5  # a sheet so wide has its colour bars side by side
_OVERLAY = 1.2  # points; far bolder than a coast
_INKS = ("#000000", "#cc79a7", "#e69f00", "#009e73")  # of overlays; from Okabe and Ito's palette


class Overlay(NamedTuple):
    """In the grid's coordinates, each (n, 2), with NaN between the lines."""

    name: str
    lines: np.ndarray
    points: np.ndarray


class _Key(NamedTuple):
    """`mark` is 'box', or a matplotlib format."""

    mark: str
    colour: str
    label: str


class _Panels(NamedTuple):
    """One way to arrange the maps, with the lines of each one's caption."""

    merit: float
    columns: int
    across: float
    above: float
    captions: list[list[str]]


class _Plan:
    """Where everything goes on a page so wide and at most so high."""

    def __init__(
        self, sheet: Sheet, keys: Sequence[_Key], pen: Lettering, page: Sequence[float], paper: bool
    ) -> None:
        self.width, self.margin = page[0], 0.6 if paper else 0.05
        self.font, self.title_font = (9, 14) if paper else (7, 9)
        self.line, self.room = 1.35 * self.font / 72, self.width - 2 * self.margin
        self.title = pen.wrap(sheet.title, self.room, self.title_font, bold=True)
        self.period = pen.wrap(sheet.period, self.room, self.font)
        self.notes = [row for one in sheet.notes for row in pen.wrap(one, self.room, self.font - 1)]
        self.head = 1.3 * self.title_font / 72 * len(self.title) + self.line * len(self.period)
        self.bar_columns = max(len(sheet.bars), 1) if self.room > _WIDE else 1
        self.bar = self.line * 3.6 * len(sheet.bars) / self.bar_columns
        widest = max((pen.width(key.label, self.font) for key in keys), default=0)
        self.key_width = min(widest + 3 * self.line, self.room)
        self.key_columns = min(int(self.room / self.key_width), len(keys)) or 1
        self.keys = self.line * (math.ceil(len(keys) / self.key_columns) + 0.5 * bool(keys))
        fixed = self.head + self.bar + self.keys + self.line * (0.9 * len(self.notes) + 1)
        frame, count = sheet.frame, len(sheet.panels)
        self.aspect = frame.aspect if frame.kind != "flat" else max(frame.aspect, 0.12)
        # Around each map: its caption above, and the graticule's labels to the left and below.
        self.left, self.below = self.line * np.array((0.8, 0.4) if frame.pole else (2.6, 1.3))
        self.right = self.line * (0.8 if frame.pole else 1.3)
        free = page[1] - 2 * self.margin - fixed

        def arranged(columns: int) -> _Panels:
            widest = self.room / columns - self.left - self.right
            for lines in range(any(one.caption for one in sheet.panels), _CAPTION_LINES + 1):
                above = self.line * (lines + 0.5)
                high = free / math.ceil(count / columns) - above - self.below
                across = float(min(widest, high / self.aspect))
                room = max(across, _NARROWEST) + self.right
                captions = [pen.wrap(one.caption, room, self.font) for one in sheet.panels]
                if not lines or max(map(len, captions)) <= lines:
                    break
            filling = across == widest >= _NARROWEST and count % columns == 0
            cut = [
                [*rows[: lines - 1], pen.shortened(" ".join(rows[lines - 1 :]), room, self.font)]
                if len(rows) > lines
                else rows
                for rows in captions
            ]
            merit = (_FILLING if paper else _FILLING_A_COLUMN) if filling else 1
            return _Panels(across * merit, columns, across, above, cut)

        best = max(map(arranged, range(1, count + 1)), key=lambda one: one.merit)
        _, self.columns, self.across, self.above, self.captions = best
        self.row = self.across * self.aspect + self.above + self.below
        self.used = fixed + self.row * math.ceil(count / self.columns)
        self.height = page[1] if paper else math.ceil((self.used + 2 * self.margin) * _DPI) / _DPI
        self.top = (self.height + self.used) / 2 if paper else self.height - self.margin


def draw_sheet(
    sheet: Sheet,
    size: str,
    coast: np.ndarray,
    lines: Sequence[graticule.Line],
    overlays: Sequence[Overlay],
    pen: Lettering,
) -> Figure:
    """`coast` and `lines` are as for an `Atlas`. Paper is turned if that makes the maps larger."""
    keys, page = _keys(sheet, overlays), [side / _MM for side in SIZES[size]]
    pages = (page, page[::-1]) if size in PAPERS else (page,)
    plans = (_Plan(sheet, keys, pen, one, size in PAPERS) for one in pages)
    plan = max(plans, key=lambda one: one.across)
    if plan.across < min(_NARROWEST, _NARROWEST / plan.aspect):
        raise TeleconnectError(
            "The maps have no room on the sheet. Choose a larger `size`, fewer `bands`, or a "
            "shorter `title` or `credit`."
        )
    figure = figures.sheet(plan.width, plan.height, _DPI)
    top = pen.write(figure, plan.title, plan.margin, plan.top, plan.title_font, 1.3, bold=True)
    top = pen.write(figure, plan.period, plan.margin, top, plan.font, 1.35) - 0.4 * plan.line
    finish = Finish(_DPI, 200, 3000, plan.font - 1, crisp=True)
    atlas = Atlas(sheet.grid, sheet.cells, coast, lines=lines, frame=sheet.frame, finish=finish)
    pitch, up = plan.across + plan.left + plan.right, plan.across * plan.aspect
    first = (plan.width - plan.columns * pitch) / 2 + plan.left
    for number, panel in enumerate(sheet.panels):
        row, column = divmod(number, plan.columns)
        left, upper = first + column * pitch, top - row * plan.row
        axes = figures.panel(figure, left, upper - plan.above - up, plan.across, up)
        atlas.draw(axes, panel.values[sheet.cells], ramp=Stepped(panel.look))
        if panel.dots is not None:
            atlas.stipple(axes, panel.dots[sheet.cells])
        for text, cell in sheet.numbers(panel):
            place = atlas.places(np.searchsorted(sheet.cells, np.array(cell)))
            figures.tag(axes, place, text, plan.font - 1)
        for overlay, key in zip(overlays, keys[len(keys) - len(overlays) :]):
            _overlay(atlas, axes, overlay, key.colour)
        pen.write(figure, plan.captions[number], left, upper - 0.25 * plan.line, plan.font, 1.35)
    top -= plan.row * math.ceil(len(sheet.panels) / plan.columns)
    share = plan.room / plan.bar_columns
    for number, (look, text) in enumerate(sheet.bars):
        row, column = divmod(number, plan.bar_columns)
        long, upper = min(0.8 * share, 5.5), top - 3.6 * plan.line * row
        middle = plan.margin + (column + 0.5) * share + (plan.left - plan.right) / 2
        axes = figures.panel(
            figure, middle - long / 2, upper - 1.2 * plan.line, long, 0.7 * plan.line
        )
        figures.step_bar(axes, look, False, plan.font - 1)
        label = [pen.shortened(text, 0.95 * share, plan.font)]
        pen.write(figure, label, middle, upper - 2.4 * plan.line, plan.font, 1.35, centred=True)
    _legend(figure, plan, keys, pen, top - plan.bar - 0.4 * plan.line)
    top -= plan.bar + plan.keys + 0.5 * plan.line
    pen.write(figure, plan.notes, plan.margin, top, plan.font - 1, 1.35)
    return figure


def _keys(sheet: Sheet, overlays: Sequence[Overlay]) -> list[_Key]:
    keys = [_Key("box", *one) for one in sheet.keys] if sheet.look.kind != "steps" else []
    if len(keys) > _MOST_KEYS:
        keys[_MOST_KEYS - 1 :] = [_Key("", "#ffffff", f"and {len(keys) - _MOST_KEYS + 1:,} more")]
    keys += [_Key("box", *one) for one in sheet.blank_keys]
    return keys + [
        _Key("-" if len(one.lines) else "o", _INKS[number % len(_INKS)], one.name)
        for number, one in enumerate(overlays)
    ]


def _legend(figure: Figure, plan: _Plan, keys: Sequence[_Key], pen: Lettering, top: float) -> None:
    left, line = (plan.width - plan.key_columns * plan.key_width) / 2, plan.line
    for number, key in enumerate(keys):
        row, column = divmod(number, plan.key_columns)
        x, y = left + column * plan.key_width, top - row * line
        if key.mark == "box":
            mark = Rectangle((x, y - 0.75 * line), 1.2 * line, 0.7 * line, linewidth=0.3)
            mark.set(facecolor=on_white(key.colour), edgecolor=colours.INK)
        else:
            ends = x + line * np.array([0, 1.2] if key.mark == "-" else [0.6])
            mark = Line2D(ends, 0 * ends + y - 0.4 * line, color=key.colour, linewidth=_OVERLAY)
            mark.set(marker=key.mark.strip("-") or "None", markersize=3.5)
        mark.set_transform(figure.dpi_scale_trans)
        figure.add_artist(mark)
        label = pen.shortened(key.label, plan.key_width - 1.7 * line, plan.font)
        pen.write(figure, [label], x + 1.6 * line, y, plan.font, 1.35)


def _overlay(atlas: Atlas, axes: Axes, overlay: Overlay, ink: str) -> None:
    """With a white edge, to show on any colour."""
    lines = atlas.on_map(overlay.lines, figures.inches(axes)[0]).T
    x, y = atlas.frame.project(atlas.frame.inward(overlay.points[:, 0]), overlay.points[:, 1])
    atlas.clip(
        axes,
        *axes.plot(*lines, color="white", linewidth=2 * _OVERLAY, zorder=4),
        *axes.plot(*lines, color=ink, linewidth=_OVERLAY, zorder=4),
        *axes.plot(x, y, "o", color=ink, markersize=4, markeredgecolor="white", mew=0.6, zorder=4),
    )
