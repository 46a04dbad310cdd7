"""A fold for every year, and the hindcasts that those folds give.

The steps and symbols are those at the top of `folds`. `Model.of` takes steps 1 to 4, which all the
target's cells share. `Model.hindcasts` takes steps 5 to 8 for one block of cells at a time:

    ŷ(t) = ȳ + w β (t - s̄) + d(t)ᵀa

That is the mean of the training years, plus the trend's part, plus the predictor's.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...errors import TeleconnectError, require_choice
from ...runtime.blocks import Block
from ...runtime.linalg import product
from ...runtime.progress import SILENT, Progress
from ...runtime.workspace import Workspace
from ...stats.slopes import fit_lines
from .folds import Fold, fewest_training_years, project_on_training_eofs, training_flags
from .ranks import Ranks
from .terciles import WITH_PREDICTOR, forecast_normal_score, tercile_probabilities
from .yearly import Yearly

METHODS = ("pcr", "cca", "sata")
_BYTES_PER_YEAR_CUBED = 24  # three years × years matrices of float64 in every fold


@dataclass(frozen=True)
class Settings:
    """The choices behind an outlook.

    method: 'pcr' regresses on the predictor's EOFs, 'sata' on its SATA components, and 'cca' on
        canonical series.
    count: the predictor's components; for 'cca', the canonical pairs.
    window: the odd number of years, centred on the one to predict, that are left out of its fit.
    eofs, target_eofs: how many EOFs of each side 'cca' works on; 0 means `count`.
    top_percent: for 'sata', the size of a component's centres, in percent of the area.
    only_skilful: whether the outlook is withheld where it has no skill.
    """

    method: str = "pcr"
    count: int = 3
    window: int = 5
    eofs: int = 0
    target_eofs: int = 0
    top_percent: float = 0.5
    only_skilful: bool = True

    def __post_init__(self) -> None:
        require_choice("method", self.method, METHODS)
        if self.window < 1 or self.window % 2 == 0:
            raise TeleconnectError(
                f"`window` is {self.window}. Give an odd number of years, such as 1, 3 or 5, so "
                "that it is centred on the year to predict."
            )

    @property
    def components(self) -> int:
        """How many components are taken from the predictor."""
        if self.method == "cca" and self.eofs:
            return self.eofs
        return self.count

    @property
    def target_components(self) -> int:
        """How many EOFs are taken from the target. Only 'cca' takes any."""
        if self.method != "cca":
            return 0
        return self.target_eofs if self.target_eofs else self.count

    @property
    def fewest_years(self) -> int:
        """How many years must have both seasons, for every fold to have enough to train on."""
        most_components = max(self.components, self.target_components)
        return self.window + fewest_training_years(most_components)


class ForecastParts(NamedTuple):
    """The terms of each fold's forecast, each (predicted years, cells), in the target's units.

    normals: ȳ; NaN where a cell has too few training years.
    trend: β (t - s̄), before it is multiplied by its weight.
    from_predictor: d(t)ᵀa.
    """

    normals: np.ndarray
    trend: np.ndarray
    from_predictor: np.ndarray


class Hindcasts(NamedTuple):
    """What the folds predict for a block of cells, in each of the predicted years.

    An axis of forecasts has `WITH_PREDICTOR` and `TREND_ALONE`. An axis of terciles has below and
    above normal.

    values: ŷ, (forecasts, years, cells), in the target's units.
    normals: ȳ, (years, cells).
    trend_parts: w β (t - s̄), (forecasts, years, cells).
    trend_weights: w, (forecasts, years, cells).
    probabilities: (forecasts, terciles, years, cells), from 0 to 1.
    climatology: (terciles, years, cells), the probabilities with no trend and no predictor.
    outcomes: (terciles, years, cells), 1 if it happened and 0 if not; NaN if it was not observed.
    """

    values: np.ndarray
    normals: np.ndarray
    trend_parts: np.ndarray
    trend_weights: np.ndarray
    probabilities: np.ndarray
    climatology: np.ndarray
    outcomes: np.ndarray


class _Odds(NamedTuple):
    """The fields of `Hindcasts` that come from step 8."""

    trend_weights: np.ndarray
    probabilities: np.ndarray
    climatology: np.ndarray
    outcomes: np.ndarray


def reserve_folds(workspace: Workspace, years: int) -> None:
    """Make room for the matrices of all the folds of a record of so many years."""
    size = _BYTES_PER_YEAR_CUBED * (years + 2) ** 3
    workspace.reserve_temporary(size, f"an outlook on {years:,} years", "narrow `start` and `end`")


def predictor_scores_by_fold(
    predictor: Yearly, training: np.ndarray, settings: Settings, progress: Progress
) -> list[np.ndarray]:
    """Steps 2 and 3: every year's scores, (years, k), on the components of each fold.

    training: (folds, years), flags.
    """
    if settings.method != "sata":
        return eof_scores_by_fold(predictor, training, settings.components, progress)
    still = progress.still()
    return [
        predictor.sata_scores(flags, settings.count, settings.top_percent, still)
        for flags in progress.each(list(training))
    ]


def eof_scores_by_fold(
    side: Yearly, training: np.ndarray, count: int, progress: Progress
) -> list[np.ndarray]:
    """Steps 2 and 3: every year's scores, (years, at most `count`), on the EOFs of each fold.

    side: the predictor or the target. training: (folds, years), flags.
    """
    grams = side.gram_matrices(training, progress)
    return [project_on_training_eofs(gram, flags, count) for gram, flags in zip(grams, training)]


class Model:
    """A `Fold` for each predicted year, from which any block of the target gets its hindcasts.

    predicted_years: the target's `years`, and after them the outlook's year if it is another.
    training: (predicted years, years), from `training_flags`.
    fold_scores: for each fold, the predictor's components, (predicted years, k).
    scores: (years, k), the predictor's components when fitted on all of `years`. They serve the
        test of the link and the report's maps, and no hindcast.
    target_scores: for each fold, the target's EOFs, (years, EOFs). Only 'cca' has them.
    pair_count: the canonical pairs of 'cca'.
    """

    def __init__(
        self,
        predicted_years: np.ndarray,
        training: np.ndarray,
        fold_scores: Sequence[np.ndarray],
        scores: np.ndarray,
        target_scores: Sequence[np.ndarray] = (),
        pair_count: int = 0,
    ) -> None:
        year_count = training.shape[1]
        self.predicted_years = predicted_years
        self.years = predicted_years[:year_count]
        self.training = training
        self.scores = scores
        self.folds: list[Fold] = []
        for row, flags in enumerate(training):
            training_scores = fold_scores[row][:year_count][flags]
            year_scores = fold_scores[row][row]
            if target_scores:
                training_target = target_scores[row][flags]
                fold = Fold.canonical(training_scores, year_scores, training_target, pair_count)
            else:
                fold = Fold.regression(training_scores, year_scores)
            self.folds.append(fold)
        most_components = max(fold.component_count for fold in self.folds)
        self._fewest_years = fewest_training_years(most_components)

    @classmethod
    def of(
        cls, predictor: Yearly, target: Yearly, settings: Settings, progress: Progress = SILENT
    ) -> Model:
        """Steps 1 to 4 for every fold.

        predictor: holds the target's years, and after them any other year to predict.
        """
        year_count = len(target.years)
        training = training_flags(target.years, predictor.years, settings.window)

        # No fold trains on a year that only the predictor has. One more row, which flags the whole
        # record, gives `scores` in the same pass over the cells.
        fold_count = len(training)
        flags = np.zeros((fold_count + 1, len(predictor.years)), bool)
        flags[:-1, :year_count] = training
        flags[-1, :year_count] = True
        *fold_scores, record_scores = predictor_scores_by_fold(
            predictor, flags, settings, progress.part(0, 0.7)
        )
        if record_scores.shape[1] == 0:
            raise TeleconnectError(
                f"'{predictor.field.name}' is a straight line through the years, and an outlook "
                "allows for the trend already. Choose a predictor that varies from year to year."
            )
        target_scores = []
        if settings.target_components:
            target_scores = eof_scores_by_fold(
                target, training, settings.target_components, progress.part(0.7, 1)
            )
        scores = record_scores[:year_count]
        return cls(predictor.years, training, fold_scores, scores, target_scores, settings.count)

    def parts(self, block: Block) -> ForecastParts:
        """Steps 5 and 6 for a block of the target."""
        values = block.values
        if block.gaps is not None:
            values = np.where(block.gaps, 0, values)
        lines = fit_lines(self.years, values, block.gaps, self.training)
        trend = lines.slopes * (self.predicted_years[:, None] - lines.centres)
        if block.gaps is None:
            # The regressors have no trend, so y has the same slopes on them as its residuals e
            # have. Regressing y itself gives ȳ + d(t)ᵀa, for all the folds in one product.
            from_predictor = product(self._year_weights(), values)
            from_predictor -= lines.means
            return ForecastParts(lines.means, trend, from_predictor)

        from_predictor = np.empty(trend.shape)
        for row, fold in enumerate(self.folds):
            flags = self.training[row]
            valid = ~block.gaps[flags]
            residuals = values[flags] - lines.at(row, self.years[flags])
            residuals *= valid
            from_predictor[row] = fold.predict(residuals, valid)
        normals = np.where(lines.counts < self._fewest_years, np.nan, lines.means)
        return ForecastParts(normals, trend, from_predictor)

    def hindcasts(self, block: Block) -> Hindcasts:
        """Steps 5 to 8 for a block of the target.

        Cells with gaps each need a fit of their own, which is slow, so they are taken apart.
        """
        if block.gaps is None:
            return self._hindcasts(block)
        has_gaps = block.gaps.any(axis=0)
        if has_gaps.all():
            return self._hindcasts(block)
        with_gaps = self._hindcasts(_select_cells(block, has_gaps))
        without_gaps = self._hindcasts(_select_cells(block, ~has_gaps))
        cells = np.concatenate([block.cells[has_gaps], block.cells[~has_gaps]])
        order = np.argsort(cells)
        fields = [
            np.concatenate(pair, axis=-1).take(order, axis=-1)
            for pair in zip(with_gaps, without_gaps)
        ]
        return Hindcasts(*fields)

    def _hindcasts(self, block: Block) -> Hindcasts:
        parts = self.parts(block)
        odds = self._odds(block, parts.normals)
        trend_parts = odds.trend_weights * parts.trend
        values = parts.normals + trend_parts
        values[WITH_PREDICTOR] += parts.from_predictor
        self._clip_at_zero(values, block)
        return Hindcasts(
            values=values,
            normals=parts.normals,
            trend_parts=trend_parts,
            trend_weights=odds.trend_weights,
            probabilities=odds.probabilities,
            climatology=odds.climatology,
            outcomes=odds.outcomes,
        )

    def _odds(self, block: Block, normals: np.ndarray) -> _Odds:
        """Step 8 for every fold. Where `normals` are NaN, there are no probabilities."""
        shape = (2, *normals.shape)  # two forecasts, or two terciles
        means = np.empty(shape, np.float32)
        deviations = np.empty(shape, np.float32)
        trend_weights = np.empty(shape, np.float32)
        climatology = np.empty(shape, np.float32)
        outcomes = np.empty(shape, np.float32)
        ranks = Ranks(block.values)
        for row, fold in enumerate(self.folds):
            flags = self.training[row]
            ranked = ranks.within(flags, row)
            climatology[:, row] = ranked.climatology
            outcomes[:, row] = ranked.outcome
            relative_years = self.years[flags] - self.predicted_years[row]
            forecast = forecast_normal_score(fold, ranked, relative_years)
            means[:, row] = forecast.mean
            deviations[:, row] = forecast.deviation
            trend_weights[:, row] = forecast.trend_weight

        year_count = len(self.years)
        outcomes[:, year_count:] = np.nan
        if block.gaps is not None:
            climatology[:, np.isnan(normals)] = np.nan
            past_outcomes = outcomes[:, :year_count]
            past_outcomes[:, block.gaps] = np.nan
        probabilities = [
            tercile_probabilities(climatology, mean, deviation)
            for mean, deviation in zip(means, deviations)
        ]
        return _Odds(trend_weights, np.array(probabilities), climatology, outcomes)

    def _year_weights(self) -> np.ndarray:
        """The `Fold.year_weights` of every fold, (folds, years), with 0 outside its training."""
        weights = np.zeros(self.training.shape)
        for row, fold in enumerate(self.folds):
            weights[row, self.training[row]] = fold.year_weights
        return weights

    def _clip_at_zero(self, forecasts: np.ndarray, block: Block) -> None:
        """Set negative `forecasts` to 0 in cells that were negative in no training year (rain)."""
        is_negative = forecasts < 0
        if not is_negative.any():
            return
        was_negative = (block.values < 0).astype(np.float32)
        negative_years = product(self.training.astype(np.float32), was_negative)
        forecasts[is_negative & (negative_years == 0)] = 0


def _select_cells(block: Block, flags: np.ndarray) -> Block:
    return Block.of(block.cells[flags], block.values.compress(flags, axis=1))
