"""How far a run's maps can be trusted: its test against chance, and its warnings."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ...core.runtime.progress import GraveWarning
from ...results.cell_status import CellTest
from ...results.description import ChanceTest
from .messages import in_dialog_words
from .parameters import Output

NO_RESAMPLES = "the number of resamples is 0"
SHORT_RECORD = "the record is too short for the test"
NOTHING_SIGNIFICANT = "No cell is significant, so this map may be chance."
_NO_P = f"{SHORT_RECORD}, or the values vary too little"


class _Caution(NamedTuple):
    """A warning, and the names of the outputs that it is about; none for all maps."""

    text: str
    outputs: Sequence[str]


class Assessment:
    """What an algorithm says of its maps' test and their weaknesses, at any time in its run.

    p_output, significance_output: the names of the outputs that map the test, if there are any.
    """

    def __init__(self) -> None:
        self.test = ChanceTest()
        self.p_output = ""
        self.significance_output = ""
        self._cell_tests: dict[str, CellTest] = {}  # by an output's name, or by "" for all maps
        self.warning_bands: dict[str, list[str]] = {}
        self._cautions: list[_Caution] = []

    def omit_test(self, reason: str) -> None:
        """Say that the method's test was not made, for a `reason` that can follow 'as'."""
        self.test = ChanceTest(omitted=f"Not tested against chance, as {reason}.")

    def add_cell_test(self, test: CellTest, output: Output | None = None) -> None:
        """Store the test of each cell with one `output`, or with all of the run's maps.

        A test of all maps that gave no cell a p counts as not made.
        """
        if output or test.has_any_p():
            self._cell_tests[output.name if output else ""] = test
        elif not self.test.omitted:
            self.omit_test(_NO_P)

    def cell_test(self, name: str) -> CellTest | None:
        """The test of the cells of the output with this name, if it has one."""
        return self._cell_tests.get(name) or self._cell_tests.get("")

    def caution(self, text: str, *outputs: Output, bands: Sequence[str] = ()) -> None:
        """Put a warning on these outputs, or on all maps, without logging it.

        It is for what the run states elsewhere as a finding. A `GraveWarning` comes first, and an
        empty text is ignored.

        bands: those that it is about, if not all; see `Description.warning_bands`.
        """
        if not text:
            return
        worded = str(in_dialog_words(text))
        if bands:
            self.warning_bands[worded] = list(bands)
        if isinstance(text, GraveWarning):
            worded = GraveWarning(worded)
        self._cautions.append(_Caution(worded, [output.name for output in outputs]))

    def cautions(self, name: str) -> list[str]:
        """Those that are about the map of the output with this name."""
        return [text for text, outputs in self._cautions if not outputs or name in outputs]
