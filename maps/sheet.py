"""What a map sheet shows, as plain data. `page_plan` works out where it goes on the page.

Places are in the frame's coordinates, as `drawing_parts` describes them.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np

from ..core.timeline import Timeline
from ..results import colours
from ..results.looks import Look
from .drawing_parts import Lines, Markers, Part, Polygons, on_paper
from .frames import Cells, Frame
from .graticule import Line

# Width and greatest height in mm. Paper may be turned; a journal's figure is cut to its height.
PAPERS = {"A4": (210.0, 297.0), "letter": (215.9, 279.4)}
SIZES = {**PAPERS, "one column": (89.0, 230.0), "two columns": (183.0, 230.0)}
NO_POINTS = np.empty((0, 2))


class Key(NamedTuple):
    """An entry of a legend. Its symbol is drawn as the part `sample` is, but for the places."""

    sample: Lines | Markers | Polygons | None
    label: str

    @classmethod
    def of_colour(cls, colour: str, label: str) -> Key:
        """The key to an area's colour."""
        return cls(Polygons((), on_paper(colour), colours.INK), label)


class Overlay(NamedTuple):
    """Vector parts to draw over a map's cells.

    has_specks: whether lines that are too small to make out are left off, as tiny islands are.
    """

    name: str
    parts: Sequence[Part]
    has_specks: bool = False


class Contour(NamedTuple):
    """The lines of one value, and that value as their label."""

    label: str
    lines: Lines


class Place(NamedTuple):
    """A text for a place on the map. It goes beside the place if that has a symbol."""

    text: str
    x: float
    y: float
    has_symbol: bool = False


@dataclass(frozen=True, eq=False)
class SeriesPlot:
    """A series over time, filled above and below zero.

    meaning: what the data are of, which chooses the colours of the fill.
    index: a series on the same dates and the same scale, to draw over it as a line.
    index_label: the key to that line, or without one the reason why.
    index_name: what the foot credits it as.
    events: for bars in place of the fill, each kind's key and its rows. Other rows are grey.
    """

    label: str
    timeline: Timeline
    values: np.ndarray
    meaning: str = ""
    index: np.ndarray | None = None
    index_label: str = ""
    events: Sequence[tuple[Key, np.ndarray]] = ()
    index_name: str = ""


@dataclass(frozen=True, eq=False)
class Panel:
    """One map of a sheet. Each array has a value for every cell of the grid.

    band: the raster's band that it shows, counted from 1.
    values: all NaN for a vector result, which the sheet's overlays draw.
    label: the text by the colour bar of its `look`.
    dots: flags the cells that are significant. None if the band has no test.
    no_result: flags the cells that were analysed and have no value. None if that is not known.
    overlays: its own, which go over those of the sheet.
    plot: the series to draw under the map.
    """

    band: int
    caption: str
    values: np.ndarray
    look: Look
    label: str
    dots: np.ndarray | None = None
    no_result: np.ndarray | None = None
    contours: Sequence[Contour] = ()
    overlays: Sequence[Overlay] = ()
    places: Sequence[Place] = ()
    plot: SeriesPlot | None = None

    @property
    def colour_bars(self) -> list[tuple[Look, str]]:
        """The steps and the label of each colour bar that it needs."""
        if self.look.kind == "steps":
            return [(self.look, self.label)]
        return self.look.ramp_bars()

    @property
    def class_keys(self) -> list[tuple[str, str]]:
        """The colour and label of each class that is on the map, and in no colour bar."""
        return _class_keys([self])


@dataclass(frozen=True, eq=False)
class Sheet:
    """The maps and texts of one page.

    period: the line under the title, with the dates and the pairing.
    notes: the paragraphs at the foot.
    cells: the numbers of the cells that were analysed or have a value. The `frame` holds them.
    overlays: those of every panel, the lowest first.
    keys: to all but the panels' own colours, such as grey, the dots and the overlays.
    plot: a series that belongs to all panels.
    ground: the colour of a map where it has no cell.
    grid_lines: the graticule of a projected grid.
    """

    title: str
    period: str
    notes: Sequence[str]
    panels: Sequence[Panel]
    grid: Cells
    cells: np.ndarray
    frame: Frame
    warnings: Sequence[str] = ()
    overlays: Sequence[Overlay] = ()
    keys: Sequence[Key] = ()
    plot: SeriesPlot | None = None
    ground: str = colours.NO_DATA
    grid_lines: Sequence[Line] = ()

    @property
    def look(self) -> Look:
        """The first panel's look."""
        return self.panels[0].look

    @property
    def has_own_keys(self) -> bool:
        """Whether no two panels share their colours, so that each has its key under it."""
        scales = _distinct([(panel.look, panel.label) for panel in self.panels])
        return len(scales) == len(self.panels)

    @property
    def has_common_bars(self) -> bool:
        """Whether all panels have the same colour bars."""
        return all(panel.colour_bars == self.panels[0].colour_bars for panel in self.panels)

    @property
    def colour_bars(self) -> list[tuple[Look, str]]:
        """Each colour bar's look and label. One that only some panels have names their letters."""
        return self.colour_bars_of(self.panels)

    def colour_bars_of(self, chosen: Sequence[Panel]) -> list[tuple[Look, str]]:
        """Those of the `colour_bars` that some of the panels need."""
        bars = []
        for bar in _distinct([bar for panel in chosen for bar in panel.colour_bars]):
            look, label = bar
            panels = zip(ascii_lowercase, self.panels)
            letters = [letter for letter, panel in panels if bar in panel.colour_bars]
            if len(letters) < len(self.panels):
                label = f"({', '.join(letters)}) {label}"
            bars.append((look, label))
        return bars

    @property
    def class_keys(self) -> list[tuple[str, str]]:
        """The colour and label of each class that is on the sheet, and in no colour bar."""
        return _class_keys(self.panels)

    @property
    def texts(self) -> list[str]:
        """Every text that may come from a user or a result, which is all but the axes' numbers."""
        texts = [self.title, self.period, *self.warnings]
        for panel in self.panels:
            texts.append(panel.caption)
            texts += [label for _, label in panel.colour_bars]
            texts += [place.text for place in panel.places]
        for plot in (self.plot, *(panel.plot for panel in self.panels)):
            if plot:
                texts += [plot.label, plot.index_label, *(key.label for key, _ in plot.events)]
        texts += [label for _, label in self.class_keys]
        texts += [key.label for key in self.keys]
        return [text for text in (*texts, *self.notes) if text]


def _distinct(scales: Sequence[tuple[Look, str]]) -> list[tuple[Look, str]]:
    """Each once, in their order. Looks hold lists, so they cannot go in a set."""
    return [scale for number, scale in enumerate(scales) if scale not in scales[:number]]


def _class_keys(panels: Sequence[Panel]) -> list[tuple[str, str]]:
    keys = []
    for look, _ in _distinct([(panel.look, "") for panel in panels]):
        if look.kind == "steps":
            continue
        single_classes = set(look.single_classes())
        values = np.concatenate([np.unique(panel.values) for panel in panels if panel.look == look])
        on_map = set(values[~np.isnan(values)].tolist())
        for value, colour, label in zip(look.values, look.colours, look.legend()):
            if value in on_map and (colour, label) in single_classes:
                keys.append((colour, label))
    return list(dict.fromkeys(keys))
