"""The warnings and lesser remarks of an outlook, in plain sentences.

A function that gives one warning returns an empty string if it has nothing to say.
"""

from __future__ import annotations

import numpy as np

from ...core.methods.outlook.pairing import Pairing
from ...core.methods.outlook.verified import RPSS_BAND, Outlook
from ...core.runtime.progress import GraveWarning
from .outlook import FAR_AHEAD, Inputs, ended_places, past_season, unskilled_odds_words

_FAR_BEYOND = 1.25  # times the most extreme training year, in some component


def warnings(outlook: Outlook, inputs: Inputs) -> list[str]:
    """Say what a user might not expect, or should not act on. The gravest comes first."""
    grave_sentences = [
        _chance_skill(outlook),
        _extreme_predictor(outlook),
        unskilled_odds_words(outlook, inputs.target_words),
        _stale_predictor(outlook, inputs),
    ]
    sentences = [
        *map(GraveWarning, grave_sentences),
        _long_lead(outlook.pairing),
        _old_fit(outlook.pairing),
        ended_places(outlook, inputs),
        _unscored_places(outlook),
    ]
    return [sentence for sentence in sentences if sentence]


def notes(outlook: Outlook) -> list[str]:
    """Give the lesser remarks, which go only to the log."""
    sentences = []
    if outlook.pairing.year in outlook.pairing.years:
        sentences.append(
            f"{outlook.season} has been observed, and was left out of its own outlook's fit."
        )
    component_count = outlook.model.scores.shape[1]
    if component_count < outlook.settings.components:
        sentences.append(f"The predictor holds only {component_count} components.")
    return sentences


def _stale_predictor(outlook: Outlook, inputs: Inputs) -> str:
    """Warn if the target's record shows that a newer season of the predictor is already over."""
    pairing = outlook.pairing
    if pairing.requested_year is not None or pairing.year > outlook.last_observed:
        return ""
    next_predictor, _ = pairing.seasons(pairing.year + 1)
    if any(record.end >= next_predictor.end for record in inputs.target_records):
        return past_season(outlook, inputs)
    return ""


def _chance_skill(outlook: Outlook) -> str:
    if outlook.beats_chance:
        return ""
    if outlook.trend_beats_chance:
        return (
            "The predictor adds no more skill than chance would give. This outlook's skill is "
            "that of the long-term trend."
        )
    return (
        "The outlook has no more skill than chance would give, so don't act on it. Try a "
        "season closer to the target's, another predictor or region, or more years."
    )


def _long_lead(pairing: Pairing) -> str:
    """Warn if the seasons overlap in the calendar, so that the target is of the next year."""
    if pairing.lead < 12:
        return ""
    predictor_season, target_season = pairing.words(pairing.year)
    same_months = predictor_season.split()[0] == target_season.split()[0]
    if pairing.lead == 12 and same_months:
        return (
            f"Both seasons have the same months, so {predictor_season} predicts {target_season}. "
            "If the predictor is a model's forecast of that very season, give it as one season a "
            "year."
        )
    return (
        f"The target's season begins before the predictor's has ended, so {predictor_season} "
        f"predicts the next year's, {target_season}. For a shorter lead, choose an earlier "
        "`predictor_season`."
    )


def _extreme_predictor(outlook: Outlook) -> str:
    pairing = outlook.pairing
    if outlook.model.folds[pairing.row].extrapolation > _FAR_BEYOND:
        season, _ = pairing.words(pairing.year)
        return (
            f"The predictor of {season} lies well beyond any of the training years, so the outlook "
            "is an extrapolation, and less sure than its probabilities say."
        )
    return ""


def _old_fit(pairing: Pairing) -> str:
    last_year = pairing.years[-1]
    years_ahead = pairing.year - last_year
    if years_ahead <= FAR_AHEAD:
        return ""
    return (
        f"The years that were fitted end in {last_year}, so any trend is carried on for "
        f"{years_ahead} years, in which it may have changed. Add the target's later years."
    )


def _unscored_places(outlook: Outlook) -> str:
    rpss = outlook.maps("skill")[RPSS_BAND]
    unscored = np.count_nonzero(np.isnan(rpss))
    if not unscored:
        return ""
    return (
        f"{unscored:,} of the {len(outlook.target.cells):,} places have no terciles to score: "
        "they have too few years, or a third of their years share an extreme, as in a desert."
    )
