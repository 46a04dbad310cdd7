"""What a map sheet shows, as plain data: for matplotlib and for a QGIS print layout alike."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_lowercase

import numpy as np

from ..results.colours import NO_DATA
from ..results.looks import Look
from .frames import Cells, Frame, deepest

# Width and greatest height in mm. Paper may be turned; a journal's figure is cut to its height.
PAPERS = {"A4": (210.0, 297.0), "letter": (215.9, 279.4)}
SIZES = {**PAPERS, "one column": (89.0, 230.0), "two columns": (183.0, 230.0)}


@dataclass(frozen=True, eq=False)
class Panel:
    """`values` and `dots` have one for each cell of the grid. Bands count from 1.

    `label` goes by the colour bar of its `look`.

    `dots` is true where significant. It is None, and `test_band` 0, if the band has no test.
    """

    band: int
    caption: str
    values: np.ndarray
    look: Look
    label: str
    dots: np.ndarray | None = None
    test_band: int = 0


@dataclass(frozen=True, eq=False)
class Sheet:
    """`cells` have data in some panel, and `frame` holds them.

    `test_path` is the raster of significance that the panels' dots come from, if any.
    `blank` is what grey means. Classes are `numbered` if there are too many to know by colour.
    """

    title: str
    period: str
    method: str
    credit: str
    panels: Sequence[Panel]
    grid: Cells
    cells: np.ndarray
    frame: Frame
    test_path: str = ""
    rate: str = ""
    index: str = ""
    note: str = ""
    blank: str = "no data"
    numbered: bool = False

    @property
    def look(self) -> Look:
        """The first panel's. Only looks of steps differ between panels."""
        return self.panels[0].look

    @property
    def bars(self) -> list[tuple[Look, str]]:
        """Each colour bar's look and label. Several are told apart by their panels' letters."""
        pairs = [(one.look, one.label) for one in self.panels if one.look.kind == "steps"]
        bars = [pair for place, pair in enumerate(pairs) if pair not in pairs[:place]]
        if len(bars) < 2:
            return bars
        letters = ([one for one, own in zip(ascii_lowercase, pairs) if own == bar] for bar in bars)
        return [(look, f"({', '.join(own)}) {label}") for (look, label), own in zip(bars, letters)]

    @property
    def notes(self) -> list[str]:
        """The paragraphs at the foot."""
        tested = [panel.dots for panel in self.panels if panel.dots is not None]
        rate = f" at a false discovery rate of {self.rate}" if self.rate else ""
        marks = [self.note] if self.note else []
        if any(dots.any() for dots in tested):
            marks.append(f"Dots mark the cells that are significant{rate}.")
        elif tested:
            marks.append(f"No cell is significant{rate}.")
        texts = {"Method": self.method, "Data": self.credit, "Index": self.index}
        return [*marks, *(f"{topic}: {text}" for topic, text in texts.items() if text)]

    @property
    def texts(self) -> list[str]:
        captions = (text for panel in self.panels for text in (panel.caption, panel.label))
        return [self.title, self.period, self.blank, *captions, *self.look.labels, *self.notes]

    @property
    def blank_keys(self) -> list[tuple[str, str]]:
        """The key to grey, if any cell is."""
        return [(NO_DATA, self.blank)] * any(np.isnan(one.values).any() for one in self.panels)

    @property
    def keys(self) -> list[tuple[str, str]]:
        """For a look of classes: the colour and label of each that is on the sheet."""
        look = self.look
        return [
            (colour, label)
            for value, colour, label in zip(look.values, look.colours, look.legend())
            if any((panel.values == value).any() for panel in self.panels)
        ]

    def numbers(self, panel: Panel) -> list[tuple[str, int]]:
        """Each numbered class, and the cell deepest inside it."""
        found, values = [], panel.values.reshape(self.grid.shape)
        _, _, _, top, _, step = self.grid.geotransform
        y = top + step * (np.arange(len(values))[:, None] + 0.5)
        shown = (y >= self.frame.south) & (y <= self.frame.north)  # a polar map is of one half
        for value in self.look.values if self.numbered else ():
            if (inside := (values == value) & shown).any():
                found.append((f"{value:g}", deepest(inside)))
        return found
