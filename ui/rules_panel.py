"""The panel of an EOMSAP result: a cell's rules in words, over its series and the events."""

from __future__ import annotations

import math

from qgis.PyQt.QtGui import QColor, QTextCharFormat, QTextCursor
from qgis.PyQt.QtWidgets import QPlainTextEdit

from ..results.exploring import History
from ..results.sidecar import CellRule, RulesView
from .band_chooser import BandChooser
from .cell_history import HistoryPanel
from .overlay import Overlay
from .panel import narrow_combo_box
from .plot import Plot
from .subjects import Subject


class RulesPanel(HistoryPanel):
    """The clicked cell's association rules, and a plot of any one variable over the index."""

    def __init__(self, layer_id: str, subject: Subject, overlay: Overlay) -> None:
        super().__init__(layer_id, subject, overlay)
        self._view: RulesView = subject.content
        variables = [link.source["name"] for link in subject.provenance.stacks]
        self.bands = BandChooser(layer_id, subject)
        self.status.setText("Click the map to read a cell's rules.")
        self.rules_text = QPlainTextEdit()
        self.rules_text.setReadOnly(True)
        self.variable_box = narrow_combo_box(variables)
        self.variable_box.currentIndexChanged.connect(self.show_again)
        self.plot = Plot()

        self.rows.addWidget(self.bands)
        self.rows.addWidget(self.status)
        self.rows.addWidget(self.rules_text, 1)
        self.rows.addWidget(self.variable_box)
        self.rows.addWidget(self.remark)
        self.rows.addWidget(self.plot, 2)
        # Only once they have a parent, or a visible widget would open as a window.
        self.variable_box.setVisible(len(variables) > 1)
        self.plot.setVisible(bool(variables))

    def show_cell(self, cell: int) -> None:
        """List a cell's rules, and start to read the chosen variable's series there."""
        if cell < 0:
            self.forget_history()
        else:
            self.cell = cell
            self.read_history(self.variable_box.currentIndex())
        rules = self._ordered_rules(cell)
        self.status.setText(_count_in_words(rules))
        self._list_rules(rules)

    def arranged(self, cell_history: History) -> History:
        """The cell's series on the dates of the index, if there is one."""
        if cell_history.index:
            return cell_history.on_dates(cell_history.index.timeline)
        return cell_history

    def draw_history(self) -> None:
        """Plot the chosen variable's series over the index, with the events coloured."""
        meaning = self.meaning_in(self.variable_box.currentIndex())
        caption = "Red marks {red}, and blue {blue}."
        self.plot_history(self.plot, meaning, self._view.phases, caption)

    def _ordered_rules(self, cell: int) -> list[CellRule]:
        """A cell's rules with the doubtful ones last, and otherwise this map's event first."""
        band_name = self.layer.bandName(1)  # it names the map's event

        def rank(rule: CellRule) -> tuple[bool, bool]:
            is_of_other_event = rule.event not in band_name
            return rule.doubtful, is_of_other_event

        return sorted(self._view.at(cell), key=rank)

    def _list_rules(self, rules: list[CellRule]) -> None:
        """Write a paragraph for each rule, in grey italics if it is doubtful."""
        self.rules_text.clear()
        cursor = QTextCursor(self.rules_text.document())
        for number, rule in enumerate(rules):
            text_format = QTextCharFormat()
            if rule.doubtful:
                text_format.setFontItalic(True)
                text_format.setForeground(QColor("gray"))
            separator = "\n\n" if number > 0 else ""
            cursor.insertText(separator + _rule_in_words(rule), text_format)
        self.rules_text.moveCursor(QTextCursor.MoveOperation.Start)


def _count_in_words(rules: list[CellRule]) -> str:
    if not rules:
        return "No pattern meets the thresholds here."
    doubtful_count = sum(rule.doubtful for rule in rules)
    doubt = f", of which {doubtful_count} may be chance" if doubtful_count else ""
    return f"Rules at this cell: {len(rules)}{doubt}."


def _rule_in_words(rule: CellRule) -> str:
    return (
        f"During {rule.event}, {rule.words}: {rule.confidence:.0f}% of the time.\n"
        f"Support {rule.support:.1f}%, confidence {rule.confidence:.1f}%, lift {rule.lift:.2f}.\n"
        f"{_test_in_words(rule)}"
    )


def _test_in_words(rule: CellRule) -> str:
    if rule.p is None:
        return "Not tested against chance."
    if math.isnan(rule.p):
        return "May be chance: it could not be tested, and is not mapped."
    if rule.doubtful:
        return f"May be chance (p = {rule.p:.2g}), and is not mapped."
    return f"The pattern as a whole beats chance (p = {rule.p:.2g})."
