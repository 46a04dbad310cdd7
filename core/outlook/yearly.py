"""One season a year of a field, stored, and standardised anew for each set of training years."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..field import Field
from ..runtime.blocks import Block, Centred, runs
from ..runtime.linalg import column_squares, half_gram, mirrored, product, ratio
from ..runtime.progress import Progress
from ..sata import sata
from ..series import Series
from ..timeline import Timeline

_ROUNDING = 1e-12  # of a mean square: less variance than this is none
_CACHED_VALUES = 2**16  # a run that every fold passes over stays in the processor's cache


class Yearly:
    """Some `rows` of a field, in the data's units. `cells` and `weights` are those analysed."""

    def __init__(self, field: Field, rows: np.ndarray) -> None:
        self.field, self.count = field, len(rows)
        field.workspace.expect(8 * field.size * len(rows))
        self._parts = [
            (block.cells, field.workspace.keep(block.values[rows]))
            for block in field.map(lambda block: block)
        ]
        self.cells = np.concatenate([cells for cells, _ in self._parts])
        self.weights = field.weights[self.cells]

    def blocks(self, progress: Progress, most: int = _CACHED_VALUES) -> Iterator[Block]:
        """Of at `most` so many values, with NaN in their gaps."""
        for cells, fetch in progress.each(self._parts):
            values = fetch()
            for span in runs(len(cells), self.count, most):
                progress.check()
                yield Block.of(cells[span], values[:, span].copy())

    def coverage(self, progress: Progress) -> np.ndarray:
        """The share of the weight that has a value, in each year."""
        weights = self.field.weights
        held = sum(~np.isnan(one.values) @ weights[one.cells] for one in self.blocks(progress))
        return held / self.weights.sum()

    def grams(self, training: np.ndarray, progress: Progress) -> np.ndarray:
        """Z diag(w) Zᵀ, (folds, years, years), with Z standardised by each fold's years.

        training: (folds, years), flags. A gap counts as the mean of the training years.
        """
        grams = np.zeros((len(training), self.count, self.count))
        for block in self.blocks(progress):
            values, means, factors = _moments(block, training)
            factors *= np.sqrt(self.field.weights[block.cells] / self.weights.sum())
            if block.gaps is None:  # centring the small matrix, below, does for the means
                squares = factors**2
                for year, row in enumerate(values):
                    grams[:, year, : year + 1] += product(squares, (row * values[: year + 1]).T)
                continue
            for gram, mean, factor in zip(grams, means, factors):
                gram += half_gram(np.where(block.gaps, mean, values) * factor)
        for gram, flags in zip(grams, training):
            centring = np.eye(self.count) - flags / flags.sum()
            gram[:] = product(product(centring, mirrored(gram)), centring.T)
        return grams

    def sata_scores(
        self, training: np.ndarray, count: int, top_percent: float, progress: Progress
    ) -> np.ndarray:
        """(years, components): the means of the centres that SATA finds in the `training` years.

        A component is such a mean less its regression on the earlier, so both predict the same.
        """
        blocks = (
            Centred(cells, values[training], None, column_squares(values[training]))
            for cells, values in self._standardised(training, progress)
        )
        series = Series.collect(self.field, Timeline.undated(int(training.sum())), blocks)
        quiet = Progress(cancelled=progress.cancelled)
        found = sata(series, count, top_percent, progress=quiet).centres
        scores = np.zeros((self.count, len(found)))
        for cells, values in self._standardised(training, progress):
            for score, (columns, phase, _) in zip(scores.T, found):
                own = (series.cells[columns] >= cells[0]) & (series.cells[columns] <= cells[-1])
                at = np.searchsorted(cells, series.cells[columns[own]])
                score += values[:, at] @ (phase[own] * series.weights[columns[own]])
        return scores

    def _standardised(
        self, training: np.ndarray, progress: Progress
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for block in self.blocks(progress):
            values, (mean,), (factor,) = _moments(block, training[None])
            values = (values - mean) * factor
            if block.gaps is not None:
                values[block.gaps] = 0
            if (varies := factor > 0).any():
                yield block.cells[varies], values[:, varies]

    def correlations(self, series: np.ndarray, progress: Progress) -> np.ndarray:
        """(series, cells), for `series` (years, series) on the first of its years."""
        found = [
            [correlation(one.values[: len(series)], own[:, None]) for own in series.T]
            for one in self.blocks(progress)
        ]
        return np.hstack([np.array(one, np.float32) for one in found])


def correlation(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Down each column of (years, cells), over the years that both have."""
    gaps = np.isnan(a + b)
    first, second = (
        Block(np.empty(0), np.broadcast_to(one, gaps.shape), gaps if gaps.any() else None).centred()
        for one in (a, b)
    )
    products = np.einsum("ij,ij->j", first.values, second.values)
    return ratio(products, np.sqrt(first.squares) * np.sqrt(second.squares))


def _moments(block: Block, training: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The centred values, and each fold's mean of them and 1 / deviation, or 0 if it has none."""
    values, flags = block.centred().values, training.astype(float)
    valid = np.ones((len(values), 1)) if block.gaps is None else 1.0 - block.gaps
    counts = np.maximum(product(flags, valid), 1)
    means, squares = product(flags, values) / counts, product(flags, values**2) / counts
    variances = squares - means**2
    return values, means, ratio(variances > _ROUNDING * squares, np.sqrt(np.abs(variances)), 0.0)
