"""On a SATA, EOT or EOF result: its components one by one and lag by lag, against any index."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import partial

import numpy as np
from qgis.core import QgsMapLayerProxyModel, QgsRasterLayer, QgsRuleBasedRenderer
from qgis.gui import QgsMapLayerComboBox
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QComboBox, QFormLayout

from ..algorithms.framework import styles
from ..algorithms.framework.features import Features
from ..algorithms.framework.layers import table_source
from ..algorithms.framework.month_names import languages
from ..core.indices.table import IndexTable
from ..core.methods.matching.compare import Matching, compare_indices
from ..core.methods.matching.match import Match
from ..core.names import distinct
from ..gis.read.tables import read_table
from ..reports.explorer import component_plot
from ..results.exploring import History
from ..results.sidecar import ModesView
from .canvas import Overlay, show_band, shown_band
from .cell_history import HistoryPanel
from .panel import label, stepper
from .plot import Plot
from .readings import sentence_at
from .subjects import Subject, layers_of_run


class ModesPanel(HistoryPanel):
    def __init__(self, layer_id: str, subject: Subject, overlay: Overlay) -> None:
        super().__init__(layer_id, subject, overlay)
        self._view: ModesView = subject.content
        self._components = self._view.components
        if subject.description.of_response and subject.provenance.index:
            self._components = subject.provenance.index  # the response's own, on its dates
        self._index: IndexTable | None = None
        self._match: Match | None = None
        self._matches: dict[str, list[Match]] = {}  # by the index's column
        self.plot, self.component, self.column = Plot(), QComboBox(), QComboBox()
        self.verdict, self.sentence = label(), label()
        for row, (title, _, doubtful) in enumerate(self._view.verdicts):
            self.component.addItem(title)
            if doubtful:
                self.component.setItemData(row, QColor("gray"), Qt.ItemDataRole.ForegroundRole)
        self.lag, self._each = QComboBox(), max(self.layer.bandCount() // self.component.count(), 1)
        for band in range(self._each):
            self.lag.addItems(re.findall(r"lag -?\d+$", self.layer.bandName(band + 1)))
        shown = divmod(shown_band(self.layer) - 1, self._each)
        self.component.setCurrentIndex(shown[0])
        self.lag.setCurrentIndex(shown[1])
        self.table = QgsMapLayerComboBox()
        self.table.setFilters(QgsMapLayerProxyModel.Filter.NoGeometry)
        self.table.setAllowEmptyLayer(True)
        self.table.setLayer(None)
        form = QFormLayout()
        for box in (self.component, self.table, self.column):
            box.setSizeAdjustPolicy(
                QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
            )
        form.addRow("Index", self.table)
        form.addRow("Column", self.column)
        self.rows.addLayout(stepper(self.component, partial(_step, self.component)))
        if self.lag.count():
            self.rows.addLayout(stepper(self.lag, partial(_step, self.lag)))
        self.rows.addWidget(self.verdict)
        self.rows.addWidget(self.sentence)
        self.rows.addWidget(self.remark)
        self.rows.addLayout(form)
        self.rows.addWidget(self.status)
        self.rows.addWidget(self.plot, 1)
        self.component.currentIndexChanged.connect(self._show_component)
        self.lag.currentIndexChanged.connect(self._show_component)
        self.table.layerChanged.connect(self._read_index)
        self.column.currentIndexChanged.connect(self._draw)
        self._draw()

    def resume(self) -> None:
        """Another layer's panel, or the user, may have changed the band."""
        shown = divmod(shown_band(self.layer) - 1, self._each)
        self.component.setCurrentIndex(shown[0])
        self.lag.setCurrentIndex(shown[1])

    def _band(self) -> int:
        return int(self.component.currentIndex() * self._each + max(self.lag.currentIndex(), 0))

    def show_cell(self, cell: int) -> None:
        if cell < 0:
            self.forget_history()
            self.sentence.setText("That place is off the map.")
            return
        self.cell = cell
        words = sentence_at(self.subject, cell, self._band())
        self.sentence.setText(f"{self.place_words()}. {words}")
        self.read_history()

    def arranged(self, cell_history: History) -> History:
        lag = int(self.lag.currentText().split()[1]) if self.lag.count() else 0
        return replace(cell_history, index=None).on_dates(self._components.timeline, lag)

    def _show_component(self, *_: object) -> None:
        self.show_again()
        names, number = list(self._view.components.names), self.component.currentIndex()
        for layer in layers_of_run(self.subject.run):
            if isinstance(layer, QgsRasterLayer):
                if layer.bandCount() == len(names) * self._each and names[0] in layer.bandName(1):
                    show_band(layer, self._band() + 1)
            elif isinstance(layer.renderer(), QgsRuleBasedRenderer):
                renderer = layer.renderer().clone()
                for rule in renderer.rootRule().children():
                    rule.setActive(rule.label() == names[number] or rule.label() not in names)
                    if rule.label() == styles.OTHER_CENTRES:
                        rule.setFilterExpression(styles.other_centres(names[number]))
                layer.setRenderer(renderer)
                layer.triggerRepaint()
        self._draw()

    def _read_index(self, *_: object) -> None:
        self._index = None
        self._matches = {}
        self.column.clear()
        self._draw()
        if (layer := self.table.currentLayer()) is not None:
            with self.explaining():
                self._index = read_table(table_source(layer), languages=languages)
                self.column.addItems(self._index.names)

    def _draw(self, *_: object) -> None:
        number, match = self.component.currentIndex(), None
        self.verdict.setText(self._view.verdicts[number][1])
        self.status.setText("Choose an index table to lay over the component.")
        if self._index is not None:
            with self.explaining():
                match = self._matches_with(self._index, self.column.currentText())[number]
                p = (
                    "the record is too short for a p"
                    if np.isnan(match.p_family)
                    else f"adjusted p = {match.p_family:.2g}"
                )
                self.status.setText(f"{match.words()}; {p}")
        self._match = match
        self.draw_history()

    def _matches_with(self, table: IndexTable, column: str) -> list[Match]:
        """All components are tested together, as in a run, since the user steps through them."""
        if column not in self._matches:
            settings = Matching(preparation=self._view.preparation)
            index = table.pick([column])
            self._matches[column] = compare_indices(self._components, [index], settings)
        return self._matches[column]

    def draw_history(self) -> None:
        own = self._components.pick([self._components.names[self.component.currentIndex()]])
        match, cell = self._match, self.history
        names, columns = [*own.names], [own.values]
        if match:
            names.append(f"{match.index} at lag {match.lag}")
            columns.append(match.aligned)
        if cell:
            names.extend(cell.cell.names)
            columns.append(cell.cell.values)
        data = IndexTable(names[0], own.timeline, distinct(names), np.column_stack(columns))
        drawing = partial(component_plot, own, match, cell, self.subject.meaning)
        self.plot.display(drawing, Features.of_index(data))


def _step(box: QComboBox, move: int) -> None:
    box.setCurrentIndex((box.currentIndex() + move) % box.count())
