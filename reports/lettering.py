"""Users' text on a sheet: measured, wrapped, and written as it was typed."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress

from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.textpath import TextToPath

from ..results import colours
from .figures import literal, printable

_FONT = "DejaVu Sans"  # comes with matplotlib


class Lettering:
    """Letters that the usual font lacks come from other installed fonts; `lacking` are in none."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._families, self._measure = [_FONT], TextToPath()
        self.lacking = set(printable(" ".join(texts)))
        others = (one.name for one in fontManager.ttflist if "last resort" not in one.name.lower())
        for family in (_FONT, *sorted(set(others))):
            if not self.lacking:
                break
            with suppress(OSError, RuntimeError, ValueError):  # a font that cannot be read
                font = get_font(
                    findfont(FontProperties(family=[family]), fallback_to_default=False)
                )
                if held := {letter for letter in self.lacking if font.get_char_index(ord(letter))}:
                    self.lacking -= held
                    self._families += [family] * (family != _FONT)

    def _font(self, size: float, bold: bool) -> FontProperties:
        weight = "bold" if bold else "normal"
        return FontProperties(family=[*self._families, "sans-serif"], size=size, weight=weight)

    def width(self, text: str, size: float, bold: bool = False) -> float:
        """In inches."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")
            sizes = self._measure.get_text_width_height_descent(
                printable(text), self._font(size, bold), False
            )
        return float(sizes[0]) / 72 * 1.02  # hinting widens it a little

    def _fitting(self, text: str, room: float, size: float, bold: bool) -> int:
        """How many of the first letters fit; at least one."""
        low, high = 1, min(len(text), 400)
        if self.width(text[:high], size, bold) <= room:
            return high
        while high - low > 1:
            middle = (low + high) // 2
            fits = self.width(text[:middle], size, bold) <= room
            low, high = (middle, high) if fits else (low, middle)
        return low

    def wrap(self, text: str, room: float, size: float, bold: bool = False) -> list[str]:
        rows, text = [], printable(text)
        while text:
            end = self._fitting(text, room, size, bold)
            if end < len(text) and " " in text[: end + 1]:
                end = text.rindex(" ", 0, end + 1)
            rows.append(text[:end])
            text = text[end:].lstrip()
        return rows

    def shortened(self, text: str, room: float, size: float) -> str:
        text = printable(text)
        end = self._fitting(text, room, size, False) if text else 0
        return text if end == len(text) else text[: max(end - 2, 1)] + "…"

    def write(
        self,
        figure: Figure,
        rows: Sequence[str],
        left: float,
        top: float,
        size: float,
        spacing: float,
        bold: bool = False,
        centred: bool = False,
    ) -> float:
        """From `top` down, in inches. Gives the height at which the rows end."""
        for row in rows:
            figure.text(
                left, top - 0.85 * size / 72, literal(row), transform=figure.dpi_scale_trans,
                fontproperties=self._font(size, bold), color=colours.INK, usetex=False,
                ha="center" if centred else "left", va="baseline",
            )  # fmt: skip
            top -= spacing * size / 72
        return top
