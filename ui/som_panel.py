"""On a SOM result: from a unit or cluster to its pattern, and from a place to its unit."""

from __future__ import annotations

from functools import partial

import numpy as np
from qgis.PyQt.QtWidgets import QComboBox

from ..algorithms.framework.features import Features
from ..core.methods.som.stability import unstable
from ..gis.geometry.grid import Grid
from ..reports.explorer import lattice_plot
from ..results.sidecar import SomView
from .bands import Bands
from .canvas import Overlay
from .cell_history import HistoryPanel
from .panel import label
from .plot import Plot
from .readings import sentence_at
from .subjects import Subject


class SomPanel(HistoryPanel):
    def __init__(self, layer_id: str, subject: Subject, overlay: Overlay) -> None:
        super().__init__(layer_id, subject, overlay)
        self._view: SomView = subject.content
        self.unit: int | None = None
        self.plot, self.scope = Plot(), QComboBox()
        self.scope.addItems(["Show the whole cluster", "Show one unit"])
        self.scope.currentIndexChanged.connect(lambda _: self._choose(self.unit))
        self.plot.clicked.connect(self._choose_at)
        self.bands, self.sentence, self.series = Bands(layer_id, subject), label(), Plot()
        self.bands.box.currentIndexChanged.connect(self.show_again)
        # The base points are the first stack's, and this layer may be on another's grid.
        self._base = Grid(**self._view.parts[0].grid) if self._view.parts else self.grid
        self.rows.addWidget(self.bands)
        self.rows.addWidget(self.scope)
        self.part = QComboBox()
        self.part.addItems([part.label for part in self._view.parts])
        self.part.currentIndexChanged.connect(lambda _: self._choose(self.unit))
        self.rows.addWidget(self.part)
        self.part.setVisible(bool(self._view.parts))
        self.rows.addWidget(self.status)
        self.rows.addWidget(self.plot, 1)
        self.rows.addWidget(self.sentence)
        self.rows.addWidget(self.remark)
        self.rows.addWidget(self.series, 1)
        self.series.hide()
        self._choose(None)

    @property
    def exported(self) -> Plot:
        """The series after a click on the map, and else the lattice."""
        return self.plot if self.series.empty else self.series

    def draw_history(self) -> None:
        self.plot_history(self.series, self.subject.meaning)
        self.series.setHidden(self.series.empty)

    def _choose_at(self, x: float, y: float) -> None:
        distances = np.hypot(*(self._view.assignment.lattice.positions - (x, y)).T)
        self.overlay.clear()
        self.forget_history()
        self.sentence.clear()
        self._choose(int(distances.argmin()) if distances.min() < 0.71 else None)

    def show_cell(self, cell: int) -> None:
        if cell < 0:
            self.forget_history()
            self.sentence.setText("That place is off the map.")
        else:
            self.cell = cell
            words = sentence_at(self.subject, cell, self.bands.box.currentIndex())
            self.sentence.setText(f"{self.place_words()}. {words}")
            self.read_history()
            cell = self.place().cell(self._base)
        found = np.flatnonzero(self._view.cells == cell)
        self._choose(int(self._view.assignment.units[found[0]]) if len(found) else None)

    def _choose(self, unit: int | None) -> None:
        self.unit, view, found = unit, self._view, self._view.assignment
        units, doubtful = np.empty(0, int), unstable(view.stability)
        if unit is None:
            self.overlay.clear()
            self.status.setText(
                "Click a unit to map its pattern, or click the map to find a place's unit."
                + " Pale clusters, in brackets, are unstable and may be chance."
                * bool(doubtful.any())
            )
        else:
            cluster, single = found.unit_clusters[unit], self.scope.currentIndex() == 1
            units = np.array([unit]) if single else np.flatnonzero(found.unit_clusters == cluster)
            name, members = (
                f"unit {unit + 1}" if single else f"cluster {cluster + 1}",
                np.isin(found.units, units),
            )
            self.status.setText(
                f"Unit {unit + 1} is in cluster {cluster + 1}. The base region of {name} has "
                f"{members.sum():,} cells ({found.unit_percent[units].sum():.1f}%)."
                + _stability_words(cluster, view.stability[cluster], doubtful[cluster])
            )
            with self.explaining():
                self._show_pattern(units, f"Pattern of {name}")
                self.overlay.outline(self._base, view.cells[members])
        drawing = partial(lattice_plot, found, doubtful, units)
        self.plot.display(drawing, Features(found.unit_summary()))

    def _show_pattern(self, units: np.ndarray, name: str) -> None:
        view = self._view
        if view.parts:
            part = view.parts[self.part.currentIndex()]
            pattern = view.pattern(units, part)
            self.overlay.show_map(Grid(**part.grid), part.cells, pattern, f"{name} in {part.label}")
        else:
            self.overlay.show_map(self.grid, view.cells, view.pattern(units), name)


def _stability_words(cluster: int, percent: float, doubtful: bool) -> str:
    if np.isnan(percent):
        return ""
    verdict = "is unstable and may be chance" if doubtful else "holds"
    return f" Cluster {cluster + 1} {verdict}: its stability is {percent:.0f}%."
