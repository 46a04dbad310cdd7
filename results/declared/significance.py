"""The two maps that any test of each cell gives."""

from __future__ import annotations

from .. import looks
from ..declaration import CellMap
from ..description import Description, Sentence

P_VALUE = CellMap(
    name="p_value",
    label="p value",
    help="The chance of so strong a result, if there is no real effect.",
    title="p of {subject}",
    style=looks.P_VALUES,
    description=Description(
        measures=["p"],
        sentence=Sentence(
            "With no real effect, a result this strong would have a chance of {amount}."
        ),
    ),
    by_default=False,
)
SIGNIFICANT = CellMap(
    name="significant",
    label="Significant cells",
    help="1 where the result passes at the false discovery rate, else 0.",
    title="Significance of {subject}",
    style=looks.SIGNIFICANCE,
    description=Description(
        sentence=Sentence(
            "For {series}{earlier}, this cell is {amount} at the run's false discovery rate.",
            adds_verdict=False,
        )
    ),
)
