"""On an EOMSAP result: a cell's rules in words, over its series and the index's events."""

from __future__ import annotations

import math

from qgis.PyQt.QtGui import QColor, QTextCharFormat, QTextCursor
from qgis.PyQt.QtWidgets import QComboBox, QPlainTextEdit

from ..results.exploring import History
from ..results.sidecar import CellRule
from .canvas import Overlay
from .cell_history import HistoryPanel
from .plot import Plot
from .subjects import Subject


class RulesPanel(HistoryPanel):
    def __init__(self, layer_id: str, subject: Subject, overlay: Overlay) -> None:
        super().__init__(layer_id, subject, overlay)
        self.text = QPlainTextEdit()
        self.text.setReadOnly(True)
        self.status.setText("Click the map to read a cell's rules.")
        self.rows.addWidget(self.status)
        self.rows.addWidget(self.text, 1)
        self.variable, self.plot = QComboBox(), Plot()
        self.variable.addItems([link.source["name"] for link in subject.provenance.stacks])
        self.variable.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.variable.currentIndexChanged.connect(self.show_again)
        self.rows.addWidget(self.variable)
        self.rows.addWidget(self.remark)
        self.rows.addWidget(self.plot, 2)
        self.variable.setVisible(self.variable.count() > 1)
        self.plot.setVisible(bool(subject.provenance.stacks))

    def arranged(self, found: History) -> History:
        return found.on_dates(found.index.timeline) if found.index else found

    def draw_history(self) -> None:
        meaning = self.meaning_in(self.variable.currentIndex())
        caption = "Red marks {red}, and blue {blue}."
        self.plot_history(self.plot, meaning, self.subject.content.phases, caption)

    def show_cell(self, cell: int) -> None:
        if cell < 0:
            self.forget_history()
        else:
            self.cell = cell
            self.read_history(self.variable.currentIndex())
        band = self.layer.bandName(1)  # this map's own event comes first
        rules = sorted(
            self.subject.content.at(cell), key=lambda rule: (rule.doubtful, rule.event not in band)
        )
        doubtful = sum(rule.doubtful for rule in rules)
        doubt = f", of which {doubtful} may be chance" if doubtful else ""
        self.status.setText(
            f"Rules at this cell: {len(rules)}{doubt}."
            if rules
            else "No pattern meets the thresholds here."
        )
        self.text.clear()
        cursor = QTextCursor(self.text.document())
        for number, rule in enumerate(rules):
            look = QTextCharFormat()
            if rule.doubtful:
                look.setFontItalic(True)
                look.setForeground(QColor("gray"))
            cursor.insertText("\n\n" * bool(number) + _in_words(rule), look)
        self.text.moveCursor(QTextCursor.MoveOperation.Start)


def _in_words(rule: CellRule) -> str:
    if rule.p is None:
        verdict = "Not tested against chance."
    elif math.isnan(rule.p):
        verdict = "May be chance: it could not be tested, and is not mapped."
    elif rule.doubtful:
        verdict = f"May be chance (p = {rule.p:.2g}), and is not mapped."
    else:
        verdict = f"The pattern as a whole beats chance (p = {rule.p:.2g})."
    return (
        f"During {rule.event}, {rule.words}: {rule.confidence:.0f}% of the time.\n"
        f"Support {rule.support:.1f}%, confidence {rule.confidence:.1f}%, lift {rule.lift:.2f}.\n"
        f"{verdict}"
    )
