"""The maps of a seasonal outlook. Their titles or bands name the season, so no sentence adds it."""

from __future__ import annotations

from dataclasses import replace

from ...core.methods.outlook.verified import CLASSES
from ...core.stats.multiple_testing import LEVEL
from ..description import ChanceTest, Description, Sentence

# Each third has odds of 33% anyway. Under this percent, one year more or less of data can change
# which is the likeliest, so a map shows no clear signal.
CLEAR_SIGNAL_PERCENT = 40
NO_SKILL_WORDS = "no skill, so no forecast"
# Where the colours of MSSS and RPSS end. A score of 0.1 is useful, and must not look neutral.
SCORE_REACH = 0.3

# Its p is the predictor's. A forecast may rest on the trend, whatever that p is.
TEST = ChanceTest(
    "F test of nested regressions, for what the predictor adds to the trend",
    LEVEL,
    passed=(
        "Apart from any long-term trend, the link with the predictor is significant here ({p}). "
        "For a forecast, the skill in past years must also be above 0."
    ),
    failed=(
        "The predictor may add nothing here ({p}). Only a long-term trend, if there is one, could "
        "count as skill."
    ),
)
_NO_FORECAST = (
    "There is no forecast here: the cell has no data, or neither the predictor nor a trend has "
    "shown skill. A significant link is not enough: the skill in past years must also be above 0."
)
_SCORE_CAPTIONS = ("correlation", "MSSS", "RPSS", "below normal", "above normal")


def _sentence(template: str) -> Sentence:
    return Sentence(template, adds_season=False)


def _forecast(template: str, measures: list[str]) -> Description:
    """For a map that is empty where there is no skill."""
    sentence = replace(_sentence(template), no_value=_NO_FORECAST)
    return Description(measures=measures, blank=NO_SKILL_WORDS, sparse=True, sentence=sentence)


LIKELIEST = Description(
    note="The colours give the odds of the likeliest third: below, near or above normal.",
    blank=NO_SKILL_WORDS,
    sentence=replace(
        _sentence("The outlook for {band} is: {amount}."),
        no_value="There is no outlook here: the place is outside, lacks data, or never varies.",
    ),
)
PROBABILITIES = _forecast(
    "The chance of a season that is {band} normal is {amount}.",
    [f"chance of {tercile} normal" for tercile in CLASSES],
)
FORECAST = _forecast(
    "{band} is forecast to be {direction} than normal, by {size}.", ["forecast anomaly"]
)
SKILL = Description(
    measures=["score", "score", "score", "ROC area", "ROC area"],
    captions=_SCORE_CAPTIONS,
    sentence=_sentence("In past years, the outlook's {band} here was {amount}."),
)
TREND_SKILL = Description(
    measures=["score"],
    captions=_SCORE_CAPTIONS,
    sentence=_sentence("In past years, the {band} of the trend alone was {amount} here."),
)
P_VALUE = Description(
    measures=["p"],
    sentence=_sentence("The chance that an unrelated predictor does this well is {amount}."),
)
