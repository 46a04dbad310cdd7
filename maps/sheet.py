"""What a map sheet shows, as plain data. `page_plan` works out where it goes on the page."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_lowercase

import numpy as np

from ..results.colours import NO_DATA
from ..results.looks import Look
from .frames import Cells, Frame
from .placement import deepest_cell

# Width and greatest height in mm. Paper may be turned; a journal's figure is cut to its height.
PAPERS = {"A4": (210.0, 297.0), "letter": (215.9, 279.4)}
SIZES = {**PAPERS, "one column": (89.0, 230.0), "two columns": (183.0, 230.0)}


@dataclass(frozen=True, eq=False)
class Panel:
    """One map of a sheet.

    band: the raster's band that it shows, counted from 1.
    values: one for each cell of the grid.
    label: the text by the colour bar of its `look`.
    dots: true for each cell that is significant, or None if the band has no test.
    """

    band: int
    caption: str
    values: np.ndarray
    look: Look
    label: str
    dots: np.ndarray | None = None
    no_result: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Sheet:
    """The maps and texts of one page.

    cells: the numbers of the cells that have data in some panel. The `frame` holds them.
    rate: the false discovery rate of the test that the panels' dots come from, if any.
    index: the climate index that the result was found with, if any.
    note: a paragraph that the foot begins with.
    blank: what grey means.
    numbered: whether classes have their numbers on the map, being too many to know by colour.
    """

    title: str
    period: str
    method: str
    credit: str
    panels: Sequence[Panel]
    grid: Cells
    cells: np.ndarray
    frame: Frame
    rate: str = ""
    index: str = ""
    note: str = ""
    blank: str = "no data"
    numbered: bool = False
    warnings: Sequence[str] = ()
    ground: str = NO_DATA

    @property
    def look(self) -> Look:
        """The first panel's look. Only looks of steps differ between panels."""
        return self.panels[0].look

    @property
    def colour_bars(self) -> list[tuple[Look, str]]:
        """Each colour bar's look and label. Several are told apart by their panels' letters."""
        panel_bars = [
            (panel.look, panel.label) for panel in self.panels if panel.look.kind == "steps"
        ]
        distinct = [bar for n, bar in enumerate(panel_bars) if bar not in panel_bars[:n]]
        if len(distinct) < 2:
            return distinct
        lettered = []
        for look, label in distinct:
            letters = [
                letter for letter, bar in zip(ascii_lowercase, panel_bars) if bar == (look, label)
            ]
            lettered.append((look, f"({', '.join(letters)}) {label}"))
        return lettered

    @property
    def notes(self) -> list[str]:
        """The paragraphs at the foot."""
        paragraphs = [self.note] if self.note else []
        tests = [panel.dots for panel in self.panels if panel.dots is not None]
        rate = f" at a false discovery rate of {self.rate}" if self.rate else ""
        if any(dots.any() for dots in tests):
            paragraphs.append(f"Dots mark the cells that are significant{rate}.")
        elif tests:
            paragraphs.append(f"No cell is significant{rate}.")
        sources = {"Method": self.method, "Data": self.credit, "Index": self.index}
        return paragraphs + [f"{topic}: {text}" for topic, text in sources.items() if text]

    @property
    def texts(self) -> list[str]:
        """Every text that may come from a user, for choosing fonts that have its letters."""
        texts = [self.title, self.period, self.blank]
        for panel in self.panels:
            texts += [panel.caption, panel.label]
        return [*texts, *self.look.labels, *self.notes]

    @property
    def blank_keys(self) -> list[tuple[str, str]]:
        """The colour and label of the key to grey, if any cell is grey."""
        if any(np.isnan(panel.values).any() for panel in self.panels):
            return [(NO_DATA, self.blank)]
        return []

    @property
    def class_keys(self) -> list[tuple[str, str]]:
        """For a look of classes, the colour and label of each class that is on the sheet."""
        look = self.look
        return [
            (colour, label)
            for value, colour, label in zip(look.values, look.colours, look.legend())
            if any((panel.values == value).any() for panel in self.panels)
        ]

    def class_numbers(self, panel: Panel) -> list[tuple[str, int]]:
        """The number to write on each class of a panel, and the cell deepest inside the class."""
        if not self.numbered:
            return []
        classes = panel.values.reshape(self.grid.shape)
        _, _, _, north, _, row_step = self.grid.geotransform
        y = north + row_step * (np.arange(len(classes))[:, None] + 0.5)
        in_frame = (y >= self.frame.south) & (y <= self.frame.north)  # a polar map shows one half
        numbers = []
        for value in self.look.values:
            inside = (classes == value) & in_frame
            if inside.any():
                numbers.append((f"{value:g}", deepest_cell(inside)))
        return numbers
