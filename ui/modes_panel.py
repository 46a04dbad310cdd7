"""The panel of a decomposition: its components one by one and lag by lag, against any index."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import partial

import numpy as np
from qgis.core import QgsMapLayerProxyModel, QgsRasterLayer, QgsRuleBasedRenderer, QgsVectorLayer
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
from .cell_history import HistoryPanel
from .layer_bands import display_band, displayed_band
from .overlay import Overlay
from .panel import item_stepper, keep_narrow, label, narrow_combo_box
from .plot import Plot
from .readings import sentence_at
from .subjects import Subject, layers_of_run

_LAG_IN_BAND_NAME = re.compile(r"lag -?\d+$")


class ModesPanel(HistoryPanel):
    """For SATA, EOT, EOF and coupled patterns: a component's series, with a cell's and an index.

    The layer has a band for each component. If the run had lags, it has one for each lag of the
    first component, then one for each lag of the second, and so on.
    """

    def __init__(self, layer_id: str, subject: Subject, overlay: Overlay) -> None:
        super().__init__(layer_id, subject, overlay)
        self._view: ModesView = subject.content
        self._components = self._view.components
        if subject.description.of_response and subject.provenance.index:
            self._components = subject.provenance.index  # those of the response, on its dates
        component_count = len(self._view.verdicts)
        self._bands_per_component: int = max(self.layer.bandCount() // component_count, 1)
        self._index_table: IndexTable | None = None
        self._matches_by_column: dict[str, list[Match]] = {}
        self._match: Match | None = None  # of the chosen column with the chosen component

        self.component_box = self._new_component_box()
        self.lag_box = self._new_lag_box()
        self.table_box = _new_table_box()
        self.column_box = narrow_combo_box()
        self.verdict = label()
        self.sentence = label()
        self.plot = Plot()
        self._lay_out()

        # The signals are connected afterwards, so that opening the panel changes no layer.
        self._select_displayed_band()
        self.component_box.currentIndexChanged.connect(self._show_component)
        self.lag_box.currentIndexChanged.connect(self._show_component)
        self.table_box.layerChanged.connect(self._read_index_table)
        self.column_box.currentIndexChanged.connect(self._compare_and_draw)
        self._compare_and_draw()

    def _new_component_box(self) -> QComboBox:
        """List the components, with those that are in doubt in grey."""
        box = narrow_combo_box()
        for row, (title, _, is_doubtful) in enumerate(self._view.verdicts):
            box.addItem(title)
            if is_doubtful:
                box.setItemData(row, QColor("gray"), Qt.ItemDataRole.ForegroundRole)
        return box

    def _new_lag_box(self) -> QComboBox:
        """List the lags, as 'lag 3', from the first component's bands. There may be none."""
        box = QComboBox()
        for band in range(1, self._bands_per_component + 1):
            box.addItems(_LAG_IN_BAND_NAME.findall(self.layer.bandName(band)))
        return box

    def _lay_out(self) -> None:
        index_form = QFormLayout()
        index_form.addRow("Index", self.table_box)
        index_form.addRow("Column", self.column_box)
        self.rows.addLayout(item_stepper(self.component_box))
        if self.lag_box.count():
            self.rows.addLayout(item_stepper(self.lag_box))
        self.rows.addWidget(self.verdict)
        self.rows.addWidget(self.sentence)
        self.rows.addWidget(self.remark)
        self.rows.addLayout(index_form)
        self.rows.addWidget(self.status)
        self.rows.addWidget(self.plot, 1)

    def resume(self) -> None:
        """Select the layer's band, which another layer's panel or the user may have changed."""
        self._select_displayed_band()

    def _select_displayed_band(self) -> None:
        # Both are worked out first, as selecting the component changes the layer's band.
        band_index = displayed_band(self.layer) - 1
        component_index, lag_index = divmod(band_index, self._bands_per_component)
        self.component_box.setCurrentIndex(component_index)
        self.lag_box.setCurrentIndex(lag_index)

    def _band_index(self) -> int:
        """The band, from 0, of the chosen component and lag."""
        first_band: int = self.component_box.currentIndex() * self._bands_per_component
        lag_index: int = max(self.lag_box.currentIndex(), 0)  # an empty list has the index -1
        return first_band + lag_index

    def _lag(self) -> int:
        """The chosen lag, in steps of the timeline."""
        if not self.lag_box.count():
            return 0
        _, number = self.lag_box.currentText().split()
        return int(number)

    def show_cell(self, cell: int) -> None:
        """Give a cell's loading in a sentence, and start to read its series."""
        if cell < 0:
            self.forget_history()
            self.sentence.setText("That place is off the map.")
            return
        self.cell = cell
        sentence = sentence_at(self.subject, cell, self._band_index())
        self.sentence.setText(f"{self.place_words()}. {sentence}")
        self.read_history()

    def arranged(self, cell_history: History) -> History:
        """The cell's series alone, moved by the chosen lag onto the component's dates."""
        without_index = replace(cell_history, index=None)
        return without_index.on_dates(self._components.timeline, self._lag())

    def _show_component(self, *_: object) -> None:
        """Show the chosen component and lag in the panel, and in every layer of the run."""
        self.show_again()
        names = list(self._view.components.names)
        chosen_name = names[self.component_box.currentIndex()]
        for layer in layers_of_run(self.subject.run):
            if isinstance(layer, QgsRasterLayer):
                if self._has_bands_of_components(layer):
                    display_band(layer, self._band_index() + 1)
            elif isinstance(layer.renderer(), QgsRuleBasedRenderer):
                _highlight_centres(layer, chosen_name, names)
        self._compare_and_draw()

    def _has_bands_of_components(self, layer: QgsRasterLayer) -> bool:
        """Whether a raster of the run has the same bands as the explored one."""
        names = self._view.components.names
        band_count = len(names) * self._bands_per_component
        return layer.bandCount() == band_count and names[0] in layer.bandName(1)

    def _read_index_table(self, *_: object) -> None:
        # The old table is forgotten first, as each change to the list of columns draws again.
        self._index_table = None
        self._matches_by_column = {}
        self.column_box.clear()
        self._compare_and_draw()
        layer = self.table_box.currentLayer()
        if layer is None:
            return
        with self.showing_errors():
            self._index_table = read_table(table_source(layer), languages=languages)
            self.column_box.addItems(self._index_table.names)

    def _compare_and_draw(self, *_: object) -> None:
        """Give the component's verdict and its match with any index, and plot them."""
        component_index = self.component_box.currentIndex()
        _title, verdict, _is_doubtful = self._view.verdicts[component_index]
        self.verdict.setText(verdict)
        self.status.setText("Choose an index table to lay over the component.")
        self._match = None
        if self._index_table is not None:
            with self.showing_errors():
                matches = self._matches_with(self._index_table, self.column_box.currentText())
                match = matches[component_index]
                self._match = match
                self.status.setText(_match_words(match))
        self.draw_history()

    def _matches_with(self, table: IndexTable, column: str) -> list[Match]:
        """Each component's match with a column of the table.

        All components are tested together, as in a run, since the user steps through them.
        """
        if column not in self._matches_by_column:
            settings = Matching(preparation=self._view.preparation)
            index = table.pick([column])
            self._matches_by_column[column] = compare_indices(self._components, [index], settings)
        return self._matches_by_column[column]

    def draw_history(self) -> None:
        """Plot the chosen component, with any index and any clicked cell's series."""
        name = self._components.names[self.component_box.currentIndex()]
        component = self._components.pick([name])
        table = _plotted_table(component, self._match, self.history)
        meaning = self.subject.meaning
        drawing = partial(component_plot, component, self._match, self.history, meaning)
        self.plot.display(drawing, Features.of_index(table))


