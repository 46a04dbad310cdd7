"""Colour bars, legends and the box of warnings, each as a block of a given width in inches."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..results import colours
from ..results.looks import Look
from .colour_bars import step_outlines, step_ticks
from .drawing_parts import Block, Box, Lines, Markers, Part, Polygons, on_paper
from .sheet import Key
from .typesetting import Typesetter, line_height

_LONGEST_BAR = 5.5
_SHORTEST_BAR_LINES = 9  # bars stand side by side if each has the room of so many lines' height
_MOST_KEYS = 40
_WARNING_FILL = "#fff4d6"
_WARNING_EDGE = "#b26a00"
# In the height of a line of text.
_SYMBOL_WIDTH = 1.2
_LABEL_INDENT = 1.55
_KEY_GAP = 1.0


def warning_box(
    warnings: Sequence[str], width: float, font: float, typesetter: Typesetter
) -> Block:
    """Every warning in full, on a tinted ground."""
    padding = 0.35 * line_height(font)
    paragraphs = [f"Warning: {warning}" for warning in warnings]
    text = typesetter.paragraphs(paragraphs, width - 2 * padding, font)
    if not text.parts:
        return Block()
    box = Box(0, 0, width, text.height + 1.6 * padding)
    ground = Polygons([[box.ring]], _WARNING_FILL, _WARNING_EDGE, width=0.7)
    return Block([ground, *text.at(padding, padding)], box.height)


def colour_bars(
    bars: Sequence[tuple[Look, str]], width: float, font: float, typesetter: Typesetter
) -> list[Block]:
    """Bars side by side where they have room, and else one under another.

    All the blocks start from one point, so the highest of them gives the height of the whole.
    """
    if not bars:
        return []
    most_steps = max(len(look.colours) for look, _ in bars)
    least_room = max(_SHORTEST_BAR_LINES, 1.5 * most_steps) * line_height(font)
    if most_steps <= 5:  # as of an outlook's odds, which are read against one another
        least_room *= 0.85
    columns = len(bars) if width / len(bars) >= least_room else 1
    room = width / columns
    blocks: list[Block] = []
    for number, (look, label) in enumerate(bars):
        bar = _colour_bar(look, label, room, font, typesetter)
        if columns > 1:
            blocks.append(Block(bar.at(number * room, 0), bar.height))
        else:
            top = blocks[-1].height + 0.3 * line_height(font) if blocks else 0
            blocks.append(Block(bar.at(0, top), top + bar.height))
    return blocks


def _colour_bar(look: Look, label: str, room: float, font: float, typesetter: Typesetter) -> Block:
    """A bar in the middle of its room, with its numbers and then its label under it."""
    line = line_height(font)
    length = min(room - 2 * line, 0.85 * room, _LONGEST_BAR)
    length = max(length, room / 2)
    box = Box((room - length) / 2, 0, length, 0.7 * line)
    step_width = length / len(look.colours)
    outlines = step_outlines(look) * (step_width, box.height) + (box.left, 0)
    parts: list[Part] = []
    for outline, colour in zip(outlines, look.colours):
        corners = list(dict.fromkeys(map(tuple, outline.tolist())))  # a pointed step has three
        ring = np.array([*corners, corners[0]])
        parts.append(Polygons([[ring]], on_paper(colour), colours.INK))

    ticks = []
    for edge, text in step_ticks(look, length, font - 1).items():
        x = box.left + edge * step_width
        ticks += [(x, box.bottom), (x, box.bottom + 0.15 * line), (np.nan, np.nan)]
        parts.append(typesetter.word(text, font - 1, x, box.bottom + 0.2 * line))
    parts.append(Lines(np.array(ticks), colours.INK, 0.35))

    label_top = box.bottom + 1.1 * line
    words = typesetter.paragraphs([label], 0.96 * room, font, centred=True)
    return Block([*parts, *words.at(0.02 * room, label_top)], label_top + words.height)


def abridged(keys: Sequence[Key]) -> list[Key]:
    """As many keys to classes as a page can hold, and then the number of the others."""
    if len(keys) <= _MOST_KEYS:
        return list(keys)
    omitted = len(keys) - _MOST_KEYS + 1
    return [*keys[: _MOST_KEYS - 1], Key(None, f"and {omitted:,} more")]


def legend(
    keys: Sequence[Key], width: float, font: float, typesetter: Typesetter, centred: bool = True
) -> Block:
    """Keys in one row, or else in as many columns as fit. Only a label too wide alone wraps."""
    if not keys:
        return Block()
    line = line_height(font)
    gap = _KEY_GAP * line
    widths = [_indent(key, line) + typesetter.width(key.label, font) + 0.02 for key in keys]
    column_widths = _column_widths(widths, width, gap)
    used_width = sum(column_widths) + gap * (len(column_widths) - 1)
    parts: list[Part] = []
    top = 0.0
    for first in range(0, len(keys), len(column_widths)):
        left = (width - used_width) / 2 if centred else 0
        row_height = line
        for key, column_width in zip(keys[first:], column_widths):
            indent = _indent(key, line)
            label = typesetter.paragraphs([key.label], column_width - indent, font)
            parts += _symbol(key, Box(left, top + 0.05 * line, _SYMBOL_WIDTH * line, 0.7 * line))
            parts += label.at(left + indent, top)
            row_height = max(row_height, label.height)
            left += column_width + gap
        top += row_height
    return Block(parts, top)


def _indent(key: Key, line: float) -> float:
    return 0 if key.sample is None else _LABEL_INDENT * line


def _column_widths(widths: Sequence[float], room: float, gap: float) -> list[float]:
    """The widths of the columns of the table of fewest rows that fits, filled row by row."""
    for rows in range(1, len(widths)):
        columns = math.ceil(len(widths) / rows)
        column_widths = [max(widths[column::columns]) for column in range(columns)]
        if sum(column_widths) + gap * (columns - 1) <= room:
            return column_widths
    return [min(max(widths), room)]


def _symbol(key: Key, box: Box) -> list[Part]:
    sample = key.sample
    _, middle = box.centre
    if isinstance(sample, Polygons):
        return [sample._replace(polygons=[[box.ring]])]
    if isinstance(sample, Lines):
        ends = np.array([(box.left, middle), (box.right, middle)])
        return [sample._replace(points=ends, halo=False)]
    if isinstance(sample, Markers):
        return [sample._replace(points=np.array([box.centre]))]
    return []
