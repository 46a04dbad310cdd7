"""The maps of a trend."""

from __future__ import annotations

from .. import looks
from ..declaration import CellMap
from ..description import Description, Sentence

TEST_NAME = (
    "tests of a gradual change (an extended equal-weighted cosine test) and of a step in the "
    "yearly means, combined by Bonferroni's correction"
)

SLOPE = CellMap(
    name="slope",
    label="Slope",
    help="The change of the yearly mean in a decade. For monthly rain in mm, that is mm per month "
    "per decade; with SEASON it is the change of the season's total.",
    title="Trend of {subject}",
    style=looks.diverging(),
    description=Description(
        measures=["trend"],
        sentence=Sentence("Over the years, this cell has tended {direction}, by {size}."),
    ),
    units="{units}",
)
TAU = CellMap(
    name="tau",
    label="Kendall's tau",
    help="From -1, always falling, to 1, always rising.",
    title="Kendall's tau of {subject}",
    style=looks.diverging(1),
    description=Description(
        measures=["Kendall's tau"],
        sentence=Sentence(
            "Kendall's tau is {amount}: later years tend to be {direction} than earlier ones."
        ),
    ),
    by_default=False,
)
