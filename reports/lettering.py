"""Users' text on a sheet: measured in matplotlib's fonts, and written as it was typed."""

from __future__ import annotations

import warnings
from collections.abc import Iterable

from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.textpath import TextToPath

from ..maps.drawing_parts import Text
from ..maps.typesetting import POINTS_PER_INCH, Typesetter, printable
from ..results import colours
from .figures import escape_dollars

_USUAL_FAMILY = "DejaVu Sans"  # comes with matplotlib
_HINTING = 1.02  # widens text a little
_ASCENT = 0.85  # from the top of a row to its baseline, in sizes of the font


class Lettering(Typesetter):
    """The fonts for some texts. Letters that the usual font lacks come from other installed fonts.

    missing_letters: the letters that no font has.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        self._ruler = TextToPath()
        self._advances: dict[tuple[str, bool], float] = {}
        self._families = [_USUAL_FAMILY]
        self.missing_letters = set(printable(" ".join(texts)))
        self.missing_letters -= _letters_in(_USUAL_FAMILY, self.missing_letters)
        for family in sorted({font.name for font in fontManager.ttflist}):
            if not self.missing_letters:
                break
            if "last resort" in family.lower():  # it has a placeholder for every letter
                continue
            letters = _letters_in(family, self.missing_letters)
            if letters:
                self.missing_letters -= letters
                self._families.append(family)

    def width(self, text: str, size: float, bold: bool = False) -> float:
        """The width of one row of text, in inches."""
        ems = sum(self._advance(letter, bold) for letter in printable(text))
        return ems * size / POINTS_PER_INCH * _HINTING

    def _advance(self, letter: str, bold: bool) -> float:
        """The room that a letter takes, in ems. Each is measured once, as that is slow."""
        if (letter, bold) not in self._advances:
            between_bars = self._ems(f"|{letter}|", bold)  # a space alone has no width
            self._advances[letter, bold] = between_bars - self._ems("||", bold)
        return self._advances[letter, bold]

    def _ems(self, text: str, bold: bool) -> float:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")
            width, _, _ = self._ruler.get_text_width_height_descent(text, self.font(1, bold), False)
        return float(width)

    def write(self, figure: Figure, text: Text) -> None:
        """Write the rows of a text in its box."""
        x = text.box.centre[0] if text.centred else text.box.left
        em = text.size / POINTS_PER_INCH
        first_baseline = figure.get_figheight() - text.box.top - _ASCENT * em
        for number, row in enumerate(text.rows):
            figure.text(
                x,
                first_baseline - number * text.spacing * em,
                escape_dollars(row),
                transform=figure.dpi_scale_trans,
                fontproperties=self.font(text.size, text.bold),
                color=colours.INK,
                usetex=False,
                ha="center" if text.centred else "left",
                va="baseline",
            )

    def font(self, size: float, bold: bool = False) -> FontProperties:
        """The fonts at a size in points."""
        weight = "bold" if bold else "normal"
        return FontProperties(family=[*self._families, "sans-serif"], size=size, weight=weight)


def _letters_in(family: str, letters: set[str]) -> set[str]:
    """Those of the letters that a family of fonts has; none if it cannot be read."""
    try:
        font = get_font(findfont(FontProperties(family=[family]), fallback_to_default=False))
        return {letter for letter in letters if font.get_char_index(ord(letter))}
    except (OSError, RuntimeError, ValueError):
        return set()
