"""On a SOM result: from a unit or cluster to its pattern, and from a place to its unit."""

from __future__ import annotations

from functools import partial

import numpy as np
from qgis.PyQt.QtWidgets import QComboBox

from ..algorithms.framework.features import Features
from ..core.formats.companion import SomView
from ..core.som.stability import unstable
from ..gis.geometry.grid import Grid
from ..reports.explorer import lattice_plot
from .canvas import Overlay
from .panel import Panel
from .plot import Plot
from .subjects import Subject


class SomPanel(Panel):
    def __init__(self, layer_id: str, subject: Subject, overlay: Overlay) -> None:
        super().__init__(layer_id, subject, overlay)
        self._view: SomView = subject.content
        self.unit: int | None = None
        self.plot, self.scope = Plot(), QComboBox()
        self.scope.addItems(["Show the whole cluster", "Show one unit"])
        self.scope.currentIndexChanged.connect(lambda _: self._choose(self.unit))
        self.plot.clicked.connect(self._choose_at)
        self.rows.addWidget(self.scope)
        self.part = QComboBox()
        self.part.addItems([part.label for part in self._view.parts])
        self.part.currentIndexChanged.connect(lambda _: self._choose(self.unit))
        self.rows.addWidget(self.part)
        self.part.setVisible(bool(self._view.parts))
        self.rows.addWidget(self.status)
        self.rows.addWidget(self.plot, 1)
        self._choose(None)

    def _choose_at(self, x: float, y: float) -> None:
        distances = np.hypot(*(self._view.assignment.lattice.positions - (x, y)).T)
        self.overlay.clear()
        self._choose(int(distances.argmin()) if distances.min() < 0.71 else None)

    def show_cell(self, cell: int) -> None:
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
                self.overlay.outline(self.grid, view.cells[members])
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