def _new_table_box() -> QgsMapLayerComboBox:
    """List the project's tables, with none of them chosen."""
    box = QgsMapLayerComboBox()
    box.setFilters(QgsMapLayerProxyModel.Filter.NoGeometry)
    box.setAllowEmptyLayer(True)
    box.setLayer(None)
    keep_narrow(box)
    return box


def _highlight_centres(layer: QgsVectorLayer, chosen_name: str, names: list[str]) -> None:
    """Switch on the chosen component's rule in a layer of centres, and switch off the others'.

    Any rule that is not a component's stays on, such as that which draws the other centres.
    """
    renderer = layer.renderer().clone()
    for rule in renderer.rootRule().children():
        rule_label = rule.label()
        rule.setActive(rule_label == chosen_name or rule_label not in names)
        if rule_label == styles.OTHER_CENTRES:
            rule.setFilterExpression(styles.other_centres(chosen_name))
    layer.setRenderer(renderer)
    layer.triggerRepaint()


def _match_words(match: Match) -> str:
    if np.isnan(match.p_family):
        return f"{match.words()}; the record is too short for a p"
    return f"{match.words()}; adjusted p = {match.p_family:.2g}"


def _plotted_table(
    component: IndexTable, match: Match | None, history: History | None
) -> IndexTable:
    """The plot's series side by side on the component's dates, for export."""
    names = list(component.names)
    columns = [component.values]
    if match:
        names.append(f"{match.index} at lag {match.lag}")
        columns.append(match.aligned)
    if history:
        names.extend(history.cell.names)
        columns.append(history.cell.values)
    values = np.column_stack(columns)
    return IndexTable(names[0], component.timeline, distinct(names), values)
