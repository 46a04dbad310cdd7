"""Where an outlook is given, and whether it rests on the predictor or on the trend alone."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...stats.multiple_testing import LEVEL
from .folds import FEWEST_TRAINING
from .model import TREND_ALONE, WITH_PREDICTOR, Hindcasts, Model
from .skill import link_p, ranked_errors, skill_score
from .terciles import Ranks
from .trends import trend_p

# A trend that carries a forecast alone must still be at work: trends of sea level pressure that had
# turned round did worse than guessing. It needs one of these pairs of a p and an rpss in the latest
# years. The first was chosen on the manual's five real cases. The second is for a step, which gets
# a larger p than a line of the same size does.
_TREND_EVIDENCE = ((0.01, 0.35), (LEVEL, 0.6))
_RECENT_YEARS = 10


class PValues(NamedTuple):
    """Of each cell: that of the predictor's link, and that of the trend."""

    link: np.ndarray
    trend: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, years: np.ndarray, observed: np.ndarray) -> PValues:
        """From the predictor's `scores`, (years, k), and the target, (years, cells)."""
        ranked = Ranks(observed).within(np.ones(len(years), bool), len(years))
        return cls(link_p(scores, years, ranked.scores, ranked.valid), trend_p(years, observed))


class Verdicts(NamedTuple):
    """Of each cell.

    rpss: (forecasts, cells), cross-validated; NaN where there is no record to judge by.
    skilful: the predictor has skill. Its rpss is above 0 and its p under `LEVEL`.
    trend_only: it has none, but the trend has. Both rpss are above 0, the outlook's own fit
        uses the trend, and its p and its latest years meet `_TREND_EVIDENCE`.
    """

    rpss: np.ndarray
    skilful: np.ndarray
    trend_only: np.ndarray

    @classmethod
    def of(
        cls, model: Model, hindcasts: Hindcasts, observed: np.ndarray, p: PValues, row: int
    ) -> Verdicts:
        """For the outlook of the year in `row` of the `hindcasts`."""
        past = slice(len(model.years))
        outcomes = hindcasts.outcomes[:, past]
        usual_errors = ranked_errors(hindcasts.chances[:, past], outcomes)
        errors = [ranked_errors(given[:, past], outcomes) for given in hindcasts.given]
        rpss = np.array([skill_score(error, usual_errors) for error in errors])
        # Terciles that exist in few of the years, as in a desert, give no record to judge by.
        scored_years = (~np.isnan(usual_errors)).sum(axis=0)
        rpss[:, 2 * scored_years <= (~np.isnan(observed)).sum(axis=0)] = np.nan
        rpss[:, too_few_hindcasts(hindcasts, observed)] = np.nan
        skilful = (rpss[WITH_PREDICTOR] > 0) & (p.link < LEVEL)
        recent = slice(-_RECENT_YEARS, None)
        recent_rpss = skill_score(errors[TREND_ALONE][recent], usual_errors[recent])
        evidence = [(p.trend < most) & (recent_rpss > least) for most, least in _TREND_EVIDENCE]
        uses_trend = hindcasts.trend_weights[TREND_ALONE, row] > 0
        trend_only = ~skilful & (rpss > 0).all(axis=0) & uses_trend & np.any(evidence, axis=0)
        return cls(rpss, skilful, trend_only)

    def issued(self, forecasts: np.ndarray, only_skilful: bool) -> np.ndarray:
        """From both `forecasts`, (2, ..., cells), the one that each cell is given, or NaN."""
        chosen = np.where(self.trend_only, forecasts[TREND_ALONE], forecasts[WITH_PREDICTOR])
        if only_skilful:
            return np.where(self.skilful | self.trend_only, chosen, np.nan)
        return chosen


def too_few_hindcasts(hindcasts: Hindcasts, observed: np.ndarray) -> np.ndarray:
    """Flags the cells that get no scores. Two hindcasts, for one, always have r = ±1."""
    verified = ~np.isnan(hindcasts.normals[: len(observed)] - observed)
    return verified.sum(axis=0) < FEWEST_TRAINING
