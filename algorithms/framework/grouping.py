"""Handing a finished run, and then its layers as QGIS loads them, to the desktop.

The desktop's list of results listens to `arrivals`, and makes a group of each run's layers. Where
there is no desktop, nothing listens.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from qgis.core import QgsMapLayer, QgsProcessingAlgorithm, QgsProcessingContext, QgsProject
from qgis.PyQt.QtCore import QObject, pyqtSignal

from .unwrapping import plain_value

# Heights in the group, of which the greater lie on top.
OVERLAY_HEIGHT = 9  # outlines and dots
UNDERLAY_HEIGHT = -998  # the cells that were analysed and have no result
TABLE_HEIGHT = -999


class Arrivals(QObject):
    """Signals that may be emitted on any thread.

    finished: a `Group`, when its run has written all its files.
    loaded: a `Group`, the name of one of its outputs, and the id of that output's layer.
    """

    finished = pyqtSignal(object)
    loaded = pyqtSignal(object, str, str)


arrivals = Arrivals()


@dataclass(eq=False)
class Group:
    """What a run has made, and how its layers are to be arranged.

    title: the group's name. Without one, it takes the main layer's.
    heights: the height of each output that QGIS is to load.
    main: the output that is expanded and selected, and that lies just under the overlays.
    hidden: the outputs whose layers are switched off.

    `announce` adds the rest:

    run, algorithm: the run's id, and its algorithm's id within the provider.
    values: the inputs that were set, as QGIS passed them, but with expressions evaluated.
    uris: what opens each output. For a table in memory, that is its layer's id.
    files: every file that the run wrote, whether or not it is an output.
    """

    title: str
    heights: Mapping[str, int]
    main: str
    hidden: Sequence[str]
    run: str = ""
    algorithm: str = ""
    values: dict[str, Any] = field(default_factory=dict)
    uris: Mapping[str, str] = field(default_factory=dict)
    files: Sequence[str] = ()

    def announce(
        self,
        run: str,
        algorithm: QgsProcessingAlgorithm,
        parameters: Mapping[str, Any],
        context: QgsProcessingContext,
        uris: Mapping[str, str],
        files: Sequence[str],
    ) -> None:
        """Tell the desktop that the run has finished. This touches no layer."""
        self.run = run
        self.algorithm = algorithm.name()
        self.uris = dict(uris)
        self.files = list(files)
        for definition in algorithm.parameterDefinitions():
            value = plain_value(parameters.get(definition.name()), context)
            if value is not None and not definition.isDestination():
                self.values[definition.name()] = value
        arrivals.finished.emit(self)

    def add(self, output: str, layer: QgsMapLayer, project: QgsProject | None) -> None:
        """Tell the desktop that QGIS has loaded an output."""
        if project is not None and output in self.heights:
            arrivals.loaded.emit(self, output, layer.id())

    def from_top(self) -> list[str]:
        """The outputs to be loaded: the overlays, then the main one, then the others by height."""

        def rank(output: str) -> tuple[bool, bool, int]:
            height = self.heights[output]
            return height < OVERLAY_HEIGHT, output != self.main, -height

        return sorted(self.heights, key=rank)
