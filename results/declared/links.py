"""The maps of a stack's links with series: correlations and regressions."""

from __future__ import annotations

from dataclasses import replace

from .. import looks
from ..declaration import CellMap
from ..description import Description, Pairing, Sentence
from ..sentences import PER_INDEX_UNIT

TEST_NAME = "t test of the correlation, with an effective sample size for autocorrelation"
SEARCH_TEST_NAME = (
    f"{TEST_NAME}; for the strongest link, with Bonferroni's correction for the effective number "
    "of seasons and lags that were searched"
)
WEAK_R = 0.1  # under this size, a sentence gives a correlation no direction
_CHANGE = "For each unit that {series}{earlier} rises, this cell is {direction} by {change}"


def link_sentence(measure: str, partner: str, ending: str = "", condition: str = "") -> Sentence:
    """The sentence for a correlation.

    measure: the words before the value, as 'r'.
    partner: what the cell was correlated with. It may be a template, as '{series}'.
    condition: words to open with, as 'On average'.
    """
    start = f"{condition}, {{this_cell}}" if condition else "{This_cell}"
    value = measure + " = {r})." + ending
    when_high = "{when} " + partner + " is high{as_in_high}"
    return Sentence(
        start + " tends to be {direction} " + when_high + " ({strength}, " + value,
        weak=start + " hardly follows " + partner + "{earlier} (" + value,
        weak_below=WEAK_R,
    )


R = CellMap(
    name="r",
    label="Correlation",
    help="r at every cell, a band for each series.",
    title="Correlation of {subject}",
    style=looks.diverging(1),
    description=Description(
        measures=["correlation"],
        sentence=link_sentence("r", "{series}"),
    ),
)
R2 = CellMap(
    name="r2",
    label="r²",
    help="The square of r.",
    title="r² of {subject}",
    style=looks.sequential((0, 1)),
    description=Description(
        measures=["share of the variance"],
        sentence=Sentence("{series}{earlier} explains {percent} of this cell's variance."),
    ),
    by_default=False,
)
SLOPE = CellMap(
    name="slope",
    label="Slope",
    help="The cell's change for one unit of the index, by least squares for either method.",
    title="Slope of {subject}",
    style=looks.diverging(),
    description=Description(measures=["slope"], sentence=Sentence(f"{_CHANGE}.")),
    units="{units} " + PER_INDEX_UNIT,
    by_default=False,
)
INTERCEPT = CellMap(
    name="intercept",
    label="Intercept",
    help="The cell's value where the prepared index is 0.",
    title="Intercept of {subject}",
    style=looks.diverging(),
    description=Description(
        measures=["intercept"],
        sentence=Sentence(
            "Where {series}{earlier} is 0, this cell is expected at {amount}.", adds_verdict=False
        ),
    ),
    units="{units}",
    by_default=False,
)
CORRELATION_MAPS = (R, R2, SLOPE, INTERCEPT)

PARTIAL_R = Description(
    measures=["partial r"],
    sentence=link_sentence("partial r", "{series}", condition="With the other series allowed for"),
)
COEFFICIENTS = Description(
    measures=["slope"], sentence=Sentence(f"{_CHANGE}, with the other series held fixed.")
)
JOINT_R2 = Description(
    measures=["share of the variance"],
    sentence=Sentence("Together, the series explain {percent} of this cell's variance."),
)

R_BY_SEASON_AND_LAG = Description(measures=["correlation"], sentence=link_sentence("r", "{index}"))
STRONGEST_LINK = Description(
    pairing=Pairing(by_cell=True),
    blank="no significant link",
    sparse=True,
    sentence=replace(
        link_sentence("r", "{index}", " That strongest link is significant."),
        no_value="No season or lead has a significant link here, or the cell has no data.",
        value_band="r",
    ),
)

TELECONNECTIVITY = Description(
    sentence=Sentence("This cell's strongest opposite has r = \N{MINUS SIGN}{size}.")
)
