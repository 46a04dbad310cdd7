"""The panel of a SOM: from a unit or cluster to its pattern, and from a place to its unit."""

from __future__ import annotations

from functools import partial

import numpy as np
from qgis.PyQt.QtWidgets import QComboBox, QHBoxLayout

from ..algorithms.framework.features import Features
from ..core.methods.som.stability import unstable
from ..core.units.numbers import number_words, percent_words
from ..gis.geometry.grid import Grid
from ..gis.read.cell_status import cell_status
from ..reports.explorer import lattice_plot
from ..results import looks
from ..results.description import Description
from ..results.exploring import Area
from ..results.live_maps import LiveMap
from ..results.sidecar import SomView
from .band_chooser import BandChooser
from .cell_history import HistoryPanel
from .overlay import Overlay
from .panel import keep_narrow
from .plot import Plot
from .subjects import Subject

_SCOPES = ("Show the whole cluster", "Show one unit")
_UNIT_SCOPE = 1  # the index of the second
# Adjacent units are 1 apart, so no point of a unit is farther from its centre than √½.
_UNIT_RADIUS = 0.71
_LEAST_PLOT_HEIGHT = 90  # pixels


class SomPanel(HistoryPanel):
    """The SOM's lattice, and a clicked cell's value and series.

    A unit is chosen by a click on the lattice, or on one of its base points on the map. The map
    then shows the pattern and the base region of that unit, or of its cluster.

    plot: the lattice.
    series_plot: the clicked cell's series.
    part_box: for a map of several stacks or lags, the one in which the pattern is shown.
    """

    PURPOSE = "to find a place's unit and its series"

    def __init__(self, layer_id: str, subject: Subject, overlay: Overlay) -> None:
        super().__init__(layer_id, subject, overlay)
        self._view: SomView = subject.content
        self._chosen_unit: int | None = None
        self._is_cluster_unstable = unstable(self._view.stability)
        # The base points are the first stack's, and this layer may be on another's grid.
        parts = self._view.parts
        self._base_grid = Grid(**parts[0].grid) if parts else self.grid

        self.bands = BandChooser(layer_id, subject)
        self.scope_box = QComboBox()
        self.scope_box.addItems(_SCOPES)
        self.part_box = QComboBox()
        self.part_box.addItems([part.label for part in parts])
        self.plot = Plot()
        self._lay_out()

        self.bands.box.currentIndexChanged.connect(self.show_again)
        self.scope_box.currentIndexChanged.connect(self._choose_again)
        self.part_box.currentIndexChanged.connect(self._choose_again)
        self.plot.clicked.connect(self._choose_on_lattice)

    def _lay_out(self) -> None:
        choices = QHBoxLayout()
        for box in (self.scope_box, self.part_box):
            keep_narrow(box)
            choices.addWidget(box)
        # In a low dock, the two plots share the room that one would have.
        self.plot.setMinimumHeight(_LEAST_PLOT_HEIGHT)
        self.series_plot.setMinimumHeight(_LEAST_PLOT_HEIGHT)
        paragraphs = [self.sentence, self.status, self.remark]
        plots = [self.plot, self.series_plot, self.back_button]
        self.lay_out([self.bands, choices], paragraphs, plots)
        # Only once it has a parent, or a visible widget would open as a window.
        self.part_box.setVisible(bool(self._view.parts))
        self.series_plot.hide()

    @property
    def plot_to_export(self) -> Plot:
        """The series after a click on the map, and else the lattice."""
        return self.plot if self.series_plot.empty else self.series_plot

    def clear(self) -> None:
        """Choose no unit either."""
        super().clear()
        self._choose_unit(None)

    def show_cell(self, cell: int) -> None:
        """Give a cell's value in a sentence, start to read its series, and choose its unit."""
        super().show_cell(cell)
        if cell < 0:
            self._choose_unit(None)
            return
        base_cell = self.place().cell(self._base_grid)
        self._choose_unit(self._unit_of(base_cell))

    def show_area(self, area: Area) -> None:
        """Speak of the layer's own values in an area, which no unit's pattern may then hide."""
        self._choose_unit(None)
        if len(area.cells):
            self.overlay.outline(self.grid, area.cells)
        super().show_area(area)

    def draw_history(self) -> None:
        """Plot the clicked cell's series. With none, the lattice gets its room."""
        self.plot_history(self.series_plot, self.subject.meaning)
        self.series_plot.setHidden(self.series_plot.empty)

    def _unit_of(self, base_cell: int) -> int | None:
        """The unit of a cell of the base points' grid; None if the cell is no base point."""
        base_points = np.flatnonzero(self._view.cells == base_cell)
        if len(base_points) == 0:
            return None
        return int(self._view.assignment.units[base_points[0]])

    def _choose_on_lattice(self, x: float, y: float) -> None:
        """Choose the unit at a point of the lattice, or none if the point is outside it."""
        unit_x, unit_y = self._view.assignment.lattice.positions.T
        distances = np.hypot(unit_x - x, unit_y - y)
        nearest_unit = int(distances.argmin())
        is_on_lattice = distances[nearest_unit] < _UNIT_RADIUS
        self.clear()
        self._choose_unit(nearest_unit if is_on_lattice else None)

    def _choose_again(self, *_: object) -> None:
        self.hide_date()
        self._choose_unit(self._chosen_unit)

    def _choose_unit(self, unit: int | None) -> None:
        """Show a unit or its cluster in words, on the map and on the lattice. None shows none."""
        self._chosen_unit = unit
        if unit is None:
            units = np.empty(0, int)
            self.overlay.clear()
            self.status.setText(self._instructions())
        else:
            units, name = self._units_in_scope(unit)
            self._show_units(unit, units, name)
        assignment = self._view.assignment
        drawing = partial(lattice_plot, assignment, self._is_cluster_unstable, units)
        self.plot.display(drawing, Features(assignment.unit_summary()))

    def _instructions(self) -> str:
        text = "Click a unit of the lattice to map its pattern."
        if self._is_cluster_unstable.any():
            text += " Pale clusters, in brackets, are unstable and may be chance."
        return text

    def _units_in_scope(self, unit: int) -> tuple[np.ndarray, str]:
        """The unit alone or all those of its cluster, as the user has chosen, and their name."""
        if self.scope_box.currentIndex() == _UNIT_SCOPE:
            return np.array([unit]), f"unit {unit + 1}"
        unit_clusters = self._view.assignment.unit_clusters
        cluster = unit_clusters[unit]
        return np.flatnonzero(unit_clusters == cluster), f"cluster {cluster + 1}"

    def _show_units(self, chosen_unit: int, units: np.ndarray, name: str) -> None:
        """Describe the base region of some units, outline it, and map their pattern."""
        assignment = self._view.assignment
        cluster = assignment.unit_clusters[chosen_unit]
        in_region = np.isin(assignment.units, units)
        region_cells = self._view.cells[in_region]
        area_percent = assignment.unit_percent[units].sum()
        self.status.setText(
            f"Unit {chosen_unit + 1} is in cluster {cluster + 1}. The base region of {name} has "
            f"{len(region_cells):,} cells ({number_words(area_percent, 2, '%')})."
            f"{self._stability_words(cluster)}"
        )
        with self.showing_errors():
            self._map_pattern(units, f"Pattern of {name}")
            self.overlay.outline(self._base_grid, region_cells)

    def _stability_words(self, cluster: int) -> str:
        """A sentence, with a space before it. It is empty if the stability was not measured."""
        percent = self._view.stability[cluster]
        if np.isnan(percent):
            return ""
        is_unstable = self._is_cluster_unstable[cluster]
        verdict = "is unstable and may be chance" if is_unstable else "holds"
        return f" Cluster {cluster + 1} {verdict}: its stability is {percent_words(percent)}."

    def _map_pattern(self, units: np.ndarray, name: str) -> None:
        view = self._view
        grid = self.grid
        cells = view.cells
        part = None
        if view.parts:
            part = view.parts[self.part_box.currentIndex()]
            grid = Grid(**part.grid)
            cells = part.cells
            name = f"{name} in {part.label}"
        pattern = view.pattern(units, part)
        of_run = self.subject.description
        description = Description(
            title=name,
            heading=f"{of_run.heading or of_run.title}. {name}" if of_run.title else "",
            measures=["mean correlation"],
            meaning=self.subject.meaning,
            looks=[looks.diverging(1)(pattern, self.subject.meaning)],
            dates=of_run.dates,
            period=of_run.period,
            pairing=of_run.pairing,
            test=of_run.test,
            warnings=of_run.warnings,
            note=self._stability_words(view.assignment.unit_clusters[units[0]]).strip(),
            method=of_run.method,
            credit=of_run.credit,
        )
        order = np.argsort(cells)
        # The layer tells which cells of its own stack had data, and nothing of another's.
        has_data = None if part else cell_status(self.layer.source(), 0).analysed
        live_map = LiveMap(
            grid, cells[order], pattern[order], "mean r", description, has_data=has_data
        )
        self.overlay.show_map(live_map)
