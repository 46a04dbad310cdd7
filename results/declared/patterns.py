"""The maps of patterns: components, the regions of a SOM, association rules and top cells."""

from __future__ import annotations

from dataclasses import replace

from ...core.decomposition.modes import Modes
from ...core.methods.tmode import MapModes
from ...core.stats.multiple_testing import LEVEL
from ..description import ChanceTest, Description, Sentence
from .links import WEAK_R, link_sentence

STABILITY_TEST = ChanceTest(
    "circular block bootstrap, and a t test of a distant link", LEVEL, subject="components"
)
REGIONS_TEST = replace(STABILITY_TEST, subject="regions")
_T_MODE_TEST = ChanceTest(
    "split-half test, and a t test of a distant link", LEVEL, subject="components"
)
COUPLED_TEST = ChanceTest(
    "permutation test by circular shifts of the response", LEVEL, subject="pairs of components"
)
COMPARISON_TEST = ChanceTest("block permutation test with the single-step max-T rule", LEVEL)
RULES_TEST = ChanceTest(
    "permutation test by circular shifts of the events, with the step-down max-T rule", LEVEL
)

LOADINGS = Description(
    sentence=Sentence(
        "{This_cell} tends to be {direction} {component_is_high} ({loading}).",
        weak="{This_cell} hardly changes {component_is_high} ({loading}).",
        weak_below=WEAK_R,
    )
)
CORRELATIONS = replace(LOADINGS, measures=["correlation"])


def stability_test(is_t_mode: bool) -> ChanceTest:
    """The test of a decomposition's components."""
    return _T_MODE_TEST if is_t_mode else STABILITY_TEST


def loading_measure(modes: Modes) -> str:
    """What the values of a decomposition's loadings are. In T-mode they are its maps."""
    if isinstance(modes, MapModes):
        return "component"
    return "correlation" if modes.loading == "correlation" else "partial r"


SOM_REGIONS = Description(
    numbered=True, sentence=Sentence("This cell's correlation map is most like those of {amount}.")
)
SOM_UNITS = Description(
    sentence=Sentence("This cell's correlation map is nearest to that of {amount}.")
)
SOM_STABILITY = Description(
    sentence=Sentence("This cell stays with its region in {amount} of the refits.")
)
SOM_PATTERNS = Description(
    measures=["correlation"], sentence=link_sentence("mean r", "the base region of {band}")
)

COMPARED_GROUPS = Description(
    sentence=Sentence("In {band}, this cell's correlation map belongs to {amount}.")
)
COMPARED_REGIONS = replace(COMPARED_GROUPS, numbered=True)
COMPARED_PATTERNS = Description(
    measures=["correlation"],
    sentence=Sentence("In {band}, the base points' mean r with this cell is {amount}."),
)
COMPARED_DIFFERENCES = Description(
    sentence=Sentence("In {band}, the mean r differs from the reference's by {amount}.")
)
COMPARED_AGREEMENT = Description(
    sentence=Sentence("In {band}, against the reference's region, this cell is: {amount}.")
)

RULE_MEASURES = Description(blank="no pattern found", sparse=True)

TOP_CELLS = Description(
    sentence=Sentence(
        "This cell is among the {band} of the map.",
        weak="This cell is not among the {band} of the map.",
        weak_below=0.5,  # the map holds 0 and 1
    )
)
