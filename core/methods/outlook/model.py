"""A fit for every year, each without the years around it, and what those fits predict.

A forecast is the mean of the training years, plus the trend's part, plus the predictor's. The
predictor has lost its own trend in those years, so the two parts do not overlap.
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
from .folds import Fold, fewest_training, training_scores
from .terciles import Ranks, probabilities, score_forecasts
from .trends import fit_lines
from .yearly import Yearly

METHODS = ("pcr", "cca", "sata")
WITH_PREDICTOR = 0  # the two forecasts of `Hindcasts`
TREND_ALONE = 1


@dataclass(frozen=True)
class Settings:
    """`window` years, centred on the one to predict, are left out of its fit.

    count: the predictor's components; for 'cca', the canonical pairs.
    eofs, target_eofs: behind 'cca'; 0 means `count`.
    top_percent: of 'sata'.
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
        """How many are taken from the predictor."""
        return self.eofs if self.method == "cca" and self.eofs else self.count

    @property
    def target_components(self) -> int:
        """How many are taken from the target. Only 'cca' takes any."""
        return (self.target_eofs or self.count) if self.method == "cca" else 0

    @property
    def fewest_years(self) -> int:
        """How many years must have both seasons."""
        return self.window + fewest_training(max(self.components, self.target_components))


class Hindcasts(NamedTuple):
    """For each year to predict. A first axis of forecasts has `WITH_PREDICTOR` and `TREND_ALONE`.

    values: (forecasts, years, cells), in the target's units.
    normals: (years, cells), the means of the training years.
    trend_parts: (forecasts, years, cells), what the trend adds to the normal.
    trend_weights: the same shape; the share of the fitted trend that was kept.
    given: (forecasts, 2, years, cells), the probabilities of below and of above normal.
    chances, outcomes: (2, years, cells), the same by climatology, and what happened, or NaN.
    """

    values: np.ndarray
    normals: np.ndarray
    trend_parts: np.ndarray
    trend_weights: np.ndarray
    given: np.ndarray
    chances: np.ndarray
    outcomes: np.ndarray


def reserve_folds(workspace: Workspace, years: int) -> None:
    """Make room for a few years × years matrices in every fold."""
    size = 24 * (years + 2) ** 3
    workspace.reserve_temporary(size, f"an outlook on {years:,} years", "narrow `start` and `end`")


def training_flags(years: np.ndarray, predicted: np.ndarray, window: int) -> np.ndarray:
    """(predicted, years): the years that each fit may see.

    A year of the record loses the `window` around it. A year after the record has no outcome
    that could leak, so its fit has every year, as the latest say most about the trend.
    """
    far_enough = np.abs(predicted[:, None] - years) > window // 2
    return far_enough | (predicted[:, None] > years[-1])


def predictor_scores(
    predictor: Yearly, training: np.ndarray, settings: Settings, progress: Progress
) -> list[np.ndarray]:
    """For each row of `training`, every year's scores on the components of the flagged years."""
    if settings.method == "sata":
        options = settings.count, settings.top_percent, progress.still()
        return [predictor.sata_scores(flags, *options) for flags in progress.each(list(training))]
    return eof_scores_by_fold(predictor, training, settings.components, progress)


def eof_scores_by_fold(
    side: Yearly, training: np.ndarray, count: int, progress: Progress
) -> list[np.ndarray]:
    """For each row of `training`, (years, `count`): the scores on the flagged years' EOFs."""
    grams = side.grams(training, progress)
    return [training_scores(gram, flags, count) for gram, flags in zip(grams, training)]


