"""The skill that a user would have had, who made the outlook each year from earlier years only.

Cross-validated skill flatters in two ways: its fits see later years, and the places that get a
forecast are chosen by the very years that are scored. Here each of the latest years gets the whole
outlook anew, with its choice of places, from the record as it stood then.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...runtime.blocks import Block, chunk_slices
from ...runtime.linalg import eigen, product, safe_divide
from ...runtime.progress import Progress
from ...stats.multiple_testing import LEVEL
from .model import (
    TREND_ALONE,
    Model,
    Settings,
    eof_scores_by_fold,
    predictor_scores,
    training_flags,
)
from .skill import ranked_errors, skill_score
from .trends import detrending_matrix
from .verdicts import PValues, Verdicts
from .yearly import Yearly

_MOST_YEARS = 20
_USUAL_FEWEST_YEARS = 11  # where the record allows
_FEWEST_YEARS = 5  # a score on fewer would be mostly luck
_SAMPLED_VALUES = 160_000  # 4,000 cells of 40 years; the work grows as the cube of the years
_SPARE_EOFS = 12  # beyond those that are used; see `_refitted`
_ROUNDING = 1e-12  # of the leading EOF's variance


class Retroactive(NamedTuple):
    """Ranked probability scores, summed by area over the places that were given a forecast.

    years: those that were forecast; empty if the record is too short. The rest are for each year.
    errors: of the outlook. trend_errors: of the trend alone. usual_errors: of climatology.
    shares: of the area that was given a forecast, from 0 to 1.
    cells: those that were tried, which for a large target are a sample, and their `cell_rpss`.
    """

    years: np.ndarray
    errors: np.ndarray
    trend_errors: np.ndarray
    usual_errors: np.ndarray
    shares: np.ndarray
    cells: np.ndarray
    cell_rpss: np.ndarray

    @classmethod
    def untried(cls) -> Retroactive:
        """With no years, and so with NaN for its scores."""
        nothing = np.empty(0)
        return cls(*[nothing] * len(cls._fields))

    @property
    def rpss(self) -> float:
        """The ranked probability skill score; NaN if no forecast was given."""
        return float(1 - safe_divide(self.errors.sum(), self.usual_errors.sum()))

    @property
    def trend_rpss(self) -> float:
        """That of the trend alone, in the same places and years."""
        return float(1 - safe_divide(self.trend_errors.sum(), self.usual_errors.sum()))


def later_rows(years: int, settings: Settings) -> np.ndarray:
    """The last third of so many years, from 11 to 20 of them, as far as earlier years allow a fit.

    >>> [len(later_rows(years, Settings())) for years in (19, 20, 29, 43, 74)]
    [0, 5, 11, 15, 20]
    """
    wanted = min(max(math.ceil(years / 3), _USUAL_FEWEST_YEARS), _MOST_YEARS)
    count = min(wanted, years - settings.fewest_years)
    return np.arange(years - count if count >= _FEWEST_YEARS else years, years)


def retroactive(
    predictor: Yearly, target: Yearly, settings: Settings, most_values: int, progress: Progress
) -> Retroactive:
    """Forecast and score each of the `later_rows`, in blocks of at most `most_values`."""
    rows = later_rows(len(target.years), settings)
    if not len(rows):
        return Retroactive.untried()
    sample = target.sample(_SAMPLED_VALUES // len(target.years), progress.still())
    weights = target.field.weights[sample.cells]
    models = _models(predictor, target, rows, settings, progress.part(0, 0.3))
    scores = np.empty((3, len(rows), len(sample.cells)))
    for number, row in enumerate(progress.part(0.3, 1).each(rows.tolist())):
        model = next(models)
        for span in chunk_slices(len(sample.cells), row, most_values):
            progress.check()
            scores[:, number, span] = _scores(model, sample.values[: row + 1, span], settings)
    issued = ~np.isnan(scores[0])
    errors, trend_errors, usual_errors = np.where(issued, scores, 0) @ weights
    shares = issued @ weights / weights.sum()
    cell_rpss = skill_score(scores[0], scores[2])
    years = target.years[rows]
    return Retroactive(years, errors, trend_errors, usual_errors, shares, sample.cells, cell_rpss)


def _scores(model: Model, values: np.ndarray, settings: Settings) -> np.ndarray:
    """(3, cells): the errors of the outlook, the trend and climatology in the last of `values`.

    That year is seen only once its forecast stands. The first is NaN where there is no forecast.
    """
    scores = np.full((3, values.shape[1]), np.nan)
    p = PValues.of(model.scores, model.years, values[:-1])
    candidates = ~np.isnan(values[-1])
    if settings.only_skilful:  # the others get no forecast, whatever their hindcasts
        candidates &= (p.link < LEVEL) | (p.trend < LEVEL)
    if not candidates.any():
        return scores
    earlier = values[:-1].compress(candidates, axis=1)
    hindcasts = model.hindcasts(Block.of(np.flatnonzero(candidates), earlier))
    p = PValues(p.link[candidates], p.trend[candidates])
    verdicts = Verdicts.of(model, hindcasts, earlier, p, -1)
    given = hindcasts.given[:, :, -1]
    issued = verdicts.issued(given, settings.only_skilful)

    outcomes = _outcomes(earlier, values[-1, candidates])
    forecasts = issued, given[TREND_ALONE], hindcasts.chances[:, -1]
    scores[:, candidates] = [ranked_errors(forecast, outcomes) for forecast in forecasts]
    return scores


def _outcomes(earlier: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """(2, cells): whether a year was below and above the terciles of `earlier`, as in `Ranks`."""
    third = ((~np.isnan(earlier)).sum(axis=0) + 2) // 3
    below = (earlier <= observed).sum(axis=0) < third
    above = (earlier >= observed).sum(axis=0) < third
    return np.array([below, above])


def _models(
    predictor: Yearly, target: Yearly, rows: np.ndarray, settings: Settings, progress: Progress
) -> Iterator[Model]:
    """For each of the `rows` in turn, the model of a record that ends just before it."""
    earlier = np.arange(len(predictor.years)) < rows[:, None]
    if settings.method == "sata":
        patterns = predictor_scores(predictor, earlier, settings, progress)
    else:
        count = settings.components + _SPARE_EOFS
        patterns = eof_scores_by_fold(predictor, earlier, count, progress.part(0, 0.7))
    target_patterns = []
    if settings.target_components:
        count = settings.target_components + _SPARE_EOFS
        flags = earlier[:, : len(target.years)]
        target_patterns = eof_scores_by_fold(target, flags, count, progress.part(0.7, 1))
    for number, row in enumerate(rows):
        predicted = target.years[: row + 1]
        training = training_flags(predicted[:-1], predicted, settings.window)
        flags = np.column_stack([training, np.zeros(row + 1, bool)])
        scores = _refitted(patterns[number][: row + 1], predicted, flags, settings.components)
        target_scores = []
        if target_patterns:
            eofs = target_patterns[number][:row]
            target_scores = _refitted(eofs, predicted[:-1], training, settings.target_components)
        yield Model(predicted, training, scores, scores[-1][:-1], target_scores, settings.count)


def _refitted(
    scores: np.ndarray, years: np.ndarray, training: np.ndarray, count: int
) -> list[np.ndarray]:
    """Each fold's leading EOFs, found among the `scores` that all of the earlier years give.

    Going back to the cells for every fold of every year would take ten times as long as the
    outlook itself. This is exact for the forecast, and for all folds of a regression on indices.
    For a stack it can change the verdict of a cell whose cross-validated rpss is nearly 0.
    """
    refitted = []
    for flags in training:
        residuals = product(detrending_matrix(years, flags), scores)
        if scores.shape[1] > 1:
            trained = residuals[flags]
            variances, vectors = eigen(product(trained.T, trained), count)
            residuals = product(residuals, vectors[variances > _ROUNDING * variances[0]].T)
        refitted.append(residuals)
    return refitted
