"""Fitting users' text to a width. Widths are in inches, and the sizes of fonts in points."""

from __future__ import annotations

from abc import ABC, abstractmethod

POINTS_PER_INCH = 72
_LONGEST_ROW = 400  # letters; no page holds more, and measuring takes time


def printable(text: str) -> str:
    r"""A text on one line, and without the control characters that no SVG may hold.

    >>> printable("rain\n\x01fall")
    'rain fall'
    """
    return "".join(filter(str.isprintable, " ".join(text.split())))


class Typesetter(ABC):
    """Wraps and shortens text. Each painter of a page measures it in the font that it will use."""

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

    def shorten(self, text: str, room: float, size: float) -> str:
        """Cut a text that is wider than `room`, and end it with an ellipsis."""
        text = printable(text)
        if not text:
            return text
        end = self._letters_that_fit(text, room, size, bold=False)
        if end == len(text):
            return text
        return text[: max(end - 2, 1)] + "…"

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
