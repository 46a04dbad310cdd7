"""One season a year of a field, stored, and detrended anew for each set of training years."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...field import Field
from ...runtime.blocks import Block, Centred, chunk_slices
from ...runtime.linalg import column_squares, half_gram, mirrored, product, safe_divide
from ...runtime.progress import Progress
from ...sata import sata
from ...series import Series
from ...timeline import Timeline
from .trends import Lines, detrending_matrix, fit_lines

_ROUNDING = 1e-12  # of a mean square: less variance than this is none
_CACHED_VALUES = 2**16  # a run that every fold passes over stays in the processor's cache


class Yearly:
    """Some `rows` of a field, in the data's units. `cells` and `weights` are those analysed.

    years: for each row, the year of the target's season that it predicts, or that it is.
    """

    def __init__(self, field: Field, rows: np.ndarray, years: np.ndarray) -> None:
        self.field = field
        self.years = years
        self.count = len(rows)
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
            for span in chunk_slices(len(cells), self.count, most):
                progress.check()
                yield Block.of(cells[span], values[:, span].copy())

    def sample(self, most_cells: int, progress: Progress) -> Block:
        """All cells, or so many at random; the same ones in every run."""
        chosen = np.random.default_rng(0).permutation(self.cells)[:most_cells]
        columns = [
            block.values.compress(np.isin(block.cells, chosen), axis=1)
            for block in self.blocks(progress)
        ]
        return Block.of(np.sort(chosen), np.hstack(columns))

    def coverage(self, progress: Progress) -> np.ndarray:
        """The share of the weight that has a value, in each year."""
        weights = self.field.weights
        held = sum(~np.isnan(one.values) @ weights[one.cells] for one in self.blocks(progress))
        return held / self.weights.sum()

    def grams(self, training: np.ndarray, progress: Progress) -> np.ndarray:
        """Z diag(w) Zᵀ, (folds, years, years), with Z detrended and standardised by each fold.

        training: (folds, years), flags. A gap counts as lying on the training years' line.
        """
        grams = np.zeros((len(training), self.count, self.count))
        for block in self.blocks(progress):
            values, lines, factors = self._moments(block, training)
            factors *= np.sqrt(self.field.weights[block.cells] / self.weights.sum())
            if block.gaps is None:  # detrending the small matrix, below, does for the lines
                squares = factors**2
                for year, row in enumerate(values):
                    grams[:, year, : year + 1] += product(squares, (row * values[: year + 1]).T)
                continue
            for fold, (gram, factor) in enumerate(zip(grams, factors)):
                gram += half_gram(np.where(block.gaps, lines.at(fold, self.years), values) * factor)
        for gram, flags in zip(grams, training):
            detrending = detrending_matrix(self.years, flags)
            gram[:] = product(product(detrending, mirrored(gram)), detrending.T)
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
            values, lines, (factor,) = self._moments(block, training[None])
            values = (values - lines.at(0, self.years)) * factor
            if block.gaps is not None:
                values[block.gaps] = 0
            if (varies := factor > 0).any():
                yield block.cells[varies], values[:, varies]

    def _moments(self, block: Block, training: np.ndarray) -> tuple[np.ndarray, Lines, np.ndarray]:
        """The centred values, each fold's lines, and 1 / the deviation about them, or 0 if none."""
        values = block.centred().values
        lines = fit_lines(self.years, values, block.gaps, training)
        mean_squares = product(training.astype(float), values**2) / lines.counts
        explained = lines.means**2 + lines.slopes**2 * (lines.year_squares / lines.counts)
        variances = mean_squares - explained
        varies = variances > _ROUNDING * mean_squares
        return values, lines, safe_divide(varies, np.sqrt(np.abs(variances)), 0.0)

    def correlations(self, series: np.ndarray, progress: Progress) -> np.ndarray:
        """(series, cells), of the detrended cells with `series`, (years, series), on its years."""
        training = np.arange(self.count) < len(series)
        maps = []
        for block in self.blocks(progress):
            values, lines, _ = self._moments(block, training[None])
            residuals = values - lines.at(0, self.years)
            residuals[np.isnan(block.values)] = np.nan
            by_series = [correlation(residuals[training], column[:, None]) for column in series.T]
            maps.append(np.array(by_series, np.float32))
        return np.hstack(maps)


def correlation(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Down each column of (years, cells), over the years that both have."""
    gaps = np.isnan(a + b)
    first, second = (
        Block(np.empty(0), np.broadcast_to(one, gaps.shape), gaps if gaps.any() else None).centred()
        for one in (a, b)
    )
    products = np.einsum("ij,ij->j", first.values, second.values)
    return safe_divide(products, np.sqrt(first.squares) * np.sqrt(second.squares))
