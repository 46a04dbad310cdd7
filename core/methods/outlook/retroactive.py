"""The skill that a user would have had, who made the outlook each year from earlier years only.

Cross-validated skill flatters in two ways: its fits see later years, and the places that get a
forecast are chosen by the very years that are scored. Here each of the latest years gets the whole
outlook anew, with its folds, its tests and its choice of places, from the record as it stood then.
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
from .folds import training_flags
from .model import Model, Settings, eof_scores_by_fold, predictor_scores_by_fold
from .ranks import tercile_outcomes
from .significance import PValues
from .skill import ranked_probability_score, skill_score
from .terciles import TREND_ALONE
from .trends import detrending_matrix
from .verdicts import Verdicts
from .yearly import Yearly

_MOST_YEARS = 20
_USUAL_FEWEST_YEARS = 11  # where the record allows
_FEWEST_YEARS = 5  # a score on fewer would be mostly luck
_SAMPLED_VALUES = 160_000  # 4,000 cells of 40 years; the work grows as the cube of the years
_SPARE_EOFS = 12  # beyond those that are used; see `_refit_in_folds`
_ROUNDING = 1e-12  # of the leading EOF's variance


class Retroactive(NamedTuple):
    """Ranked probability scores, summed by area over the places that were given a forecast.

    years: those that were forecast; empty if the record is too short.
    errors, trend_errors, climatology_errors: (years,), the scores of the outlook, of the trend
        alone and of climatology.
    shares: (years,), of the area that was given a forecast, from 0 to 1.
    cells: those that were tried, which for a large target are a sample.
    cell_rpss: the skill of each of those, over the years in which it was given a forecast.
    """

    years: np.ndarray
    errors: np.ndarray
    trend_errors: np.ndarray
    climatology_errors: np.ndarray
    shares: np.ndarray
    cells: np.ndarray
    cell_rpss: np.ndarray

    @classmethod
    def untried(cls) -> Retroactive:
        """A record with no years, whose skill scores are NaN."""
        return cls._make(np.empty(0) for _ in cls._fields)

    @property
    def rpss(self) -> float:
        """The ranked probability skill score of all years; NaN if no forecast was given."""
        return self._skill(self.errors)

    @property
    def trend_rpss(self) -> float:
        """The same score for the trend alone, in the same places and years."""
        return self._skill(self.trend_errors)

    def _skill(self, errors: np.ndarray) -> float:
        return float(1 - safe_divide(errors.sum(), self.climatology_errors.sum()))


def retroactive_rows(year_count: int, settings: Settings) -> np.ndarray:
    """The rows of the years to forecast: the last third of the record, from 11 to 20 of them.

    There are fewer if the years before them would not allow an outlook, and none rather than
    under 5.

    >>> [len(retroactive_rows(years, Settings())) for years in (19, 20, 29, 43, 74)]
    [0, 5, 11, 15, 20]
    """
    count = max(math.ceil(year_count / 3), _USUAL_FEWEST_YEARS)
    count = min(count, _MOST_YEARS, year_count - settings.fewest_years)
    if count < _FEWEST_YEARS:
        count = 0
    return np.arange(year_count - count, year_count)


def retroactive_skill(
    predictor: Yearly, target: Yearly, settings: Settings, max_values: int, progress: Progress
) -> Retroactive:
    """Forecast each of the `retroactive_rows` from the years before it, and score the forecasts.

    max_values: the most values of the target to work on at once.
    """
    year_count = len(target.years)
    rows = retroactive_rows(year_count, settings)
    if len(rows) == 0:
        return Retroactive.untried()
    sample = target.sample(_SAMPLED_VALUES // year_count, progress.still())
    cell_count = len(sample.cells)
    models = _earlier_models(predictor, target, rows, settings, progress.part(0, 0.3))
    scores = np.empty((3, len(rows), cell_count))
    for number, row in enumerate(progress.part(0.3, 1).each(rows.tolist())):
        model = next(models)
        for span in chunk_slices(cell_count, row, max_values):
            progress.check()
            earlier = sample.values[:row, span]
            observed = sample.values[row, span]
            scores[:, number, span] = _forecast_and_score(model, earlier, observed, settings)

    outlook_scores, _, climatology_scores = scores
    issued = ~np.isnan(outlook_scores)
    weights = target.field.weights[sample.cells]
    errors, trend_errors, climatology_errors = np.where(issued, scores, 0) @ weights
    return Retroactive(
        years=target.years[rows],
        errors=errors,
        trend_errors=trend_errors,
        climatology_errors=climatology_errors,
        shares=issued @ weights / weights.sum(),
        cells=sample.cells,
        cell_rpss=skill_score(outlook_scores, climatology_scores),
    )


def _forecast_and_score(
    model: Model, earlier: np.ndarray, observed: np.ndarray, settings: Settings
) -> np.ndarray:
    """The ranked probability scores of the outlook, the trend and climatology, (3, cells).

    The first is NaN where no forecast is given.

    earlier: (years, cells), the record from which the forecast is made.
    observed: (cells,), the year after it, whose values are used only once its forecast stands.
    """
    scores = np.full((3, len(observed)), np.nan)
    p = PValues.of(model.scores, model.years, earlier)
    candidates = ~np.isnan(observed)
    if settings.only_skilful:  # the others get no forecast, whatever their hindcasts
        candidates &= (p.link < LEVEL) | (p.trend < LEVEL)
    if not candidates.any():
        return scores
    earlier = earlier.compress(candidates, axis=1)
    p = PValues(p.link[candidates], p.trend[candidates])

    hindcasts = model.hindcasts(Block.of(np.flatnonzero(candidates), earlier))
    verdicts = Verdicts.of(hindcasts, earlier, p, row=-1)
    probabilities = hindcasts.probabilities[:, :, -1]
    forecasts = (
        verdicts.issued(probabilities, settings.only_skilful),
        probabilities[TREND_ALONE],
        hindcasts.climatology[:, -1],
    )
    outcomes = tercile_outcomes(earlier, observed[candidates])
    scores[:, candidates] = [ranked_probability_score(forecast, outcomes) for forecast in forecasts]
    return scores


def _earlier_models(
    predictor: Yearly, target: Yearly, rows: np.ndarray, settings: Settings, progress: Progress
) -> Iterator[Model]:
    """For each of the `rows` in turn, the model of a record that ends just before it."""
    is_earlier = np.arange(len(predictor.years)) < rows[:, None]
    if settings.method == "sata":
        predictor_scores = predictor_scores_by_fold(predictor, is_earlier, settings, progress)
    else:
        count = settings.components + _SPARE_EOFS
        predictor_scores = eof_scores_by_fold(predictor, is_earlier, count, progress.part(0, 0.7))
    target_scores = []
    if settings.target_components:
        count = settings.target_components + _SPARE_EOFS
        flags = is_earlier[:, : len(target.years)]
        target_scores = eof_scores_by_fold(target, flags, count, progress.part(0.7, 1))

    for number, row in enumerate(rows):
        with_forecast = slice(row + 1)
        yield _model_from_scores(
            target.years[with_forecast],
            predictor_scores[number][with_forecast],
            target_scores[number][:row] if target_scores else None,
            settings,
        )


def _model_from_scores(
    predicted_years: np.ndarray,
    predictor_scores: np.ndarray,
    target_scores: np.ndarray | None,
    settings: Settings,
) -> Model:
    """The model that forecasts the last of `predicted_years`, and hindcasts those before it.

    predictor_scores: (predicted years, components), fitted on all but the last year.
    target_scores: the same for the target of 'cca', without the last year.
    """
    years = predicted_years[:-1]
    training = training_flags(years, predicted_years, settings.window)
    last_year_unseen = np.zeros(len(training), bool)
    flags = np.column_stack([training, last_year_unseen])
    fold_scores = _refit_in_folds(predictor_scores, predicted_years, flags, settings.components)
    target_fold_scores = []
    if target_scores is not None:
        count = settings.target_components
        target_fold_scores = _refit_in_folds(target_scores, years, training, count)
    record_scores = fold_scores[-1][:-1]  # the last fold trains on the whole record
    return Model(
        predicted_years, training, fold_scores, record_scores, target_fold_scores, settings.count
    )


def _refit_in_folds(
    scores: np.ndarray, years: np.ndarray, training: np.ndarray, count: int
) -> list[np.ndarray]:
    """Each fold's `count` leading EOFs, sought among the `scores` that all the earlier years give.

    Going back to the cells for every fold of every year would take ten times as long as the
    outlook itself. This is exact for the forecast, and for all folds of a regression on indices.
    For a stack it can change the verdict of a cell whose cross-validated rpss is nearly 0.

    scores: (years, components). training: (folds, years), flags.
    """
    by_fold = []
    for flags in training:
        fold_scores = product(detrending_matrix(years, flags), scores)
        if scores.shape[1] > 1:
            training_scores = fold_scores[flags]
            variances, eofs = eigen(product(training_scores.T, training_scores), count)
            has_variance = variances > _ROUNDING * variances[0]
            fold_scores = product(fold_scores, eofs[has_variance].T)
        by_fold.append(fold_scores)
    return by_fold
