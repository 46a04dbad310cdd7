"""What a map sheet shows, as plain data: for matplotlib and for a QGIS print layout alike."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .frames import Cells, Frame
from .looks import Look

# Width and greatest height in mm. Paper may be turned; a journal's figure is cut to its height.
PAPERS = {"A4": (210.0, 297.0), "letter": (215.9, 279.4)}
SIZES = {**PAPERS, "one column": (89.0, 230.0), "two columns": (183.0, 230.0)}


@dataclass(frozen=True, eq=False)
class Panel:
    """`values` and `dots` have one for each cell of the grid. Bands count from 1.

    `dots` is true where significant. It is None, and `test_band` 0, if the band has no test.
    """

    band: int
    caption: str
    values: np.ndarray
    dots: np.ndarray | None = None
    test_band: int = 0


@dataclass(frozen=True, eq=False)
class Sheet:
    """`label` goes by the colour bar. `cells` have data in some panel, and `frame` holds them.

    `test_path` is the raster of significance that the panels' dots come from, if any.
    """

    title: str
    period: str
    method: str
    credit: str
    label: str
    look: Look
    panels: Sequence[Panel]
    grid: Cells
    cells: np.ndarray
    frame: Frame
    test_path: str = ""
    rate: str = ""

    @property
    def notes(self) -> list[str]:
        """The paragraphs at the foot."""
        tested = [panel.dots for panel in self.panels if panel.dots is not None]
        rate = f" at a false discovery rate of {self.rate}" if self.rate else ""
        marks = []
        if any(dots.any() for dots in tested):
            marks.append(f"Dots mark the cells that are significant{rate}.")
        elif tested:
            marks.append(f"No cell is significant{rate}.")
        texts = {"Method": self.method, "Data": self.credit}
        return [*marks, *(f"{topic}: {text}" for topic, text in texts.items() if text)]

    @property
    def texts(self) -> list[str]:
        captions = (panel.caption for panel in self.panels)
        return [self.title, self.period, self.label, *captions, *self.look.labels, *self.notes]

    @property
    def keys(self) -> list[tuple[str, str]]:
        """For a look of classes: the colour and label of each that is on the sheet."""
        look = self.look
        return [
            (colour, label)
            for value, colour, label in zip(look.values, look.colours, look.legend())
            if any((panel.values == value).any() for panel in self.panels)
        ]
