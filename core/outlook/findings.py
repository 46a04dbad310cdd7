"""What an outlook says, and how far to trust it, in plain sentences."""

from __future__ import annotations

import numpy as np

from .terciles import leaning
from .verified import CLASSES, Outlook

_FAR_BEYOND = 1.25  # times the most extreme training year, in some component


def findings(found: Outlook, stations: bool) -> list[str]:
    """The pairing, the skill, the outlook itself, and the trend's score."""
    pairing, scores = found.pairing, found.summary
    whole, years = "the stations" if stations else "the area", pairing.years
    first, second = pairing.words(pairing.year)
    told = [
        f"'{found.predictor.field.name}' in {first} predicts '{found.target.field.name}' in "
        f"{second}. The same pairing was tried on {len(years)} years, from {years[0]} to "
        f"{years[-1]}, each unseen by its fit."
    ]
    if share := scores["skilful_percent"]:
        rest = " The rest gets no forecast." * (found.settings.only_skilful and share < 99.999)
        doubt = " So little may be chance." * (not found.beats_chance)
        told.append(f"Past outlooks had skill in {_percent(share)} of {whole}.{doubt}{rest}")
        told += _leanings(found, whole)
    else:
        told.append("Past outlooks had no skill anywhere. Expect the usual odds of one in three.")
    told.append(
        f"Over all of {whole}, the mean r is {scores['r']:.2f}, msss {scores['msss']:.3f} and rpss "
        f"{scores['rpss']:.3f}. The trend alone would score r {scores['trend_r']:.2f}, msss "
        f"{scores['trend_msss']:.3f} and rpss {scores['trend_rpss']:.3f}."
    )
    if scores["trend_rpss"] > max(scores["rpss"], 0) + 0.005:
        told.append("On average, the trend alone does better than this predictor.")
    return told


def _leanings(found: Outlook, whole: str) -> list[str]:
    given = found.maps("probabilities")
    skilful = found.maps("skilful")[0] == 1
    likeliest = leaning(given)
    parts = [
        f"{name} normal in {_percent(100 * found.mean(own * 1.0))} of {whole}, at up to "
        f"{given[number][own].max():.0f}%"
        for number, name in enumerate(CLASSES)
        if (own := skilful & (likeliest == number)).any()
    ]
    return [f"For {found.season}, the likeliest is {'; '.join(parts)}."] if parts else []


def warnings(found: Outlook) -> list[str]:
    """What a user might not expect."""
    pairing, told = found.pairing, []
    first, second = pairing.words(pairing.year)
    if not found.beats_chance:
        told.append(
            "The outlook has no more skill than chance would give, so don't act on it. Try a "
            "season closer to the target's, another predictor or region, or more years."
        )
    if pairing.lead == 12 and first.split()[0] == second.split()[0]:
        told.append(
            f"Both seasons have the same months, so {first} predicts {second}. If the predictor is "
            "a model's forecast of that very season, give both sides as one season a year."
        )
    elif pairing.lead >= 12:
        told.append(
            f"The target's season begins before the predictor's has ended, so {first} predicts the "
            f"next year's, {second}. For a shorter lead, choose an earlier `predictor_season`."
        )
    if found.model.folds[pairing.row][0].reach > _FAR_BEYOND:
        told.append(
            f"The predictor of {first} lies well beyond any of the training years, so the outlook "
            "is an extrapolation, and less sure than its probabilities say."
        )
    if dry := int((np.isnan(found.maps("skill")[2])).sum()):
        told.append(
            f"{dry:,} of the {len(found.target.cells):,} places have no terciles to score: they "
            "have too few years, or a third of their years share an extreme, as in a desert."
        )
    return told


def notes(found: Outlook) -> list[str]:
    """For the log."""
    pairing, told = found.pairing, []
    if pairing.year in pairing.years:
        told.append(f"{found.season} has been observed, and was left out of its own outlook's fit.")
    if not pairing.lead:
        told.append(
            "Both sides hold the same season and are joined year by year. That is a forecast only "
            "if the predictor was known beforehand, as a model's is."
        )
    if (count := found.model.scores.shape[1]) < found.settings.components:
        told.append(f"The predictor holds only {count} components.")
    return told


def _percent(share: float) -> str:
    return "under 1%" if share < 1 else f"{share:.0f}%"