class Model:
    """A fold for each of the `predicted` years, which are the target's `years` and maybe one more.

    training: (predicted, years), from `training_flags`.
    fold_scores: for each fold, the predictor's components, (predicted, k).
    target_scores: for each fold, the target's EOFs, (years, k); only for 'cca', with its `pairs`.
    scores: (years, k), the predictor's components when fitted on all of `years`.
    """

    def __init__(
        self,
        predicted: np.ndarray,
        training: np.ndarray,
        fold_scores: Sequence[np.ndarray],
        scores: np.ndarray,
        target_scores: Sequence[np.ndarray] = (),
        pairs: int = 0,
    ) -> None:
        self.predicted = predicted
        self.years = predicted[: training.shape[1]]
        self.training = training
        self.scores = scores
        self.folds = []
        for row, (flags, components) in enumerate(zip(training, fold_scores)):
            trained = components[: len(flags)][flags]
            if target_scores:
                fold = Fold.canonical(trained, components[row], target_scores[row][flags], pairs)
            else:
                fold = Fold.regression(trained, components[row])
            self.folds.append(fold)
        self._fewest = fewest_training(max(fold.design.shape[1] - 1 for fold in self.folds))

    @classmethod
    def of(
        cls, predictor: Yearly, target: Yearly, settings: Settings, progress: Progress = SILENT
    ) -> Model:
        """The `predictor` holds the target's years, and after them any other year to predict."""
        count = len(target.years)
        training = training_flags(target.years, predictor.years, settings.window)
        flags = np.zeros((len(training) + 1, len(training)), bool)
        flags[:-1, :count] = training
        flags[-1, :count] = True
        *fold_scores, scores = predictor_scores(predictor, flags, settings, progress.part(0, 0.7))
        if not scores.shape[1]:
            raise TeleconnectError(
                f"'{predictor.field.name}' is a straight line through the years, and an outlook "
                "allows for the trend already. Choose a predictor that varies from year to year."
            )
        target_scores = []
        if eofs := settings.target_components:
            target_scores = eof_scores_by_fold(target, training, eofs, progress.part(0.7, 1))
        return cls(
            predictor.years, training, fold_scores, scores[:count], target_scores, settings.count
        )

    def parts(self, block: Block) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each (predicted, cells): the normal, and what the whole line and the predictor add.

        The normal is NaN where a cell has too few training years.
        """
        values = block.values if block.gaps is None else np.where(block.gaps, 0, block.values)
        lines = fit_lines(self.years, values, block.gaps, self.training)
        trend = lines.slopes * (self.predicted[:, None] - lines.centres)
        if block.gaps is None:
            # The components have no trend, so the target's own has no bearing on their slopes.
            mixes = np.zeros(self.training.shape)
            for mix, flags, fold in zip(mixes, self.training, self.folds):
                mix[flags] = fold.weights
            return lines.means, trend, product(mixes, values) - lines.means
        from_predictor = np.empty(trend.shape)
        for row, (flags, fold) in enumerate(zip(self.training, self.folds)):
            valid = ~block.gaps[flags]
            residuals = (values[flags] - lines.at(row, self.years[flags])) * valid
            from_predictor[row] = fold.predict(residuals, valid)
        return np.where(lines.counts < self._fewest, np.nan, lines.means), trend, from_predictor

    def hindcasts(self, block: Block) -> Hindcasts:
        """Of a block of the target. Cells with gaps each need their own fit, and take longer."""
        if block.gaps is None or (gappy := block.gaps.any(axis=0)).all():
            return self._hindcasts(block)
        groups = [
            Block.of(block.cells[chosen], block.values.compress(chosen, 1))
            for chosen in (gappy, ~gappy)
        ]
        order = np.argsort(np.concatenate([group.cells for group in groups]))
        fields = zip(*map(self._hindcasts, groups))
        return Hindcasts(*(np.concatenate(pair, axis=-1).take(order, -1) for pair in fields))

    def _hindcasts(self, block: Block) -> Hindcasts:
        normals, trend, from_predictor = self.parts(block)
        shifts, spreads, weights, chances, outcomes = np.empty((5, 2, *normals.shape), np.float32)
        ranks = Ranks(block.values)
        for row, (flags, fold) in enumerate(zip(self.training, self.folds)):
            ranked = ranks.within(flags, row)
            chances[:, row] = ranked.chances
            outcomes[:, row] = ranked.outcome
            years_apart = self.years[flags] - self.predicted[row]
            forecasts = score_forecasts(fold, ranked, years_apart)
            shifts[:, row], spreads[:, row], weights[:, row] = forecasts
        outcomes[:, len(self.years) :] = np.nan
        if block.gaps is not None:
            chances[:, np.isnan(normals)] = np.nan
            outcomes[:, : len(self.years)][:, block.gaps] = np.nan
        given = np.array([probabilities(chances, *pair) for pair in zip(shifts, spreads)])
        trend_parts = weights * trend
        values = normals + trend_parts
        values[WITH_PREDICTOR] += from_predictor
        self._keep_sign(values, block)
        return Hindcasts(values, normals, trend_parts, weights, given, chances, outcomes)

    def _keep_sign(self, values: np.ndarray, block: Block) -> None:
        """What was negative in no training year, as rain is, is not predicted to be negative."""
        negative = values < 0
        if negative.any():
            was_negative = (block.values < 0).astype(np.float32)
            negative_years = product(self.training.astype(np.float32), was_negative)
            values[negative & (negative_years == 0)] = 0
