"""Where an outlook is given, and whether it rests on the predictor or on the trend alone."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...stats.multiple_testing import LEVEL
from .folds import FEWEST_TRAINING_YEARS
from .model import Hindcasts
from .significance import PValues
from .skill import ranked_probability_score, skill_score
from .terciles import TREND_ALONE, WITH_PREDICTOR

# A trend that carries a forecast alone must still be at work: trends of sea level pressure that had
# turned round did worse than guessing. It needs one of these pairs of a p and an rpss in the latest
# years. The first was chosen on the manual's five real cases. The second is for a step, which gets
# a larger p than a line of the same size does.
_TREND_EVIDENCE = ((0.01, 0.35), (LEVEL, 0.6))
_RECENT_YEARS = 10


class Verdicts(NamedTuple):
    """Whether each cell has shown skill. The rules are ours.

    rpss: (forecasts, cells), cross-validated; NaN where there is no record to judge by.
    skilful: flags where the predictor has skill: its rpss is above 0, and its p under `LEVEL`.
    trend_only: flags where it has none, but the trend has: both rpss are above 0, the fold of the
        outlook's year uses the trend, and its p and its latest years meet `_TREND_EVIDENCE`.
    """

    rpss: np.ndarray
    skilful: np.ndarray
    trend_only: np.ndarray

    @classmethod
    def of(cls, hindcasts: Hindcasts, observed: np.ndarray, p: PValues, row: int) -> Verdicts:
        """Judge the `hindcasts` of all the past years, for the outlook that is in their `row`.

        observed: the target, (years, cells), with NaN in gaps.
        """
        past = slice(len(observed))
        outcomes = hindcasts.outcomes[:, past]
        climatology_errors = ranked_probability_score(hindcasts.climatology[:, past], outcomes)
        errors = [
            ranked_probability_score(forecast[:, past], outcomes)
            for forecast in hindcasts.probabilities
        ]
        rpss = np.array([skill_score(forecast, climatology_errors) for forecast in errors])
        rpss[:, _seldom_has_terciles(climatology_errors, observed)] = np.nan
        rpss[:, too_few_hindcasts(hindcasts, observed)] = np.nan

        beats_climatology = rpss > 0
        skilful = beats_climatology[WITH_PREDICTOR] & (p.link < LEVEL)
        uses_trend = hindcasts.trend_weights[TREND_ALONE, row] > 0
        trend_lasts = _trend_lasts(p.trend, errors[TREND_ALONE], climatology_errors)
        trend_has_skill = beats_climatology.all(axis=0) & uses_trend & trend_lasts
        return cls(rpss, skilful, trend_only=trend_has_skill & ~skilful)

    def issued(self, forecasts: np.ndarray, only_skilful: bool) -> np.ndarray:
        """The forecast that each cell is given: the trend's alone if only that has skill.

        forecasts: (2, ..., cells), `WITH_PREDICTOR` and `TREND_ALONE`.
        only_skilful: whether a cell with no skill of either kind gets NaN.
        """
        chosen = np.where(self.trend_only, forecasts[TREND_ALONE], forecasts[WITH_PREDICTOR])
        if only_skilful:
            return np.where(self.skilful | self.trend_only, chosen, np.nan)
        return chosen


def too_few_hindcasts(hindcasts: Hindcasts, observed: np.ndarray) -> np.ndarray:
    """Flag the cells that get no scores, as too few years have both a hindcast and a value.

    Two hindcasts, for example, always have r = ±1.
    """
    past_normals = hindcasts.normals[: len(observed)]
    verified = ~np.isnan(past_normals - observed)
    return verified.sum(axis=0) < FEWEST_TRAINING_YEARS


def _seldom_has_terciles(climatology_errors: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Flag the cells that have terciles in no more than half of their years, as in a desert."""
    scored = ~np.isnan(climatology_errors)
    valid = ~np.isnan(observed)
    return 2 * scored.sum(axis=0) <= valid.sum(axis=0)


def _trend_lasts(p: np.ndarray, errors: np.ndarray, climatology_errors: np.ndarray) -> np.ndarray:
    """Flag the cells whose trend meets `_TREND_EVIDENCE`. The errors are (years, cells)."""
    recent = slice(-_RECENT_YEARS, None)
    recent_rpss = skill_score(errors[recent], climatology_errors[recent])
    lasts = np.zeros(len(p), bool)
    for max_p, min_rpss in _TREND_EVIDENCE:
        lasts |= (p < max_p) & (recent_rpss > min_rpss)
    return lasts
