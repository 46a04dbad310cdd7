"""The panel of an EOMSAP result: a cell's rules in words, over its series and the events."""

from __future__ import annotations

import math
from dataclasses import replace

from ..core.units.numbers import decimal_words, p_words, percent_words
from ..results.exploring import History
from ..results.sidecar import CellRule, RulesView
from .band_chooser import BandChooser
from .cell_history import HistoryPanel
from .linked_stacks import SeriesRequest
from .notes import Note
from .overlay import Overlay
from .panel import narrow_combo_box
from .readings import NOT_ANALYSED
from .subjects import Subject


class RulesPanel(HistoryPanel):
    """The clicked cell's association rules, and a plot of any one variable over the index."""

    PURPOSE = "to read a cell's rules"

    def __init__(self, layer_id: str, subject: Subject, overlay: Overlay) -> None:
        super().__init__(layer_id, subject, overlay)
        self._view: RulesView = subject.content
        variables = [link.source["name"] for link in subject.provenance.stacks]
        self.bands = BandChooser(layer_id, subject)
        self.bands.box.currentIndexChanged.connect(self.show_again)
        self.rules_text = Note()
        self.doubtful_rules_text = Note()
        self.doubtful_rules_text.setStyleSheet("color: gray; font-style: italic")
        self.variable_box = narrow_combo_box(variables)
        self.variable_box.setToolTip("The variable to plot")
        self.variable_box.currentIndexChanged.connect(self.show_again)
        self.plot = self.series_plot

        paragraphs = [self.sentence, self.status, self.rules_text, self.doubtful_rules_text]
        plots = [self.variable_box, self.plot, self.back_button]
        self.lay_out([self.bands], [*paragraphs, self.remark], plots)
        # Only once it has a parent, or a visible widget would open as a window.
        self.variable_box.setVisible(len(variables) > 1)

    def series_request(self) -> SeriesRequest:
        """The series of the chosen variable."""
        return SeriesRequest(self.variable_box.currentIndex())

    def show_cell(self, cell: int) -> None:
        """List a cell's rules, and start to read the chosen variable's series there."""
        super().show_cell(cell)
        self._list_rules(self._ordered_rules(cell))

    def cell_sentence(self, cell: int) -> str:
        """How many rules a cell has."""
        analysed = self.band_map().status.analysed
        if analysed is not None and not analysed[cell]:
            return NOT_ANALYSED
        return _count_in_words(self._view.at(cell))

    def forget_history(self) -> None:
        """Forget the cell's rules too."""
        super().forget_history()
        self._list_rules([])

    def arranged(self, cell_history: History) -> History:
        """The cell's series on the dates of the index, if there is one."""
        index = cell_history.index
        if index is None:
            return cell_history
        labelled = replace(cell_history, index=replace(index, names=index.labels))
        return labelled.on_dates(index.timeline)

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
        sound_rules = [_rule_in_words(rule) for rule in rules if not rule.doubtful]
        doubtful_rules = [_rule_in_words(rule) for rule in rules if rule.doubtful]
        self.rules_text.setText("\n\n".join(sound_rules))
        self.doubtful_rules_text.setText("\n\n".join(doubtful_rules))


def _count_in_words(rules: list[CellRule]) -> str:
    if not rules:
        return "No pattern meets the thresholds here."
    doubtful_count = sum(rule.doubtful for rule in rules)
    doubt = f", of which {doubtful_count} may be chance" if doubtful_count else ""
    return f"Rules at this cell: {len(rules)}{doubt}."


def _rule_in_words(rule: CellRule) -> str:
    return (
        f"During {rule.event}, {rule.words}: {percent_words(rule.confidence)} of the time.\n"
        f"Support {decimal_words(rule.support, 1)}%, "
        f"confidence {decimal_words(rule.confidence, 1)}%, lift {decimal_words(rule.lift)}. "
        f"{_test_in_words(rule)}"
    )


def _test_in_words(rule: CellRule) -> str:
    if rule.p is None:
        return "Not tested against chance."
    if math.isnan(rule.p):
        return "May be chance: it could not be tested, and is not mapped."
    if rule.doubtful:
        return f"May be chance ({p_words(rule.p)}), and is not mapped."
    return f"The pattern as a whole beats chance ({p_words(rule.p)})."
