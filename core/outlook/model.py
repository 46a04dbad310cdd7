"""A fit for every year, each without the years around it, and what those fits predict."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..errors import TeleconnectError, require_choice
from ..runtime.blocks import Block
from ..runtime.linalg import product
from ..runtime.progress import SILENT, Progress
from ..runtime.workspace import REPORT_BYTES, Workspace
from .folds import Fold, fewest_training, training_scores
from .pairing import Pairing
from .terciles import Ranks, probabilities, shift_and_spread
from .yearly import Yearly

METHODS = ("pcr", "cca", "sata")
_IMPOSSIBLE = 5  # times the most extreme training year, in some component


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
        """Those that are taken from the predictor."""
        return self.eofs if self.method == "cca" and self.eofs else self.count

    @property
    def fewest_years(self) -> int:
        """With both seasons."""
        target = (self.target_eofs or self.count) * (self.method == "cca")
        return self.window + fewest_training(max(self.components, target))


class Hindcasts(NamedTuple):
    """For each year to predict. The first axes of 2 are the predictor's fit and the trend's.

    values: (2, years, cells), and `normals`, (years, cells), the means of the training years.
    given: (2, 2, years, cells), the probabilities of below and of above normal.
    chances, outcomes: (2, years, cells), the same by climatology, and what happened, or NaN.
    """

    values: np.ndarray
    normals: np.ndarray
    given: np.ndarray
    chances: np.ndarray
    outcomes: np.ndarray


def reserve_folds(workspace: Workspace, years: int) -> None:
    """Make room for a few years × years matrices in every fold."""
    size = 24 * (years + 2) ** 3 - REPORT_BYTES
    workspace.reserve(size, f"an outlook on {years:,} years", "narrow `start` and `end`")


class Model:
    """The folds of a `predictor` on the pairing's `predicted` years and a `target` on its `years`.

    `scores` are the predictor's components when fitted on all of `years`, (years, k).
    """

    def __init__(
        self,
        predictor: Yearly,
        target: Yearly,
        pairing: Pairing,
        settings: Settings,
        progress: Progress = SILENT,
    ) -> None:
        years, predicted = pairing.years, pairing.predicted
        self.training = np.abs(predicted[:, None] - years) > settings.window // 2
        flags = np.zeros((len(predicted) + 1, len(predicted)), bool)
        flags[:-1, : len(years)], flags[-1, : len(years)] = self.training, True
        scores = _scores(predictor, flags, settings, progress.part(0, 0.7))
        self.scores = scores.pop()[: len(years)]
        ends = [(s[own], s[row]) for row, (s, own) in enumerate(zip(scores, flags))]
        if settings.method == "cca":
            grams, count = target.grams(self.training, progress.part(0.7, 1)), settings.count
            eofs = settings.target_eofs or count
            folds = [
                Fold.canonical(*pair, training_scores(gram, own, eofs)[0], count)
                for pair, gram, own in zip(ends, grams, self.training)
            ]
        else:
            folds = [Fold.regression(*pair) for pair in ends]
        _refuse_impossible(folds[pairing.row], predictor.field.name, pairing)
        time = predicted[:, None].astype(float)
        trends = [Fold.regression(time[own], at) for own, at in zip(flags, time)]
        self.folds = list(zip(folds, trends))
        self._fewest = fewest_training(max(fold.design.shape[1] - 1 for fold in folds))

    def expected(self, block: Block) -> tuple[np.ndarray, np.ndarray]:
        """The `values` and `normals` of `hindcasts`. NaN where a cell has too few years."""
        found = np.empty((3, len(self.folds), len(block.cells)))
        if block.gaps is None:
            mixes = np.zeros((3, *self.training.shape))
            for row, (own, (fold, trend)) in enumerate(zip(self.training, self.folds)):
                mixes[:, row, own] = fold.weights, trend.weights, np.full(own.sum(), 1 / own.sum())
            found[:] = product(mixes.reshape(-1, len(block.values)), block.values).reshape(
                found.shape
            )
            return found[:2], found[2]
        for row, (own, folds) in enumerate(zip(self.training, self.folds)):
            valid = ~block.gaps[own]
            values, counts = np.where(valid, block.values[own], 0), valid.sum(axis=0)
            found[:2, row] = [fold.predict(values, valid) for fold in folds]
            found[2, row] = values.sum(axis=0) / np.maximum(counts, 1)
            found[:, row, counts < self._fewest] = np.nan
        return found[:2], found[2]

    def hindcasts(self, block: Block) -> Hindcasts:
        """Of a block of the target. Cells with gaps each need their own fit, and take longer."""
        if block.gaps is None or (gappy := block.gaps.any(axis=0)).all():
            return self._hindcasts(block)
        parts = [
            Block.of(block.cells[own], block.values.compress(own, 1)) for own in (gappy, ~gappy)
        ]
        order = np.argsort(np.concatenate([one.cells for one in parts]))
        found = zip(*map(self._hindcasts, parts))
        return Hindcasts(*(np.concatenate(pair, axis=-1).take(order, -1) for pair in found))

    def _hindcasts(self, block: Block) -> Hindcasts:
        values, normals = self.expected(block)
        shifts, spreads, chances, outcomes = np.empty((4, *values.shape), np.float32)
        ranks = Ranks(block.values)
        for row, (own, folds) in enumerate(zip(self.training, self.folds)):
            ranked = ranks.within(own, row)
            chances[:, row], outcomes[:, row] = ranked.chances, ranked.outcome
            for number, fold in enumerate(folds):
                shifts[number, row], spreads[number, row] = shift_and_spread(fold, ranked)
        outcomes[:, len(block.values) :] = np.nan
        if block.gaps is not None:
            chances[:, np.isnan(normals)] = np.nan
            outcomes[:, : len(block.values)][:, block.gaps] = np.nan
        given = np.array([probabilities(chances, *pair) for pair in zip(shifts, spreads)])
        return Hindcasts(values, normals, given, chances, outcomes)


def _refuse_impossible(fold: Fold, name: str, pairing: Pairing) -> None:
    if (times := fold.reach) > _IMPOSSIBLE:
        raise TeleconnectError(
            f"'{name}' in {pairing.words(pairing.year)[0]} lies {times:,.0f} times as far from "
            "normal as in any other year. Check that those months have the same units and nodata "
            "value as the rest."
        )


def _scores(
    predictor: Yearly, flags: np.ndarray, settings: Settings, progress: Progress
) -> list[np.ndarray]:
    """Every year's scores on the components of each fold."""
    if settings.method == "sata":
        options = settings.count, settings.top_percent, progress.still()
        return [predictor.sata_scores(own, *options) for own in progress.each(list(flags))]
    grams = predictor.grams(flags, progress)
    return [training_scores(*fold, settings.components)[1] for fold in zip(grams, flags)]
