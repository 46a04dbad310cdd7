"""On an EOMSAP result: a cell's rules in words."""

from __future__ import annotations

from qgis.PyQt.QtWidgets import QPlainTextEdit

from .canvas import Overlay
from .panel import Panel
from .subjects import Subject


class RulesPanel(Panel):
    def __init__(self, layer_id: str, subject: Subject, overlay: Overlay) -> None:
        super().__init__(layer_id, subject, overlay)
        self.text = QPlainTextEdit()
        self.text.setReadOnly(True)
        self.status.setText("Click the map to read a cell's rules.")
        self.rows.addWidget(self.status)
        self.rows.addWidget(self.text, 1)

    def show_cell(self, cell: int) -> None:
        band = self.layer.bandName(1)  # this map's own event comes first
        rules = sorted(self.subject.content.at(cell), key=lambda rule: rule[0] not in band)
        self.status.setText(
            f"Rules at this cell: {len(rules)}."
            if rules
            else "No pattern meets the thresholds here."
        )
        self.text.setPlainText(
            "\n\n".join(
                f"During {event}, {words}: {confidence:.0f}% of the time.\n"
                f"Support {support:.1f}%, confidence {confidence:.1f}%, lift {lift:.2f}."
                for event, words, support, confidence, lift in rules
            )
        )
