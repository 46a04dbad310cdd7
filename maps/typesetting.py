"""Fitting users' text to a width. Widths are in inches, and the sizes of fonts in points."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence

from .drawing_parts import LINE_SPACING, Block, Box, Text

POINTS_PER_INCH = 72
_LONGEST_ROW = 400  # letters; no page holds more, and measuring takes time
_WORD_SLACK = 0.02  # so that no painter wraps a text that fills its box


def line_height(size: float) -> float:
    """The height of one row of text, in inches."""
    return LINE_SPACING * size / POINTS_PER_INCH


def printable(text: str) -> str:
    r"""A text on one line, and without the control characters that no SVG may hold.

    >>> printable("rain\n\x01fall")
    'rain fall'
    """
    return "".join(filter(str.isprintable, " ".join(text.split())))


class Typesetter(ABC):
    """Wraps text. Each painter of a page measures it in the font that it will use."""

    @abstractmethod
    def width(self, text: str, size: float, bold: bool = False) -> float:
        """The width of one row of text, in inches."""

    def wrap(self, text: str, room: float, size: float, bold: bool = False) -> list[str]:
        """Break a text into rows no wider than `room`, between words where it can."""
        rows = []
        remainder = printable(text)
        while remainder:
            end = self._letters_that_fit(remainder, room, size, bold)
            if end < len(remainder) and " " in remainder[: end + 1]:
                end = remainder.rindex(" ", 0, end + 1)
            rows.append(remainder[:end])
            remainder = remainder[end:].lstrip()
        return rows

    def paragraphs(
        self,
        paragraphs: Sequence[str],
        room: float,
        size: float,
        bold: bool = False,
        centred: bool = False,
    ) -> Block:
        """Paragraphs as a block that is `room` wide, and as high as they need."""
        rows = [row for paragraph in paragraphs for row in self.wrap(paragraph, room, size, bold)]
        if not rows:
            return Block()
        box = Box(0, 0, room, line_height(size) * len(rows))
        content = "\n".join(filter(None, map(printable, paragraphs)))
        return Block([Text(content, rows, box, size, bold, centred)], box.height)

    def word(self, text: str, size: float, x: float, top: float, anchor: float = 0.5) -> Text:
        """A short text, such as a number on an axis, in a box of its own width.

        anchor: the share of the text that lies to the left of `x`.
        """
        width = self.width(text, size) + _WORD_SLACK
        box = Box(x - anchor * width, top, width, line_height(size))
        return Text(text, [text], box, size, centred=True)

    def _letters_that_fit(self, text: str, room: float, size: float, bold: bool) -> int:
        """How many of the first letters fit, by bisection; at least one."""
        low = 1
        high = min(len(text), _LONGEST_ROW)
        if self.width(text[:high], size, bold) <= room:
            return high
        while high - low > 1:
            middle = (low + high) // 2
            if self.width(text[:middle], size, bold) <= room:
                low = middle
            else:
                high = middle
        return low
