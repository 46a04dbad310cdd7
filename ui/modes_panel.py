"""The panel of a decomposition: its components one by one and lag by lag, against any index."""

from __future__ import annotations

import re
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from qgis.core import (
    QgsMapLayerProxyModel,
    QgsProject,
    QgsRasterLayer,
    QgsRuleBasedRenderer,
    QgsVectorLayer,
)
from qgis.gui import QgsMapLayerComboBox
from qgis.PyQt.QtCore import Qt, pyqtSlot
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QComboBox, QHBoxLayout, QLabel

from ..algorithms.framework import styles
from ..algorithms.framework.features import Features
from ..algorithms.framework.index_search import best_matches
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
from .debounced import DebouncedTask, single_shot_timer
from .index_matching import (
    index_layers,
    match_words,
    sources_of,
    unasked_match,
    without_match,
)
from .layer_bands import display_band, displayed_band
from .notes import Note
from .overlay import Overlay
from .panel import item_stepper, keep_narrow, narrow_combo_box
from .subjects import Subject, layers_of_run

_LAG_IN_BAND_NAME = re.compile(r"lag -?\d+$")


class ModesPanel(HistoryPanel):
    """For SATA, EOT, EOF and coupled patterns: a component's series, with a cell's and an index.

    The layer has a band for each component. If the run had lags, it has one for each lag of the
    first component, then one for each lag of the second, and so on.

    Until the user chooses an index, it is the run's match. If the run was given no indices, it is
    the best among the project's indices. Neither is drawn if it may be chance.

    match: that of the chosen component, which is drawn over it.
    """

    def __init__(self, layer_id: str, subject: Subject, overlay: Overlay) -> None:
        super().__init__(layer_id, subject, overlay)
        self._view: ModesView = subject.content
        self._components = self._view.components
        self._run_matches = self._view.matches
        if subject.description.of_response and subject.provenance.index:
            self._components = subject.provenance.index  # those of the response, on its dates
            self._run_matches = ()  # the run matched the other side's components
        component_count = len(self._view.verdicts)
        self._bands_per_component: int = max(self.layer.bandCount() // component_count, 1)
        self._index_table: IndexTable | None = None
        self._matches_by_column: dict[str, list[Match]] = {}
        self.match: Match | None = None
        self._matching = Matching(preparation=self._view.preparation)
        self._project_matches: list[Match | None] | None = None  # None during the search
        self._searched_layer_ids: list[str] | None = None
        self._search = DebouncedTask(self, rest_ms=0)
        self._search_timer = single_shot_timer(self, self._search_project)

        self.component_box = self._new_component_box()
        self.lag_box = self._new_lag_box()
        self.table_box = _new_table_box()
        self.column_box = narrow_combo_box()
        self.verdict = Note()
        self.plot = self.series_plot
        self._lay_out()

        # The signals are connected afterwards, so that opening the panel changes no layer.
        self._select_displayed_band()
        self.component_box.currentIndexChanged.connect(self._show_component)
        self.lag_box.currentIndexChanged.connect(self._show_component)
        self.table_box.layerChanged.connect(self._read_index_table)
        self.column_box.currentIndexChanged.connect(self._compare_and_draw)
        QgsProject.instance().layerTreeRoot().addedChildren.connect(self._search_soon)
        QgsProject.instance().layersRemoved.connect(self._search_soon)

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
        steppers = QHBoxLayout()
        steppers.addLayout(item_stepper(self.component_box), 1)
        if self.lag_box.count():
            steppers.addWidget(self.lag_box)
        index_row = QHBoxLayout()
        index_row.addWidget(QLabel("Index"))
        index_row.addWidget(self.table_box, 1)
        index_row.addWidget(self.column_box, 1)
        paragraphs = [self.sentence, self.remark, self.status, self.verdict]
        self.lay_out([steppers, index_row], paragraphs, [self.plot, self.back_button])
        self.column_box.hide()

    def resume(self) -> None:
        """Select the layer's band, which another layer's panel or the user may have changed."""
        self._select_displayed_band()
        super().resume()
        self._search_project()
        self._compare_and_draw()

    def release(self) -> None:
        """Stop any search, before the panel is deleted."""
        QgsProject.instance().layerTreeRoot().addedChildren.disconnect(self._search_soon)
        QgsProject.instance().layersRemoved.disconnect(self._search_soon)
        self._search.close()
        super().release()

    def _select_displayed_band(self) -> None:
        # Both are worked out first, as selecting the component changes the layer's band.
        band_index = displayed_band(self.layer) - 1
        component_index, lag_index = divmod(band_index, self._bands_per_component)
        self.component_box.setCurrentIndex(component_index)
        self.lag_box.setCurrentIndex(lag_index)

    def band_index(self) -> int:
        """The band, from 0, of the chosen component and lag."""
        first_band: int = self.component_box.currentIndex() * self._bands_per_component
        lag_index: int = max(self.lag_box.currentIndex(), 0)  # an empty list has the index -1
        return first_band + lag_index

    def sheet_parameters(self) -> dict[str, Any]:
        """The index that the user chose, or else the tables in which the panel has found one."""
        if self._index_table is not None:
            table_id = self.table_box.currentLayer().id()
            return {"INDICES": [table_id], "INDEX_COLUMN": self.column_box.currentText()}
        matches = self._project_matches or []
        if any(match is not None and match.significant for match in matches):
            return {"INDICES": self._searched_layer_ids}
        return {}

    def stack_lag(self) -> int:
        """The chosen lag, in steps of the timeline."""
        if not self.lag_box.count():
            return 0
        _, number = self.lag_box.currentText().split()
        return int(number)

    def arranged(self, cell_history: History) -> History:
        """The cell's series alone, moved by the chosen lag onto the component's dates."""
        without_index = replace(cell_history, index=None)
        return without_index.on_dates(self._components.timeline, self.stack_lag())

    def _show_component(self, *_: object) -> None:
        """Show the chosen component and lag in the panel, and in every layer of the run."""
        self.show_again()
        names = list(self._view.components.names)
        chosen_name = names[self.component_box.currentIndex()]
        for layer in layers_of_run(self.subject.run):
            if isinstance(layer, QgsRasterLayer):
                if self._has_bands_of_components(layer):
                    display_band(layer, self.band_index() + 1)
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
        self.column_box.hide()
        self._compare_and_draw()
        layer = self.table_box.currentLayer()
        if layer is None:
            return
        with self.showing_errors():
            self._index_table = read_table(table_source(layer), languages=languages)
            self.column_box.addItems(self._index_table.names)
            self.column_box.setVisible(self.column_box.count() > 1)

    @pyqtSlot()
    def _search_soon(self) -> None:
        """Layers come in bursts, and may then be moved into or out of a run's group."""
        if self.isVisible():
            self._search_timer.start(0)

    def _search_project(self) -> None:
        """Start to seek each component's index in the project's tables, if those have changed."""
        if self._run_matches:
            return
        layers = index_layers()
        layer_ids = [layer.id() for layer in layers]
        if layer_ids == self._searched_layer_ids:
            return
        self._searched_layer_ids = layer_ids
        self._project_matches = None
        search = partial(best_matches, self._components, sources_of(layers), self._matching)
        self._search.start(search, self._receive_matches)

    def _receive_matches(self, outcome: Future[list[Match | None]]) -> None:
        self._project_matches = [None] * len(self._components.names)
        with self.showing_errors():
            self._project_matches = outcome.result()
            self._compare_and_draw()

    def _compare_and_draw(self, *_: object) -> None:
        """Give the component's verdict and its match with any index, and plot them."""
        component_index = self.component_box.currentIndex()
        _title, verdict, _is_doubtful = self._view.verdicts[component_index]
        self.match = None
        with self.showing_errors():
            self.match, words = self._match_of(component_index)
            self.status.setText(words)
        run_match = self._run_matches[component_index] if self._run_matches else None
        if run_match is not None and (self.match is None or self.match.label == run_match.label):
            verdict = without_match(verdict, run_match)  # the status has just said it
        self.verdict.setText(verdict)
        self.draw_history()

    def _match_of(self, component_index: int) -> tuple[Match | None, str]:
        """The index to lay over a component, and what to say of it."""
        if self._index_table is not None:
            matches = self._matches_with(self._index_table, self.column_box.currentText())
            return matches[component_index], match_words(matches[component_index])
        if self._run_matches:
            match = self._run_matches[component_index]
            if match is None:
                return None, "None of the run's indices could be compared with it."
            return unasked_match(match, "the run's indices")
        if self._project_matches is None:
            return None, "Looking for an index among the project's tables…"
        match = self._project_matches[component_index]
        if match is None:
            return None, "Add a table of climate indices to the project, to compare with it."
        return unasked_match(match, "the project's indices")

    def _matches_with(self, table: IndexTable, column: str) -> list[Match]:
        """Each component's match with a column of the table.

        All components are tested together, as in a run, since the user steps through them.
        """
        if column not in self._matches_by_column:
            index = table.pick([column])
            matches = compare_indices(self._components, [index], self._matching)
            self._matches_by_column[column] = matches
        return self._matches_by_column[column]

    def draw_history(self) -> None:
        """Plot the chosen component, with any index and any clicked cell's series."""
        name = self._components.names[self.component_box.currentIndex()]
        component = self._components.pick([name])
        table = _plotted_table(component, self.match, self.history)
        meaning = self.subject.meaning
        drawing = partial(component_plot, component, self.match, self.history, meaning)
        self.plot.display(drawing, Features.of_index(table))


def _new_table_box() -> QgsMapLayerComboBox:
    """List the project's tables, with none of them chosen, which leaves the choice to the panel."""
    box = QgsMapLayerComboBox()
    box.setFilters(QgsMapLayerProxyModel.Filter.NoGeometry)
    box.setAllowEmptyLayer(True, "Any that matches")
    box.setCurrentIndex(0)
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
